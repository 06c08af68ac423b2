"""The one error that reading raises, and the wording that its messages share."""

import logging
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sciviz_dash.errors import UserError

# Modules that take a file's bytes apart. When one of them gives up, the file is at fault.
_PARSERS = (
    *(
        "anndata._io",
        "h5py",
        "zarr",
        "numcodecs",
        "pyarrow",
        "python_calamine",
        "flowio",
        "rdata",
        "scipy.io",
    ),
    *("zipfile", "tarfile", "gzip", "bz2", "lzma", "zlib", "_lzma", "_compression", "compression"),
    *("struct", "csv", "_csv", "numpy.lib", "scipy.sparse"),
)


class ReadError(UserError):
    """A file cannot be read.

    Parameters
    ----------
    message
        What is wrong, and what the user can do about it.
    choices
        By the name of each option of `read` that would settle it, the values to choose from.
    """

    def __init__(self, message: str, choices: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.choices = choices or {}


class NoMeasurements(ReadError):
    """A table holds only annotations. Beside other files, it is their label table."""


@contextmanager
def explained(name: str, kind: str) -> Iterator[None]:
    """Turn a failure into a ReadError, and log any that is not a parser's: it may be our bug.

    The failure's own words may hold paths, so are left out.
    """
    try:
        yield
    except ReadError:
        raise
    except MemoryError as error:
        raise ReadError(f"{name} does not fit in this computer's memory.") from error
    except PermissionError as error:
        raise ReadError(f"{name} cannot be opened: permission was denied.") from error
    except Exception as error:
        if not is_a_parsers(error):
            logging.getLogger(__name__).exception("Unexpected failure in a reader")
            raise ReadError(
                f"{name} could not be read as {kind}. Either it is damaged, or SciViz has a fault. "
                "Its terminal has the details."
            ) from error
        raise ReadError(
            f"{name} could not be read as {kind}: it is damaged or incomplete (truncated). "
            "Copy, download or export it again."
        ) from error


def is_a_parsers(error: Exception) -> bool:
    """Tell whether an error comes from a parser that our code called, or from the disk."""
    frames = traceback.walk_tb(error.__traceback__)
    modules = [frame.f_globals.get("__name__", "") for frame, _ in frames]
    last_of_ours = max(at for at, module in enumerate(modules) if module.startswith("sciviz_dash"))
    # A compiled parser leaves no frame, but raises errors of its own.
    suspects = [*modules[last_of_ours : last_of_ours + 2], type(error).__module__]
    return isinstance(error, OSError | EOFError) or any(
        module.startswith(_PARSERS) for module in suspects
    )


def listed(names: Iterable[object], limit: int = 8) -> str:
    """The first few names, quoted, for a message."""
    items = list(names)
    shown = ", ".join(f"“{str(item)[:60]}”" for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 cell" or "1,200 cells"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
