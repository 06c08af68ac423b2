"""Leave out the features that are unticked: at first, time and scatter."""

from dataclasses import replace
from typing import Any

from sciviz_dash.io import cytometry
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import COUNTED

_LARGEST_PANEL = 200


class TickedFeatures(Step):
    stage = Stage.CHOOSE
    unticked = Setting[tuple[str, ...]]("Features to leave out", ())

    def suggest(self, data: StepData) -> dict[str, Any]:
        names = data.block.names
        if len(names) > _LARGEST_PANEL or self.kind in COUNTED or data.matrix != "X":
            return {}
        ticked = cytometry.default_channels(data.adata.var.get("channel", names))
        return {"unticked": tuple(names[~ticked])} if ticked.any() else {}

    def fit(self, data: StepData) -> StepData:
        self.names = data.block.names
        self.ticked = ~self.names.isin(self.unticked)
        return replace(data, chosen=data.chosen & self.ticked)

    def describe(self) -> list[str]:
        gone = self.names[~self.ticked]
        without = f", without {', '.join(gone)}" if len(gone) <= 6 else ""
        used = f"Use {self.ticked.sum():,} of {len(self.names):,} features{without}"
        return [used] if len(gone) else []
