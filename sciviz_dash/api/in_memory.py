"""A work on an AnnData where it lies, for one answer. It is neither copied nor written."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from anndata import AnnData

from sciviz_dash.api.driver import Driver
from sciviz_dash.api.work import Work
from sciviz_dash.dataset.dataset import Dataset, annotated, understand
from sciviz_dash.errors import UserError
from sciviz_dash.io.modalities import mark_modalities
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.tidy import tidy
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Query, Results
from sciviz_dash.queries.results import Ready
from sciviz_dash.queries.views import Source
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session.commands.works import open_data
from sciviz_dash.steps.recipe import Recipe

T = TypeVar("T")
_NO_FILE = Source()


@dataclass
class _Solver(Solver):
    held: Any = field(kw_only=True)

    def solve(self, query: Query[T]) -> Ready[T]:
        return Ready(self.held) if query == dataset(_NO_FILE) else super().solve(query)


class InMemory(Driver):
    """Its one data set comes from no file, so it cannot be saved, shown or read again."""

    def __init__(self, adata: AnnData, *, quiet: bool = True) -> None:
        super().__init__(quiet=quiet)
        self.data_set = _as_if_read(adata)

    def results(self) -> Results:
        return self.solver(partial(_Solver, held=self.data_set))

    def open(self, label: str | None, steps: Mapping[str, Any] | Recipe | None) -> Work:
        self.do(partial(open_data, source=_NO_FILE, label=label, steps=steps))
        return Work(self)


def _as_if_read(adata: AnnData) -> Dataset:
    """Tidy the annotations as a reader would, on a copy that shares the matrices."""
    if not isinstance(adata, AnnData):
        raise UserError(f"This takes an AnnData, not {type(adata).__name__}. Try sv.open.")
    if adata.X is None:
        raise UserError("This AnnData has no X. Put its values there, or try sv.open.")
    whole = adata.to_memory() if adata.isbacked else adata
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*names are not unique")
        shared = annotated(whole, whole.obs.copy(), dict(whole.uns))
    reading = Reading()
    mark_modalities(tidy(shared, "This AnnData", reading), reading)
    return understand(shared)
