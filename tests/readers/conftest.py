"""Small files of each kind, written from one data set."""

import gzip
import io

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
from anndata import AnnData
from scipy import sparse

GENES = ["CD3E", "MS4A1", "NKG7", "LYZ", "GNLY", "PPBP", "ACTB"]


@pytest.fixture
def cells():
    """Counts of 12 cells × 7 genes, with a label."""
    rng = np.random.default_rng(0)
    barcodes = ["".join(rng.choice(list("ACGT"), 16)) + "-1" for _ in range(12)]
    obs = pd.DataFrame({"cell_type": pd.Categorical(["T cell", "B cell", "NK"] * 4)}, barcodes)
    var = pd.DataFrame({"gene_ids": [f"ENSG{i:011}" for i in range(7)]}, GENES)
    return AnnData(rng.poisson(2, (12, 7)).astype(np.float32), obs, var)


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def write_mtx(write):
    """Returns the paths of the matrix, the barcodes and the features."""

    def write_mtx(adata, prefix="", *, columns=3, compress=True):
        matrix = io.BytesIO()
        scipy.io.mmwrite(matrix, sparse.coo_matrix(adata.X.T.astype(int)))
        rows = [(id_, name, "Gene Expression") for name, id_ in adata.var["gene_ids"].items()]
        files = {
            "matrix.mtx": matrix.getvalue(),
            "barcodes.tsv": "\n".join(adata.obs_names).encode(),
            "features.tsv" if columns == 3 else "genes.tsv": "\n".join(
                "\t".join(row[:columns]) for row in rows
            ).encode(),
        }
        if compress:
            files = {f"{name}.gz": gzip.compress(data) for name, data in files.items()}
        return [write(data, prefix + name) for name, data in files.items()]

    return write_mtx


@pytest.fixture
def write_tenx_h5(write):
    """The group "matrix" is written in version 3's layout, and any other in version 2's."""

    def write_tenx_h5(groups, name="data.h5"):
        path = write(b"", name)
        with h5py.File(path, "w") as file:
            for key, adata in groups.items():
                group, matrix = file.create_group(key), sparse.csr_matrix(adata.X.astype(int))
                group.update(data=matrix.data, indices=matrix.indices, indptr=matrix.indptr)
                group["shape"] = adata.shape[::-1]
                text = {"genes": adata.var["gene_ids"], "gene_names": adata.var_names}
                if key == "matrix":
                    var = adata.var.rename(columns={"gene_ids": "id"}).assign(name=adata.var_names)
                    text = {f"features/{column}": var[column] for column in var}
                for column, values in (text | {"barcodes": adata.obs_names}).items():
                    group[column] = np.array(list(values), "S")
        return path

    return write_tenx_h5


@pytest.fixture
def write_fcs(write):
    """`bits` makes integer data; keywords, without their "$", override those that are derived."""

    def write_fcs(values, channels, name="a.fcs", *, bits=None, big=False, slip=0, **keywords):
        values, version = np.asarray(values), keywords.pop("version", "3.1")
        if bits:
            order = "big" if big else "little"
            pairs = (pair for row in values for pair in zip(row, bits, strict=True))
            data = b"".join(int(value).to_bytes(width // 8, order) for value, width in pairs)
        else:
            data = values.astype(">f4" if big else "<f4").tobytes()
        data = keywords.pop("data", data)
        start, stop = 2000, 2000 + len(data) - 1 + slip
        text = {"MODE": "L", "TOT": len(values), "PAR": len(channels), "NEXTDATA": 0}
        text |= {"DATATYPE": "I" if bits else "F", "BYTEORD": "4,3,2,1" if big else "1,2,3,4"}
        text |= {"BEGINDATA": start, "ENDDATA": stop} if version != "2.0" else {}
        for n, channel in enumerate(channels, 1):
            width = bits[n - 1] if bits else 32
            text |= {f"P{n}N": channel, f"P{n}B": width, f"P{n}R": 2**width, f"P{n}E": "0,0"}
        segment = "|" + "".join(f"${key}|{value}|" for key, value in (text | keywords).items())
        offsets = (58, 57 + len(segment.encode()), start, stop, 0, 0)
        header = f"FCS{version}    " + "".join(f"{offset:8}" for offset in offsets)
        return write((header + segment).encode().ljust(start) + data, name)

    return write_fcs


@pytest.fixture
def notes():
    return lambda adata: " ".join(adata.uns["sciviz"]["notes"])
