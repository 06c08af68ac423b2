"""The verdict on a card and its labels, from all the evidence on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from sciviz_dash.analysis import grading, significance, verdict
from sciviz_dash.analysis.replicates import FEWEST_DONORS, Doubt, Replication
from sciviz_dash.basis import remarks
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.remarks import Remark
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.wording import sentences
from sciviz_dash.dataset import traits
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.nouns import Noun
from sciviz_dash.queries.results import Failed, Pending, Ready, outcome, value_of
from sciviz_dash.queries.studies import study
from sciviz_dash.queries.verdicts import replication

# Why a study cannot tell, and what to do about it.
_DOUBTS = {
    Doubt.NO_DONORS: (
        "Cells are not replicates, and no donors are known: no column says whose each cell is.",
        "Name the samples or donors under Samples.",
    ),
    Doubt.ONE_EACH: (
        "Each {noun} has only one sample, so biology and batch cannot be told apart.",
        f"Add samples: each needs {FEWEST_DONORS} donors.",
    ),
    Doubt.FOLLOWS_BATCH: (
        "No batch holds two {noun.plural}, so biology and batch cannot be told apart.",
        "Check the batches under Samples.",
    ),
    Doubt.TOO_FEW: (
        f"There are too few donors: each needs {FEWEST_DONORS}, however many cells there are.",
        "Check the donors under Samples, or add more.",
    ),
    Doubt.CELLS_HELD_OUT: (
        "The test learnt from the same samples that it was tested on, whose cells are alike for "
        "any number of reasons.",
        "Under Evidence, test on whole donors.",
    ),
    Doubt.LACKS_POWER: (
        "With this few donors or cells, even a clear difference could be missed.",
        "Add more before concluding that there is none.",
    ),
}


@dataclass(frozen=True)
class Judgement:
    """The verdict on a card.

    `tone`, `supported` and `grade` sum up the labels and the picture together, for programs. The
    page shows the two apart, as `on_labels` and `on_picture`. `words` give the reasons in full.
    `blames_picture` is whether the grade is about what the picture makes of a real separation.
    """

    tone: verdict.Tone
    supported: bool
    grade: str
    figures: str
    words: str
    blames_picture: bool = False
    on_labels: Remark = field(default_factory=Remark)
    on_picture: Remark = field(default_factory=Remark)

    @property
    def summary(self) -> str:
        """The findings and their figures, short enough for a caption."""
        picture = self.on_picture.headline and f"This picture {self.on_picture.headline.lower()}"
        return sentences(self.on_labels.headline, picture, self.figures)

    @property
    def text(self) -> str:
        return f"{self.summary} {self.words}"


def judgement(scene: Scene, card: Card) -> Judgement:
    """Weigh all the evidence on whether a card's classes are really apart."""
    judged = _weighed(scene, card)
    if judged.on_picture.tone == "good" and judged.on_labels.tone != "good":
        # A tick under the picture would seem to vouch for the labels.
        return replace(judged, on_picture=replace(judged.on_picture, tone=None))
    return judged


def verdict_on_labels(scene: Scene, cards: Sequence[Card]) -> Remark:
    """Give the one verdict on the labels, from the first of these cards that has been judged.

    A card that finds some support comes first, or the verdict would contradict that card.
    """
    answers = [outcome(partial(judgement, scene, card)) for card in cards]
    if ready := [answer.value for answer in answers if isinstance(answer, Ready)]:
        return max(ready, key=lambda judged: judged.supported).on_labels
    return value_of(max(answers, key=lambda answer: isinstance(answer, Pending))).on_labels


def _weighed(scene: Scene, card: Card) -> Judgement:
    basis = scene.basis
    labels = basis.required_labels()
    evidence = scene.need(basis.evidence_on(card))
    design = scene.need(replication(scene.data, labels.packed, basis.holding_out))
    if not isinstance(evidence, verdict.Verdict):
        judged = _of_clusters(scene, card, evidence)
        pairs = [(split.a, split.b) for split in evidence if split.supported]
        return _flagged(judged, design, labels, pairs)
    judged = _of_hidden_cells(scene, evidence)
    if design.doubt:
        return _in_doubt(judged, design.doubt, labels.noun)
    if labels.of_samples and evidence.lacks_power:
        return _in_doubt(judged, Doubt.LACKS_POWER, labels.noun)
    judged = _flagged(judged, design, labels, [(pair.a, pair.b) for pair in evidence.pairs])
    return _confounded(judged, design.confounders, labels.noun)


def _held_out_unit(scene: Scene) -> str:
    """Name what is hidden whole, if the verdict hides groups."""
    if column := scene.basis.holding_out.groups:
        return f"{column} groups"
    return scene.need(study(scene.data)).replicates


def _of_hidden_cells(scene: Scene, evidence: verdict.Verdict) -> Judgement:
    labels = scene.basis.required_labels()
    feature = scene.basis.recipe.noun
    tone, words = verdict.in_words(evidence, labels.classes, feature.plural)
    unit = None
    tested = ""
    if n_groups := evidence.picture.n_groups:
        unit = _held_out_unit(scene)
        tested = f" on unseen {unit}"
        words += f" The test used {unit} that the method had never seen."
        if n_groups > 2:
            words += f" Its certainty rests on those {n_groups} {unit}, not on their many cells."
        else:
            words += " Two are too few to show how much they vary, so it may be overconfident."
        if evidence.within_donors:
            words += f" The {labels.noun.plural} were compared within each of the {unit}."
    elif len(scene.need(study(scene.data)).table) > 1:
        tested = " on random cells"
    figures = (
        f"Test accuracy{tested} is {evidence.accuracy.value:.0%} in this picture, "
        f"{evidence.full_accuracy.value:.0%} from the {feature.plural} directly, "
        f"and {evidence.chance:.0%} by guessing"
    )
    loses = evidence.is_real and bool(
        evidence.loses or evidence.overdraws or not evidence.supported
    )
    on_labels = remarks.on_given_labels(evidence, labels, feature, unit)
    judged = Judgement(tone, evidence.is_real, grading.grade(evidence), figures, words, loses)
    return replace(judged, on_labels=on_labels, on_picture=remarks.on_picture(evidence))


def _of_clusters(scene: Scene, card: Card, splits: list[significance.Split]) -> Judgement:
    """Judge clusters: valleys say which splits are real, and hidden cells if they show."""
    labels = scene.basis.required_labels()
    tone, words = significance.in_words(splits, labels.classes)
    passed = sum(split.supported for split in splits)
    figures = f"Neighbouring pairs with a clear gap: {passed} of {len(splits)}"
    judged = Judgement(tone, passed > 0, grading.grade_splits(splits), figures, words)
    judged = replace(judged, on_labels=remarks.on_clusters(splits, labels))
    held_out = scene.basis.verdict_on(card)
    # A picture that cannot be refitted has no held-out score to be graded by.
    if not passed or isinstance(scene.get(held_out), Failed):
        return judged
    shown = scene.need(held_out)
    # Such labels predict themselves, so an accuracy beside them would pass for evidence.
    judged = replace(judged, on_picture=replace(remarks.on_picture(shown), evidence=""))
    if shown.overdraws:
        words += f" {verdict.overdrawing(shown)}"
    elif shown.loses:
        words += (
            f" With their labels hidden, {shown.accuracy.value:.0%} of cells land in their own "
            f"{labels.noun} in this picture, against {shown.full_accuracy.value:.0%} from the "
            f"{scene.basis.recipe.noun.plural} directly."
        )
    else:
        return judged
    grade = grading.grade(shown)
    return replace(judged, tone="mixed", grade=grade, words=words, blames_picture=shown.supported)


def _in_doubt(judged: Judgement, doubt: Doubt, noun: Noun) -> Judgement:
    why, advice = (words.format(noun=noun) for words in _DOUBTS[doubt])
    headline = f"Cannot tell whether these {noun.plural} differ"
    doubted = Judgement("unsure", False, f"Cannot tell: {doubt.value}", judged.figures, why)
    return replace(
        doubted,
        on_labels=Remark("unsure", headline, why, advice),
        on_picture=Remark(evidence=judged.on_picture.evidence),
    )


def _confounded(judged: Judgement, confounders: list[str], noun: Noun) -> Judgement:
    """Take the tick from a separation that the donors' sex or age would give as well."""
    if not (confounders and judged.supported):
        return judged
    why = traits.in_words(confounders, f"the {noun.plural}")
    headline = f"These {noun.plural} differ, but perhaps only by {confounders[0]}"
    return replace(
        judged,
        tone="mixed",
        grade=f"May be due to {confounders[0]}",
        words=f"{why} {judged.words}",
        on_labels=Remark("mixed", headline, why, "Check the donors under Samples."),
    )


def _flagged(
    judged: Judgement, design: Replication, labels: Labels, pairs: list[tuple[int, int]]
) -> Judgement:
    """Take the tick from a class that may be no more than one batch or a few samples."""
    if not design.confined:
        return judged
    sources = [
        f"{labels.classes[code]} ({origin.words})" for code, origin in design.confined.items()
    ]
    words = f"From one batch or a few samples: {verdict.first_few(sources)}. {judged.words}"
    if not judged.supported:
        return replace(judged, words=words)
    of_batches = all(origin.is_batch for origin in design.confined.values())
    classes = "1 class" if len(sources) == 1 else f"{len(sources)} classes"
    flag = f"{classes} from {'one batch' if of_batches else 'few samples'}"
    # A picture's own failing says more than a few samples do, but less than a batch does.
    keeps_grade = judged.blames_picture and not of_batches
    confined = (
        f"{labels.noun.counted(len(sources))} {'comes' if len(sources) == 1 else 'come'} mostly "
        f"from {'one batch' if of_batches else 'a few samples'}"
    )
    on_labels = Remark(
        "mixed",
        f"{judged.on_labels.headline}; {confined}",
        judged.on_labels.evidence,
        f"Check {remarks.one_of(list(design.confined), labels)} for a batch effect in Samples.",
    )
    return replace(
        judged,
        tone="mixed",
        supported=any(design.confined.keys().isdisjoint(pair) for pair in pairs),
        grade=judged.grade if keeps_grade else flag,
        words=words,
        on_labels=on_labels,
    )
