"""The benchmark inputs as files, and the app as a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from anndata import AnnData
from scipy import sparse

from benchmarks import inputs

ROOT = Path(__file__).parents[1]


def labelled(X, y):
    obs = pd.DataFrame({"label": pd.Categorical([f"Type {code}" for code in y])})
    X = sparse.csr_matrix(X) if sparse.issparse(X) else X
    return AnnData(X, obs.set_axis(obs.index.astype(str)))


def dense_file(folder, n, final):
    path = Path(folder, f"dense-{n}.h5ad")
    labelled(*inputs.simulated(n, final=final)).write_h5ad(path)
    return path


def counts_file(folder, n, genes, final):
    path = Path(folder, f"counts-{n}.h5ad")
    labelled(*inputs.counts(n, genes, final=final)).write_h5ad(path)
    return path


@contextmanager
def saved(make, n, final):
    """One of the `inputs` as an h5ad file, for as long as it is in use."""
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{make.__name__}.h5ad")
        labelled(*make(n, final=final)).write_h5ad(path)
        yield path


@contextmanager
def serving(*arguments, **environment):
    """Run a script that prints its address, and yield the process and that address."""
    command = [sys.executable, *map(str, arguments)]
    options = {
        "stdout": subprocess.PIPE,
        "text": True,
        "cwd": ROOT,
        "env": os.environ | environment,
    }
    with subprocess.Popen(command, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def app(folder, *files, **environment):
    options = ("--no-browser", "--port", 0, "--storage", Path(folder, os.urandom(4).hex()))
    return serving("app.py", *files, *options, **environment)
