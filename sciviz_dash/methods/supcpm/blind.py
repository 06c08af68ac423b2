"""A supCPM fit with blind placing: what it works out once, and what each setting adds."""

from dataclasses import dataclass, replace

import numpy as np

from ..blind.islands import Discs, Islands, lay_out
from ..blind.learnt import Learnt
from ..run import Run
from .grid import ObjectiveWeights
from .stages import Stages


@dataclass(frozen=True)
class BlindStages:
    """Two layouts: of all cells `unlabelled`, and of a few cells that stand for the `classes`."""

    learnt: Learnt
    unlabelled: Stages
    classes: Stages

    def picture(self, weights: ObjectiveWeights) -> np.ndarray:
        """The positions of all cells at these weights."""
        return self._placed(self.unlabelled.picture(weights.without_labels), weights)

    def draft(self, weights: ObjectiveWeights) -> np.ndarray:
        """The picture, but that a change of d among many cells is only roughly followed."""
        free = weights.without_labels
        at_home = free == self.unlabelled.home
        draw = self.unlabelled.picture if at_home else self.unlabelled.draft
        return self._placed(draw(free), weights)

    def place(self, X: np.ndarray, weights: ObjectiveWeights) -> np.ndarray:
        """The positions of new cells."""
        free = weights.without_labels
        islands = self._islands(self.unlabelled.picture(free), weights)
        leading = X[:, : self.unlabelled.X.shape[1]]
        return islands.place(self.unlabelled.layout(free).place(leading), self.learnt.chances_of(X))

    def on(self, run: Run, *, blended: bool) -> "BlindStages":
        """The same stages for another run."""
        return BlindStages(
            self.learnt,
            self.unlabelled.on(run, blended=blended),
            self.classes.on(run, blended=blended),
        )

    def _placed(self, unlabelled: np.ndarray, weights: ObjectiveWeights) -> np.ndarray:
        return self._islands(unlabelled, weights).place(unlabelled, self.learnt.chances)

    def _islands(self, unlabelled: np.ndarray, weights: ObjectiveWeights) -> Islands:
        layout = self.classes.layout(weights)
        rows = layout.geometry.rows
        codes = self.classes.codes
        measured = self.learnt.classifier.recognition.rows
        home = Discs.of(unlabelled[measured], codes[measured])
        moved = Discs.of(layout.Y, codes[rows])
        # A few landmarks tell how much a class shrinks far better than they tell its size.
        shrinking = moved.radii / Discs.of(unlabelled[rows], codes[rows]).radii
        moved = replace(moved, radii=shrinking * home.radii)
        return lay_out(home, moved, self.learnt.shares, weights.w)
