"""Cytometry's log, which is linear around zero."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sciviz_dash.dataset import matrices
from sciviz_dash.errors import UserError
from sciviz_dash.io import channels, cytometry, intensities
from sciviz_dash.steps.base import Control, Setting, Stage, Step, StepData
from sciviz_dash.steps.kinds import CYTOMETRY
from sciviz_dash.typed_numbers import parse_number

_FOR_MASS = 5


class Arcsinh(Step):
    """Transforms a cytometer's intensities to arcsinh(x / cofactor).

    `cofactors` has entries such as "CD3=450", which count while `cofactor` is 0.
    """

    stage = Stage.LOG
    kinds = CYTOMETRY
    cofactor = Setting("Arcsinh cofactor", 0.0, "One for all channels; 0 leaves each its own.")
    cofactors = Setting[tuple[str, ...]]("Each channel's cofactor", ())
    linear = Setting[tuple[str, ...]]("Channels that stay linear", ())

    def is_on(self) -> bool:
        return bool(self.cofactor or self.cofactors)

    def suggest(self, data: StepData) -> dict[str, Any]:
        names = data.block.names
        events = intensities.some_events(data.adata.n_obs)
        if data.matrix == "X" and cytometry.instrument(data.adata):
            compensate = cytometry.needs_compensation(data.adata)
            values = cytometry.linear_values(data.adata[events], compensate=compensate)
        else:
            values = matrices.dense(data.block.values[events])
        linear = channels.event_records(names) | channels.event_records(data.detectors)
        linear |= _transformed_already(values, channels.markers(list(names), data.detectors))
        if self.kind == "mass":
            return {"cofactor": _FOR_MASS, "linear": tuple(names[linear])}
        own = dict(zip(names[~linear], intensities.cofactors_of(values[:, ~linear]), strict=True))
        return {"cofactors": as_entries(own), "linear": tuple(names[linear])}

    def controls(self, data: StepData) -> list[Control]:
        [box] = super().controls(data)
        return [box if self.cofactors else replace(box, help="5 for mass; 0 skips it.")]

    def apply(self, data: StepData) -> StepData:
        cofactors = self.cofactors_of(data.block.names).astype(np.float32)
        values = data.block.values / np.where(cofactors > 0, cofactors, np.float32(1))
        return data.with_values(np.arcsinh(values, out=values, where=cofactors > 0))

    def cofactors_of(self, names: Iterable[str]) -> np.ndarray:
        """Give each channel's cofactor, or 0 if it stays linear.

        A second file may spell the channels differently.
        """
        own = {} if self.cofactor else from_entries(self.cofactors)
        own |= dict.fromkeys(self.linear, 0.0)
        alike = {channels.marker_key(name): value for name, value in own.items()}
        return np.array(
            [own.get(name, alike.get(channels.marker_key(name), self.cofactor)) for name in names]
        )

    def describe(self) -> list[str]:
        used = {self.cofactor} if self.cofactor else set(from_entries(self.cofactors).values())
        low, high = min(used - {0}, default=0), max(used)
        if low == high:
            return [f"Arcsinh, cofactor {high:g}"]
        return [f"Arcsinh, with each channel's own cofactor ({low:,g} to {high:,g})"]


def as_entries(cofactors: dict[str, float]) -> tuple[str, ...]:
    return tuple(f"{name}={value:g}" for name, value in cofactors.items())


def from_entries(entries: Iterable[str]) -> dict[str, float]:
    cofactors = {}
    for entry in entries:
        name, _, text = entry.rpartition("=")
        cofactor = parse_number(text, least=0)
        if not name or cofactor is None or not 0 <= cofactor < np.inf:
            raise UserError(
                f"A channel's cofactor is a number from 0 up, as in CD3=150: “{entry}”."
            )
        cofactors[name] = cofactor
    return cofactors


def _transformed_already(values: np.ndarray, markers: np.ndarray) -> np.ndarray:
    """Mark the channels that are transformed already, in a panel where some are not.

    Analysts often transform most of a panel, and leave the rest as it was. A panel that is small
    throughout gets here only if the user has said that it is raw.
    """
    done = np.nanmax(values, axis=0) <= intensities.LARGEST_TRANSFORMED
    return done & (markers.sum() / 2 < done[markers].sum() < markers.sum())
