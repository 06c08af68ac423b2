"""What only a file whose counts stay on disk needs: an index of its genes, and lasting results."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic_core import to_json

from sciviz_dash.dataset import passes
from sciviz_dash.methods.on_disk.folder import remembered
from sciviz_dash.methods.on_disk.matrix import OnDisk
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.query import Results, Solving, query
from sciviz_dash.queries.results import Ready, Result
from sciviz_dash.queries.views import Input, Source

T = TypeVar("T")


def index_of_genes(results: Results, data: Input) -> Result[None] | None:
    """Have the genes indexed, and tell how that goes. Give None if there is no call for it yet."""
    used = results.get(features(data))
    if not (isinstance(used, Ready) and isinstance(used.value.expression.values, OnDisk)):
        return None
    return results.get(gene_index(data))


@query("chores", after=features)
def gene_index(solver: Solving, data: Input) -> None:
    """Sort the counts by gene, so that one can be read without passing over all the others."""
    passes.build_index(solver.need(features(data)).expression.values)


def lasting(solver: Solving, source: Source, about: object, compute: Callable[[], T]) -> T:
    """Give `compute()`. For a large file, that is kept on disk for its next opening.

    `about` is all that decides the result, as text, numbers and records.
    """
    X = solver.need(dataset(source)).adata.X
    if not isinstance(X, OnDisk):
        return compute()
    return _computed(X, to_json(about, bytes_mode="base64"), compute=compute)


@remembered
def _computed(X: OnDisk, about: bytes, *, compute: Callable[[], Any]) -> Any:
    return compute()
