"""The data sets that open with one click."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from anndata import AnnData, read_h5ad

from sciviz_dash.dataset import simulations
from sciviz_dash.dataset.raw_droplets import raw_blood

_SHORT_NAMES = {
    "CD4+/CD25 T Reg": "Regulatory T",
    "CD4+/CD45RA+/CD25- Naive T": "Naive CD4 T",
    "CD4+/CD45RO+ Memory": "Memory CD4 T",
    "CD8+ Cytotoxic T": "CD8 T",
    "CD8+/CD45RA+ Naive Cytotoxic": "Naive CD8 T",
    "CD14+ Monocyte": "Monocyte",
    "CD19+ B": "B cell",
    "CD56+ NK": "NK",
}
# Every other type is a T cell.
_LINEAGES = {
    "Monocyte": "Myeloid",
    "Dendritic": "Myeloid",
    "B cell": "B cell",
    "NK": "NK",
    "CD34+": "Progenitor",
}


@dataclass(frozen=True)
class Example:
    """A bundled data set. `finer_labels` names a second column of labels that is worth a look."""

    title: str
    source: str
    make: Callable[[], AnnData]
    finer_labels: str | None = None


def blood_cells() -> AnnData:
    """The log values, annotations and UMAP of `pbmc68k_reduced`, as scanpy 1.11 has them.

    Links and saved work name this example, so it is a copy that no release of scanpy can change.
    """
    adata = read_h5ad(Path(__file__).with_name("blood_cells.h5ad"))
    adata.obs = adata.obs.rename(columns={"bulk_labels": "cell type"})
    adata.obs["cell type"] = adata.obs["cell type"].cat.rename_categories(_SHORT_NAMES)
    lineages = adata.obs["cell type"].astype(str).map(_LINEAGES).fillna("T cell")
    order = dict.fromkeys(["T cell", *_LINEAGES.values()])
    adata.obs.insert(0, "lineage", pd.Categorical(lineages, list(order)))
    return adata


EXAMPLES = {
    "blood": Example(
        "Blood cells",
        "Real cells from 10x Genomics (Zheng et al. 2017), via scanpy. Types are grouped here.",
        blood_cells,
        finer_labels="cell type",
    ),
    "gaussians": Example(
        "Nine Gaussians",
        "Simulated as in the supCPM paper: three families of three, of known size and spacing.",
        simulations.nine_gaussians,
    ),
    "tree": Example(
        "Branching tree",
        "Simulated after the ssPCA paper's tree: ten branches in 60 dimensions.",
        simulations.branching_tree,
    ),
    "nuisance": Example(
        "Tree with nuisance",
        "Simulated: the same tree, hidden by strong variation that is unrelated to it.",
        partial(simulations.branching_tree, nuisance=1.6),
    ),
    "cytometry": Example(
        "Cytometry panel",
        f"Simulated. Only {', '.join(simulations.INFORMATIVE_MARKERS)} differ between types.",
        simulations.cytometry_panel,
    ),
    "noise": Example(
        "Pure noise",
        "Simulated: one cloud of random numbers, with labels dealt at random.",
        simulations.pure_noise,
    ),
    "cycle": Example(
        "Cycling cells",
        "Simulated counts in which the genes of each cell-cycle phase peak in turn.",
        simulations.cycling_cells,
    ),
    "study": Example(
        "Eight-donor study",
        "Simulated counts. Treatment doubles the B cells and raises eight genes in monocytes.",
        simulations.treated_and_control,
    ),
    "raw": Example(
        "Raw blood sample",
        "Simulated counts without labels: six cell types, dying cells, doublets and empty "
        "droplets.",
        raw_blood,
    ),
}
