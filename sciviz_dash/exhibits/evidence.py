"""Whether a separation is real: the picture of shuffled labels, and the held-out cells."""

from dataclasses import replace

import numpy as np

from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import scatter
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.scores import MOST_CONFUSED, confusion_matrix
from sciviz_dash.charts.spec import Cells
from sciviz_dash.dataset.labels import UNLABELLED
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.cells import second_picture
from sciviz_dash.exhibits.colourings import class_groups
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.methods.algebra import rotation
from sciviz_dash.queries.data import class_codes
from sciviz_dash.queries.pictures import picture, shuffled


class ShuffledTwin(OfCard):
    """The card's picture, made again from labels that were dealt at random."""

    exhibit: str = "shuffled"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        view = scene.view(self.card)
        codes = scene.need(class_codes(scene.data, scene.basis.required_labels().packed)).copy()
        if not view.entry.refittable:
            raise UserError("A stored picture cannot be made again from other labels.")
        caption = f"{view.entry.name} never sees labels, so shuffling only moves the colours."
        if view.sees_labels:
            view = view.but(shuffled=True, second_file=None)
            caption = (
                "The same method and settings with the labels shuffled at random. "
                "Whatever separation you see here, the method can make from nothing."
            )
        twin = scene.need(picture(view))
        dealt = twin.fitted & (codes >= 0)
        codes[dealt] = shuffled(codes[dealt])
        codes[~dealt] = UNLABELLED
        groups = replace(class_groups(scene), codes=codes)
        chart, legend = second_picture(scene, twin.coordinates, groups)
        return self.detail("Shuffled labels", scene, caption, chart, legend)


class HeldOutCells(OfCard):
    """Where hidden cells landed among the fitted ones, above the classes they were taken for."""

    exhibit: str = "held_out"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        labels = scene.basis.required_labels()
        tested = scene.need(scene.basis.verdict_on(self.card)).picture
        fold = tested.placements[0]
        caption = (
            "The picture was learnt from the pale cells. The solid ones, from the test's first "
            "round, were then placed with their labels hidden: each should land on its own colour."
        )
        if labels.derived:
            caption += " These labels were made from the same data, so passing proves nothing."
        # A refit may come out mirrored or turned; only the drawing is turned back to face the card.
        on_card = scene.need(picture(scene.view(self.card))).coordinates
        hidden = fold.hidden[:, :2]
        turn = rotation((hidden - hidden.mean(axis=0)).T @ on_card[tested.rows[: len(hidden)], :2])
        groups = class_groups(scene)

        def cells(points: np.ndarray, y: np.ndarray) -> Cells:
            return Cells(points[:, :2] @ turn, replace(groups, codes=y), scatter.point_size(len(y)))

        marks = [
            replace(cells(fold.seen, fold.seen_y), opacity=0.18),
            replace(cells(fold.hidden, fold.hidden_y), opacity=0.95, symbol="diamond"),
        ]
        confusion = confusion_matrix(tested.confusion, labels.classes)
        if np.count_nonzero(tested.confusion.sum(axis=1)) > MOST_CONFUSED:
            caption += (
                f" The table has the {MOST_CONFUSED} {labels.noun.plural} that are most confused."
            )
        chart = replace(scatter.plane(marks), below=confusion)
        exhibit = self.detail("Test cells", scene, caption, chart, groups)
        return replace(exhibit, advice="Click a square to select its cells.")
