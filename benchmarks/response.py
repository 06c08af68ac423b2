"""Response and panels of markers: how often they are right, and how long they take.

The studies are made of real blood cells where the reference data is on the machine. Elsewhere they
are the tests' small simulations, and the real studies are left out.
"""

from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from anndata import read_h5ad
from scipy import sparse

import sciviz_dash as sv
from benchmarks.pitfalls import RealBlood
from benchmarks.studies import write_large_study
from benchmarks.timing import Row, measure
from sciviz_dash.analysis.contrast import contrast
from sciviz_dash.analysis.plan import Plan
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.response.judging import responses
from sciviz_dash.analysis.response.values import Values
from sciviz_dash.dataset.design import recognise
from sciviz_dash.dataset.matrices import block
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.recipe import suggest
from tests import misleading
from tests.conftest import REFERENCE_DATA

_N_SEEDS = 10
_N_SHUFFLES = 40
_LEVEL = 0.05
_LEAST_FOUND = 8
_NULLS = ("no_effect", "lanes", "uneven_quality", "one_type_rises")


def _table(obs, values):
    """The responses of the types in obs["label"]. A study that allows no test shows none."""
    y, names = pd.factorize(obs["label"].astype(str))
    try:
        pair = contrast(Study.of(obs, recognise(obs)), None, Plan())
    except UserError:
        return pd.DataFrame({"class": [], "supported": np.zeros(0, bool)}, dtype=object)
    found = responses(pair, Populations.of_classes(y, list(names)), values, Run())
    return found.table().query("not_tested == ''")


def _of_counts(study):
    study = study[~study.obs["label"].isin(["dying", "doublet"])].copy()
    return _table(study.obs, Values(block(study, "X", "rna"), np.arange(study.n_obs), "counts"))


def _shallower_if_treated(study, seed):
    X = study.X = sparse.csr_matrix(study.X)
    kept = np.repeat(np.where(study.obs["condition"] == "treated", 0.3, 1), np.diff(X.indptr))
    X.data[:] = np.random.default_rng(seed).binomial(X.data.astype(int), kept)
    return study


def _row(title, tables, *, monocytes_respond=False, least_found=0):
    """Count the monocytes that are found, and the other types and the studies that show any."""
    tests = pd.concat(tables, keys=range(len(tables)), names=["study", None]).reset_index("study")
    tests = tests.astype({"class": str, "supported": bool})
    is_real = tests["class"].str.contains("Mono") & monocytes_respond
    found = tests[is_real].groupby("class")["supported"].sum()
    null = tests[~is_real]
    n_false = null["supported"].sum()
    n_wrong = null.query("supported")["study"].nunique()
    words = [f"{name} found in {count} of {len(tables)}" for name, count in found.items()]
    words.append(f"{n_false} of {len(null)} null types, in {n_wrong} of {len(tables)} studies")
    sound = n_false <= _LEVEL * len(null) and (found >= least_found).all()
    return Row(title, quality="; ".join(words), sound=bool(sound))


def _planted(seeds):
    is_real = (REFERENCE_DATA / "pitfalls.py").exists()
    studies = RealBlood() if is_real else misleading
    yield Row("The cells of these studies", quality="real" if is_real else "simulated")

    def tables(name, change=lambda study, seed: study):
        return [_of_counts(change(studies.make(name, seed), seed)) for seed in seeds]

    def three_donors(study, seed):
        return study[study.obs["donor"].isin(study.obs["donor"].unique()[:3])]

    real = {"monocytes_respond": True}
    yield _row("Five paired donors", tables("paired_response"), **real, least_found=_LEAST_FOUND)
    yield _row("Three paired donors", tables("paired_response", three_donors), **real)
    yield _row("Three against three, in two batches", tables("six_files"), **real)
    yield _row("Ambient RNA", tables("ambient"), **real)
    shallower = tables("paired_response", _shallower_if_treated)
    yield _row("Five paired donors, the treated at 30% of the depth", shallower, **real)
    shallower = tables("no_effect", _shallower_if_treated)
    yield _row("No effect, the treated at 30% of the depth", shallower)
    for name in _NULLS:
        yield _row(name.replace("_", " ").capitalize(), tables(name))


def _shuffled(name, a_side, rng):
    """Deal a real study's samples to two made-up conditions, again and again."""
    adata = read_h5ad(REFERENCE_DATA / "studies" / f"{name}.h5ad")
    recipe = suggest(adata)
    prepared = sv.preprocess(adata, recipe)
    values = Values.of(adata, recipe, prepared)
    obs = adata.obs[["label", "sample"]].iloc[prepared.rows].astype(str)
    tables = []
    for _ in range(_N_SHUFFLES):
        dealt = rng.permutation(obs["sample"].unique())[: 2 * a_side]
        conditions = dict(zip(dealt, ["control", "treated"] * a_side, strict=True))
        tables.append(_table(obs.assign(condition=obs["sample"].map(conditions)), values))
    return _row(f"{name}, {a_side} samples a side at random", tables)


def _swapped(name):
    """Swap the conditions of half of a paired study's donors, in every way."""
    adata = read_h5ad(REFERENCE_DATA / "studies" / f"{name}.h5ad")
    values = Values(block(adata, "X", "rna"), np.arange(adata.n_obs), "counts")
    obs = adata.obs.astype(str).assign(label=adata.obs.get("label", "all"))
    donors = obs["donor"].unique()
    tables = []
    for swapped in combinations(donors, len(donors) // 2):
        is_first = (obs["condition"] == obs["condition"].iloc[0]) ^ obs["donor"].isin(swapped)
        dealt = obs[["label", "donor"]].assign(condition=np.where(is_first, "control", "treated"))
        tables.append(_table(dealt, values))
    return _row(f"{name}, some donors' conditions swapped", tables)


def response_rates(final):
    first = 7000 * final
    yield from _planted(range(first, first + _N_SEEDS))


def response_shuffled(final):
    if not (REFERENCE_DATA / "studies").exists():
        return
    rng = np.random.default_rng(7000 * final)
    sizes = {"debiasi_flow": (3, 16), "ova_activation_flow": (3, 16), "tms_liver_age": (4,)}
    for name, sides in sizes.items():
        for a_side in sides:
            yield _shuffled(name, a_side, rng)
    yield from map(_swapped, ("kang_3donors", "covid_blood_lung"))


def response_time(final):
    with TemporaryDirectory() as folder:
        path = Path(folder, "study.h5ad")
        write_large_study(path, 200_000, final)
        opening = measure(lambda: sv.open(path, quiet=True))
        work = opening.result
        work.use_labels("label")
        types = list(work.labels.value_counts().index)
        tasks = {
            "Response": lambda: work.table("response"),
            "A panel and a gate for one type": lambda: work.design_panel(types[-1]),
            "A panel for all types": lambda: work.design_panel(types, n_markers=12),
        }
        for title, task in tasks.items():
            timing = measure(task)
            words = f"{title}, of 200,000 × 32,000 in 24 samples, against opening them"
            yield Row(words, timing.seconds, opening.seconds, 1, timing.peak, f"{len(types)} types")


ROWS = {
    "response_rates": response_rates,
    "response_shuffled": response_shuffled,
    "response_time": response_time,
}
