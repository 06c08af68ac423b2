"""Pipelines write one set of cells several times over. It is read once, from the best copy."""

import re
from dataclasses import replace

from sciviz_dash.io import conventions
from sciviz_dash.io.errors import explained
from sciviz_dash.io.formats import FORMATS
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sample_files import TABLES, SampleFiles
from sciviz_dash.io.tables import open_grid

_WIDEST_LABELS = 50
_WORD = "(?i)(?<![a-z0-9])({})(?![a-z0-9])"
_COSTS = {re.compile(_WORD.format(words)): cost for words, cost in conventions.COPY_WORDS.items()}
_LAYER = re.compile(_WORD.format("|".join(conventions.LAYERS)))


def one_of_each(samples: list[SampleFiles]) -> list[SampleFiles]:
    """The best copy of each set of cells, with its other count matrices as layers."""
    samples = [sample for sample in samples if not _is_superseded(sample, samples)]
    copies: dict[tuple[str, ...], list[tuple[tuple[int, int], SampleFiles]]] = {}
    for sample in _with_layers(samples):
        subject, cost = _subject(sample)
        order = list(FORMATS).index(sample.kind)
        copies.setdefault(subject, []).append(((cost, order), sample))
    best = []
    for group in copies.values():
        shapes = [_shape(sample) if len(group) > 1 else 0 for _, sample in group]
        for shape in set(shapes):
            alike = [copy for copy, own in zip(group, shapes, strict=True) if own == shape]
            lowest = min(rank for rank, _ in alike)
            best += [sample for rank, sample in alike if rank == lowest]
    places = {sample.source: place for place, sample in enumerate(samples)}
    return sorted(best, key=lambda sample: places[sample.source])


def one_of_cell_rangers(samples: list[SampleFiles]) -> list[SampleFiles]:
    """Keep the best of the four copies in each Cell Ranger folder.

    With basic conventions, these are the only copies.
    """
    copies: dict[object, list[SampleFiles]] = {}
    for sample in samples:
        path = "/".join(sample.place)
        match = re.search(r"(filtered|raw)_(feature|gene)_bc", path)
        key = path[: match.start()] if match and sample.source.folder else sample
        copies.setdefault(key, []).append(sample)

    def rank(sample: SampleFiles) -> tuple[bool, bool]:
        raw = re.search(r"raw_(feature|gene)_bc", "/".join(sample.place))
        return bool(raw), sample.kind == "mtx"

    return [s for group in copies.values() for s in group if rank(s) == min(map(rank, group))]


def _shape(sample: SampleFiles) -> int:
    """The width of a narrow table, which may hold the labels of its namesake; otherwise 0."""
    if sample.kind not in TABLES:
        return 0
    with explained(sample.source.name, "a table"):
        width = len(open_grid(sample.source, Reading(), labels=True).columns)
    return width if width <= _WIDEST_LABELS else 0


def _subject(sample: SampleFiles) -> tuple[tuple[str, ...], int]:
    """What is left of a path without the pipeline's words, and what those words cost."""
    parts = [*sample.folders, sample.source.stem]
    if sample.layer:
        parts[-1] = _LAYER.sub("", parts[-1])
    total = 0
    for place, part in enumerate(parts):
        # Cytometers keep no copies, and a tube may well be called "raw".
        for words, cost in _COSTS.items() if sample.kind != "fcs" else ():
            part, n_words = words.subn("", part)
            total += cost * n_words
        parts[place] = part.strip("_.- ")
    return tuple(filter(None, parts)), total


def _is_superseded(sample: SampleFiles, samples: list[SampleFiles]) -> bool:
    """Whether a folder beside it holds its cells too, pooled or split by sample."""
    parts = (*sample.source.folder, sample.source.name)
    return any(
        len(parts) > depth
        and parts[:depth] == folder[:depth]
        and parts[depth] != name
        and re.fullmatch(conventions.SUPERSEDING[name], parts[depth])
        for folder in {other.source.folder for other in samples}
        for depth, name in enumerate(folder)
        if name in conventions.SUPERSEDING
    )


def _with_layers(samples: list[SampleFiles]) -> list[SampleFiles]:
    """Make matrices side by side, such as spliced.mtx and unspliced.mtx, layers of one sample."""
    groups: dict[object, list[SampleFiles]] = {}
    for sample in samples:
        key: object = sample
        if sample.kind == "mtx":
            word = _LAYER.search(sample.source.stem)
            sample = replace(sample, layer=word[0].lower() if word else "")
            key = sample.source.folder, _subject(sample)
        groups.setdefault(key, []).append(sample)
    layered = []
    for group in groups.values():
        if len({sample.layer for sample in group}) < max(2, len(group)):
            layered += [replace(sample, layer="") for sample in group]
        else:
            main, *others = sorted(group, key=lambda s: ("", *conventions.LAYERS).index(s.layer))
            layered.append(replace(main, layers=tuple(others)))
    return layered
