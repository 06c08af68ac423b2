"""Simulated data whose right answer is known. Each has its classes in obs["label"]."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset.gene_sets import cell_cycle_genes

PANEL = (
    *("CD3", "CD4", "CD8", "CD19", "CD14", "CD56"),
    *("CD45", "CD38", "CD27", "CD25", "CD69", "CD127", "CCR7", "Ki67", "PD1", "CD44"),
)
INFORMATIVE_MARKERS = PANEL[:6]
RESPONSE_GENES = ("ISG15", "IFI6", "IFIT1", "IFIT3", "MX1", "OAS1", "LY6E", "IRF7")
_TYPE_MARKERS = {
    "T cell": ("CD3D", "CD3E", "IL7R", "LTB", "CCR7"),
    "B cell": ("MS4A1", "CD79A", "CD79B", "CD19", "BANK1"),
    "NK": ("GNLY", "NKG7", "GZMB", "PRF1", "KLRD1"),
    "Monocyte": ("CD14", "LYZ", "S100A8", "S100A9", "FCN1"),
}


def nine_gaussians(n_cells: int = 3600, seed: int = 0) -> AnnData:
    """The supCPM paper's three families of three, where the largest clusters are the tightest."""
    rng = np.random.default_rng(seed)
    blocks = []
    labels = []
    for family, (share, spread, shift) in enumerate([(6, 1, 5), (4, 1.5, 10), (2, 2, 15)]):
        for member in range(3):
            block = rng.normal(scale=spread, size=(n_cells * share // 36, 50))
            block[:, family] += 20
            block[:, 3 + 3 * family + member] += shift
            blocks.append(block)
            labels += [f"{'ABC'[family]}{member + 1}"] * len(block)
    return _labelled(np.vstack(blocks), labels)


def branching_tree(seed: int = 0, *, nuisance: float = 0) -> AnnData:
    """Ten branches in 60 dimensions, after the artificial tree in the ssPCA paper.

    `nuisance` adds two axes unrelated to the branches, which gives λ something to remove.
    """
    rng = np.random.default_rng(seed)
    parents = [None, 0, 0, 1, 1, 2, 2, 3, 5, 5]
    tips: list[np.ndarray] = []
    blocks = []
    for branch, parent in enumerate(parents):
        direction = np.repeat(np.arange(10) == branch, 6)
        start = np.zeros(60) if parent is None else tips[parent]
        tips.append(start + 4 * direction)
        blocks.append(start + rng.uniform(0, 4, size=(144, 1)) * direction)
    values = np.vstack(blocks) + rng.normal(scale=0.7, size=(1440, 60))
    unrelated = rng.normal(scale=nuisance, size=(10, 144, 2))
    unrelated -= unrelated.mean(axis=1, keepdims=True)
    values += unrelated.reshape(-1, 2) @ np.tile([[1, -1, 1, -1, 0, 0], [1, 1, -1, -1, 0, 0]], 10)
    return _labelled(values, np.repeat([f"Branch {number}" for number in range(1, 11)], 144))


def cytometry_panel(n_cells: int = 3000, seed: int = 0) -> AnnData:
    """Raw mass-cytometry intensities in which only INFORMATIVE_MARKERS differ between types."""
    rng = np.random.default_rng(seed)
    positive = {
        "CD4 T": ("CD3", "CD4"),
        "CD8 T": ("CD3", "CD8"),
        "B": ("CD19",),
        "NK": ("CD56",),
        "Monocyte": ("CD14",),
    }
    types = rng.choice(len(positive), n_cells, p=[0.32, 0.22, 0.16, 0.1, 0.2])
    means = np.array([[2.4 * (name in on) + 0.6 for name in PANEL] for on in positive.values()])
    bystander = ~np.isin(PANEL, INFORMATIVE_MARKERS)
    means[:, bystander] = rng.uniform(1.5, 3, bystander.sum())
    levels = rng.normal(means[types], np.where(bystander, 1.1, 0.6))
    adata = _labelled(5 * np.sinh(np.maximum(levels, 0)), np.array(list(positive))[types], PANEL)
    adata.obs["donor"] = pd.Categorical([f"Donor {1 + cell % 4}" for cell in range(n_cells)])
    return adata


def pure_noise(n_cells: int = 300, n_features: int = 2000, seed: int = 0) -> AnnData:
    """One Gaussian cloud, with four labels dealt at random."""
    rng = np.random.default_rng(seed)
    labels = [f"Group {'ABCD'[code]}" for code in rng.permutation(n_cells) % 4]
    return _labelled(rng.normal(size=(n_cells, n_features)), labels)


def cycling_cells(n_cells: int = 1000, seed: int = 0) -> AnnData:
    """Counts in which each phase's genes peak in turn; obs["true angle"] is the answer."""
    rng = np.random.default_rng(seed)
    peaks = {
        gene: 2 * np.pi * (phase + 0.5) / 5
        for phase, genes in enumerate(cell_cycle_genes().values())
        for gene in genes
    }
    angle = rng.uniform(0, 2 * np.pi, n_cells)
    waves = 0.9 * np.cos(angle[:, None] - np.array(list(peaks.values())))
    levels = np.hstack([waves, np.zeros((n_cells, 400))])
    rates = np.exp(levels + rng.normal(-0.5, 0.6, levels.shape[1]))
    counts = rng.poisson(rates * rng.lognormal(0, 0.3, (n_cells, 1)))
    stages = np.array(["Early", "Middle", "Late"])[(angle * 3 / (2 * np.pi)).astype(int)]
    adata = _labelled(counts, stages, [*peaks, *(f"Gene {number}" for number in range(1, 401))])
    adata.obs["label"] = adata.obs["label"].cat.reorder_categories(["Early", "Middle", "Late"])
    adata.obs["true angle"] = np.degrees(angle)
    adata.obs["divisions"] = rng.integers(3, size=n_cells)
    return adata


def treated_and_control(n_cells: int = 3000, seed: int = 0, n_donors: int = 8) -> AnnData:
    """Counts from donors that each differ a little, in two batches, with some cells dying.

    Half the donors are treated. That doubles the B cells, and raises RESPONSE_GENES in monocytes.
    """
    rng = np.random.default_rng(seed)
    types = list(_TYPE_MARKERS)
    markers = [gene for genes in _TYPE_MARKERS.values() for gene in genes]
    named = [*markers, *RESPONSE_GENES, "MT-CO1", "MT-CO2", "MT-ND1"]
    genes = pd.Index([*named, *(f"Gene {number}" for number in range(1, 501))])
    mitochondrial = genes.str.startswith("MT-")
    usual = np.where(mitochondrial, 8, rng.lognormal(-0.5, 1, len(genes)))
    profiles = usual * rng.lognormal(0, 0.3, (len(types), len(genes))) ** ~mitochondrial
    for profile, own in zip(profiles, _TYPE_MARKERS.values(), strict=True):
        profile[genes.isin(markers)] = 0.1
        profile[genes.isin(own)] = 6

    donors = np.arange(n_cells) % n_donors
    treated = np.arange(n_donors) >= n_donors / 2
    in_batch_b = np.arange(n_donors) % 2 == 1
    shares = np.array([0.5, 0.12, 0.13, 0.25]) * rng.lognormal(0, 0.1, (n_donors, len(types)))
    shares[treated, types.index("B cell")] *= 2
    bounds = np.cumsum(shares / shares.sum(axis=1, keepdims=True), axis=1)
    codes = (rng.random((n_cells, 1)) > bounds[donors, :-1]).sum(axis=1)

    batch_effect = rng.lognormal(0, 0.35, len(genes)) ** in_batch_b[:, None]
    donor_effect = batch_effect * rng.lognormal(0, 0.2, (n_donors, len(genes)))
    rates = profiles[codes] * donor_effect[donors] ** ~mitochondrial
    # Cells of one type differ along a few programmes of genes.
    programmes = rng.normal(size=(n_cells, 4)) @ rng.normal(0, 0.2, (4, len(genes)))
    rates *= np.exp(programmes) ** ~mitochondrial
    responding = treated[donors] & (codes == types.index("Monocyte"))
    rates[np.ix_(responding, genes.isin(RESPONSE_GENES))] *= 8
    dying = rng.random(n_cells) < 0.03
    rates[dying] *= np.where(mitochondrial, 2, 0.25)
    counts = rng.poisson(rates * rng.lognormal(0, 0.25, (n_cells, 1)))

    adata = _labelled(counts, np.array(types)[codes], list(genes))
    adata.obs["label"] = adata.obs["label"].cat.reorder_categories(types)
    adata.obs["donor"] = pd.Categorical.from_codes(donors, [f"D{n + 1}" for n in range(n_donors)])
    adata.obs["condition"] = pd.Categorical(np.where(treated, "treated", "control")[donors])
    adata.obs["batch"] = pd.Categorical(np.where(in_batch_b, "B", "A")[donors])
    return adata


def _labelled(
    values: np.ndarray, labels: Sequence[str] | np.ndarray, names: Sequence[str] | None = None
) -> AnnData:
    n, p = values.shape
    return AnnData(
        values.astype(np.float32),
        obs=pd.DataFrame(
            {"label": pd.Categorical(labels, categories=pd.unique(np.asarray(labels)))},
            index=[f"cell {number}" for number in range(1, n + 1)],
        ),
        var=pd.DataFrame(index=list(names or (f"f{number}" for number in range(1, p + 1)))),
    )
