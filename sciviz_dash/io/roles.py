"""Which of a table's columns, or rows, describe cells or genes rather than hold measurements."""

import re
from collections.abc import Sequence

import numpy as np

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import is_annotation_name, is_compound, label_rank, plain
from sciviz_dash.io.orientation import is_feature_heading
from sciviz_dash.io.reading import Reading

PANEL = 100  # a table no wider than this is a panel of markers, unless its names say otherwise

_MAP = re.compile(
    r"(x_)?(\w+_)?(umap|t_?sne|opt_?sne|vi_?sne|phate|diffmap)(_?\d+|_?[xyz])(_\d)?|"
    r"[xyz]_(centroid|coord|position|pos)|(centroid|coord|position|pos|spatial)_[xyz]"
)
_PICTURE = re.compile(rf"(\w+_)?({conventions.PICTURES})(_\w+)?_?[123xyz](_\w+)?")
_POSITION = re.compile(conventions.POSITIONS)
_GEOMETRY = re.compile(conventions.GEOMETRY)
_EVENT_RECORD = re.compile(conventions.EVENT_RECORDS)
_EDGE = 50
_SHORT = re.compile(r"[a-z]{1,4}(_\d+)?")
_COMPONENT = re.compile(r"(x_)?pca?_?\d+")
_GENE_FACT = re.compile(
    r"(gene_|transcript_|effective_)?(length|chr|chrom|chromosome|start|end|strand|biotype|"
    r"description)"
)


def describing_cells(names: Sequence[str], reading: Reading) -> set[int]:
    """Among the names of numeric columns, the positions of those that are annotations."""
    keys = [plain(name) for name in names]
    describing = {i for i, key in enumerate(keys) if key and is_annotation_name(key)}
    # Amid a long list of genes, a short name is one too: the fly's "run", the worm's "age-1".
    amid = [i for i in describing if _EDGE < i < len(keys) - _EDGE]
    describing -= {i for i in amid if _SHORT.fullmatch(keys[i])}
    if reading.follows("table layouts"):
        describing -= {i for i in describing if _is_gene(names[i])}
    times = {i for i in describing if keys[i] == "time"}
    measured = (key for i, key in enumerate(keys) if i not in describing)
    if times and any(_EVENT_RECORD.fullmatch(key) for key in measured):
        describing -= times  # beside scatter channels, it is the cytometer's clock
    maps = {i for i, key in enumerate(keys) if _MAP.fullmatch(key)}
    if reading.follows("table layouts"):
        maps |= _pictures_and_positions(keys)
    if reading.follows("fields of view"):
        describing |= {
            i for i, key in enumerate(keys) if re.fullmatch(conventions.FIELDS_OF_VIEW, key)
        }
    if "x" in keys and "y" in keys and len(keys) - len(describing) > 5:
        maps |= {i for i, key in enumerate(keys) if key in ("x", "y", "z")}
    components = {i for i, key in enumerate(keys) if _COMPONENT.fullmatch(key)}
    # Coordinates are the features of a table that has little else.
    if len(keys) > len(describing | maps):
        describing |= maps
    if len(keys) - len(describing) > 2 * len(components):
        describing |= components
    return describing


def added_channels(names: Sequence[str]) -> set[int]:
    """The channels that an analysis added to a cytometer's own: clusters, samples and pictures."""
    keys = [plain(name) for name in names]
    labels = {i for i, key in enumerate(keys) if label_rank(key) is not None and key != "time"}
    components = {i for i, key in enumerate(keys) if _COMPONENT.fullmatch(key)}
    # The dyes PC5 and PC7 are no components.
    if not any(re.fullmatch(r"\D+1", keys[i]) for i in components):
        components = set()
    added = labels | components | _pictures_and_positions(keys)
    return added if len(added) < len(keys) else set()


def _pictures_and_positions(keys: list[str]) -> set[int]:
    positions = {i for i, key in enumerate(keys) if _POSITION.fullmatch(key)}
    if positions or {"x", "y"} <= set(keys):
        geometry = {i for i, key in enumerate(keys) if _GEOMETRY.fullmatch(key)}
        # In a table of little but shapes, they are the measurements.
        positions |= geometry if len(keys) - len(positions) > 2 * len(geometry) else set()
    return positions | {i for i, key in enumerate(keys) if _PICTURE.fullmatch(key)}


def _is_gene(name: str) -> bool:
    """Whether a name that seems to announce classes is a gene's.

    MYPOP and Mypop would read as "my pop", but are written as gene symbols are.
    """
    symbol = re.fullmatch(r"[A-Z]([A-Z0-9]+|[a-z0-9]+)", name)
    return bool(symbol) and is_compound(name)


def describing_features(names: Sequence[str]) -> set[int]:
    """The positions of the first columns that describe genes, in a table with features in rows."""
    return {
        i
        for i, name in enumerate(names[:20])
        if is_feature_heading(name) or _GENE_FACT.fullmatch(plain(name))
    }


def class_numbers(values: np.ndarray) -> set[int]:
    """A first or last column of a few whole numbers, when all the others hold fractions."""
    if values.shape[1] < 3:
        return set()
    whole = np.flatnonzero(~(values[:2000] > np.floor(values[:2000])).any(axis=0))
    if len(whole) != 1 or whole[0] not in (0, values.shape[1] - 1):
        return set()
    column = values[:, whole[0]]
    classes, sizes = np.unique(column[~np.isnan(column)], return_counts=True)
    few = 2 <= len(classes) <= min(30, len(column) / 5) and np.isin(classes, range(-1, 1000)).all()
    # A marker that is nearly always zero is still a marker.
    return {int(whole[0])} if few and sizes.max() < 0.9 * len(column) else set()
