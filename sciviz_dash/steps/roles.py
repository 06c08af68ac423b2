"""Keep a panel's state markers out of pictures and clusters. Compare still tests them."""

from dataclasses import replace

from sciviz_dash.errors import UserError
from sciviz_dash.steps.base import Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import CYTOMETRY


class StateMarkers(Step):
    stage = Stage.CHOOSE
    kinds = (*CYTOMETRY, "protein", "plain")
    state_markers = Setting[tuple[str, ...]]("State markers", ())

    def fit(self, data: StepData) -> StepData:
        is_state = data.block.names.isin(self.state_markers) & data.chosen
        self.names = data.block.names[is_state]
        lineage = data.chosen & ~is_state
        if is_state.any() and not lineage.any():
            raise UserError("Every marker is a state marker. Clusters need some of lineage.")
        return replace(data, chosen=lineage)

    def describe(self) -> list[str]:
        words = f"Draw and cluster without the state markers {', '.join(self.names)}"
        return [words] if len(self.names) else []
