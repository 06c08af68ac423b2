"""Reading time for each format, beside the bare library call."""

import gzip
import tempfile
import timeit
from functools import partial
from pathlib import Path

import anndata
import flowio
import h5py
import numpy as np
import pandas as pd
import scanpy
import scipy.io
from scipy import sparse

from benchmarks.timing import Row
from sciviz_dash.io import read


def counts(cells, genes=5000):
    rng = np.random.default_rng(0)
    matrix = sparse.random(cells, genes, 0.05, "csr", np.float32, rng)
    matrix.data = np.ceil(10 * matrix.data)
    return matrix


def names(prefix, n):
    return [f"{prefix}{i}" for i in range(n)]


def panel(cells):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.gamma(2, size=(cells, 30)).round(4), columns=names("CD", 30))
    return table.assign(label=rng.choice(["T", "B", "NK"], cells))


def h5ad(path, cells):
    anndata.AnnData(counts(cells)).write_h5ad(path)
    return partial(anndata.read_h5ad, path)


def tenx_h5(path, cells):
    matrix = counts(cells)
    genes = np.array(names("G", matrix.shape[1]), "S")
    with h5py.File(path, "w") as file:
        for key in ("data", "indices", "indptr"):
            file[f"GRCh38/{key}"] = getattr(matrix, key).astype(np.int32)
        file["GRCh38/shape"] = matrix.shape[::-1]
        file["GRCh38/barcodes"] = np.array(names("cell", cells), "S")
        file["GRCh38/genes"] = file["GRCh38/gene_names"] = genes
    return partial(scanpy.read_10x_h5, path)


def tenx_mtx(path, cells):
    matrix = counts(cells)
    path.mkdir()
    with gzip.open(path / "matrix.mtx.gz", "wb", compresslevel=1) as file:
        scipy.io.mmwrite(file, matrix.T.astype(int))
    genes = [f"{gene}\t{gene}\tGene Expression" for gene in names("G", matrix.shape[1])]
    for name, lines in ("features", genes), ("barcodes", names("cell", cells)):
        (path / f"{name}.tsv.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return partial(scanpy.read_10x_mtx, path)


def loom(path, cells):
    matrix = counts(cells)
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=matrix.T.toarray(), chunks=(64, 64), compression=2)
        file["row_attrs/Gene"] = np.array(names("G", matrix.shape[1]), "S")
        file["col_attrs/CellID"] = np.array(names("cell", cells), "S")
        for group in ("layers", "row_graphs", "col_graphs"):
            file.create_group(group)
    return partial(anndata.io.read_loom, path)


def fcs(path, cells):
    table = panel(cells).drop(columns="label")
    with path.open("wb") as file:
        flowio.create_fcs(file, table.to_numpy().ravel(), list(table))
    return lambda: flowio.FlowData(path).as_array(preprocess=False)


def csv_long(path, cells):
    panel(cells).to_csv(path, index=False)
    return partial(pd.read_csv, path)


def csv_wide(path, cells):
    rows = counts(cells, 2000).T.astype(np.int8).toarray()
    lines = (f"gene{i},{','.join(map(str, row.tolist()))}" for i, row in enumerate(rows))
    path.write_text("\n".join([",".join(["", *names("cell", cells)]), *lines]))
    return partial(pd.read_csv, path, index_col=0)


def parquet(path, cells):
    panel(cells).to_parquet(path)
    return partial(pd.read_parquet, path)


def excel(path, cells):
    with path.open("wb") as file:
        panel(cells).to_excel(file, index=False, engine="openpyxl")
    return partial(pd.read_excel, path, engine="calamine")


# Each writes a file and returns the bare call that reads it; then its small and large cell counts.
FORMATS = {
    h5ad: (500, 50_000),
    tenx_h5: (500, 50_000),
    tenx_mtx: (500, 20_000),
    loom: (500, 10_000),
    fcs: (5000, 500_000),
    csv_long: (5000, 200_000),
    csv_wide: (500, 20_000),
    parquet: (5000, 500_000),
    excel: (500, 10_000),
}


def seconds(call):
    return min(timeit.repeat(call, number=1, repeat=3))


def reading(final):
    for write, sizes in FORMATS.items():
        for cells in sizes:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / write.__name__
                bare = seconds(write(path, cells))
                ours = seconds(partial(read, path))
            yield Row(f"Reading {write.__name__}, {cells:,} cells", ours, bare)


ROWS = {"reading": reading}
