"""The two things that a verdict says: whether the labels hold, and how a picture shows them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sciviz_dash.analysis.significance import Split
from sciviz_dash.analysis.verdict import Outcome, Tone, Verdict
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.nouns import CLUSTER, Noun
from sciviz_dash.io.errors import counted


@dataclass(frozen=True)
class Remark:
    """What was found, in a `headline`; the `evidence` for it; and `advice` on what to do next.

    One without a `tone` neither praises nor warns.
    """

    tone: Tone | None = None
    headline: str = ""
    evidence: str = ""
    advice: str = ""

    @property
    def sign(self) -> str:
        return {"good": "✓", "mixed": "!", "bad": "✕", "unsure": "?", None: ""}[self.tone]


def on_given_labels(verdict: Verdict, labels: Labels, feature: Noun, unit: str | None) -> Remark:
    """Say whether the features bear out labels that were not made from them.

    `unit` names what the test hid whole, such as "donors".
    """
    these = f"these {labels.noun.plural}"
    tested = f"In unseen {unit}" if unit else "With its label hidden"
    evidence = (
        f"{tested}, a cell is recognised from its {feature.plural} with "
        f"{verdict.full_accuracy.value:.0%} accuracy; guessing gives {verdict.chance:.0%}."
    )
    if not (verdict.supported or verdict.full_supported):
        if not verdict.pairs:
            advice = "Merge the smallest under Edit labels, or choose other labels."
            return Remark("bad", f"Too few {verdict.unit} to judge {these}", "", advice)
        advice = "Luck alone could give that, so do not trust any gaps in the pictures."
        return Remark("bad", f"No evidence that {these} differ", evidence, advice)
    if not verdict.full_supported:
        advice = "Luck alone could give that, but a picture does better. Confirm it in new data."
        return Remark("mixed", f"Weak evidence that {these} differ", evidence, advice)

    doubted = (Outcome.NOT_SEPARABLE, Outcome.TOO_FEW)
    unclear = [(pair.a, pair.b) for pair in verdict.pairs if pair.outcome in doubted]
    headline = f"These {labels.noun.plural} can be told apart"
    if unclear and len(unclear) == len(verdict.pairs):
        advice = "Do not rely on the label of any one cell."
        return Remark("mixed", f"{these.capitalize()} differ, but not clearly", evidence, advice)
    if unclear:
        advice = f"Treat {_some_of(unclear, labels)} with caution."
        return Remark("mixed", f"{headline}, but not every pair", evidence, advice)
    if verdict.too_small:
        advice = f"Too few {verdict.unit} to judge {one_of(verdict.too_small, labels)}."
        return Remark("mixed", f"The larger of {these} can be told apart", evidence, advice)
    if labels.of_samples:
        return Remark("good", headline, evidence, "Open Compare to see what differs.")
    advice = "To see how one differs, click it in the legend, then Markers."
    return Remark("good", headline, evidence, advice)


def on_clusters(splits: Sequence[Split], labels: Labels) -> Remark:
    """Say whether labels that were made from the features have gaps between them."""
    plural = labels.noun.plural
    judged = [split for split in splits if not split.too_small]
    joined = [(split.a, split.b) for split in judged if not split.supported]
    are_clusters = labels.noun == CLUSTER
    if not judged:
        advice = "Choose labels with larger groups."
        return Remark("bad", f"Too few cells to judge these {plural}", "", advice)
    if joined:
        advice = "They may be one population, or a gradient: " + (
            "try fewer clusters." if are_clusters else "consider merging them."
        )
        if len(joined) == len(judged):
            headline = f"No evidence that these {plural} are separate populations"
            return Remark("bad", headline, "No clear gap lies between any neighbours.", advice)
        evidence = f"There is no clear gap for {_some_of(joined, labels)}."
        return Remark("mixed", f"Some of these {plural} run into each other", evidence, advice)
    evidence = "A clear gap separates every pair of neighbours that was checked."
    if too_small := [split.a for split in splits if split.too_small]:
        advice = f"Too few cells to judge {one_of(too_small, labels)}."
        return Remark("mixed", f"The larger of these {plural} are distinct", evidence, advice)
    advice = f"Open Cell types to {'name them' if are_clusters else 'see their markers'}."
    return Remark("good", f"These {plural} are distinct", evidence, advice)


def on_picture(verdict: Verdict) -> Remark:
    """Say how faithfully one picture shows whatever separation the features have."""
    evidence = f"test accuracy {verdict.accuracy.value:.0%}"
    if verdict.overdraws and verdict.is_real:
        return Remark("mixed", "Exaggerates the separation", evidence)
    if verdict.overdraws:
        return Remark("bad", "Draws gaps that fail the test", evidence)
    if not (verdict.supported or verdict.full_supported):
        return Remark(evidence=evidence)
    if not verdict.supported:
        return Remark("mixed", "Misses the separation", evidence)
    if verdict.loses:
        return Remark("mixed", f"Loses {verdict.loses} of the separation", evidence)
    if blurred := sum(pair.outcome is Outcome.NOT_HERE for pair in verdict.pairs):
        return Remark("mixed", f"Blurs {counted(blurred, 'separable pair')}", evidence)
    return Remark("good", "Keeps the separation", evidence)


def _some_of(pairs: Sequence[tuple[int, int]], labels: Labels) -> str:
    first, second = (labels.classes[code] for code in pairs[0])
    others = f" (and {counted(len(pairs) - 1, 'more pair')})" if len(pairs) > 1 else ""
    return f"{first} vs {second}{others}"


def one_of(codes: Sequence[int], labels: Labels) -> str:
    """Name the first of these classes, and count the rest."""
    others = f" and {len(codes) - 1} more" if len(codes) > 1 else ""
    return f"{labels.classes[codes[0]]}{others}"
