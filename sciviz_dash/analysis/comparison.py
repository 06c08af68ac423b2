"""What differs between two conditions in each class: its share of the cells, and its features."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.special import logit

from sciviz_dash.analysis import differences
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import Differences
from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.workers import in_background
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.kinds import CYTOMETRY, guess_kind
from sciviz_dash.steps.recipe import Recipe

FEWEST_CELLS = 10
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Populations:
    """By name, the rows of each one's cells. Classes share out all the cells between them, while
    gates may overlap, and each has `parents` to be a share of."""

    members: dict[str, np.ndarray]
    parents: dict[str, np.ndarray] | None = None

    @classmethod
    def of_classes(cls, y: np.ndarray, classes: Sequence[str]) -> "Populations":
        rows = pd.Series(y).groupby(y).indices
        return cls({name: rows[code] for code, name in enumerate(classes) if code in rows})


@dataclass(frozen=True)
class Abundance:
    """`shares` is classes × replicates. `tests` has a row for each class, or none for only one.

    In it, `few_cells` marks a change that is within twice the error of counting so few.
    """

    shares: pd.DataFrame
    tests: pd.DataFrame


@dataclass(frozen=True)
class Changes:
    """The differences of each class that could be tested, and why each other could not."""

    of_counts: bool
    tested: dict[str, Differences]
    skipped: dict[str, str]

    def table(self) -> pd.DataFrame:
        """A row for each class and feature, with the surest changes of a class first."""
        parts = {name: found.tests.sort_values("p_value") for name, found in self.tested.items()}
        if not parts:
            return pd.DataFrame(columns=["class", "feature", *differences.COLUMNS])
        return pd.concat(parts, names=["class", "feature"]).reset_index()


def abundance(contrast: Contrast, populations: Populations) -> Abundance:
    """The propeller method (Phipson et al. 2022): limma on the logit of each class's share."""
    counts = _cell_counts(contrast, populations.members)
    counts = counts[counts.any(axis=1)]
    totals = 0 * counts + counts.sum()
    n_parts = len(counts)
    if populations.parents:
        totals = _cell_counts(contrast, populations.parents).loc[counts.index]
        n_parts = 2
    totals = totals.where(totals > 0)
    shares = counts / totals
    tests = pd.DataFrame(columns=differences.COLUMNS, dtype=float)
    if n_parts > 1:
        used = contrast.usable(totals.notna().any().to_numpy())
        levels = logit((counts + 0.5) / (totals + 0.5 * n_parts)).loc[:, used]
        tests = differences.by_limma(levels, contrast.model(used), robust=len(counts) > 2).tests
        shares = shares.loc[:, used]
    conditions = contrast.replicates["condition"][shares.columns]
    for column, condition in zip(("share_first", "share_second"), contrast.conditions, strict=True):
        tests[column] = shares.loc[tests.index, conditions == condition].mean(axis=1)
    # The test pools the classes' variances, and so trusts a rare class's counts too much.
    noise = 1 / (counts.loc[tests.index, shares.columns] + 0.5)
    sides = noise.T.groupby(conditions)
    error = np.sqrt((sides.mean() / sides.count()).sum())
    tests["few_cells"] = tests["effect"].abs() < 2 * error
    return Abundance(shares, tests.rename_axis("class"))


def changes(
    contrast: Contrast,
    populations: Populations,
    adata: AnnData,
    recipe: Recipe,
    rows: np.ndarray,
    features: Callable[[], Features],
    run: Run,
) -> Changes:
    """`rows` has the file's row for each cell. The model, not a correction, allows for batch."""
    if counts := _counts_of(adata, recipe):
        return _pseudobulk(contrast, populations, counts, rows, run)
    # Medians suit markers. Those of genes are mostly zero.
    if recipe.kind in ("counts", "peaks", "logged", "scaled"):
        raise UserError(
            "These values are not counts, and the file holds no counts in another layer. "
            "Genes are tested on counts summed by sample, so open the raw counts to compare them. "
            "The classes' shares can still be compared."
        )
    expression = features().expression
    panel = expression.columns(~expression.names.isin(recipe.unticked))
    return _medians(contrast, populations, panel, run)


def _counts_of(adata: AnnData, recipe: Recipe) -> Block | None:
    """The recipe's matrix if it holds counts of genes or peaks, or else any other that does."""
    if recipe.kind in (*CYTOMETRY, "protein"):
        return None
    for matrix in dict.fromkeys([recipe.matrix, *matrices.matrix_choices(adata)]):
        modalities = matrices.modality_choices(adata, matrix)
        modality = recipe.modality if recipe.modality in modalities else modalities[0]
        kind = recipe.kind if matrix == recipe.matrix else guess_kind(adata, matrix, modality)
        if kind in ("counts", "peaks") and not matrix.startswith("obsm/"):
            block = matrices.block(adata, matrix, modality)
            if _are_counts(block):
                return block
    return None


def _pseudobulk(
    contrast: Contrast,
    populations: Populations,
    counts: Block,
    rows: np.ndarray,
    run: Run,
) -> Changes:
    """edgeR on each replicate's summed counts. `rows` has the row of `counts` for each cell."""

    def sums(cells: np.ndarray) -> np.ndarray:
        return np.nan_to_num(Sums.of(counts.values, rows[cells]).totals[:, 0])

    tables, skipped = _by_class(contrast, populations, counts.names, sums, run)
    tasks = [partial(differences.by_edger, *problem) for problem in tables.values()]

    def report(finished: int) -> None:
        run.progress(0.3 + 0.7 * finished / len(tasks), f"Testing class {finished + 1}")

    results = in_background(tasks, report) if tasks else []
    return _gathered(dict(zip(tables, results, strict=True)), skipped, of_counts=True)


def _medians(contrast: Contrast, populations: Populations, panel: Block, run: Run) -> Changes:
    """limma on each replicate's medians, as in diffcyt (Weber et al. 2019)."""
    values = matrices.dense(panel.values)

    def middles(cells: np.ndarray) -> np.ndarray:
        return np.median(values[cells], axis=0)

    tables, skipped = _by_class(contrast, populations, panel.names, middles, run)
    tested = {
        name: differences.by_limma(*problem, robust=False) for name, problem in tables.items()
    }
    return _gathered(tested, skipped, of_counts=False)


@cache
def compile_ahead() -> None:
    """Once in a process, at a low priority, so that a first comparison need not wait for it."""

    def compile_in_worker() -> None:
        # The program may end first. If anything else goes wrong, the comparison will say so.
        with suppress(RuntimeError, Interrupted):
            in_background([differences.compile_kernels], lambda finished: None)

    threading.Thread(target=compile_in_worker, daemon=True).start()


def _by_class(
    contrast: Contrast,
    populations: Populations,
    features: pd.Index,
    summarise: Callable[[np.ndarray], np.ndarray],
    run: Run,
) -> tuple[dict[str, tuple[pd.DataFrame, np.ndarray]], dict[str, str]]:
    """For each class, its table of features × replicates and its model; or why it has none."""
    problems = {}
    skipped = {}
    counts = _cell_counts(contrast, populations.members)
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
        replicates = contrast.cells[cells]
        columns = [summarise(cells[replicates == replicate]) for replicate in np.flatnonzero(used)]
        values = np.column_stack(columns).astype(float)
        problems[name] = (pd.DataFrame(values, features, sizes.index[used]), model)
    return problems, skipped


def _gathered(
    results: dict[str, Differences], skipped: dict[str, str], *, of_counts: bool
) -> Changes:
    empty = [name for name, found in results.items() if found.tests.empty]
    reason = "No gene has enough counts to test." if of_counts else "No marker's median varies."
    tested = {name: found for name, found in results.items() if name not in empty}
    return Changes(of_counts, tested, skipped | dict.fromkeys(empty, reason))


def _cell_counts(contrast: Contrast, members: dict[str, np.ndarray]) -> pd.DataFrame:
    """Populations × replicates."""
    replicates = contrast.replicates.index
    counts = [
        np.bincount(contrast.cells[rows] + 1, minlength=len(replicates) + 1)[1:]
        for rows in members.values()
    ]
    return pd.DataFrame(counts, list(members), replicates)


def _are_counts(block: Block) -> bool:
    """Estimated counts may be fractions, but CPM and the like give every cell one total."""
    some = block.values[:: max(1, block.values.shape[0] // 200)]
    held = matrices.stored_values(some)
    totals = np.ravel(some.sum(axis=1))
    return bool(np.all(held % 1 == 0) or np.nanstd(totals) > 0.1 * np.nanmean(totals))
