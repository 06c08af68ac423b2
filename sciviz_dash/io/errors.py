"""The one error that reading raises, and the wording that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sciviz_dash.errors import UserError


class ReadError(UserError):
    """A file cannot be read. If an option would settle it, `choices` has its possible values."""

    def __init__(self, message: str, choices: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.choices = choices or {}


class NoMeasurements(ReadError):
    """A table holds only annotations. Beside other files, it is their label table."""


@contextmanager
def explained(name: str, kind: str) -> Iterator[None]:
    """Turn a parser's failure into a ReadError. Its own words may hold paths, so are left out."""
    try:
        yield
    except ReadError:
        raise
    except MemoryError as error:
        raise ReadError(f"{name} does not fit in this computer's memory.") from error
    except PermissionError as error:
        raise ReadError(f"{name} cannot be opened: permission was denied.") from error
    except Exception as error:
        raise ReadError(
            f"{name} could not be read as {kind}: it is damaged or incomplete (truncated). "
            "Copy, download or export it again."
        ) from error


def listed(names: Iterable[object], limit: int = 8) -> str:
    """The first few names, quoted, for a message."""
    items = list(names)
    shown = ", ".join(f"“{str(item)[:60]}”" for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """Such as "1 cell" or "1,200 cells"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
