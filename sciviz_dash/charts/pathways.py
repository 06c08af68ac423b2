"""Pathways by class, and one pathway's genes among all the others."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.pathways import caution
from sciviz_dash.charts import study
from sciviz_dash.charts.colours import ACCENT, FADED_DOWN, FADED_UP, INK, Groups
from sciviz_dash.charts.exhibit import SizeKey
from sciviz_dash.charts.spec import Box, Chart, Discs, Line, categories, short

# By the direction, and by whether the pathway counts as changed.
_KINDS = {
    ("up", True): ("Up", study.SIDES[1]),
    ("down", True): ("Down", ACCENT),
    ("up", False): ("Up, but unclear", FADED_UP),
    ("down", False): ("Down, but unclear", FADED_DOWN),
}
_NAMES, _COLOURS = zip(*_KINDS.values(), strict=True)
LEGEND = Groups("Pathway", np.arange(len(_KINDS)), _NAMES, _COLOURS)
_SMALLEST = 3
_LARGEST = 16
# A disc is at its largest from this −log₁₀ p.
_SUREST = 6
_COLLECTION = re.compile(r"^(HALLMARK|KEGG|REACTOME|WP|BIOCARTA|PID|GO(BP|CC|MF))_")


def readable(pathway: str) -> str:
    """Write a set's name without its collection's prefix, and with spaces for underscores."""
    return _COLLECTION.sub("", pathway).replace("_", " ")


def by_class(tests: pd.DataFrame, classes: Sequence[str], pathways: Sequence[str]) -> Chart:
    """Draw a disc for each of these pathways in each class. Its value is that pair."""
    drawn = tests[tests["class"].isin(classes) & tests["pathway"].isin(pathways)]
    columns = pd.Index(classes).get_indexer(drawn["class"])
    rows = pd.Index(pathways).get_indexer(drawn["pathway"])
    discs = Discs(
        np.column_stack([columns, rows]),
        _diameters(drawn["p_value"].to_numpy()),
        [_KINDS[kind][1] for kind in zip(drawn["direction"], drawn["changed"], strict=True)],
        [f"{test['pathway']} in {test['class']}\n{in_words(test)}" for _, test in drawn.iterrows()],
        list(zip(drawn["class"], drawn["pathway"], strict=True)),
    )
    names = [readable(name) for name in pathways]
    # Two collections may have a pathway of one name.
    names = list(pathways) if len(set(names)) < len(names) else names
    bands = [Box(-1, row - 0.5, len(classes), row + 0.5) for row in range(0, len(pathways), 2)]
    x = categories([short(name, 20) for name in classes])
    y = categories([short(name, 40) for name in names], downwards=True)
    return Chart([discs], x, y, boxes=bands)


def size_key(chart: Chart) -> SizeKey:
    """Say what the discs' sizes stand for, up to the largest that is drawn."""
    largest = max(mark.diameters.max() for mark in chart.marks if isinstance(mark, Discs))
    levels = {"1": 1, "0.1": 0.1, "0.001": 0.001, "10⁻⁶": 1e-6}
    diameters = zip(levels, _diameters(np.array([*levels.values()])), strict=True)
    return SizeKey("p", {name: size for name, size in diameters if size <= largest})


def with_ring(chart: Chart, chosen: tuple[str, str]) -> Chart:
    """Ring the disc of one class and pathway, if it is drawn."""
    [discs] = chart.marks
    assert isinstance(discs, Discs)
    place = discs.positions[[value == chosen for value in discs.values]]
    return replace(chart, marks=[discs, Line(place, INK, 0, dots=_LARGEST + 3, hollow=True)])


def in_words(test: pd.Series) -> str:
    """Give one test's result, such as "Up, adjusted p 0.004"."""
    finding = test["direction"].capitalize() + _comparing(test)
    return study.result_text(test["p_adjusted"], caution(test), finding)


def where(test: pd.Series) -> str:
    """Say which way a pathway goes and where, such as "down in B cell (18m against 3m)"."""
    doubt = "" if test["changed"] else "not clearly "
    return f"{doubt}{test['direction']} in {test['class']}{_comparing(test)}"


def _comparing(test: pd.Series) -> str:
    return f" ({test['comparing']})" if test["comparing"] else ""


def lit_volcano(tests: pd.DataFrame, genes: pd.Index, contrast: Contrast) -> Chart:
    """Draw the volcano with some genes lit and the rest in grey. The surest of those are named."""
    plain = tests.assign(contamination="", few_cells=False, by_chance=False, changed=False)
    whole = study.volcano(plain, "", contrast)
    lit = study.volcano(plain[plain.index.isin(genes)].assign(changed=True), "", contrast)
    return replace(whole, marks=[*whole.marks, *lit.marks], notes=lit.notes)


def _diameters(p_values: np.ndarray) -> np.ndarray:
    sureness = np.minimum(-np.log10(np.maximum(p_values, 1e-300)) / _SUREST, 1)
    return np.asarray(np.sqrt(_SMALLEST**2 + sureness * (_LARGEST**2 - _SMALLEST**2)))
