"""Simulated counts as they leave a droplet sequencer: unfiltered, and without labels."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.dataset.starter_markers import starter_markers

TYPES = {
    "CD4 T cell": 0.3,
    "Classical monocyte": 0.22,
    "B cell": 0.16,
    "CD8 T cell": 0.15,
    "NK cell": 0.11,
    "Dendritic cell": 0.06,
}
_N_DROPLETS = {"cell": 1300, "dying": 130, "doublet": 70, "empty": 3000}
_MITOCHONDRIAL = ("MT-CO1", "MT-CO2", "MT-CO3", "MT-ND1", "MT-ATP6")


def raw_blood(seed: int = 0) -> AnnData:
    """Simulate one sample of blood, with dying cells, doublets and empty droplets.

    Each type has the starter list's markers. `uns["truth"]` says what each droplet holds: it is
    kept out of `obs`, where it would be taken for the labels.
    """
    rng = np.random.default_rng(seed)
    genes, profiles = _profiles(rng)
    mitochondrial = genes.isin(_MITOCHONDRIAL)
    kinds = rng.permutation(np.repeat(list(_N_DROPLETS), list(_N_DROPLETS.values())))
    proportions = np.array(list(TYPES.values()))
    types, partners = rng.choice(len(TYPES), (2, len(kinds)), p=proportions)

    rates = profiles[types]
    rates[kinds == "doublet"] += profiles[partners[kinds == "doublet"]]
    # A dying cell leaks its RNA, but keeps what is inside its mitochondria.
    rates[kinds == "dying"] *= np.where(mitochondrial, 3, 0.3)
    rates[kinds == "empty"] = 0.008 * proportions @ profiles
    counts = rng.poisson(rates * rng.lognormal(0, 0.2, (len(kinds), 1)))

    return AnnData(
        sparse.csr_matrix(counts, dtype=np.float32),
        obs=pd.DataFrame(index=[f"droplet {number + 1}" for number in range(len(kinds))]),
        var=pd.DataFrame(index=genes),
        uns={
            ("truth"): np.where(kinds == "cell", np.array(list(TYPES))[types], kinds).astype(object)
        },
    )


def _profiles(rng: np.random.Generator) -> tuple[pd.Index, np.ndarray]:
    """Give the genes, and each type's mean count of each."""
    listed = starter_markers("human")
    markers = list(dict.fromkeys(gene for name in TYPES for gene in listed[name]))
    genes = pd.Index([*markers, *_MITOCHONDRIAL, *(f"GENE{number}" for number in range(1, 701))])
    usual = rng.lognormal(0.5, 1.2, len(genes))
    profiles = usual * rng.lognormal(0, 0.3, (len(TYPES), len(genes)))
    profiles[:, genes.isin(_MITOCHONDRIAL)] = 14
    profiles[:, genes.isin(markers)] = 0.04
    for profile, name in zip(profiles, TYPES, strict=True):
        profile[genes.isin(listed[name])] = rng.uniform(3, 10, len(listed[name]))
    return genes, profiles
