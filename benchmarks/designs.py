"""How often each kind of model reports anything when there is nothing, and finds what is there.

Real studies have their conditions permuted. Planted ones are dealt afresh from real blood cells
where the reference data is on the machine, and from simulated cells elsewhere.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from scipy import sparse, stats

from benchmarks.timing import Row
from sciviz_dash.analysis import comparison
from sciviz_dash.analysis.contrast import contrast
from sciviz_dash.analysis.plan import Plan
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.pseudobulk import pseudobulk
from sciviz_dash.analysis.shares import abundance
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.design import recognise
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.methods.run import Run
from tests.conftest import REFERENCE_DATA

_DOSES = ("dose 0", "dose 1", "dose 2")
_N_RAISED = 10


def _plans(factor):
    return {
        "any": Plan(test="any"),
        "trend": Plan(test="trend"),
        "adjusted": Plan(test="pair", covariates=(factor,)),
        "interaction": Plan(test="any", between=factor),
        "trend by group": Plan(test="trend", between=factor),
    }


class _Cells:
    """A study's cells, summed once, to be tested under any conditions."""

    def __init__(self, adata, *, of_counts):
        self.study = Study.of(adata.obs, recognise(adata.obs))
        codes, names = pd.factorize(adata.obs["label"])
        self.populations = Populations.of_classes(codes, list(names))
        self.values = matrices.block(adata, "X", matrices.modality_choices(adata, "X")[0])
        self.test = comparison.of_genes if of_counts else comparison.of_markers
        if of_counts:
            rows = np.arange(adata.n_obs)
            self.values = pseudobulk(self.values, self.study, rows, self.populations, Run())

    def changed(self, study, plan):
        """The classes whose share changes, and the table of the features that do."""
        known = study.values("condition")
        tested = contrast(study, (known[0], known[-1]), plan)
        shares = abundance(tested, self.populations).tests
        features = self.test(tested, self.populations, self.values, Run()).table()
        return shares.index[shares["changed"]], features[features["changed"].astype(bool)]


def _false_rates(name, reported):
    """A row for each test. It is unsound if a true rate of 5% would seldom give so many."""
    for test, outcomes in reported.items():
        n_false = np.sum(outcomes, axis=0)
        n = len(outcomes)
        quality = f"shares {n_false[0] / n:.1%}, features {n_false[1] / n:.1%} of {n}"
        sound = n_false.max() <= stats.binom.ppf(0.99, n, 0.05)
        yield Row(f"{name}, {test}: anything is reported", quality=quality, sound=bool(sound))


def _permuted(name, cells, factor, n_studies, rng, *, within=True):
    """Shuffle the conditions `within` the factor's groups, to keep their balance, or over all."""
    table = cells.study.table
    reported = defaultdict(list)
    for _ in range(n_studies):
        by_group = table["condition"].groupby(
            cells.study.groups_in(factor) if within else np.zeros(len(table))
        )
        study = replace(
            cells.study, table=table.assign(condition=by_group.transform(rng.permutation))
        )
        for test, plan in _plans(factor).items():
            # A design that lacks some pair of condition and group allows no interaction.
            with suppress(UserError):
                anything = [len(own) > 0 for own in cells.changed(study, plan)]
                reported[test].append(anything)
    return _false_rates(name, reported)


def _real(name):
    return read_h5ad(REFERENCE_DATA / "studies" / f"{name}.h5ad")


def permuted_panels(final):
    """Two flow studies. The second has its 32 donors dealt into doses and sexes."""
    if not REFERENCE_DATA.is_dir():
        return
    rng = np.random.default_rng(1000 * final)
    adata = _real("ova_activation_flow")
    adata.X = np.arcsinh(adata.X / 150)
    yield from _permuted("OVA doses", _Cells(adata, of_counts=False), "treatment", 200, rng)

    adata = _real("debiasi_flow")
    adata.X = np.arcsinh(adata.X / 5)
    donors = adata.obs["donor"].cat.codes
    adata.obs["sex"] = np.array(["F", "M"])[donors % 2]
    adata.obs["condition"] = np.array(_DOSES)[donors // 2 % 3]
    yield from _permuted("COVID-19 T cells", _Cells(adata, of_counts=False), "sex", 200, rng)


def permuted_genes(final):
    if REFERENCE_DATA.is_dir():
        rng = np.random.default_rng(1000 * final)
        cells = _Cells(_real("tms_liver_age"), of_counts=True)
        yield from _permuted("Ageing liver", cells, "sex", 100, rng, within=False)


def _blood():
    """Cells of four types with no study in them, and their 1,000 commonest genes."""
    if REFERENCE_DATA.is_dir():
        adata = read_h5ad(REFERENCE_DATA / "data" / "pbmc3k.h5ad")
    else:
        adata = treated_and_control(6000)
        adata = adata[adata.obs["condition"] == "control"]
    adata = adata[adata.obs["label"].isin(adata.obs["label"].value_counts().index[:4])]
    X = sparse.csr_matrix(adata.X)
    commonest = np.argsort(-np.ravel(X.sum(axis=0)))[:1000]
    return X[:, commonest], pd.factorize(adata.obs["label"])[0]


def _planted(blood, rng, effect, *, paired=False, in_males=True):
    """Twelve samples of three doses and two sexes, in which donors and sexes differ.

    `effect` is the log2 change at the top dose, in class 0's cells and in ten genes of class 1.
    """
    X, types = blood
    samples = np.arange(12)
    doses = samples % 3
    is_male = samples >= 6
    donors = samples // 3 if paired else samples
    change = 2 ** (effect * doses / 2 * (in_males | ~is_male))
    of_cells = np.empty(len(types), int)
    for code in range(types.max() + 1):
        shares = rng.lognormal(0, 0.12, 12) * (change if code == 0 else 1)
        of_cells[types == code] = rng.choice(12, (types == code).sum(), p=shares / shares.sum())

    n_genes = X.shape[1]
    factors = rng.lognormal(0, 0.2, (12, n_genes))[donors] * rng.lognormal(0, 0.1, (12, n_genes))
    factors[is_male] *= rng.lognormal(0, 0.5, n_genes) ** (rng.random(n_genes) < 0.1)
    raised = rng.choice(np.arange(100, 400), _N_RAISED, replace=False)
    counts = X.tocoo(copy=True)
    scale = factors[of_cells[counts.row], counts.col]
    responds = (types[counts.row] == 1) & np.isin(counts.col, raised)
    scale[responds] *= change[of_cells[counts.row[responds]]]
    kept = rng.binomial(counts.data.astype(int), np.minimum(scale, 1))
    counts.data = (kept + rng.poisson(counts.data * np.maximum(scale - 1, 0))).astype("f4")
    sheet = pd.DataFrame({"sample": samples, "patient": 7 * donors + 20}).map("P{}".format)
    sheet = sheet.assign(condition=np.array(_DOSES)[doses], sex=np.where(is_male, "M", "F"))
    obs = sheet.iloc[of_cells].assign(label=types.astype(str)).reset_index(drop=True)
    cells = _Cells(AnnData(counts.tocsr(), obs.rename(index=str)), of_counts=True)
    return cells, raised.astype(str)


def planted_designs(final):
    blood = _blood()
    rng = np.random.default_rng(1000 * final)
    for name, paired in (("Twelve donors", False), ("Four donors at three doses", True)):
        reported = defaultdict(list)
        for _ in range(40):
            cells, _ = _planted(blood, rng, 0, paired=paired)
            for test, plan in _plans("sex").items():
                reported[test].append([len(own) > 0 for own in cells.changed(cells.study, plan)])
        yield from _false_rates(name, reported)


def power_of_designs(final):
    blood = _blood()
    rng = np.random.default_rng(1000 * final)
    for fold, in_males in ((4, True), (4, False), (16, False)):
        pattern = f"A {fold}-fold rise in {'both sexes' if in_males else 'one sex'}"
        found = defaultdict(list)
        for _ in range(10):
            cells, raised = _planted(blood, rng, np.log2(fold), in_males=in_males)
            for test, plan in _plans("sex").items():
                if in_males == bool(plan.between):
                    continue  # This test asks about something else.
                shares, genes = cells.changed(cells.study, plan)
                is_true = (genes["class"] == "1") & genes["feature"].isin(raised)
                found[test].append(["0" in shares, is_true.sum(), (~is_true).sum()])
        for test, outcomes in found.items():
            share, n_true, n_false = np.mean(outcomes, axis=0)
            quality = f"share {share:.0%}; {n_true:.1f} of {_N_RAISED} genes, {n_false:.1f} false"
            yield Row(f"{pattern}, {test}", quality=quality)


ROWS = {
    "permuted_panels": permuted_panels,
    "permuted_genes": permuted_genes,
    "planted_designs": planted_designs,
    "power_of_designs": power_of_designs,
}
