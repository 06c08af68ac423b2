"""Which genes or markers change with the condition, in each class."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from sciviz_dash.analysis import differences
from sciviz_dash.analysis.artefacts import Artefacts, spiky
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT, Differences
from sciviz_dash.analysis.model import Model
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.pseudobulk import Pseudobulk
from sciviz_dash.analysis.workers import dismiss_idle_workers, in_background
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.methods.run import Run

FEWEST_CELLS = 10
# Warm workers save a few seconds. Beside more cells than this, their memory matters more.
_MOST_CELLS_BESIDE_WORKERS = 400_000
_COLUMNS = [*differences.COLUMNS, "contamination", "few_cells", "by_chance", "changed"]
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


def of_genes(contrast: Contrast, populations: Populations, counts: Pseudobulk, run: Run) -> Changes:
    """Test replicates' summed counts by edgeR. The model, not a correction, allows for batch."""

    def sums(name: str, used: np.ndarray) -> np.ndarray:
        return counts.tallies[name].pooled(contrast.of_samples, len(used))[used]

    problems, skipped = _by_class(contrast, populations, counts.genes, sums, run)
    tasks = [
        partial(differences.of_counts, *problem, spiky(counts.tallies[name]))
        for name, problem in problems.items()
    ]

    def report(finished: int) -> None:
        run.progress(
            0.1 + 0.8 * finished / len(tasks), f"Testing genes, part {finished + 1} of {len(tasks)}"
        )

    results = dict(zip(problems, in_background(tasks, report) if tasks else [], strict=True))
    if len(contrast.cells) > _MOST_CELLS_BESIDE_WORKERS:
        dismiss_idle_workers()
    tested, untested = _adjusted_together(results, "No gene has enough counts to test.")
    artefacts = Artefacts(contrast, populations, counts)
    for number, (name, own) in enumerate(tested.items()):
        run.progress(0.9 + 0.1 * number / len(tested), "Looking for stray RNA")
        marks = artefacts.of(name, own)
        passing = _passing(own.tests)
        own.tests["contamination"] = marks["contamination"].where(passing, "")
        own.tests["few_cells"] = marks["few_cells"] & passing
        tested[name] = replace(own, strays=marks["contamination"])
    _mark_changed(tested)
    by_trend = tuple(name for name, own in tested.items() if own.model.has_many_pairs)
    return Changes(True, tested, skipped | untested, by_trend)


def of_markers(contrast: Contrast, populations: Populations, panel: Block, run: Run) -> Changes:
    """Test each replicate's medians by limma, as in diffcyt (Weber et al. 2019)."""
    values = matrices.dense(panel.values)

    def medians(name: str, used: np.ndarray) -> np.ndarray:
        cells = populations.members[name]
        by_replicate = pd.Series(cells).groupby(contrast.cells[cells]).indices
        replicates = (values[cells[by_replicate[at]]] for at in np.flatnonzero(used))
        return np.array([np.median(own, axis=0) for own in replicates], dtype=float)

    problems, skipped = _by_class(contrast, populations, panel.names, medians, run)
    results = {
        name: differences.by_limma(*problem, robust=False) for name, problem in problems.items()
    }
    tested, untested = _adjusted_together(results, "No marker's median varies.")
    _mark_changed(tested)
    return Changes(False, tested, skipped | untested)


def caution(test: pd.Series) -> str:
    """Why a feature's test is not marked as changed despite its p-value, or ""."""
    if test["contamination"]:
        return f"likely from {test['contamination']}"
    if test["few_cells"]:
        return "due to a few cells"
    return "may be chance" if test["by_chance"] else ""


def set_aside(tests: pd.DataFrame) -> pd.Series:
    """Mark the features that have a caution in place of `changed`."""
    return (tests["contamination"] != "") | tests["few_cells"] | tests["by_chance"]


def summary(tests: pd.DataFrame, noun: str, name: str, contrast: Contrast) -> str:
    """Sentences on how many of a class's features change. `noun` is "genes" or "markers"."""
    verb = f"respond differently by {contrast.between}" if contrast.between else "change"
    words = f"{tests['changed'].sum():,} of {len(tests):,} {noun} {verb} in {name}."
    doubts = []
    if n_contaminated := (tests["contamination"] != "").sum():
        source = tests["contamination"][tests["contamination"] != ""].mode()[0]
        doubts.append(f"{n_contaminated:,} likely due to stray RNA or cells, mostly from {source}")
    if n_few := tests["few_cells"].sum():
        doubts.append(f"{n_few:,} due to a few cells")
    if n_by_chance := tests["by_chance"].sum():
        doubts.append(f"{n_by_chance:,} that may be chance, among so many tests")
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


def _by_class(
    contrast: Contrast,
    populations: Populations,
    features: pd.Index,
    summarise: Callable[[str, np.ndarray], np.ndarray],
    run: Run,
) -> tuple[dict[str, Problem], dict[str, str]]:
    """For each class, its table of features × replicates and its model; or why it has none.

    `summarise` gives a row for each of a mask of replicates.
    """
    problems = {}
    skipped = {}
    counts = contrast.cell_counts(populations.members)
    for number, (name, sizes) in enumerate(counts.iterrows()):
        if not sizes.any():
            continue
        run.progress(0.1 * number / len(counts), "Setting up the models")
        used = contrast.usable((sizes >= FEWEST_CELLS).to_numpy())
        try:
            model = contrast.model(used)
        except UserError as reason:
            skipped[name] = str(reason)
            continue
        problems[name] = (pd.DataFrame(summarise(name, used).T, features, sizes.index[used]), model)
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


def classes_that_change(p_values: list[pd.Series]) -> np.ndarray:
    """Mark the classes that show a change by themselves, given each one's p-values.

    A rate of false discoveries lets real changes in one class bring false ones into the others.
    So a class must also pass Simes's test, with Holm's correction.
    """
    simes = np.array([false_discovery_control(own).min() for own in p_values])
    return differences.holm(simes, np.array([*map(len, p_values)], dtype=float)) < SIGNIFICANT


def _mark_changed(tested: dict[str, Differences]) -> None:
    """Add the columns `by_chance` and `changed`."""
    tables = [own.tests for own in tested.values()]
    sound = [(tests["contamination"] == "") & ~tests["few_cells"] for tests in tables]
    of_classes = classes_that_change(
        [
            own.cautious_p.where(is_sound, 1)
            for own, is_sound in zip(tested.values(), sound, strict=True)
        ]
    )
    for tests, is_sound, class_changes in zip(tables, sound, of_classes, strict=True):
        changed = is_sound & (tests["p_adjusted"] < SIGNIFICANT) & class_changes
        tests["by_chance"] = is_sound & _passing(tests) & ~changed
        tests["changed"] = changed
