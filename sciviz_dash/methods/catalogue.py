"""Every method, declared once. Controls, sweeps, scripts and the command line derive from this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal

from sciviz_dash.methods.parameters import (
    Choice,
    Parameter,
    Pick,
    Slider,
    Value,
    Weights,
    even_label_weight,
    logarithmic,
)

Offer = Literal["loadings", "elbow", "phases", "graphs", "start"]


@dataclass(frozen=True)
class Method:
    """One entry of the catalogue.

    estimator
        "module:Class" within `sciviz_dash.methods`; empty for a picture read from the data.
    space
        "named" features, so that loadings mean something, or the "reduced" space of PCs.
    slow
        Fits cannot be interrupted, so they run in a process that can be killed.
    equation
        Shown in lessons, with each `{parameter}` filled in.
    """

    name: str
    summary: str
    estimator: str
    parameters: tuple[Parameter, ...] = ()
    space: Literal["named", "reduced"] = "reduced"
    offers: tuple[Offer, ...] = ()
    slow: bool = False
    equation: str = ""
    paper: str = ""
    requires: str = ""

    @property
    def estimator_class(self) -> Any:
        return resolve_name(f"sciviz_dash.methods.{self.estimator}")

    @property
    def uses_labels(self) -> bool:
        return bool(self.estimator) and self.estimator_class.uses_labels

    def parameter(self, name: str) -> Parameter:
        for parameter in self.parameters:
            if parameter.name == name:
                return parameter
        known = ", ".join(parameter.name for parameter in self.parameters) or "none"
        raise ValueError(f"{self.name} has no parameter “{name}”. It has: {known}.")

    def in_use(self, values: Mapping[str, Any]) -> list[Parameter]:
        return [p for p in self.parameters if not p.only_with or p.only_with in values.items()]

    def settings(self, given: Mapping[str, Any]) -> dict[str, Value]:
        """Every parameter's value: the given ones checked, and the rest at their defaults."""
        defaults = {parameter.name: parameter.default for parameter in self.parameters}
        return defaults | {name: self.parameter(name).checked(given[name]) for name in given}


_KERNELS = {"rbf": "RBF", "linear": "Linear", "poly": "Polynomial"}
_SIMILARITY = {"precomputed": "Uploaded similarity"}
_KERNEL = Choice("kernel", "Kernel", "How the likeness of two cells is measured.", "rbf", _KERNELS)
_WIDTH = Slider(
    "width",
    "RBF width",
    "Times the median squared distance.",
    1.0,
    0.05,
    20,
    logarithmic,
    only_with=("kernel", "rbf"),
)
_DISTANCE = Choice(
    "metric",
    "Distance",
    "Straight lines suit noisy data; paths through neighbours suit clean data.",
    "euclidean",
    {"euclidean": "Euclidean", "geodesic": "Geodesic"},
)
_BETA = Slider("beta", "Sparsity β", "Pulls poorly fitted cells to the centre.", 0.0, 0, 0.8)
_GAMMA = Slider(
    "gamma", "Graph weight γ", "How hard neighbours pull together.", 3.0, 0, 100, logarithmic
)
_INPUT = Choice(
    "metric",
    "Distances from",
    "The features, or a cell-by-cell similarity matrix that you upload.",
    "euclidean",
    {"euclidean": "Features"} | _SIMILARITY,
    folded=True,
)
_UMAP = (
    Slider("n_neighbors", "Neighbours", "More gives a wider view.", 15, 2, 200, logarithmic, True),
    Slider("min_dist", "Least distance", "How tightly points may pack.", 0.1, 0, 1),
)
_SSPCA_PAPER = (
    "Visualizing Single-Cell RNA-seq Data with Semisupervised Principal Component Analysis"
)
_SUPCPM_PAPER = (
    "Zhai et al., Supervised capacity preserving mapping: a clustering guided visualization "
    "method for scRNA-seq data"
)
_HSS_PAPER = (
    "Amouzgar et al., Supervised dimensionality reduction for exploration of single-cell data "
    "by HSS-LDA"
)
_TPCA_PAPER = (
    "k-Nearest-Neighbors Induced Topological PCA for Single Cell RNA-Sequence Data Analysis"
)
_UMAP_PAPER = "UMAP: Uniform Manifold Approximation and Projection for Dimension Reduction"

METHODS = {
    "sspca": Method(
        "ssPCA",
        "Kernel PCA, steered towards the labels.",
        "sspca:SSPCA",
        (
            Slider(
                "lam",
                "Label weight λ",
                "From variance alone (0) to labels alone (1).",
                0.75,
                0,
                1,
                even_label_weight,
            ),
            replace(_KERNEL, options=_KERNELS | _SIMILARITY),
            replace(_WIDTH, folded=True),
            Slider(
                "degree",
                "Degree",
                "Of the polynomial kernel.",
                2,
                1,
                5,
                whole=True,
                folded=True,
                only_with=("kernel", "poly"),
            ),
        ),
        equation="top eigenvectors of (1 − {lam})·KHK + {lam}·KHYYᵀHK",
        paper=_SSPCA_PAPER,
    ),
    "supcpm": Method(
        "supCPM",
        "Separates classes; keeps their sizes and gaps.",
        "supcpm:SupCPM",
        (
            Slider("w", "Label weight w", "Draws each class together.", 0.7, 0, 0.95),
            Slider("d", "Near focus d", "Higher trusts long distances less.", 2.0, 1, 5),
            Slider("C", "Class gap C", "Stretches distances between classes.", 1.3, 1, 3),
            replace(_DISTANCE, folded=True),
        ),
        offers=("phases",),
        equation="min (1 − {w})·KL(P‖Q) + {w}·T/2,  P ∝ 1/D¹⁺ᵈ,  d = {d},  C = {C}",
        paper=_SUPCPM_PAPER,
    ),
    "hsslda": Method(
        "HSS-LDA",
        "Finds the few markers that separate best.",
        "hsslda:HSSLDA",
        (
            Choice(
                "metric",
                "Separation score",
                "What the search for markers tries to improve.",
                "euclidean",
                {
                    "euclidean": "Euclidean",
                    "silhouette": "Silhouette",
                    "pce": "Pixel entropy",
                    "pixel_density": "Pixel density",
                },
            ),
            Slider(
                "size",
                "Markers",
                "How many to keep; 0 takes the elbow.",
                0,
                0,
                500,
                logarithmic,
                whole=True,
                folded=True,
            ),
        ),
        space="named",
        offers=("loadings", "elbow"),
        equation="max between / within variance, on the {size} markers of best {metric} score",
        paper=_HSS_PAPER,
    ),
    "tpca": Method(
        "tPCA",
        "Keeps neighbours together, without labels.",
        "tpca:TopologicalPCA",
        (
            Weights(
                "zeta",
                "Scale weights ζ",
                "The pull of each neighbour graph, from finest to coarsest.",
                tuple(1 / t for t in range(1, 9)),
                {
                    "1/t": tuple(1 / t for t in range(1, 9)),
                    "Finest": (1.0,) + (0.0,) * 7,
                    "Coarsest": (0.0,) * 6 + (1.0, 1.0),
                    "Equal": (1.0,) * 8,
                },
            ),
            _GAMMA,
            _BETA,
            Choice(
                "filtration",
                "Filtration",
                "Grow the graphs by more neighbours, or by longer edges.",
                "knn",
                {"knn": "Nearest neighbours", "distance": "Distance"},
                folded=True,
            ),
        ),
        space="named",
        offers=("loadings", "graphs"),
        equation="min ‖X − QUᵀ‖₂,₁ + {beta}·‖Q‖₂,₁ + {gamma}·tr(Qᵀ·ΣζₜLᵗ·Q),  ζ = {zeta}",
        paper=_TPCA_PAPER,
    ),
    "pca": Method(
        "PCA",
        "The directions of greatest variance.",
        "linear:PCA",
        space="named",
        offers=("loadings",),
        equation="top eigenvectors of XᵀHX",
    ),
    "kernel_pca": Method(
        "Kernel PCA", "PCA of the cells' likenesses.", "peers:KernelPCA", (_KERNEL, _WIDTH)
    ),
    "supervised_pca": Method(
        "Supervised PCA",
        "The directions that depend most on the labels.",
        "peers:SupervisedPCA",
        space="named",
        offers=("loadings",),
    ),
    "cpm": Method(
        "CPM", "supCPM without the labels.", "supcpm:CPM", (_DISTANCE,), paper=_SUPCPM_PAPER
    ),
    "lda": Method(
        "LDA", "Discriminants on all features.", "hsslda:LDA", space="named", offers=("loadings",)
    ),
    "sparse_lda": Method(
        "Sparse LDA",
        "Discriminants with a penalty that zeroes most features.",
        "hsslda:SparseLDA",
        (Slider("n_features", "Features", "How many each axis may use.", 20, 1, 200, whole=True),),
        space="named",
        offers=("loadings",),
    ),
    "spca": Method(
        "sPCA",
        "tPCA's baseline with sparsity and no graph.",
        "tpca:SPCA",
        (replace(_BETA, default=0.3),),
        space="named",
        offers=("loadings",),
        paper=_TPCA_PAPER,
    ),
    "glspca": Method(
        "gLSPCA",
        "sPCA with one neighbour graph.",
        "tpca:GLSPCA",
        (_GAMMA, _BETA),
        space="named",
        offers=("loadings",),
        paper=_TPCA_PAPER,
    ),
    "rglspca": Method(
        "RgLSPCA",
        "gLSPCA that resists outliers.",
        "tpca:RGLSPCA",
        (_GAMMA, _BETA),
        space="named",
        offers=("loadings",),
        paper=_TPCA_PAPER,
    ),
    "nmf": Method(
        "NMF",
        "Cells as sums of non-negative parts.",
        "peers:NMF",
        space="named",
        offers=("loadings",),
    ),
    "umap": Method(
        "UMAP",
        "Keeps neighbours; sizes and gaps mean little.",
        "peers:UMAP",
        (*_UMAP, _INPUT),
        offers=("start",),
        slow=True,
        paper=_UMAP_PAPER,
    ),
    "supervised_umap": Method(
        "Supervised UMAP",
        "UMAP that cuts links between classes.",
        "peers:SupervisedUMAP",
        (*_UMAP, Slider("target_weight", "Label weight", "Trust in the labels.", 0.5, 0, 1)),
        offers=("start",),
        slow=True,
        paper=_UMAP_PAPER,
    ),
    "tsne": Method(
        "t-SNE",
        "Keeps neighbours; sizes and gaps mean little.",
        "peers:TSNE",
        (
            Slider("perplexity", "Perplexity", "Neighbours heeded.", 30.0, 2, 200, logarithmic),
            _INPUT,
        ),
        offers=("start",),
        slow=True,
        paper="Visualizing Data using t-SNE",
    ),
    "phate": Method(
        "PHATE",
        "Follows trajectories and branches.",
        "peers:PHATE",
        (
            Slider("knn", "Neighbours", "The reach of one step.", 5, 2, 50, whole=True),
            Slider("decay", "Decay", "How sharply that reach ends.", 40, 2, 100, whole=True),
        ),
        slow=True,
        requires="phate",
        paper="Visualizing structure and transitions in high-dimensional biological data",
    ),
    "features": Method(
        "Two features",
        "One feature against another, for gating.",
        "",
        (
            Pick("x", "Across", "A feature's name.", "", "feature"),
            Pick("y", "Up", "A feature's name.", "", "feature"),
        ),
    ),
    "stored": Method(
        "From the file",
        "An embedding that the file already holds.",
        "",
        (Pick("name", "Embedding", "As stored in the file.", "", "picture"),),
    ),
}
HEADLINE = ("sspca", "supcpm", "hsslda", "tpca")


@cache
def _installed(module: str) -> bool:
    return find_spec(module) is not None


def available() -> dict[str, Method]:
    """The methods whose libraries are installed."""
    return {
        key: method
        for key, method in METHODS.items()
        if not method.requires or _installed(method.requires)
    }


def lookup(key: str) -> Method:
    if key not in METHODS:
        raise ValueError(f"There is no method “{key}”. Choose from: {', '.join(available())}.")
    return METHODS[key]


def estimator(key: str, **parameters: Any) -> Any:
    """A new estimator for any method of the catalogue."""
    if not lookup(key).estimator:
        raise ValueError(f"“{key}” shows what the data holds, and has no estimator.")
    return lookup(key).estimator_class(**parameters)
