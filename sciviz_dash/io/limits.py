"""How much can be read. Readers check what a file claims before they allocate for it."""

from sciviz_dash.io.errors import ReadError
from sciviz_dash.memory import free_memory

MAX_BYTES = 50 * 10**9
MAX_CELLS = 20_000_000
MAX_FEATURES = 2_000_000
MAX_SIMILARITY_CELLS = 10_000
MAX_FILES = 10_000
# Measured: what Arrow needs for each column of a table, however few its rows.
COLUMN_BYTES = 14_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise ReadError(
            f"{name} is too large: it holds {_gigabytes(size)} or more, and the limit is "
            f"{_gigabytes(MAX_BYTES)}. Export a subset of the cells."
        )


def check_files(name: str, count: int) -> None:
    if count > MAX_FILES:
        raise ReadError(f"{name} holds more than {MAX_FILES:,} files. Choose the data files.")


def check_shape(name: str, cells: int, features: int) -> None:
    for count, limit, what in (cells, MAX_CELLS, "cells"), (features, MAX_FEATURES, "features"):
        if count > limit:
            raise ReadError(
                f"{name} is too large: it has {count:,} {what}, and the limit is {limit:,}. "
                f"Export a subset of the {what}."
            )


def check_columns(name: str, count: int) -> None:
    if count > MAX_FEATURES:
        raise ReadError(
            f"{name} is too large: it has {count:,} columns, and the limit is {MAX_FEATURES:,}. "
            "Export fewer, or save it as h5ad."
        )
    check_memory(f"{name}, with {count:,} columns,", COLUMN_BYTES * count)


def check_memory(name: str, size: float) -> None:
    free = free_memory()
    if size > free:
        raise ReadError(
            f"{name} is too large for this computer: it needs {_gigabytes(size)} of memory, and "
            f"{_gigabytes(free)} is free. Export a subset of the cells, or close other programs."
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
