"""A verdict in a few words: how much of what the features allow does the picture keep?"""

from collections.abc import Sequence

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Outcome, Tone, Verdict

# Shares of the way from chance to the all-features score.
_KEEPS = 0.9
_LOSES_SOME = 0.6


def kept_share(verdict: Verdict) -> float:
    possible = max(verdict.full_accuracy.value, verdict.accuracy.value) - verdict.chance
    return (verdict.accuracy.value - verdict.chance) / possible if possible > 0 else 0.0


def grade(verdict: Verdict) -> tuple[Tone, str]:
    """Only a picture that keeps the separation of every pair checked gets a tick."""
    if not verdict.supported:
        return "bad", "Not supported here" if verdict.full_supported else "Not supported"
    share = kept_share(verdict)
    if share < _KEEPS:
        return "mixed", f"Loses {'some' if share >= _LOSES_SOME else 'most'} of the separation"
    if doubtful := sum(pair.outcome is not Outcome.HOLDS for pair in verdict.pairs):
        return "mixed", f"Holds up, except {_counted(doubtful, 'pair', 'pairs')}"
    if small := len(verdict.too_small):
        return "mixed", f"Holds up; {_counted(small, 'class', 'classes')} too small"
    return "good", "Holds up, as in all features"


def grade_splits(splits: Sequence[Split]) -> tuple[Tone, str]:
    """For labels that were made from the features."""
    passed = sum(split.supported for split in splits)
    if not passed:
        return "bad", "Not supported"
    if passed < len(splits):
        return "mixed", f"{_counted(len(splits) - passed, 'split', 'splits')} not supported"
    return "good", "Every split is supported"


def _counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
