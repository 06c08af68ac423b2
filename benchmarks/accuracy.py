"""Held-out accuracy of every card, PCA and UMAP on real labelled data.

The data are the blood sample, and every file in the folder that SCIVIZ_BENCHMARK_DATA names.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import sciviz_dash as sv
from benchmarks.timing import Row
from sciviz_dash.dataset.examples import blood_cells
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.methods.catalogue import HEADLINE, METHODS

FOLDS = 4
MOST_MARKERS = 20


def labelled_data():
    """Each data set's name, and its feature spaces and labels after the default preprocessing."""
    yield "blood", _prepared(blood_cells(), "cell type")
    if folder := os.environ.get("SCIVIZ_BENCHMARK_DATA"):
        for path in sorted(Path(folder).iterdir()):
            adata = sv.read(path)
            yield path.name.split(".")[0], _prepared(adata, guess_label(adata.obs))


def _prepared(adata, column):
    codes = pd.Categorical(adata.obs[column]).codes
    features = sv.preprocess(adata, cells=codes >= 0)
    return features.spaces, codes[features.rows]


def pictures():
    """Each picture's name, and its method and settings."""
    cases = {"PCA": ("pca", {}), "UMAP": ("umap", {})}
    for key in HEADLINE:
        method = METHODS[key]
        cases[f"{method.name} as published"] = (key, {})
        if method.sharper:
            cases[f"{method.name} sharper"] = (key, method.sharper)
    for version in ("as published", "sharper"):
        key, settings = cases[f"ssPCA {version}"]
        for lam in (0, 1):
            cases[f"ssPCA {version}, λ = {lam}"] = (key, {**settings, "lam": lam})
    return cases


def held_out(key, settings, spaces, y):
    X = getattr(spaces, METHODS[key].space)
    return sv.held_out_accuracy(sv.estimator(key, **settings), X, y, n_folds=FOLDS)


def accuracy(final=False):
    data = dict(labelled_data())
    means = {}
    for name, (key, settings) in pictures().items():
        scores = {source: held_out(key, settings, *cells) for source, cells in data.items()}
        means[name] = np.mean(list(scores.values()))
        each = ", ".join(f"{source} {score:.3f}" for source, score in scores.items())
        yield Row(f"Held-out accuracy, {name}", quality=f"mean {means[name]:.3f}: {each}")

    for ours, other, least in [
        ("ssPCA sharper", "UMAP", -0.02),
        ("ssPCA sharper, λ = 1", "ssPCA sharper, λ = 0", 0.12),
        ("HSS-LDA sharper", "HSS-LDA as published", 0.12),
        ("HSS-LDA sharper", "PCA", 0),
    ]:
        gain = means[ours] - means[other]
        quality = f"{gain:+.3f}; at least {least:+.2f} is wanted"
        yield Row(f"{ours}, against {other}", quality=quality, sound=bool(gain >= least))

    model = sv.estimator("hsslda", **METHODS["hsslda"].sharper)
    sizes = {source: model.fit(spaces.named, y).size_ for source, (spaces, y) in data.items()}
    yield Row(
        "Markers of HSS-LDA sharper",
        quality=", ".join(f"{source} {size}" for source, size in sizes.items()),
        sound=max(sizes.values()) <= MOST_MARKERS,
    )


ROWS = {"accuracy": accuracy}
