"""What a card says of its separation, from all the evidence on it."""

from dataclasses import dataclass

from sciviz_dash.analysis import grading, significance, verdict
from sciviz_dash.queries.data import confounder
from sciviz_dash.queries.results import Failed
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Card


@dataclass(frozen=True)
class Judgement:
    """`grade` and `figures` are short enough for any card. `words` give the reasons."""

    tone: verdict.Tone
    grade: str
    figures: str
    words: str


def judgement(context: Context, card: Card) -> Judgement:
    state = context.state
    labels = state.required_labels()
    found = context.need(state.evidence_on(card))
    if not isinstance(found, verdict.Verdict):
        return _judge_clusters(context, card, found)
    grade = grading.grade(found)
    tone, words = verdict.in_words(found, labels.classes)
    if batch := context.need(confounder(state.source, labels.packed)):
        words = f"Each class is one {batch}: condition and batch cannot be told apart. {words}"
        if found.supported:
            tone = "mixed"
            grade = "May be batch, not biology"
    figures = (
        f"Held-out {found.accuracy.value:.0%} · chance {found.chance:.0%} · "
        f"all features {found.full_accuracy.value:.0%}"
    )
    return Judgement(tone, grade, figures, words)


def _judge_clusters(context: Context, card: Card, splits: list[significance.Split]) -> Judgement:
    """Clustered noise says which splits are real. Hidden cells say if the picture shows them."""
    tone, words = significance.in_words(splits, context.state.required_labels().classes)
    grade = grading.grade_splits(splits)
    passed = sum(split.supported for split in splits)
    figures = f"{passed} of {len(splits)} splits beat clustered noise"
    held_out = context.state.verdict_on(card)
    # A picture that cannot be refitted has no held-out score to be graded by.
    if not passed or isinstance(context.get(held_out), Failed):
        return Judgement(tone, grade, figures, words)
    shown = context.need(held_out)
    if shown.loses:
        tone = "mixed"
        grade = grading.grade(shown)
        words += (
            f" This picture places {shown.accuracy.value:.0%} of hidden cells in their class,"
            f" and all the features {shown.full_accuracy.value:.0%}."
        )
    return Judgement(tone, grade, figures, words)
