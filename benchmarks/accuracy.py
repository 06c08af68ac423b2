"""Held-out accuracy of every card, PCA and UMAP on real labelled data.

The data are the blood sample, and every file in the folders that SCIVIZ_BENCHMARK_DATA names,
which are separated as in PATH.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import sciviz_dash as sv
from benchmarks.timing import Row
from sciviz_dash.analysis import validation
from sciviz_dash.dataset.examples import blood_cells
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.methods.catalogue import HEADLINE, METHODS

FOLDS = 4
MOST_MARKERS = 20
MANY_TYPES = 25


def labelled_data():
    """Each data set's name, and its feature spaces and labels after the default preprocessing."""
    yield "blood", _prepared(blood_cells(), "cell type")
    for folder in filter(None, os.environ.get("SCIVIZ_BENCHMARK_DATA", "").split(os.pathsep)):
        for path in sorted(Path(folder).iterdir()):
            adata = sv.read(path)
            yield path.name.split(".")[0], _prepared(adata, guess_label(adata.obs))


def _prepared(adata, column):
    codes = pd.Categorical(adata.obs[column]).codes
    features = sv.preprocess(adata, cells=codes >= 0)
    return features.spaces, np.unique(codes[features.rows], return_inverse=True)[1]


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


def model_and_input(key, settings, spaces):
    """An estimator, and the cells as the dashboard gives them to it."""
    if METHODS[key].places_blind(settings):
        return sv.estimator(key, **settings, n_leading=spaces.reduced.shape[1]), spaces.wide
    return sv.estimator(key, **settings), getattr(spaces, METHODS[key].space)


def held_out(key, settings, spaces, y):
    return sv.held_out_accuracy(*model_and_input(key, settings, spaces), y, n_folds=FOLDS)


def shrunken_discriminant(spaces, y):
    """scikit-learn's, on the faint PCs too, and with every class taken as equally common."""
    k = len(np.unique(y))
    model = LinearDiscriminantAnalysis("lsqr", "auto", priors=np.full(k, 1 / k))
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    return balanced_accuracy_score(y, cross_val_predict(model, spaces.wide, y, cv=folds))


def _placed(key, placing, spaces, y):
    """A card's held-out and drawn accuracy, and how it keeps neighbours and distances."""
    model, X = model_and_input(key, METHODS[key].sharper | {"placing": placing}, spaces)
    Z = model.fit_transform(X, y)
    return pd.Series(
        {
            "held-out": sv.held_out_accuracy(model, X, y, n_folds=FOLDS),
            "drawn": validation.drawn_accuracy(Z, y),
            "KNN": sv.metrics.knn(spaces.reduced, Z),
            "CPD": sv.metrics.cpd(spaces.reduced, Z),
        }
    )


def blind_placing(final=False):
    """Blind placing against the same card without it, and with many types against UMAP."""
    for source, (spaces, y) in labelled_data():
        k = len(np.unique(y))
        least = {"sspca": 0, "supcpm": 0}
        if k >= MANY_TYPES:
            umap = held_out("umap", {}, spaces, y)
            best = shrunken_discriminant(spaces, y)
            least = {"sspca": umap, "supcpm": umap + 2 / 3 * (best - umap)}
            folds = validation.make_folds(y, n_folds=FOLDS)
            ours = validation.in_all_features(spaces.reduced, spaces.wide, y, folds)
            full = max(tested.accuracy().value for tested in ours)
            quality = f"UMAP {umap:.3f}, shrunken discriminant {best:.3f}, all features {full:.3f}"
            yield Row(f"{source}, {k} types", quality=quality, sound=bool(full > best - 0.02))
        for key, wanted in least.items():
            before = _placed(key, "published", spaces, y)
            blind = _placed(key, "blind", spaces, y)
            sound = blind["held-out"] >= max(wanted, before["held-out"] - 0.02)
            sound &= abs(blind["drawn"] - blind["held-out"]) <= 0.05
            sound &= key != "supcpm" or (before - blind)[["KNN", "CPD"]].max() <= 0.05
            changes = [f"{name} {before[name]:.3f} → {blind[name]:.3f}" for name in blind.index]
            work = f"Blind {METHODS[key].name}, {source}"
            yield Row(work, quality=", ".join(changes), sound=bool(sound))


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


ROWS = {"accuracy": accuracy, "blind_placing": blind_placing}
