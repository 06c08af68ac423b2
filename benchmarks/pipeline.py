"""The work around the methods: scores, preprocessing, and everything else that a user asks for."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
from scipy import sparse

import sciviz_dash as sv
from benchmarks import files, inputs
from benchmarks.timing import Row, measure
from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.scores import Scored, residue_similarity, score_all
from sciviz_dash.dataset.gates import within_outline
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.exports.writers import write_csv


def metric_bars(final):
    X, y = inputs.simulated(3600, final=final)
    fit = partial(sv.SupCPM().fit, X, y)
    peer = measure(fit, repeats=3, warm_up=fit).seconds
    for n in (3600, 100_000, 1_000_000):
        X, y = inputs.simulated(n, final=final)
        bars = partial(lambda X, y: score_all(Scored(X, X[:, :2], y)), X, y)
        ours = measure(bars, repeats=3, warm_up=bars).seconds
        yield Row(f"All metric bars at {n:,} cells, against supCPM at 3,600", ours, peer, 1)


def first_picture(final):
    import scanpy as sc
    from pynndescent import PyNNDescentTransformer

    def as_matrix(search, X, find=PyNNDescentTransformer.fit_transform):
        return sparse.csr_matrix(find(search, X))

    def ours(adata):
        sv.SSPCA().fit(sv.preprocess(adata).spaces.reduced, adata.obs["label"])

    def standard(adata):
        adata = adata.copy()
        sc.pp.normalize_total(adata, target_sum=1e4)
        sc.pp.log1p(adata)
        sc.pp.highly_variable_genes(adata, n_top_genes=2000, subset=True)
        sc.pp.scale(adata, max_value=10)
        sc.pp.pca(adata)
        # scanpy 1.11 cannot read the sparse arrays that newer pynndescent returns.
        with mock.patch.object(PyNNDescentTransformer, "fit_transform", as_matrix):
            sc.pp.neighbors(adata)
        sc.tl.umap(adata)

    # Large enough that scanpy compiles its approximate search before it is timed.
    warm = files.labelled(*inputs.counts(9000, 2500))
    ours(warm), standard(warm)
    for n in (3000, 100_000):
        adata = files.labelled(*inputs.counts(n, 10_000, final=final))
        mine, peer = (measure(partial(work, adata)) for work in (ours, standard))
        yield Row(
            f"Raw counts to a picture, {n:,} × 10,000", mine.seconds, peer.seconds, 3, mine.peak
        )


def the_rest(final):
    """Each at 100,000 cells against ten times its time at 10,000: 1× is linear, 0.1× quadratic."""

    def tasks(n, folder):
        adata = files.labelled(*inputs.counts(n, 4000, final=final))
        features, y = sv.preprocess(adata), adata.obs["label"].cat.codes.to_numpy().astype(int)
        X, expression = features.spaces.reduced, features.expression
        Z, table = X[:, :2], adata.obs.assign(x=X[:, 0], y=X[:, 1])
        circle = 5 * np.exp(1j * np.linspace(0, 6, 200)).view(float).reshape(-1, 2)
        return {
            "Colour by a gene": lambda: features.values_of("7"),
            "Lasso": lambda: within_outline(Z, circle),
            "Markers": lambda: sv.find_markers(expression, y == 0, y != 0),
            "Leiden": lambda: cluster(X, Clustering()),
            "k-means": lambda: cluster(X, Clustering(algorithm="kmeans")),
            "RS plot": lambda: residue_similarity(Z, y),
            "Held-out score of supCPM": lambda: sv.held_out_accuracy(sv.SupCPM(), X, y),
            "Auto-tune of λ": lambda: sv.tune(
                sv.SSPCA(), X, y, [{"lam": at / 8} for at in range(9)]
            ),
            "Export as CSV": lambda: write_csv(table, Path(folder, "out.csv")),
        }

    with TemporaryDirectory() as folder:
        small = {name: measure(work, warm_up=work) for name, work in tasks(10_000, folder).items()}
        for name, work in tasks(100_000, folder).items():
            yield Row(
                f"{name}, 100,000 cells", measure(work).seconds, 10 * small[name].seconds, 0.5
            )


def command_line(final):
    """`sciviz-dash embed` from start to finish, with the process's own peak memory."""
    peak = "from resource import *; print(getrusage(RUSAGE_SELF).ru_maxrss * 1024)"
    script = f"import sys; from sciviz_dash.cli import main; assert not main(sys.argv[1:]); {peak}"
    with TemporaryDirectory() as folder:
        for n in (10_000, 100_000):
            path = files.counts_file(folder, n, 20_000, final)
            command = [
                sys.executable,
                "-c",
                script,
                "embed",
                path,
                "--out",
                Path(folder, "out.csv"),
            ]
            # Through a small shell, or the child would inherit this process's peak.
            through_shell = ["sh", "-c", '"$@"; exit', "sh", *command]
            options = {"cwd": files.ROOT, "stderr": subprocess.DEVNULL}
            timing = measure(partial(subprocess.check_output, through_shell, **options))
            memory, size = int(timing.result), path.stat().st_size
            quality = f"{memory / size:.1f} times the matrix"
            work = f"`embed` on counts, {n:,} × 20,000"
            yield Row(
                work, timing.seconds, None, None, memory, quality, n < 100_000 or memory < 3 * size
            )


ROWS = {row.__name__: row for row in (metric_bars, first_picture, the_rest, command_line)}
