"""A few cells that stand in for a large data set, until its own pictures are ready."""

from dataclasses import dataclass

import numpy as np

from sciviz_dash.methods.landmarks import stratified_subset
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Input
from sciviz_dash.records import pack, unpack, unpack_mask
from sciviz_dash.steps.preprocess import passing_cells

PREVIEW_CELLS = 1000
# With fewer cells than this, the real pictures come almost as soon.
FEWEST_TO_PREVIEW = 20_000
_CELLS_A_RUN = 20


@dataclass(frozen=True)
class PreviewCells:
    """The cells of a preview, as a packed mask over the file, with a `note` that describes them."""

    cells: bytes
    note: str


@query("data", after=lambda data: dataset(data.source))
def preview_cells(solver: Solving, data: Input, classes: bytes | None) -> PreviewCells | None:
    """Choose some of every class from the cells that pass the filters, or None if they are few."""
    adata = solver.need(dataset(data.source)).adata
    cells = None if data.cells is None else unpack_mask(data.cells)
    labels = None if data.labels is None else unpack(data.labels)
    rows = np.flatnonzero(
        passing_cells(adata, data.recipe, cells, labels, solver.staged(data.source, "preview"))
    )
    if len(rows) < FEWEST_TO_PREVIEW:
        return None
    codes = np.zeros(len(rows)) if classes is None else unpack(classes)[rows]
    chosen = np.zeros(adata.n_obs, dtype=bool)
    chosen[rows[stratified_subset(codes, PREVIEW_CELLS)]] = True
    return PreviewCells(pack(chosen), preview_note(int(chosen.sum()), len(rows)))


def runs_to_preview(codes: np.ndarray) -> list[slice]:
    """Runs of adjacent cells, which cost few reads of a file. One starts in every class."""
    if len(codes) < FEWEST_TO_PREVIEW:
        return []
    starts = stratified_subset(codes, PREVIEW_CELLS // _CELLS_A_RUN)
    ends = np.minimum(starts + PREVIEW_CELLS // len(starts), [*starts[1:], len(codes)])
    return list(map(slice, starts, ends))


def preview_note(shown: int, n_cells: int) -> str:
    return f"Preview on {shown:,} of {n_cells:,} cells"
