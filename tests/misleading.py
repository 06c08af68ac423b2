"""Small simulated studies of blood, each of a kind that misleads a careless analysis.

Each function gives all of a study's cells, with the truth in obs["label"].
`tests/right_results.py` says what the dashboard must make of them.
"""

import numpy as np
import pandas as pd
from anndata import AnnData, concat
from scipy import sparse

# Each type's share, its depth, and the programmes of genes that it has.
_TYPES = {
    "Naive CD4 T": (0.36, 1, ["T"]),
    "B": (0.14, 1, ["B", "HLA"]),
    "NK": (0.15, 1, ["NK"]),
    "CD14+ Mono": (0.2, 1.2, ["MYELOID", "CLASSICAL"]),
    "FCGR3A+ Mono": (0.11, 1.2, ["MYELOID", "PATROLLING"]),
    "DC": (0.025, 2.2, ["MYELOID", "HLA", "DENDRITIC"]),
    "Platelet": (0.015, 0.2, ["PLATELET"]),
}
_PROGRAMMES = sorted({name for *_, names in _TYPES.values() for name in names})
RAISED = [f"ISG{number}" for number in range(10)]
MARKERS = {
    "DC": [f"DENDRITIC{n}" for n in range(4)],
    "Platelet": [f"PLATELET{n}" for n in range(4)],
}
GENES = pd.Index(
    [f"{name}{number}" for name in _PROGRAMMES for number in range(15)]
    + RAISED
    + [f"MT-ND{number}" for number in range(1, 6)]
    + [f"GENE{number}" for number in range(450)]
)
_MITOCHONDRIAL = GENES.str.startswith("MT-")


def _profiles():
    """Types × genes, of expected counts."""
    usual = np.random.default_rng(0).lognormal(-0.4, 1, len(GENES))
    usual[GENES.str.startswith(tuple(_PROGRAMMES))] = 0.02
    usual[GENES.isin(RAISED)] = 1
    usual[_MITOCHONDRIAL] = 3
    rows = []
    for _, depth, programmes in _TYPES.values():
        row = depth * usual
        row[GENES.str.startswith(tuple(programmes))] = 4
        rows.append(row)
    return pd.DataFrame(rows, list(_TYPES), GENES)


def _donor(rng, spread=0.15):
    return rng.lognormal(0, spread, len(GENES)) ** ~_MITOCHONDRIAL


def _sample(rng, factors, *, n_cells=250, shares=None, in_monocytes=1, **facts):
    weights = np.array(
        [share * (shares or {}).get(name, 1) for name, (share, *_) in _TYPES.items()]
    )
    types = rng.choice(list(_TYPES), n_cells, p=weights / weights.sum())
    rates = _profiles().loc[types].to_numpy() * factors * rng.lognormal(0, 0.2, (n_cells, 1))
    rates[np.char.endswith(types, "Mono")] *= in_monocytes
    obs = pd.DataFrame({"label": types, **facts}).rename(index=str)
    return AnnData(sparse.csr_matrix(rng.poisson(rates), dtype="f4"), obs, GENES.to_frame()[[]])


def _sides(a_side=3):
    """For each sample, whether it is treated, and its facts."""
    for condition in ("control", "treated"):
        for number in range(1, a_side + 1):
            yield condition == "treated", {"sample": f"{condition}{number}", "condition": condition}


def no_effect(rng):
    return [_sample(rng, _donor(rng, 0.25), **facts) for _, facts in _sides()]


def sorted_populations(rng):
    tubes = list(_TYPES)[:5]
    return [
        _sample(rng, 1, shares={name: name == kept for name in _TYPES}, sample=f"tube{number}")
        for number, kept in enumerate(tubes)
    ]


def new_population(rng, spread=0.15):
    return [
        _sample(rng, _donor(rng, spread), shares={"FCGR3A+ Mono": 1.5 * treated}, **facts)
        for treated, facts in _sides()
    ]


def new_population_among_unlike_donors(rng):
    return new_population(rng, spread=0.5)


def one_type_rises(rng):
    return [
        _sample(rng, _donor(rng), n_cells=400, shares={"CD14+ Mono": 1 + 2 * treated}, **facts)
        for treated, facts in _sides(6)
    ]


def lanes(rng):
    mice = {"WT": _donor(rng, 0.25), "KO": _donor(rng, 0.25)}
    return [
        _sample(rng, factors, n_cells=100, sample=f"{name}_S1_L00{lane}", condition=name)
        for name, factors in mice.items()
        for lane in (1, 2, 3)
    ]


def ambient(rng):
    """Monocytes raise their own genes, and every cell has some of its sample's RNA."""
    samples = []
    for treated, facts in _sides():
        response = np.where(GENES.str.fullmatch(r"MYELOID\d") & treated, 8, 1)
        sample = _sample(rng, _donor(rng), in_monocytes=response, **facts)
        soup = np.ravel(sample.X.sum(axis=0)).astype(float)
        stray = rng.multinomial(40, soup / soup.sum(), sample.n_obs)
        sample.X += sparse.csr_matrix(stray, dtype="f4")
        samples.append(sample)
    return samples


def uneven_quality(rng):
    """Two controls have thrice the mitochondrial counts, in all of their cells."""
    return [
        _sample(rng, _donor(rng) * np.where(_MITOCHONDRIAL & (number < 2), 3, 1), **facts)
        for number, (_, facts) in enumerate(_sides())
    ]


def paired_response(rng):
    donors = [_donor(rng, 0.7) for _ in range(5)]
    return [
        _sample(
            rng,
            donors[number % 5] * _donor(rng, 0.1),
            n_cells=150,
            in_monocytes=np.where(GENES.isin(RAISED) & treated, 3, 1),
            donor=f"D{number % 5}",
            **facts,
        )
        for number, (treated, facts) in enumerate(_sides(5))
    ]


def trajectory(rng):
    """Genes are switched on and off in turn, along one path without a gap."""
    times = rng.random((1200, 1))
    bumps = np.exp(-(((times - np.linspace(0, 1, 150)) / 0.15) ** 2))
    levels = np.hstack([2.5 * bumps - 1, np.zeros((1200, 350))]) + rng.normal(0, 0.8, 500)
    counts = rng.poisson(np.exp(levels) * rng.lognormal(0, 0.3, (1200, 1)))
    obs = pd.DataFrame({"label": ["one"] * 1200, "sample": "path"}).rename(index=str)
    return [AnnData(sparse.csr_matrix(counts, dtype="f4"), obs)]


def six_files(rng):
    """Two batches, dying cells and doublets. Treated monocytes raise `RAISED`."""
    batches = {"A": 1, "B": _donor(rng, 0.4)}
    samples = []
    for (treated, facts), batch in zip(_sides(), "AABABB", strict=True):
        factors = batches[batch] * _donor(rng)
        response = np.where(GENES.isin(RAISED) & treated, 4, 1)
        facts = facts | {"batch": batch}
        healthy = _sample(rng, factors, n_cells=300, in_monocytes=response, **facts)
        dying = _sample(rng, factors * np.where(_MITOCHONDRIAL, 3, 0.2), n_cells=20, **facts)
        dying.obs["label"] = "dying"
        doublets = healthy[:12].copy()
        doublets.X += healthy.X[12:24]
        doublets.obs["label"] = "doublet"
        samples += [healthy, dying, doublets]
    return samples


def make(name, seed):
    samples = globals()[name](np.random.default_rng(seed))
    return concat(samples, index_unique="-")
