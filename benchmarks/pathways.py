"""Pathways: how often one is reported where none changes, how often a real one is, and the time.

The studies of real cells need the reference data. Without it, only the simulated rows are run.
"""

import importlib
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from anndata import read_h5ad
from scipy import sparse, stats

import sciviz_dash as sv
from benchmarks.pitfalls import RealBlood
from benchmarks.studies import write_large_study
from benchmarks.timing import Row, measure
from sciviz_dash.analysis import camera, differences
from sciviz_dash.analysis.model import Model
from sciviz_dash.analysis.workers import in_background
from sciviz_dash.errors import UserError
from sciviz_dash.io import read_gene_sets
from tests.conftest import REFERENCE_DATA

_HALLMARK = REFERENCE_DATA / "gene_sets" / "hallmark.gmt"
_N_STUDIES = 20
_MOST_SECONDS = 15


def _share(outcomes):
    return f"{sum(outcomes)} of {len(outcomes)}"


def _false_rate(work, outcomes):
    """Make a row that is met unless the rate is over 5% by more than its sampling error."""
    is_sound = stats.binomtest(int(sum(outcomes)), len(outcomes), 0.05, "greater").pvalue > 0.025
    return Row(f"Any pathway: {work}", quality=_share(outcomes), sound=is_sound)


def _correlated_sets(seeds, n_samples):
    """Test 40 sets whose genes correlate by anything up to 0.15, where nothing changes."""
    condition = np.arange(n_samples) % 2
    design = np.column_stack([np.ones(n_samples), condition])
    model = Model(design, 2 * condition[:, None] - 1, condition)
    ours, usual = [], []
    for rng in map(np.random.default_rng, seeds):
        chosen = rng.random((40, 1600)) < rng.uniform(0.4, 1, (40, 1))
        members = sparse.csr_array(np.kron(np.eye(40), np.ones(40)) * chosen)
        shared = rng.normal(size=(40, n_samples)) * rng.uniform(0, 0.42, (40, 1))
        levels = rng.normal(size=(1600, n_samples)) + members.T @ shared
        tested = differences.by_limma(pd.DataFrame(levels), model, robust=False)
        own = camera.estimated_inflation(members, camera.scaled_residuals(levels, design))
        fixed = camera.Inflation(1 + 0.01 * (members.sum(axis=1) - 1), np.full(40, np.inf))
        for inflation, passed in ((camera.moderated(own, members), ours), (fixed, usual)):
            _, p_values = camera.camera(members, camera.gene_scores(tested)[:, 0], inflation)
            passed.append(stats.false_discovery_control(p_values).min() < 0.05)
    work = f"correlated sets, {n_samples} donors (at camera's fixed 0.01: {_share(usual)})"
    return _false_rate(work, ours)


def _changed(adata, genes=None, **question):
    table = sv.compare(adata, **question).pathways(_HALLMARK, genes=genes)
    return table[table["changed"]]


def _dealt(adata, conditions, rng):
    """Give the same cells, with these conditions dealt to the samples at random."""
    samples = adata.obs["sample"].astype(str)
    by_sample = dict(zip(rng.permutation(samples.unique()), conditions, strict=True))
    dealt = adata.copy()
    dealt.obs["condition"] = samples.map(by_sample)
    return dealt


def _liver(seeds):
    """Nine real mice, whose ages and sexes are left out of the model as real causes of noise."""
    liver = read_h5ad(REFERENCE_DATA / "studies" / "tms_liver_age.h5ad")
    liver.obs = liver.obs[["label", "sample", "sex"]]
    ages = ["3m"] * 4 + ["18m"] * 3 + ["24m"] * 2
    questions = {
        "a pair": {"conditions": ("3m", "18m")},
        "any difference": {"test": "any"},
        "a trend, allowing for sex": {"test": "trend", "covariates": ["sex"]},
        "a trend that differs by sex": {"test": "trend", "between": "sex"},
    }
    for words, question in questions.items():
        outcomes = []
        for seed in seeds:
            # Some deals leave a sex with one age, and so allow no test.
            with suppress(UserError):
                dealt = _dealt(liver, ages, np.random.default_rng(seed))
                outcomes.append(len(_changed(dealt, **question)) > 0)
        yield _false_rate(f"liver with ages permuted, {words}", outcomes)

    name = "HALLMARK_INTERFERON_GAMMA_RESPONSE"
    raised = liver.var_names.str.upper().isin(read_gene_sets(_HALLMARK)[name])
    found = []
    for seed in seeds:
        dealt = _dealt(liver, ["control"] * 5 + ["treated"] * 4, np.random.default_rng(seed))
        treated = (dealt.obs["condition"] == "treated").to_numpy()
        dealt.X = sparse.csr_matrix(dealt.X.multiply(1 + 3 * np.outer(treated, raised)))
        found.append(name in set(_changed(dealt)["pathway"]))
    yield Row("Found: a whole set raised fourfold in four of those mice", quality=_share(found))


def _swapped_within_donors():
    """Two real paired studies, in each way of swapping some donors' conditions but not all."""
    outcomes = []
    for name, label in (("covid_blood_lung", None), ("kang_3donors", "label")):
        adata = read_h5ad(REFERENCE_DATA / "studies" / f"{name}.h5ad")
        donors, conditions = (pd.factorize(adata.obs[own])[0] for own in ("donor", "condition"))
        for swaps in islice(product((0, 1), repeat=donors.max()), 1, None):
            swapped = conditions ^ np.array([0, *swaps])[donors]
            adata.obs["condition"] = np.where(swapped, "treated", "control")
            outcomes.append(len(_changed(adata, label=label, donor="donor")) > 0)
    return _false_rate("two paired studies, swapped within donors", outcomes)


def _planted(seeds):
    blood = RealBlood()
    for name in ("no_effect", "one_type_rises"):
        outcomes = [len(_changed(blood.make(name, seed))) > 0 for seed in seeds]
        yield _false_rate(name.replace("_", " "), outcomes)
    # No Hallmark set has enough of the genes that leak, so they are tested as one more.
    leaking = importlib.import_module("pitfalls").MONOCYTE_GENES
    classes = (_changed(blood.make("ambient", seed), leaking)["class"] for seed in seeds)
    outcomes = [not own.str.contains("Mono").all() for own in classes]
    yield _false_rate("ambient RNA, outside the monocytes that change", outcomes)

    leads, found, elsewhere, permuted = [], [], [], []
    for seed in seeds:
        adata = blood.make("six_files", seed)
        adata = adata[~adata.obs["label"].isin(["dying", "doublet"])].copy()
        adata.obs_names_make_unique()
        table = sv.compare(adata, batch="batch").pathways(_HALLMARK)
        first = table[table["class"] == "CD14+ Mono"].iloc[0]
        leads.append("INTERFERON" in first["pathway"])
        found.append(leads[-1] and first["changed"])
        elsewhere.append(not table["class"][table["changed"]].str.contains("Mono").all())
        # One donor of each side changes places, within a batch.
        swapped = np.random.default_rng(seed).choice(["ctrl1", "ctrl2"]), "trt1"
        is_treated = (adata.obs["condition"] == "treated") ^ adata.obs["sample"].isin(swapped)
        adata.obs["condition"] = np.where(is_treated, "treated", "control")
        permuted.append(len(_changed(adata, batch="batch")) > 0)
    yield _false_rate("ten genes planted in monocytes, in any other class", elsewhere)
    yield _false_rate("the same, with conditions permuted", permuted)
    work = "an interferon set in those monocytes"
    yield Row(f"Leads: {work}", quality=_share(leads), sound=np.mean(leads) >= 0.75)
    yield Row(f"Found: {work}", quality=_share(found))


def pathway_rates(final):
    first = 6000 * final
    for n_samples in (6, 16):
        yield _correlated_sets(range(first, first + 300), n_samples)
    if _HALLMARK.exists():
        seeds = range(first, first + _N_STUDIES)
        yield from _liver(seeds)
        yield _swapped_within_donors()
        yield from _planted(seeds)


def _write_sets(path, genes):
    """Write 3,000 sets of the usual range of sizes, mostly of genes that are well expressed."""
    rng = np.random.default_rng(0)
    sizes = np.clip(rng.lognormal(3.5, 1, 3000), 5, 1500).astype(int)
    pool = np.r_[np.tile(genes[:3000], 10), genes]
    lines = ["\t".join([f"Set {at}", "", *rng.choice(pool, size)]) for at, size in enumerate(sizes)]
    path.write_text("\n".join(lines))


def large_pathways(final):
    with TemporaryDirectory() as folder:
        path, gmt = Path(folder, "study.h5ad"), Path(folder, "sets.gmt")
        write_large_study(path, 200_000, final, n_types=13)
        work = sv.open(path)
        _write_sets(gmt, np.arange(32_000).astype(str))
        # As when a study is opened: a worker gets ready while the user looks at the pictures.
        in_background([differences.compile_kernels], lambda finished: None)
        comparing = measure(work.compare)
        testing = measure(lambda: comparing.result.pathways(gmt))
    table = testing.result
    seconds = comparing.seconds + testing.seconds
    quality = (
        f"{table['class'].nunique()} classes × {table['pathway'].nunique():,} sets; "
        f"the pathways alone {testing.seconds:.1f} s; target {_MOST_SECONDS} s"
    )
    work_done = "Compare with 3,000 gene sets, on 200,000 × 32,000 in 24 samples"
    peak = max(comparing.peak, testing.peak)
    yield Row(work_done, seconds, None, None, peak, quality, seconds < _MOST_SECONDS)


ROWS = {"pathway_rates": pathway_rates, "large_pathways": large_pathways}
