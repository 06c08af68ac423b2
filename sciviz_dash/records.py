"""Frozen, hashable, JSON-safe values: the stuff of cache keys, undo steps and saved work."""

import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import lru_cache
from typing import Self, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from sciviz_dash.errors import UserError
from sciviz_dash.typed_numbers import parse_number

R = TypeVar("R", bound="Record")
_PLAIN = (str, bytes, int, float, type(None))
_LARGEST_UNPACKED = 2**26
_LIMITS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "under"}


class Record(BaseModel):
    """A frozen value whose fields are checked, and which can be hashed and saved as JSON."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        defer_build=True,
    )

    def but(self, **changes: object) -> Self:
        """A validated copy with some fields changed."""
        return type(self)(**{**self.__dict__, **changes})

    def with_entry(self, name: str, value: object) -> Self:
        """Copy with one value that the user entered, which may be refused.

        Text for a field that holds a number is read as a typed number.
        """
        field = type(self).model_fields.get(name)
        if field and isinstance(value, str):
            value = _number_for(field, value)
        with user_values():
            return self.but(**{name: value})


def _number_for(field: FieldInfo, typed: str) -> float | str:
    """Read text as a number if the field holds one. Any other text is left for it to judge."""
    kinds = {field.annotation, *get_args(field.annotation)}
    if str in kinds or kinds.isdisjoint({int, float}):
        return typed
    least = max((getattr(rule, "ge", -math.inf) for rule in field.metadata), default=-math.inf)
    most = min((getattr(rule, "le", math.inf) for rule in field.metadata), default=math.inf)
    number = parse_number(typed, whole=float not in kinds, least=least, most=most)
    return typed if number is None else number


def records_in(value: object, kind: type[R]) -> Iterator[R]:
    """Find every record of one kind in a value, however deep it lies."""
    if isinstance(value, kind):
        yield value
    parts: Iterable[object] = ()
    if isinstance(value, tuple | frozenset):
        parts = value
    elif isinstance(value, Record) or is_dataclass(value):
        parts = vars(value).values()
    for part in parts:
        # Most parts are plain values, which are not worth a call each.
        if not isinstance(part, _PLAIN):
            yield from records_in(part, kind)


@contextmanager
def user_values() -> Iterator[None]:
    """Turn a refusal of any record made within into a UserError, since it holds users' input."""
    try:
        yield
    except ValidationError as error:
        raise UserError(refusal(error)) from error


def refusal(error: ValidationError) -> str:
    """Why a record was refused, in our words rather than pydantic's."""
    first = error.errors()[0]
    details = first.get("ctx", {})
    if isinstance(details.get("error"), UserError):
        return str(details["error"])
    names = [part for part in first["loc"] if isinstance(part, str)] or ["value"]
    name = names[-1].replace("_", " ")
    if first["type"] == "extra_forbidden":
        return f"There is no setting “{name}”."
    if first["type"] == "missing":
        return f"“{name}” is missing."
    for key, words in _LIMITS.items():
        if key in details:
            return f"“{name}” must be {words} {details[key]:,}."
    return f"That is not a possible value for “{name}”."


def pack(per_cell: np.ndarray) -> bytes:
    """One small integer or flag a cell, as bytes, so that a record can hold it."""
    return zlib.compress(np.asarray(per_cell, dtype="<i2").tobytes(), 1)


@lru_cache(maxsize=32)
def unpack(packed: bytes) -> np.ndarray:
    """The read-only integers that `pack` was given."""
    try:
        return np.frombuffer(zlib.decompressobj().decompress(packed, _LARGEST_UNPACKED), "<i2")
    except (zlib.error, ValueError) as error:
        raise UserError("This work's labels or selections are damaged.") from error


def unpack_mask(packed: bytes) -> np.ndarray:
    """The flags that `pack` was given, as a mask."""
    return unpack(packed).astype(bool)
