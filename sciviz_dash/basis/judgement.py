"""What a card says of its separation, from all the evidence on it."""

from dataclasses import dataclass, replace

from sciviz_dash.analysis import grading, significance, verdict
from sciviz_dash.analysis.replicates import FEWEST_DONORS, Doubt, Replication
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.scene import Scene
from sciviz_dash.dataset import traits
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.queries.results import Failed
from sciviz_dash.queries.studies import study
from sciviz_dash.queries.verdicts import replication

_WHY = {
    Doubt.NO_DONORS: "No column says which donor each cell is from, and cells are not replicates. "
    "Name the samples or donors under Samples.",
    Doubt.ONE_EACH: "Each class is one sample, so condition and batch cannot be told apart.",
    Doubt.FOLLOWS_BATCH: "No batch holds two classes, so condition and batch cannot be told apart.",
    Doubt.TOO_FEW: f"Classes of whole samples need {FEWEST_DONORS} donors each, however many "
    "cells there are.",
    Doubt.CELLS_HELD_OUT: "Cells of one sample are alike for any number of reasons, and these "
    "were both fitted and held out. Hold out whole donors.",
    Doubt.LACKS_POWER: "With this few donors or cells, even a clear difference could be missed.",
}


@dataclass(frozen=True)
class Judgement:
    """A card's verdict in words.

    `grade` and `figures` are short enough for any card. `words` give the reasons.
    `blames_picture` is whether the grade is about what the picture makes of a real separation.
    """

    tone: verdict.Tone
    supported: bool
    grade: str
    figures: str
    words: str
    blames_picture: bool = False

    @property
    def text(self) -> str:
        return f"{self.grade}. {self.figures}. {self.words}"


def judgement(scene: Scene, card: Card) -> Judgement:
    """Weigh all the evidence on whether a card's classes are really apart."""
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
        return _in_doubt(judged, design.doubt)
    if labels.of_samples and evidence.lacks_power:
        return _in_doubt(judged, Doubt.LACKS_POWER)
    judged = _flagged(judged, design, labels, [(pair.a, pair.b) for pair in evidence.pairs])
    return _confounded(judged, design.confounders)


def _held_out_unit(scene: Scene) -> str:
    """Name what is hidden whole, if the verdict hides groups."""
    if column := scene.basis.holding_out.groups:
        return f"{column} groups"
    return scene.need(study(scene.data)).replicates


def _of_hidden_cells(scene: Scene, evidence: verdict.Verdict) -> Judgement:
    tone, words = verdict.in_words(evidence, scene.basis.required_labels().classes)
    hidden = "Held-out"
    if n_groups := evidence.picture.n_groups:
        unit = _held_out_unit(scene)
        hidden += f" {unit}"
        counts = f"the {n_groups}, not their cells" if n_groups > 2 else "cells: two have no spread"
        words += f" Whole {unit} were held out, and the interval counts {counts}."
        if evidence.within_donors:
            words += f" Each of the {n_groups} that has several classes was compared with itself."
    elif len(scene.need(study(scene.data)).table) > 1:
        hidden += " cells"
    figures = (
        f"{hidden} {evidence.accuracy.value:.0%} · chance {evidence.chance:.0%} · "
        f"all features {evidence.full_accuracy.value:.0%}"
    )
    loses = evidence.is_real and bool(
        evidence.loses or evidence.overdraws or not evidence.supported
    )
    return Judgement(tone, evidence.is_real, grading.grade(evidence), figures, words, loses)


def _of_clusters(scene: Scene, card: Card, splits: list[significance.Split]) -> Judgement:
    """Judge clusters: valleys say which splits are real, and hidden cells if they show."""
    tone, words = significance.in_words(splits, scene.basis.required_labels().classes)
    passed = sum(split.supported for split in splits)
    figures = f"{passed} of {len(splits)} splits have a valley"
    judged = Judgement(tone, passed > 0, grading.grade_splits(splits), figures, words)
    held_out = scene.basis.verdict_on(card)
    # A picture that cannot be refitted has no held-out score to be graded by.
    if not passed or isinstance(scene.get(held_out), Failed):
        return judged
    shown = scene.need(held_out)
    if shown.overdraws:
        words += f" {verdict.overdrawing(shown)}"
    elif shown.loses:
        words += (
            f" This picture places {shown.accuracy.value:.0%} of hidden cells in their class,"
            f" and all the features {shown.full_accuracy.value:.0%}."
        )
    else:
        return judged
    grade = grading.grade(shown)
    return replace(judged, tone="mixed", grade=grade, words=words, blames_picture=shown.supported)


def _in_doubt(judged: Judgement, doubt: Doubt) -> Judgement:
    words = f"This study cannot tell whether the classes differ. {_WHY[doubt]}"
    return Judgement("unsure", False, f"Cannot tell: {doubt.value}", judged.figures, words)


def _confounded(judged: Judgement, confounders: list[str]) -> Judgement:
    """Take the tick from a separation that the donors' sex or age would give as well."""
    if not (confounders and judged.supported):
        return judged
    words = f"{traits.in_words(confounders, 'the classes')} {judged.words}"
    return replace(judged, tone="mixed", grade=f"May be due to {confounders[0]}", words=words)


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
    return replace(
        judged,
        tone="mixed",
        supported=any(design.confined.keys().isdisjoint(pair) for pair in pairs),
        grade=judged.grade if keeps_grade else flag,
        words=words,
    )
