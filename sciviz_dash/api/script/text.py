"""Calls as Python source. Users' text enters only as literals, so it stays text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_WIDTH = 100
_INDENT = "    "


@dataclass(frozen=True)
class Code:
    """Source that is written as it is, and so never holds a user's text."""

    source: str


@dataclass(frozen=True)
class Call:
    """`function` and the names of the `keywords` are written as they are."""

    function: str
    arguments: tuple[object, ...] = ()
    keywords: Mapping[str, object] = field(default_factory=dict)


class Drawn(list[str]):
    """The ids of some cells, which the script reads from its table under that `name`."""

    def __init__(self, name: str, ids: Iterable[str]) -> None:
        super().__init__(ids)
        self.name = name


def source(value: object, indent: str = "", taken: int = 0) -> str:
    """Write a value on one line if it fits after the columns `taken`, or else on several."""
    parts = _parts(value)
    if parts is None:
        return _literal(value)
    opening, items, closing = parts
    line = _one_line(value)
    if len(indent) + taken + len(line) < _WIDTH or not items:
        return line
    if isinstance(value, Call) and len(items) == 1 and isinstance(items[0][1], list | dict):
        [(prefix, only)] = items
        return f"{opening}{prefix}{source(only, indent, _WIDTH)}{closing}"
    inner = indent + _INDENT
    lines = [f"{prefix}{source(item, inner, len(prefix))}," for prefix, item in items]
    if isinstance(value, list | tuple):
        lines = _filled(lines, _WIDTH - len(inner))
    return "\n".join([opening, *(inner + line for line in lines), indent + closing])


def _one_line(value: object) -> str:
    parts = _parts(value)
    if parts is None:
        return _literal(value)
    opening, items, closing = parts
    return opening + ", ".join(prefix + _one_line(item) for prefix, item in items) + closing


def _parts(value: object) -> tuple[str, list[tuple[str, object]], str] | None:
    """Take a call or a collection apart: its brackets, and each item with what goes before it."""
    if isinstance(value, Call):
        named = [(f"{name}=", item) for name, item in value.keywords.items()]
        return f"{value.function}(", [*(("", item) for item in value.arguments), *named], ")"
    if isinstance(value, Mapping):
        return "{", [(f"{_literal(key)}: ", item) for key, item in value.items()], "}"
    if isinstance(value, list | tuple) and not isinstance(value, Drawn):
        opening, closing = "()" if isinstance(value, tuple) and len(value) > 1 else "[]"
        return opening, [("", item) for item in value], closing
    return None


def _literal(value: object) -> str:
    if isinstance(value, Code):
        return value.source
    if isinstance(value, Drawn):
        return f"drawn[{_literal(value.name)}]"
    if isinstance(value, str):
        quoted = repr(str(value))
        return quoted if "'" in value or '"' in value else f'"{quoted[1:-1]}"'
    assert value is None or type(value) in (bool, int, float), f"{type(value)} has no literal."
    return repr(value)


def _filled(items: list[str], width: int) -> list[str]:
    """Put as many short items on each line as fit."""
    lines: list[str] = []
    for item in items:
        if lines and "\n" not in lines[-1] + item and len(lines[-1]) + len(item) < width:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return lines
