"""Tables that describe the data rather than hold it: sample sheets and label tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from anndata import AnnData

from sciviz_dash.errors import UserError
from sciviz_dash.io import sample_sheet
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.io.cell_ids import counts_rows
from sciviz_dash.io.errors import NoMeasurements, ReadError, explained
from sciviz_dash.io.grid import Grid
from sciviz_dash.io.label_table import add_label_table, joined_table
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sample_files import TABLES
from sciviz_dash.io.sources import PathLike, PlainFile, holds_table, opened_one
from sciviz_dash.io.table import read_table
from sciviz_dash.io.tables import open_grid

TableRole = Literal["sample_sheet", "label_table"]
# A wider table holds measurements, whatever else it has.
_WIDEST = 300


def add_sample_sheet(path: PathLike, adata: AnnData) -> str:
    """Give each cell its sample's row of a table, in `.obs`. Returns a note on what matched."""
    reading = Reading()
    with opened_one(path, reading) as source:
        grid = open_grid(source, reading, labels=True)
        if match := sample_sheet.match_sheet(grid, adata):
            return sample_sheet.add_sheet(grid, match, adata)
        raise sample_sheet.mismatch(grid, adata)


def table_role(path: PathLike, data: Callable[[], AnnData]) -> TableRole | None:
    """What a file is to data that is already open, or None if it is data in its own right."""
    try:
        if not holds_table(path):
            return None
        with opened_one(path, Reading()) as source:
            return role_of(source, data()) if source.kind in TABLES else None
    except UserError:
        return None  # Reading it as data will say what is wrong.


def role_of(source: PlainFile, adata: AnnData) -> TableRole | None:
    with explained(source.name, "a table"):
        grid = open_grid(source, Reading(), labels=True)
        if len(grid.columns) > _WIDEST:
            return None
        own = _as_data(grid)
        if own is not None and own.var_names.isin(adata.var_names).any():
            return None
        if sample_sheet.match_sheet(grid, adata):
            return "sample_sheet"
        if own is None:
            return "sample_sheet" if _stray_sheet(source, grid, adata) else "label_table"
        # Any two tables of numbered cells would match, so these need to be nearly all labels.
        few = own.n_vars <= (2 if counts_rows(adata.obs_names) else adata.n_vars / 2)
        labelled = few and guess_label(own.obs) is not None
        return "label_table" if labelled and _names_cells(source, adata) else None


def add_table(source: PlainFile, adata: AnnData, reading: Reading) -> None:
    """Join a table that came with the data, as whichever of the two it is."""
    with explained(source.name, "a table"):
        grid = open_grid(source, Reading(), labels=True)
        if reading.follows("companion tables") and (match := sample_sheet.match_sheet(grid, adata)):
            reading.note(sample_sheet.add_sheet(grid, match, adata))
        elif _stray_sheet(source, grid, adata):
            raise sample_sheet.mismatch(grid, adata)
        else:
            add_label_table(source, adata, reading)


def _as_data(grid: Grid) -> AnnData | None:
    """The first rows, if they hold measurements."""
    head = replace(grid, batches=lambda: iter([grid.first_rows]))
    try:
        return read_table(head, Reading())
    except NoMeasurements:
        return None


def _stray_sheet(source: PlainFile, grid: Grid, adata: AnnData) -> bool:
    return sample_sheet.looks_like_sheet(grid, adata) and not _names_cells(source, adata)


def _names_cells(source: PlainFile, adata: AnnData) -> bool:
    try:
        joined_table(source, adata, Reading())
    except ReadError:
        return False
    return True
