"""One program's way through an atlas, in a process of its own. Each stage prints a line of JSON."""

import json
import sys
import time

import numpy as np

RARE_CELLS = 200
_ROWS_IN_A_CHUNK = 10_000
_NEIGHBOURS = 15


def reached(stage, since, **facts):
    print(json.dumps({"stage": stage, "seconds": time.perf_counter() - since, **facts}), flush=True)
    return time.perf_counter()


def scanpy_on_dask(path):
    """Normalise, log, variable genes and 50 PCs, as in scanpy's guide to Dask, on threads."""
    import anndata
    import h5py
    import scanpy as sc

    start = time.perf_counter()
    with h5py.File(path) as file:
        obs, var = (anndata.io.read_elem(file[name]) for name in ("obs", "var"))
        X = anndata.experimental.read_elem_lazy(file["X"], chunks=(_ROWS_IN_A_CHUNK, len(var)))
    adata = anndata.AnnData(X, obs, var)
    sc.pp.normalize_total(adata, target_sum=1e4)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=2000)
    sc.pp.pca(adata, 50)
    adata.obsm["X_pca"].compute()
    reached("PCs", start)


def to_pictures(path):
    import sciviz_dash as sv
    from sciviz_dash.methods.catalogue import HEADLINE

    open_file = sv.open  # Imports are not timed, for either program.
    start = time.perf_counter()
    work = open_file(path, quiet=True)
    reached("PCs", start, cells=len(work.labels))
    pictures = {method: work.embed(method).to_numpy() for method in HEADLINE}
    reached("pictures", start)
    return work, pictures


def everything(path):
    work, pictures = to_pictures(path)
    start = time.perf_counter()
    work.index_genes()
    start = reached("index", start)
    markers = work.markers()
    start = reached("markers", start)
    comparison = work.compare()
    n_changed = int(comparison.features["changed"].sum())
    reached("Compare", start, changed=n_changed)
    times = []
    # A marker of each type, and the genes that the most cells have, which take the longest.
    genes = [
        *markers.groupby("class").head(1)["feature"],
        *markers.nlargest(3, "detected")["feature"],
    ]
    for gene in genes:
        start = time.perf_counter()
        work.values(gene)
        times.append(time.perf_counter() - start)
    reached("gene", time.perf_counter() - max(times))
    types = work.labels
    start = time.perf_counter()
    work.apply_suggested_limits()
    start = reached("quality", start, cells=len(work.labels))
    work.cluster()
    reached("clusters", start, rare=_rare_types(types, work.labels, pictures))


def _rare_types(types, clusters, pictures):
    """Say how well each rare type holds together, in one cluster and in the pictures."""
    from scipy.spatial import KDTree

    said = []
    for name, size in types.value_counts().items():
        if size > RARE_CELLS:
            continue
        own = clusters.reindex(types.index[types == name]).value_counts()
        in_cluster = f"{own.iloc[0]} in a cluster of {(clusters == own.index[0]).sum():,}"
        rows = np.flatnonzero(types == name)
        alike = {
            method: np.isin(KDTree(Z).query(Z[rows], _NEIGHBOURS + 1)[1][:, 1:], rows).mean()
            for method, Z in pictures.items()
        }
        neighbours = ", ".join(f"{method} {share:.2f}" for method, share in alike.items())
        said.append(f"{name}, {size} cells: {in_cluster}; neighbours of its own type: {neighbours}")
    return said


if __name__ == "__main__":
    {own.__name__: own for own in (scanpy_on_dask, to_pictures, everything)}[sys.argv[1]](
        sys.argv[2]
    )
