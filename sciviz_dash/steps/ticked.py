"""Leave out the features that are unticked: at first, channels that are not markers."""

from dataclasses import replace
from typing import Any

from sciviz_dash.io import channels, cytometry
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED, CYTOMETRY

_LARGEST_PANEL = 200
_MOST_NAMED = 40


class TickedFeatures(Step):
    stage = Stage.CHOOSE
    unticked = Setting[tuple[str, ...]]("Features to leave out", ())

    def suggest(self, data: StepData) -> dict[str, Any]:
        names = data.block.names
        if len(names) > _LARGEST_PANEL or self.kind in COUNTED or data.matrix.startswith("obsm/"):
            return {}
        ticked = ~channels.event_records(names)
        if (
            self.kind in CYTOMETRY
            or cytometry.instrument(data.adata)
            or channels.is_panel(list(names))
        ):
            ticked = channels.markers(list(names), data.detectors)
        if ticked.sum() < 2:  # too few for a picture
            ticked = ~channels.event_records(names)
        return {"unticked": tuple(names[~ticked])} if ticked.any() else {}

    def fit(self, data: StepData) -> StepData:
        self.names = data.block.names
        self.ticked = ~self.names.isin(self.unticked)
        return replace(data, chosen=data.chosen & self.ticked)

    def describe(self) -> list[str]:
        gone = self.names[~self.ticked]
        without = f", without {', '.join(gone)}" if len(gone) <= _MOST_NAMED else ""
        used = f"Use {self.ticked.sum():,} of {len(self.names):,} features{without}"
        return [used] if len(gone) else []
