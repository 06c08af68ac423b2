"""What a method made of the features: its loadings, its elbow curve, or a curve of its own."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from sciviz_dash.basis import wording
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import features as charts
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Axis
from sciviz_dash.exhibits.cells import axis_titles
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.methods.extras import Curve, Elbow, Loadings, PanelAccuracy
from sciviz_dash.queries.data import features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.verdicts import panel_accuracy


class LoadingBars(OfCard):
    """The weights of the features that weigh `most` on a card's axes."""

    exhibit: str = "loadings"
    needs = Loadings
    most: int = Field(default=12, ge=1, le=100)

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        view = scene.view(self.card)
        fitted = scene.need(picture(view))
        weights = fitted.extra(Loadings).weights[:, list(self.card.axes)]
        names = scene.need(features(scene.data)).names
        chart = charts.loading_bars(weights, names, axis_titles(view, fitted), self.most)
        n_used = np.count_nonzero(weights.any(axis=1))
        noun = scene.basis.recipe.noun
        if n_used <= self.most:
            caption = f"How much each {noun} weighs on each axis. No others are used."
            return self.detail("Loadings", scene, caption, chart)
        caption = f"The {self.most} of {noun.counted(int(n_used))} that weigh most on the axes."
        return replace(self.detail("Loadings", scene, caption, chart), advice="Export has all.")


class ElbowCurve(OfCard):
    """The search's score against the number of markers, or held-out accuracy if the card asks."""

    exhibit: str = "elbow"
    needs = Elbow

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        elbow = scene.need(picture(scene.view(self.card))).extra(Elbow)
        if self.card.held_out_curve:
            accuracy = scene.need(accuracy_by_size(scene.basis, self.card)).accuracy
            chart = charts.elbow_curve(elbow, accuracy, "Test accuracy")
        else:
            chart = charts.elbow_curve(elbow, elbow.scores, elbow.score_name)
        caption = f"Chosen: {', '.join(chosen_markers(scene, self.card))}."
        settings = wording.parameters(self.card)
        bare = replace(chart, y=Axis())
        return Exhibit("Elbow curve", caption, chart, settings=settings, on_screen=bare)


class OwnCurve(OfCard):
    """The curve that a card's method offers, under the method's own title for it."""

    exhibit: str = "curve"
    needs = Curve

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        curve = scene.need(picture(scene.view(self.card))).extra(Curve)
        return self.detail(curve.title, scene, curve.caption, charts.own_curve(curve))


def chosen_markers(scene: Scene, card: Card) -> list[str]:
    """Name the markers that a card's search chose, the weightiest first."""
    chosen = scene.need(picture(scene.view(card))).extra(Elbow).chosen
    return list(scene.need(features(scene.data)).names[list(chosen)])


def accuracy_by_size(basis: Basis, card: Card) -> Query[PanelAccuracy]:
    """Name the held-out accuracy of a card's best panel of each size."""
    # The curve is the same at every size, so a click on it finds it ready.
    view = basis.view(card).with_values({"size": 0}).but(second_file=None)
    return panel_accuracy(view, basis.holding_out)
