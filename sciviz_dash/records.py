"""Frozen, hashable, JSON-safe values: the stuff of cache keys, undo steps and saved work."""

import zlib
from functools import lru_cache
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

_LARGEST_UNPACKED = 2**26


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        defer_build=True,
    )

    def but(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{**self.__dict__, **changes})


def pack(per_cell: np.ndarray) -> bytes:
    """One small integer or flag a cell, as bytes, so that a record can hold it."""
    return zlib.compress(np.asarray(per_cell, dtype="<i2").tobytes(), 1)


@lru_cache(maxsize=32)
def unpack(packed: bytes) -> np.ndarray:
    """The read-only integers that `pack` was given."""
    return np.frombuffer(zlib.decompressobj().decompress(packed, _LARGEST_UNPACKED), dtype="<i2")


def unpack_mask(packed: bytes) -> np.ndarray:
    return unpack(packed).astype(bool)
