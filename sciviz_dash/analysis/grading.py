"""A verdict's grade: a few words that stay the same, so that programs can rely on them."""

from collections.abc import Sequence

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Outcome, Verdict
from sciviz_dash.io.errors import counted


def grade(verdict: Verdict) -> str:
    if verdict.overdraws:
        return (
            "Draws more than holds up" if verdict.is_real else "Not supported, though drawn apart"
        )
    if verdict.is_real and not verdict.supported:
        return "Real, but not in this picture"
    if not verdict.supported:
        return "Not supported in this picture" if verdict.full_supported else "Not supported"
    if verdict.loses:
        return f"Loses {verdict.loses} of the separation"
    if doubtful := sum(pair.outcome is not Outcome.HOLDS for pair in verdict.pairs):
        return f"Holds up, except for {counted(doubtful, 'pair')}"
    if verdict.too_small:
        return "Holds up, in the larger classes"
    return "The separation holds up"


def grade_splits(splits: Sequence[Split]) -> str:
    """Give the grade, in a few words, of labels that were made from the features."""
    failing = sum(not split.supported for split in splits)
    if failing == len(splits):
        return "Not supported"
    return f"{counted(failing, 'split')} not supported" if failing else "Every split is supported"
