"""Open an HDF5 file only after checking that it is self-contained and fits in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.sources import PlainFile

# A Python string costs about this much beyond its characters.
_STRING_BYTES = 60


@contextmanager
def open_hdf5(source: PlainFile) -> Iterator[h5py.File]:
    with h5py.File(source.path, "r") as file:
        check_self_contained(source.name, file)
        yield file


def check_self_contained(name: str, file: h5py.File) -> None:
    # Links first: looking at an item would already follow them.
    outside = any(isinstance(link, h5py.ExternalLink) for link in _links(file).values())
    if outside or any(item.external or item.is_virtual for item in _datasets(file)):
        raise ReadError(
            f"{name} links to other files, which are never opened. "
            "Save it again with all of its data inside."
        )


def check_fits(name: str, *items: h5py.Group | h5py.Dataset) -> None:
    """Refuse items that would not fit in memory, going by the shapes that they declare."""
    datasets = [dataset for item in items for dataset in _datasets(item)]
    limits.check_memory(name, sum(_memory(dataset) for dataset in datasets))


def values(dataset: h5py.Dataset) -> np.ndarray:
    """A dataset's contents, with text as strings."""
    text = h5py.check_string_dtype(dataset.dtype)
    return (dataset.asstr("utf-8", "replace") if text else dataset)[()]


def _links(group: h5py.Group) -> dict[str, Any]:
    links: dict[str, Any] = {}
    group.visititems_links(links.__setitem__)
    return links


def _datasets(item: h5py.Group | h5py.Dataset) -> list[h5py.Dataset]:
    if isinstance(item, h5py.Dataset):
        return [item]
    # By their links, since visiting the items would read each one's whole index of chunks.
    links = _links(item).items()
    children = [item[name] for name, link in links if isinstance(link, h5py.HardLink)]
    return [child for child in children if isinstance(child, h5py.Dataset)]


def _memory(dataset: h5py.Dataset) -> float:
    each = dataset.dtype.itemsize + (_STRING_BYTES if dataset.dtype.kind in "OS" else 0)
    return float(np.prod(dataset.shape or (), dtype=float)) * each
