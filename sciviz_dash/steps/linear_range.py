"""Keep a linear channel, such as scatter, from drowning the transformed ones."""

import numpy as np

from sciviz_dash.steps.arcsinh import Arcsinh, from_entries
from sciviz_dash.steps.base import StepData
from sciviz_dash.steps.kinds import CYTOMETRY
from sciviz_dash.steps.percentile import TopPercentile
from sciviz_dash.steps.scale import UnitVariance
from sciviz_dash.steps.ticked import TickedFeatures
from sciviz_dash.steps.weighting import Weighting


class LinearRange(Weighting):
    kinds = CYTOMETRY

    @property
    def linear(self) -> set[str]:
        one_for_all = self.value_of(Arcsinh.cofactor)
        own = {} if one_for_all else from_entries(self.value_of(Arcsinh.cofactors))
        return {*self.value_of(Arcsinh.linear), *(name for name in own if not own[name])}

    def is_on(self) -> bool:
        ticked = self.linear - set(self.value_of(TickedFeatures.unticked))
        scaled = self.value_of(UnitVariance.scale) or self.value_of(TopPercentile.percentile)
        return bool(ticked) and not scaled

    def fit(self, data: StepData) -> StepData:
        linear = data.block.names.isin(self.linear)
        sd = np.sqrt(data.block.moments[1])
        widest = sd[~linear].max() if not linear.all() else np.inf
        too_wide = linear & (sd > 2 * widest)
        self.narrowed = data.block.names[too_wide]
        return self.weigh(data, np.where(too_wide, widest / sd, 1))

    def describe(self) -> list[str]:
        names = ", ".join(self.narrowed)
        return [f"Keep {names} linear, scaled to the widest marker's spread"] if names else []
