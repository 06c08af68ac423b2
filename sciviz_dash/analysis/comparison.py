"""Which genes or markers differ between two conditions, in each class."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.stats import false_discovery_control

from sciviz_dash.analysis import differences
from sciviz_dash.analysis.contamination import home_of_strays, likely_sources
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT, Differences, Model
from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.workers import in_background
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.counts import counts_of
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.recipe import Recipe

FEWEST_CELLS = 10
_COLUMNS = [*differences.COLUMNS, "contamination", "few_cells", "by_chance", "changed"]
_OTHER_CELLS = "other cells"
# A change must be this many standard errors of the cells' own mean, on the side that has more.
_STANDARD_ERRORS = 3
_SPIKY = 0.15
# One condition all but lacks a class that is this many times commoner in the other.
_ALL_BUT_LACKS = 3
Problem = tuple[pd.DataFrame, Model]


@dataclass(frozen=True)
class Changes:
    """The differences of each class that could be tested, and why each other could not.

    P-values are adjusted over all the classes together. A feature that passes, if only within its
    class, has one of four marks: `contamination` names the class whose RNA is the likely cause;
    `few_cells` says that a few cells make the difference; `by_chance`, that a study of so many
    classes could show it anyway; or else it has `changed`.
    `by_trend` names the classes that had too many paired donors for edgeR.
    """

    of_counts: bool
    tested: dict[str, Differences]
    skipped: dict[str, str]
    by_trend: tuple[str, ...] = ()

    def table(self) -> pd.DataFrame:
        """A row for each class and feature, with the surest changes of a class first."""
        parts = {name: own.tests.sort_values("p_value") for name, own in self.tested.items()}
        if not parts:
            return pd.DataFrame(columns=["class", "feature", *_COLUMNS])
        return pd.concat(parts, names=["class", "feature"]).reset_index()


@dataclass(frozen=True)
class Cells:
    """A whole file and its study, with the `rows` of the cells in use and the steps for them."""

    adata: AnnData
    study: Study
    rows: np.ndarray
    recipe: Recipe
    features: Callable[[], Features]


def changes(contrast: Contrast, populations: Populations, cells: Cells, run: Run) -> Changes:
    """Test every feature in every class. The model, not a correction, allows for batch."""
    recipe = cells.recipe
    if counts := counts_of(cells.adata, recipe.matrix, recipe.modality, recipe.kind):
        return _pseudobulk(contrast, populations, counts, cells, run)
    # Medians suit markers. Those of genes are mostly zero.
    if recipe.kind in ("counts", "peaks", "logged", "scaled"):
        raise UserError(
            "These values are not counts, and the file holds no counts in another layer. "
            "Genes are tested on counts summed by sample, so open the raw counts to compare them. "
            "The classes' shares can still be compared."
        )
    expression = cells.features().expression
    panel = expression.columns(~expression.names.isin(recipe.unticked))
    return _medians(contrast, populations, panel, run)


def caution(test: pd.Series) -> str:
    """Why a feature's test is not marked as changed despite its p-value, or ""."""
    if test["contamination"]:
        return f"likely from {test['contamination']}"
    if test["few_cells"]:
        return "few cells"
    return "may be chance" if test["by_chance"] else ""


def set_aside(tests: pd.DataFrame) -> pd.Series:
    """Mark the features that have a caution in place of `changed`."""
    return (tests["contamination"] != "") | tests["few_cells"] | tests["by_chance"]


def summary(tests: pd.DataFrame, noun: str, name: str) -> str:
    """Sentences on how many of a class's features change. `noun` is "genes" or "markers"."""
    words = f"{tests['changed'].sum():,} of {len(tests):,} {noun} change in {name}."
    doubts = []
    if n_contaminated := (tests["contamination"] != "").sum():
        source = tests["contamination"][tests["contamination"] != ""].mode()[0]
        doubts.append(f"{n_contaminated:,} likely due to stray RNA or cells, mostly from {source}")
    if n_few := tests["few_cells"].sum():
        doubts.append(f"{n_few:,} due to a few cells")
    if n_by_chance := tests["by_chance"].sum():
        doubts.append(f"{n_by_chance:,} that may be chance, since other classes were tested too")
    return f"{words} Not counted: {'; '.join(doubts)}." if doubts else words


@cache
def compile_ahead() -> None:
    """Start compiling edgeR's kernels, so that a first comparison need not wait for it.

    This happens once in a process, at a low priority.
    """

    def compile_in_worker() -> None:
        # The program may end first. If anything else goes wrong, the comparison will say so.
        with suppress(RuntimeError, Interrupted):
            in_background([differences.compile_kernels], lambda finished: None)

    threading.Thread(target=compile_in_worker, daemon=True).start()


def _pseudobulk(
    contrast: Contrast, populations: Populations, counts: Block, cells: Cells, run: Run
) -> Changes:
    """edgeR on each replicate's summed counts."""

    def sums(members: np.ndarray) -> np.ndarray:
        return _summed(counts, cells.rows[members]).totals[:, 0]

    problems, skipped = _by_class(contrast, populations, counts.names, sums, run)
    by_side = _sums_by_condition(contrast, populations, counts, cells)
    tasks = [
        partial(differences.of_counts, *problem, _spiky(by_side[name]))
        for name, problem in problems.items()
    ]

    def report(finished: int) -> None:
        run.progress(0.3 + 0.7 * finished / len(tasks), f"Testing class {finished + 1}")

    results = dict(zip(problems, in_background(tasks, report) if tasks else [], strict=True))
    tested, untested = _adjusted_together(results, "No gene has enough counts to test.")
    [sizes] = contrast.cell_counts({"all": np.arange(len(contrast.cells))}).to_numpy()
    conditions = contrast.replicates["condition"].to_numpy()
    n_cells = [sizes[conditions == condition].sum() for condition in contrast.conditions]
    for name, own in tested.items():
        if _passing(own.tests).any():
            sources = _sources(name, problems[name], by_side, n_cells, populations)
            _mark_artefacts(own.tests, sources, by_side[name])
    _mark_changed(tested)
    by_trend = tuple(name for name in tested if problems[name][1].has_many_pairs)
    return Changes(True, tested, skipped | untested, by_trend)


def _sums_by_condition(
    contrast: Contrast, populations: Populations, counts: Block, cells: Cells
) -> dict[str, list[Sums]]:
    """Sum each condition's counts, in each population and in the file's cells that are in none."""
    groups = {name: cells.rows[members] for name, members in populations.members.items()}
    unclaimed = np.ones(cells.adata.n_obs, dtype=bool)
    for rows in groups.values():
        unclaimed[rows] = False
    groups.setdefault(_OTHER_CELLS, np.flatnonzero(unclaimed))
    of_samples = pd.Index(contrast.conditions).get_indexer(cells.study.table["condition"])
    sides = of_samples[cells.study.samples]
    return {
        name: [_summed(counts, rows[sides[rows] == side]) for side in (0, 1)]
        for name, rows in groups.items()
    }


def _summed(counts: Block, rows: np.ndarray) -> Sums:
    if not len(rows):
        return Sums(0, np.zeros((len(counts.names), 3)))
    return Sums(len(rows), np.nan_to_num(Sums.of(counts.values, rows).totals))


def _sources(
    name: str,
    problem: Problem,
    by_side: dict[str, list[Sums]],
    n_cells: list[int],
    populations: Populations,
) -> pd.Series:
    """Name, for each gene, the other class whose RNA or cells would account for a change, or ""."""
    table, model = problem
    host = table.T.groupby(model.terms[:, -1]).sum().T
    others = {
        other: pd.DataFrame({side: own.totals[:, 0] for side, own in enumerate(sides)})
        for other, sides in by_side.items()
        if other not in populations.members or populations.are_apart(name, other)
    }
    sources = likely_sources(host, others)
    shares = np.array([side.n for side in by_side[name]]) / n_cells
    if shares.max() < _ALL_BUT_LACKS * shares.min():
        return sources
    return sources.replace("", home_of_strays(host, others, int(shares.argmin())))


def _mark_artefacts(tests: pd.DataFrame, sources: pd.Series, sides: list[Sums]) -> None:
    """Fill in `contamination` and `few_cells` for the genes that pass. `sources` has every gene."""
    hits = tests.index[_passing(tests)]
    tests.loc[hits, "contamination"] = sources[hits]
    rows = sources.index.get_indexer(hits)
    rises = (tests.loc[hits, "effect"] > 0).to_numpy()
    carriers = _carriers(np.where(rises[:, None], sides[1].totals[rows], sides[0].totals[rows]))
    # As shares of the higher mean, the change is 1 − 1/fold, and its error 1/√carriers.
    change = 1 - 2 ** -tests.loc[hits, "effect"].abs()
    within_error = change * np.sqrt(carriers) < _STANDARD_ERRORS
    tests.loc[hits, "few_cells"] = within_error & (sources[hits] == "")


def _spiky(sides: list[Sums]) -> np.ndarray:
    """Mark the genes whose counts are in effect from a small share of the cells that have any."""
    totals = sides[0].totals + sides[1].totals
    return np.asarray(_carriers(totals) < _SPIKY * totals[:, 2])


def _carriers(totals: np.ndarray) -> np.ndarray:
    """Give each gene's effective number of cells (Kish 1965): 1 if one cell has all its counts."""
    return np.asarray(totals[:, 0] ** 2 / np.maximum(totals[:, 1], 1e-12))


def _medians(contrast: Contrast, populations: Populations, panel: Block, run: Run) -> Changes:
    """limma on each replicate's medians, as in diffcyt (Weber et al. 2019)."""
    values = matrices.dense(panel.values)

    def middles(cells: np.ndarray) -> np.ndarray:
        return np.median(values[cells], axis=0)

    problems, skipped = _by_class(contrast, populations, panel.names, middles, run)
    results = {
        name: differences.by_limma(*problem, robust=False) for name, problem in problems.items()
    }
    tested, untested = _adjusted_together(results, "No marker's median varies.")
    _mark_changed(tested)
    return Changes(False, tested, skipped | untested)


def _by_class(
    contrast: Contrast,
    populations: Populations,
    features: pd.Index,
    summarise: Callable[[np.ndarray], np.ndarray],
    run: Run,
) -> tuple[dict[str, Problem], dict[str, str]]:
    """For each class, its table of features × replicates and its model; or why it has none."""
    problems = {}
    skipped = {}
    counts = contrast.cell_counts(populations.members)
    for number, (name, sizes) in enumerate(counts.iterrows()):
        if not sizes.any():
            continue
        run.progress(0.3 * number / len(counts), "Summing by sample")
        used = contrast.usable((sizes >= FEWEST_CELLS).to_numpy())
        try:
            model = contrast.model(used)
        except UserError as reason:
            skipped[name] = str(reason)
            continue
        cells = populations.members[name]
        by_replicate = pd.Series(cells).groupby(contrast.cells[cells]).indices
        columns = [summarise(cells[by_replicate[at]]) for at in np.flatnonzero(used)]
        values = np.column_stack(columns).astype(float)
        problems[name] = (pd.DataFrame(values, features, sizes.index[used]), model)
    return problems, skipped


def _adjusted_together(
    results: dict[str, Differences], reason: str
) -> tuple[dict[str, Differences], dict[str, str]]:
    """The classes that have tests, adjusted as one family; and the reason for each of the rest."""
    tested = {name: own for name, own in results.items() if not own.tests.empty}
    if tested:
        p_values = pd.concat({name: own.tests["p_value"] for name, own in tested.items()})
        adjusted = pd.Series(false_discovery_control(p_values), p_values.index)
        for name, own in tested.items():
            own.tests["p_adjusted"] = adjusted[name].to_numpy()
            own.tests["contamination"] = ""
            own.tests["few_cells"] = False
    return tested, {name: reason for name in results if name not in tested}


def _passing(tests: pd.DataFrame) -> pd.Series:
    """Mark the features that pass over all the classes, or would if theirs were the only one."""
    alone = false_discovery_control(tests["p_value"])
    return (tests["p_adjusted"] < SIGNIFICANT) | (alone < SIGNIFICANT)


def _mark_changed(tested: dict[str, Differences]) -> None:
    """Add the columns `by_chance` and `changed`.

    A rate of false discoveries lets real changes in one class bring false ones into the others.
    So a class must also show a change by itself: by Simes's test, with Holm's correction.
    """
    tables = [own.tests for own in tested.values()]
    sound = [(tests["contamination"] == "") & ~tests["few_cells"] for tests in tables]
    simes = [
        false_discovery_control(tests["p_value"].where(is_sound, 1)).min()
        for tests, is_sound in zip(tables, sound, strict=True)
    ]
    of_classes = differences.holm(np.array(simes), np.array([*map(len, tables)], dtype=float))
    for tests, is_sound, p_of_class in zip(tables, sound, of_classes, strict=True):
        changed = is_sound & (tests["p_adjusted"] < SIGNIFICANT) & (p_of_class < SIGNIFICANT)
        tests["by_chance"] = is_sound & _passing(tests) & ~changed
        tests["changed"] = changed
