"""How good the pictures are: bars that compare the cards, and a search through one card."""

from dataclasses import replace

from sciviz_dash.analysis import tuning
from sciviz_dash.analysis.scores import MAX_CELLS, SCORES
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.sweep import Sweep, tunable
from sciviz_dash.charts import scores as charts
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.scores import HELD_OUT, CardScores
from sciviz_dash.charts.spec import Chart
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.subject import OfCard, OfCards
from sciviz_dash.queries import findings
from sciviz_dash.queries.data import features
from sciviz_dash.queries.results import Pending, Ready

# Past this many cells, distances are compared for a subset of the pairs.
_MOST_EXACT = 316


class MainScores(OfCards):
    """Three scores of each card."""

    exhibit: str = "scores"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.labels
        # Labels that came from the features have no held-out score, so another stands in.
        first = [] if labels is None else ["silhouette" if labels.derived else HELD_OUT]
        cards = [_card_scores(scene, card) for card in self.cards]
        return _with_legend("Scores", scene, charts.score_bars(cards, [*first, "knn", "cpd"]))


class AllScores(OfCards):
    """Every score of each card."""

    exhibit: str = "all_scores"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        cards = [_card_scores(scene, card) for card in self.cards]
        chart = charts.score_bars(cards, [HELD_OUT, *SCORES], symbols=True)
        return _with_legend("All scores", scene, chart)


class TuningScores(OfCard):
    """The score of each setting that a `sweep` of the card tried."""

    exhibit: str = "tuning"
    sweep: Sweep | None = None

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        sweep = self.sweep
        if sweep is None or not sweep.is_of(scene.basis, self.card):
            raise UserError("This card has not been tuned on these cells. Run Auto-tune first.")
        titles = parameter_titles(self.card)
        tried = scene.need(sweep.search)
        chart = charts.sweep(tried, [titles[name] for name in sweep.names], sweep.target)
        caption = "Scored on cells whose labels were hidden."
        if sweep.check.groups:
            caption += f" Each {sweep.check.groups} was hidden whole."
        if len(scene.need(features(scene.data)).rows) > tuning.MAX_CELLS:
            caption += f" Searched on {tuning.MAX_CELLS:,} of the cells."
        exhibit = self.detail("Tuning", scene, caption, chart)
        return replace(exhibit, advice="Click a point to use its settings.")


def parameter_titles(card: Card) -> dict[str, str]:
    """Give the title of whatever a sweep may have varied, even if it is now out of use."""
    return {parameter.name: parameter.label for parameter in card.entry.parameters} | tunable(card)


def about_scores(scene: Scene) -> str:
    """Say what the scores are measured against, and what their hatching means."""
    used = scene.need(features(scene.data))
    estimated = ", estimated" if len(used.rows) > _MOST_EXACT else ""
    if len(used.rows) > MAX_CELLS:
        estimated += f" from {MAX_CELLS:,} cells"
    return (
        "Longer is better. Test accuracy is how often a cell lands with its own kind when its "
        "label is hidden. The “kept” scores say how true each picture is to the data "
        f"({used.space_name}{estimated}). Distrust hatched bars: a method that sees the labels "
        "raises them, even for random labels."
    )


def _with_legend(title: str, scene: Scene, chart: Chart) -> Exhibit:
    """Name the cards on paper. The page has a key of its own to them."""
    return Exhibit(title, about_scores(scene), replace(chart, legend=True), on_screen=chart)


def _card_scores(scene: Scene, card: Card) -> CardScores:
    view = scene.view(card)
    labels = scene.basis.labels
    derived = bool(labels and labels.derived)
    # Nobody knows what a stored picture saw.
    inflated = derived or view.sees_labels or not card.entry.refittable
    scores = scene.get(findings.scores(view, scene.basis.packed_labels))
    if not isinstance(scores, Ready):
        return CardScores(view.title, inflated, {}, None)
    if labels is None or derived:
        reason = "These labels were made from the same data." if derived else "There are no labels."
        return CardScores(view.title, inflated, scores.value, reason)
    judged = scene.get(scene.basis.verdict_on(card))
    if isinstance(judged, Pending):
        return CardScores(view.title, inflated, scores.value, None)
    held_out = judged.value if isinstance(judged, Ready) else judged.message
    return CardScores(view.title, inflated, scores.value, held_out)
