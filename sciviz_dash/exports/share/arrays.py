"""The arrays of a shared file, packed small. Its half is `assets/page/share/payload.js`."""

import base64
import json
import zlib
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np
from pydantic_core import to_jsonable_python

from sciviz_dash.charts.plotly_json import Json

# Places are rounded to so many steps across the bulk of the cells: several to a screen's pixel.
STEPS_ACROSS = 4000
_HIGHEST_LEVEL = 2**16 - 1


@dataclass
class PackedArrays:
    """Takes arrays, and keeps each once, under a digest of its content.

    A value is its axis's `low` plus a whole number of `step`s. Those numbers are kept an axis at a
    time, all their high bytes before all their low ones, since that deflates best.
    """

    texts: dict[str, str] = field(default_factory=dict)
    scales: dict[str, Json] = field(default_factory=dict)
    _reserved: int = 0

    @property
    def size(self) -> int:
        """How many bytes of the file they take, with the room that is reserved."""
        return sum(map(len, self.texts.values())) + self._reserved

    def reserve_for(self, content: Json) -> None:
        """Count the room that this will take, so that genes do not fill it."""
        self._reserved += len(packed(content))

    def add(self, values: np.ndarray, dtype: str) -> str:
        axes = np.array(values.reshape(len(values), -1).T, dtype=float, order="C")
        low = axes.min(axis=1)
        step = _steps(axes) if dtype == "<f4" else np.ones(len(axes))
        levels = np.rint((axes - low[:, None]) / step[:, None]).astype(np.uint16)
        planes = np.stack([levels >> 8, levels & 255]).astype(np.uint8)
        scale = {"type": dtype, "low": low.tolist(), "step": step.tolist()}
        key = self._keep(planes.tobytes(), json.dumps(scale))
        self.scales[key] = scale
        return key

    def add_names(self, names: np.ndarray, beside: str) -> str:
        return self._keep(json.dumps(names.tolist()).encode(), "names")

    def _keep(self, content: bytes, kind: str) -> str:
        key = blake2b(kind.encode() + content, digest_size=8).hexdigest()
        if key not in self.texts:
            self.texts[key] = _deflated(content)
        return key


def packed(content: Json) -> str:
    # A browser's JSON has no NaN, and Plotly takes null for a gap.
    plain = to_jsonable_python(content, inf_nan_mode="null", fallback=lambda own: own.tolist())
    return _deflated(json.dumps(plain).encode())


def _deflated(content: bytes) -> str:
    """Compress bytes into text that can stand anywhere in HTML."""
    return base64.b64encode(zlib.compress(content)).decode()


def _steps(axes: np.ndarray) -> np.ndarray:
    """Choose each axis's step. Far outliers make it coarser only if two bytes cannot reach them."""
    low, high = np.quantile(axes, [0.005, 0.995], axis=1)
    steps = np.maximum((high - low) / STEPS_ACROSS, np.ptp(axes, axis=1) / _HIGHEST_LEVEL)
    return np.where(steps > 0, steps, 1)
