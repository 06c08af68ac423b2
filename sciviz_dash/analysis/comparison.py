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
from sciviz_dash.analysis.contamination import likely_sources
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
_COLUMNS = [*differences.COLUMNS, "contamination", "by_chance", "changed"]
_OTHER_CELLS = "other cells"
Problem = tuple[pd.DataFrame, Model]


@dataclass(frozen=True)
class Changes:
    """The differences of each class that could be tested, and why each other could not.

    P-values are adjusted over all the classes together. Where one is under 0.05, `contamination`
    names the class whose RNA is the likely cause, `by_chance` marks a class that shows too little
    as a whole, or else the feature is marked as `changed`.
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
    return "may be chance" if test["by_chance"] else ""


def summary(tests: pd.DataFrame, noun: str, name: str) -> str:
    """Sentences on how many of a class's features change. `noun` is "genes" or "markers"."""
    words = f"{tests['changed'].sum():,} of {len(tests):,} {noun} change in {name}."
    if n_contaminated := (tests["contamination"] != "").sum():
        source = tests["contamination"][tests["contamination"] != ""].mode()[0]
        words += (
            f" Not counted: {n_contaminated:,} likely due to stray RNA or cells, most of {source}."
        )
    if n_by_chance := tests["by_chance"].sum():
        words += f" Not counted: {n_by_chance:,} that chance could give one class of so many."
    return words


@cache
def compile_ahead() -> None:
    """Once in a process, at a low priority, so that a first comparison need not wait for it."""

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
        return _summed(counts, cells.rows[members])

    problems, skipped = _by_class(contrast, populations, counts.names, sums, run)
    tasks = [partial(differences.of_counts, *problem) for problem in problems.values()]

    def report(finished: int) -> None:
        run.progress(0.3 + 0.7 * finished / len(tasks), f"Testing class {finished + 1}")

    results = dict(zip(problems, in_background(tasks, report) if tasks else [], strict=True))
    tested, untested = _adjusted_together(results, "No gene has enough counts to test.")
    hosts = [name for name, own in tested.items() if own.tests["p_adjusted"].min() < SIGNIFICANT]
    sources = _sums_by_condition(contrast, populations, counts, cells) if hosts else {}
    for name in hosts:
        table, model = problems[name]
        others = {
            other: own
            for other, own in sources.items()
            if other not in populations.members or populations.are_apart(name, other)
        }
        host = table.T.groupby(model.terms[:, -1]).sum().T
        tests = tested[name].tests
        hits = tests.index[tests["p_adjusted"] < SIGNIFICANT]
        tests.loc[hits, "contamination"] = likely_sources(host, others)[hits]
    _mark_changed(tested)
    by_trend = tuple(name for name in tested if problems[name][1].has_many_pairs)
    return Changes(True, tested, skipped | untested, by_trend)


def _sums_by_condition(
    contrast: Contrast, populations: Populations, counts: Block, cells: Cells
) -> dict[str, pd.DataFrame]:
    """Genes × the two conditions, for each population and for the file's cells in none of them."""
    groups = {name: cells.rows[members] for name, members in populations.members.items()}
    unclaimed = np.ones(cells.adata.n_obs, dtype=bool)
    for rows in groups.values():
        unclaimed[rows] = False
    groups.setdefault(_OTHER_CELLS, np.flatnonzero(unclaimed))
    of_samples = pd.Index(contrast.conditions).get_indexer(cells.study.table["condition"])
    sides = of_samples[cells.study.samples]
    return {
        name: pd.DataFrame({side: _summed(counts, rows[sides[rows] == side]) for side in (0, 1)})
        for name, rows in groups.items()
    }


def _summed(counts: Block, rows: np.ndarray) -> np.ndarray:
    if not len(rows):
        return np.zeros(len(counts.names))
    return np.nan_to_num(Sums.of(counts.values, rows).totals[:, 0])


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
    return tested, {name: reason for name in results if name not in tested}


def _mark_changed(tested: dict[str, Differences]) -> None:
    """Add the columns `by_chance` and `changed`.

    A rate of false discoveries lets real changes in one class bring false ones into the others.
    So a class must also show a change by itself: by Simes's test, with Holm's correction.
    """
    tables = [own.tests for own in tested.values()]
    clean = [tests["p_value"].where(tests["contamination"] == "", 1) for tests in tables]
    of_classes = differences.holm(np.array([false_discovery_control(p).min() for p in clean]))
    for tests, p_of_class in zip(tables, of_classes, strict=True):
        hits = (tests["p_adjusted"] < SIGNIFICANT) & (tests["contamination"] == "")
        tests["by_chance"] = hits & (p_of_class >= SIGNIFICANT)
        tests["changed"] = hits & ~tests["by_chance"]
