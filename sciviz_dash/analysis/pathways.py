"""Which pathways change in each class, judged by the comparison's own tests of their genes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control

from sciviz_dash.analysis import camera
from sciviz_dash.analysis.comparison import Changes, classes_that_change
from sciviz_dash.analysis.differences import SIGNIFICANT, Differences
from sciviz_dash.analysis.gene_matching import FEWEST_GENES, MatchedSets
from sciviz_dash.errors import UserError
from sciviz_dash.methods.run import Run

_STRAYS_MATTER = 2
_COLUMNS = [
    *("class", "pathway", "direction", "p_value", "p_adjusted", "changed"),
    *("n_genes", "correlation", "contamination", "by_chance", "comparing"),
]


@dataclass(frozen=True)
class Pathways:
    """The `tests` of some gene `sets`, with a row for each class and set, the surest first.

    P-values are adjusted over all classes and sets together. A set that passes has one of three
    marks: `contamination` names the class without whose stray RNA it would not; `by_chance` says
    that a study of so many classes could show it anyway; or else it has `changed`.
    With several conditions or groups, `comparing` names the two that `direction` is about.
    """

    sets: MatchedSets
    tests: pd.DataFrame

    @property
    def summary(self) -> str:
        """Sentences on how many pathways change, and how many could be tested."""
        changed = self.tests[self.tests["changed"]]
        n_tested = self.tests["pathway"].nunique()
        words = f"Pathways that change: {changed['pathway'].nunique():,} of {n_tested:,} tested."
        if n_untested := len(self.sets.names) - n_tested:
            words += f" Another {n_untested:,} had too few or too many expressed genes to test."
        return f"{words} {self.sets.in_words}"


def pathways(changes: Changes, sets: MatchedSets, run: Run) -> Pathways:
    """Test every set in every class whose genes were tested."""
    if not changes.of_counts:
        raise UserError("Pathways are tested on counts of genes, and these are markers.")
    if not changes.tested:
        raise UserError(f"No genes could be tested. {next(iter(changes.skipped.values()))}")
    tables = {}
    for number, (name, own) in enumerate(changes.tested.items()):
        run.progress(number / len(changes.tested), f"Testing pathways in {name}")
        if (table := _of_class(own, sets)) is not None:
            tables[name] = table
    if not tables:
        raise UserError(
            f"No gene set can be tested. One needs {FEWEST_GENES} genes that these cells express, "
            "and at most half of all that they express."
        )
    tests = pd.concat(tables, names=["class", "pathway"]).reset_index()
    _mark(tests)
    tests = tests.sort_values(["changed", "p_value"], ascending=[False, True], ignore_index=True)
    return Pathways(sets, tests[_COLUMNS])


def scores_by_replicate(tested: Differences, sets: MatchedSets) -> pd.DataFrame:
    """Score the sets (rows) in each replicate: the mean of their genes' levels, each centred."""
    members = sets.among(tested.levels.index)
    centred = tested.levels.sub(tested.levels.mean(axis=1), axis=0)
    scores = members @ centred.to_numpy() / np.maximum(members.sum(axis=1), 1)[:, None]
    return pd.DataFrame(scores, sets.names, centred.columns)


def caution(test: pd.Series) -> str:
    """Say why a set is not marked as changed despite its p-value, or give ""."""
    if test["contamination"]:
        return f"likely from {test['contamination']}"
    return "may be chance" if test["by_chance"] else ""


def _of_class(tested: Differences, sets: MatchedSets) -> pd.DataFrame | None:
    """Test the sets that a class has genes for.

    `p_sound` also holds without any stray RNA, and if a second factor's groups are unequally noisy.
    """
    members = sets.among(tested.tests.index)
    sizes = members.sum(axis=1)
    # A set is judged against the other genes, so those must be most of them.
    usable = np.flatnonzero((sizes >= FEWEST_GENES) & (sizes <= members.shape[1] / 2))
    if not len(usable):
        return None
    members, sizes = members[usable], sizes[usable]
    residuals = camera.scaled_residuals(tested.levels.to_numpy(), tested.model.with_donors())
    inflation = camera.moderated(camera.estimated_inflation(members, residuals), members)
    scores = camera.gene_scores(tested)
    t, p_values, terms = _surest_term(members, scores, inflation)
    assert tested.strays is not None
    sources = _main_sources(members, tested.strays, np.abs(scores).max(axis=1))
    is_own = (tested.strays == "").to_numpy()
    _, p_without_strays, _ = _surest_term(members, scores * is_own[:, None], inflation)
    p_sound = np.where(sources == "", p_values, np.maximum(p_values, p_without_strays))
    # A few stray genes, in a set that only just passes, are not its cause.
    sources[p_sound < _STRAYS_MATTER * p_values] = ""
    _, p_cautious, _ = _surest_term(members, camera.gene_scores(tested, cautious=True), inflation)
    columns = {
        "direction": np.where(t > 0, "up", "down"),
        "p_value": p_values,
        "p_sound": np.maximum(p_sound, p_cautious),
        "n_genes": sizes.astype(int),
        "correlation": (np.maximum(inflation.factors, 1) - 1) / (sizes - 1),
        "contamination": sources,
        "comparing": np.array(tested.model.comparing)[terms] if tested.model.comparing else "",
    }
    return pd.DataFrame(columns, sets.names[usable])


def _surest_term(
    members: sparse.csr_array, scores: np.ndarray, inflation: camera.Inflation
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each set's t in its surest term, a p-value that allows for trying all, and that term."""
    t, p_values = np.stack([camera.camera(members, own, inflation) for own in scores.T], axis=1)
    surest = p_values.argmin(axis=0)
    adjusted = np.minimum(len(t) * p_values.min(axis=0), 1)
    return t[surest, np.arange(len(surest))], adjusted, surest


def _main_sources(members: sparse.csr_array, strays: pd.Series, weights: np.ndarray) -> np.ndarray:
    """Name, for each set, the class whose RNA weighs most among its stray genes, or ""."""
    by_source = pd.get_dummies(strays, dtype=float).mul(weights, axis=0)
    by_source[""] = 1e-12
    return by_source.columns.to_numpy(object)[(members @ by_source.to_numpy()).argmax(axis=1)]


def _mark(tests: pd.DataFrame) -> None:
    """Add `p_adjusted`, `changed` and `by_chance`, and keep `contamination` where it matters."""
    tests["p_adjusted"] = false_discovery_control(tests["p_value"])
    passes = tests["p_adjusted"] < SIGNIFICANT
    by_class = tests.groupby("class", sort=False)
    shows_change = classes_that_change([own for _, own in by_class["p_sound"]])
    is_sound = false_discovery_control(tests["p_sound"]) < SIGNIFICANT
    tests["changed"] = is_sound & shows_change[by_class.ngroup()]
    is_stray = passes & ~is_sound & (tests["contamination"] != "")
    tests["contamination"] = tests["contamination"].where(is_stray, "")
    tests["by_chance"] = passes & ~tests["changed"] & ~is_stray
