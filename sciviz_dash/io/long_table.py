"""A long table, as UMI-tools writes it: a row for each gene in each cell, with its count."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import conventions, limits
from sciviz_dash.io.annotations import is_id_name, is_sample_name, plain
from sciviz_dash.io.errors import ReadError, listed
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.matrices import narrow
from sciviz_dash.io.orientation import is_feature_heading
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.tidy import assemble

_WIDEST = 20


@dataclass(frozen=True)
class LongColumns:
    gene: int
    cell: int
    value: int


def long_columns(grid: Grid) -> LongColumns | None:
    """The three columns that make a table long, if it has them."""
    if not 3 <= len(grid.columns) <= _WIDEST:
        return None
    keys = [plain(name) for name in grid.columns]

    def repeats(place: int) -> bool:
        return len(grid.first_rows.column(place).unique()) < len(grid.first_rows)

    if grid.has_header:
        genes = [i for i, key in enumerate(keys) if is_feature_heading(key) or key == "variable"]
        cells = [i for i, key in enumerate(keys) if is_id_name(key) or key in ("cb", "bc")]
        cells = [i for i in cells if keys[i]]
        cells += [i for i, key in enumerate(keys) if is_sample_name(key)]
        values = [i for name in conventions.LONG_VALUES for i, k in enumerate(keys) if k == name]
    else:
        cells = [i for i in (0, 1) if re.search("[ACGT]{8}", str(grid.first_rows.column(i)[0]))]
        genes = [1 - i for i in cells]
        values = [2] if len(keys) == 3 else []
    if not (genes and cells and values):
        return None
    cell = next((i for i in cells if is_id_name(keys[i]) and repeats(i)), cells[0])
    return LongColumns(genes[0], cell, values[0]) if repeats(genes[0]) or repeats(cell) else None


def read_long_table(grid: Grid, at: LongColumns, reading: Reading) -> AnnData:
    batches = []
    for batch in grid.batches():
        batches.append(batch)
        limits.check_memory(grid.name, 2 * len(batches) * batch.nbytes)
    table = pa.Table.from_batches(batches)
    values = np.concatenate([grid.numbers(batch, [at.value])[0][:, 0] for batch in batches])
    gene_codes, genes = _coded(table.column(at.gene))
    cell_codes, cells = _cells(grid, table, at)
    limits.check_shape(grid.name, len(cells), len(genes))
    matrix = sparse.csr_matrix((narrow(values), (cell_codes, gene_codes)))
    if matrix.nnz < len(values):
        row = np.argmax(pd.Index(cell_codes * len(genes) + gene_codes).duplicated())
        raise ReadError(
            f"{grid.name} has a row for each gene in each cell, but lists "
            f"“{genes[gene_codes[row]]}” in “{cells[cell_codes[row]]}” more than once."
        )
    obs = pd.DataFrame(index=cells)
    first_rows = np.unique(cell_codes, return_index=True)[1]
    skipped = []
    for i, name in enumerate(grid.columns):
        if i not in (at.gene, at.cell, at.value) and name:
            codes, _ = _coded(table.column(i))
            if np.array_equal(codes, codes[first_rows][cell_codes]):
                obs[name] = grid.annotation(table.column(i).take(first_rows)).array
            else:
                skipped.append(name)
    reading.note("Read as a long table, with a row for each gene in each cell. The rest are zero.")
    if skipped:
        reading.note(f"Skipped columns that vary within a cell: {listed(skipped)}.")
    return assemble(matrix, obs, pd.DataFrame(index=genes))


def _coded(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    coded = text(column).dictionary_encode()
    return coded.indices.to_numpy().astype(int), pd.Index(coded.dictionary.to_pylist())


def _cells(grid: Grid, table: pa.Table, at: LongColumns) -> tuple[np.ndarray, pd.Index]:
    """Give each row's cell code, and the cells' ids. One barcode in two samples is two cells."""
    codes, cells = _coded(table.column(at.cell))
    samples = [i for i, name in enumerate(grid.columns) if is_sample_name(name) and i != at.cell]
    if not samples:
        return codes, cells
    sample_codes, names = _coded(table.column(samples[0]))
    pair_codes, pairs = pd.factorize(codes * len(names) + sample_codes)
    if len(pairs) == len(cells):
        return codes, cells
    return pair_codes, cells[pairs // len(names)] + "_" + names[pairs % len(names)]
