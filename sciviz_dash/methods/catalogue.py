"""Every method, declared once. Controls, sweeps, scripts and the command line derive from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal

from ..errors import UserError
from . import settings
from .extras import Extra, Loadings
from .parameters import (
    BLIND,
    CONFUSION,
    SIMILARITY,
    Choice,
    FeatureNames,
    Parameter,
    Pick,
    Value,
    Weights,
)


@dataclass(frozen=True)
class Method:
    """One entry of the catalogue.

    estimator
        "module:Class" within `sciviz_dash.methods`; empty for a picture read from the data.
    space
        "named" features, so that loadings mean something, or the "reduced" space of PCs.
    takes_start
        The estimator's `init` takes another picture to start from.
    refittable
        The picture can be made again without some cells, and so be judged on them.
    slow
        Fits cannot be interrupted, so they run in a process that can be killed.
    equation
        Shown in lessons, with each `{parameter}` filled in.
    sharper
        The settings that the dashboard and `embed` start from. Each parameter's own default stays
        the published one, because saved work takes what it lacks from there.
    extended_with
        The parameter's name and value with which the method goes beyond its paper. Then
        `extension` says how, in a sentence, and `extended_equation` replaces `equation`.
    """

    name: str
    summary: str
    estimator: str
    parameters: tuple[Parameter, ...] = ()
    space: Literal["named", "reduced"] = "reduced"
    takes_start: bool = False
    refittable: bool = True
    slow: bool = False
    equation: str = ""
    paper: str = ""
    requires: str = ""
    sharper: Mapping[str, Value] = field(default_factory=dict, hash=False, kw_only=True)
    extended_with: tuple[str, str] | None = field(default=None, kw_only=True)
    extension: str = field(default="", kw_only=True)
    extended_equation: str = field(default="", kw_only=True)

    @property
    def estimator_class(self) -> Any:
        return resolve_name(f"sciviz_dash.methods.{self.estimator}")

    @property
    def uses_labels(self) -> bool:
        return bool(self.estimator) and self.estimator_class.uses_labels

    @property
    def faces_any_way(self) -> bool:
        """Whether the axes mean nothing, so that the picture may be turned."""
        if not self.estimator or self.offers(Loadings):
            return False
        return not getattr(self.estimator_class, "has_ranked_axes", False)

    def offers(self, kind: type[Extra]) -> bool:
        return bool(self.estimator) and kind in self.estimator_class.extras

    def takes_similarity(self, values: Mapping[str, Any]) -> bool:
        """Whether, at these values, the input is a cell-by-cell matrix."""
        return any(values.get(choice.name) == SIMILARITY for choice in self._similarity_choices())

    def with_similarity(self, values: Mapping[str, Any], wanted: bool) -> dict[str, Value]:
        """The values that change when a similarity matrix is added or removed.

        A folded choice waits to be chosen.
        """
        choices = self._similarity_choices()
        if wanted:
            return {choice.name: SIMILARITY for choice in choices if not choice.folded}
        return {c.name: c.default for c in choices if values.get(c.name) == SIMILARITY}

    def _similarity_choices(self) -> list[Choice]:
        return [p for p in self.parameters if isinstance(p, Choice) and SIMILARITY in p.options]

    def weights_in_use(self, parameter: Weights, values: Mapping[str, Any]) -> int:
        """How many of the weights, from the first, have any effect at these values."""
        if parameter != settings.ZETA:
            return len(parameter.default)
        filtration = settings.FILTRATION
        return settings.N_SCALES[values.get(filtration.name, filtration.default)]

    def grid(
        self, name: str, values: Mapping[str, Any], size: int, cells_per_class: float
    ) -> list[Value]:
        """What a sweep tries for one parameter, with the others at these values."""
        parameter = self.parameter(name)
        if not isinstance(parameter, Weights):
            return parameter.grid(size, cells_per_class, values)
        used = self.weights_in_use(parameter, values)
        shortened = replace(parameter, default=parameter.default[:used])
        tried: list[Any] = shortened.grid(size, cells_per_class, values)
        return [weights + parameter.default[used:] for weights in tried]

    def parameter(self, name: str) -> Parameter:
        for parameter in self.parameters:
            if parameter.name == name:
                return parameter
        known = ", ".join(parameter.name for parameter in self.parameters) or "none"
        raise UserError(f"{self.name} has no parameter “{name}”. It has: {known}.")

    def in_use(self, values: Mapping[str, Any]) -> list[Parameter]:
        return [p for p in self.parameters if not p.only_with or p.only_with in values.items()]

    def settings(self, given: Mapping[str, Any]) -> dict[str, Value]:
        """Every parameter's value: the given ones checked, and the rest at their defaults."""
        defaults = {parameter.name: parameter.default for parameter in self.parameters}
        return defaults | {name: self.parameter(name).checked(given[name]) for name in given}

    def arguments(self, values: Mapping[str, Any], feature_names: Sequence[str]) -> dict[str, Any]:
        """The estimator's keyword arguments: the values, with features' names as their columns."""
        arguments = dict(values)
        for parameter in self.parameters:
            if isinstance(parameter, FeatureNames) and parameter.name in values:
                arguments[parameter.name] = parameter.columns(values[parameter.name], feature_names)
        return arguments

    def extends_paper(self, values: Mapping[str, Any]) -> bool:
        return self.extended_with in list(values.items())

    def places_blind(self, values: Mapping[str, Any]) -> bool:
        """Whether, at these values, no cell is moved by its own label."""
        return any(p.name == "placing" and values.get(p.name) == BLIND for p in self.in_use(values))

    def extension_for(self, values: Mapping[str, Any]) -> str:
        """Say how the method goes beyond its paper at these values, if it does."""
        if not self.extends_paper(values):
            return ""
        return f"{self.extension} {_BLIND}" if self.places_blind(values) else self.extension

    def equation_for(self, values: Mapping[str, Any]) -> str:
        """The equation that is true of these values, with each `{parameter}` still to fill in."""
        return self.extended_equation if self.extends_paper(values) else self.equation


_BLIND = (
    "No cell is moved by its own label: it goes to the groups that its features point to, by "
    "shrunken discriminants that were fitted without it, and without its donor if it has one."
)
_SSPCA_PAPER = (
    "Liu Z (2020). Visualizing Single-Cell RNA-seq Data with Semisupervised Principal Component "
    "Analysis. International Journal of Molecular Sciences 21(16):5797. doi:10.3390/ijms21165797"
)
_SUPCPM_PAPER = (
    "Zhai Z, Lei YL, Wang R, Xie Y (2022). Supervised capacity preserving mapping: a clustering "
    "guided visualization method for scRNA-seq data. Bioinformatics 38(9):2496–2503. "
    "doi:10.1093/bioinformatics/btac131"
)
_HSS_PAPER = (
    "Amouzgar M, Glass DR, Baskar R, Averbukh I, Kimmey SC, Tsai AG, Hartmann FJ, Bendall SC "
    "(2022). Supervised dimensionality reduction for exploration of single-cell data by HSS-LDA. "
    "Patterns 3(8):100536. doi:10.1016/j.patter.2022.100536"
)
_TPCA_PAPER = (
    "Cottrell S, Hozumi Y, Wei G-W (2024). K-nearest-neighbors induced topological PCA for single "
    "cell RNA-sequence data analysis. Computers in Biology and Medicine 175:108497. "
    "doi:10.1016/j.compbiomed.2024.108497"
)
_UMAP_PAPER = (
    "McInnes L, Healy J, Melville J (2018). UMAP: Uniform Manifold Approximation and Projection "
    "for Dimension Reduction. arXiv:1802.03426. doi:10.48550/arXiv.1802.03426"
)
_TSNE_PAPER = (
    "van der Maaten L, Hinton G (2008). Visualizing Data using t-SNE. Journal of Machine Learning "
    "Research 9:2579–2605"
)
_PHATE_PAPER = (
    "Moon KR, van Dijk D, Wang Z, et al. (2019). Visualizing structure and transitions in "
    "high-dimensional biological data. Nature Biotechnology 37(12):1482–1492. "
    "doi:10.1038/s41587-019-0336-3"
)

# fmt: off
METHODS = {
    "sspca": Method("ssPCA", "Main trends, steered towards the labels.", "sspca:SSPCA",
        (settings.LAM, settings.KERNEL_OR_SIMILARITY, replace(settings.WIDTH, folded=True),
         settings.DEGREE, settings.LABEL_TERM,
         replace(settings.PLACING, only_with=("label_term", CONFUSION))),
        sharper={"label_term": CONFUSION, "lam": 0.9, "placing": BLIND},
        extended_with=("label_term", CONFUSION),
        extension="This extends the paper: λ blends the kernel's plane of greatest variance with "
            "the plane, among its leading components, in which the groups are least confused.",
        extended_equation="(1 − {lam})·top eigenvectors of KHK + {lam}·plane of least confusion",
        equation="top eigenvectors of (1 − {lam})·KHK + {lam}·KHYYᵀHK", paper=_SSPCA_PAPER),
    "supcpm": Method("supCPM", "Parts the groups; keeps sizes and gaps.", "supcpm:SupCPM",
        (settings.LABEL_WEIGHT, settings.NEAR_FOCUS, settings.CLASS_GAP,
         replace(settings.DISTANCE, folded=True), settings.SOLVING, settings.PLACING),
        sharper={"solving": "blended", "placing": BLIND}, extended_with=("placing", BLIND),
        extension="This extends the paper: supCPM lays out the groups, which are then given room.",
        extended_equation="Σ P(group | features) × place in it,  w = {w},  d = {d},  C = {C}",
        equation="min (1 − {w})·KL(P‖Q) + {w}·T/2,  P ∝ 1/D¹⁺ᵈ,  d = {d},  C = {C}",
        paper=_SUPCPM_PAPER),
    "hsslda": Method("HSS-LDA", "Finds the few markers that separate best.", "hsslda:HSSLDA",
        (settings.SEPARATION, settings.MARKERS, settings.SIZE_RULE, settings.PINNED,
         settings.BANNED), space="named",
        sharper={"metric": CONFUSION, "size_rule": "peak_at_most"},
        extended_with=("metric", CONFUSION),
        extension="This extends the paper: the markers, and then the plane of their discriminants, "
            "were chosen to minimise the expected confusion between all pairs of groups.",
        extended_equation="The axes mix the {size} markers to leave the least confusion of groups",
        equation="max between / within variance, on the {size} markers of best {metric} score",
        paper=_HSS_PAPER),
    "tpca": Method("tPCA", "Keeps neighbours together, without labels.", "tpca:TopologicalPCA",
        (settings.ZETA, settings.GAMMA, settings.BETA, settings.FILTRATION), space="named",
        equation="min ‖X − QUᵀ‖₂,₁ + {beta}·‖Q‖₂,₁ + {gamma}·tr(Qᵀ·ΣζₜLᵗ·Q),  ζ = {zeta}",
        paper=_TPCA_PAPER),
    "pca": Method("PCA", "The directions of greatest variance.", "linear:PCA",
        space="named", equation="top eigenvectors of XᵀHX"),
    "kernel_pca": Method("Kernel PCA", "PCA of the cells' likenesses.", "peers:KernelPCA",
        (settings.KERNEL, settings.WIDTH)),
    "supervised_pca": Method("Supervised PCA", "The directions that depend most on the labels.",
        "peers:SupervisedPCA", space="named"),
    "cpm": Method("CPM", "supCPM without the labels.", "supcpm:CPM",
        (settings.DISTANCE,), paper=_SUPCPM_PAPER),
    "lda": Method("LDA", "Discriminants on all features.", "hsslda:LDA", space="named"),
    "sparse_lda": Method("Sparse LDA", "Discriminants with a penalty that zeroes most features.",
        "hsslda:SparseLDA", (settings.FEATURES_PER_AXIS,), space="named"),
    "spca": Method("sPCA", "tPCA's baseline with sparsity and no graph.", "tpca:SPCA",
        (settings.SPCA_BETA,), space="named", paper=_TPCA_PAPER),
    "glspca": Method("gLSPCA", "sPCA with one neighbour graph.", "tpca:GLSPCA",
        (settings.GAMMA, settings.BETA), space="named", paper=_TPCA_PAPER),
    "rglspca": Method("RgLSPCA", "gLSPCA that resists outliers.", "tpca:RGLSPCA",
        (settings.GAMMA, settings.BETA), space="named", paper=_TPCA_PAPER),
    "nmf": Method("NMF", "Cells as sums of non-negative parts.", "peers:NMF", space="named"),
    "umap": Method("UMAP", "Keeps neighbours; sizes and gaps mean little.", "peers:UMAP",
        (settings.NEIGHBOURS, settings.MIN_DIST, settings.UMAP_DISTANCE_OR_SIMILARITY),
        takes_start=True, slow=True, paper=_UMAP_PAPER),
    "quick_umap": Method("Quick UMAP", "UMAP at its usual settings, with no wait for its library.",
        "quick_umap:QuickUMAP", takes_start=True, paper=_UMAP_PAPER),
    "supervised_umap": Method("Supervised UMAP", "UMAP that cuts links between groups.",
        "peers:SupervisedUMAP",
        (settings.NEIGHBOURS, settings.MIN_DIST, settings.TARGET_WEIGHT, settings.UMAP_DISTANCE),
        takes_start=True, slow=True, paper=_UMAP_PAPER),
    "tsne": Method("t-SNE", "Keeps neighbours; sizes and gaps mean little.", "peers:TSNE",
        (settings.PERPLEXITY, settings.DISTANCES_FROM), takes_start=True, slow=True,
        paper=_TSNE_PAPER),
    "phate": Method("PHATE", "Follows trajectories and branches.", "peers:PHATE",
        (settings.REACH, settings.DECAY), slow=True, requires="phate",
        paper=_PHATE_PAPER),
    "features": Method("Two features", "One feature against another, for gating.", "",
        (Pick("x", "Across", "A feature's name.", "", "feature"),
         Pick("y", "Up", "A feature's name.", "", "feature"))),
    "stored": Method("From the file", "An embedding that the file already holds.", "",
        (Pick("name", "Embedding", "As stored in the file.", "", "picture"),), refittable=False),
}
# fmt: on
HEADLINE = ("sspca", "supcpm", "hsslda", "tpca")


@cache
def _installed(module: str) -> bool:
    return not module or find_spec(module) is not None


def available() -> dict[str, Method]:
    """The methods whose libraries are installed."""
    return {key: method for key, method in METHODS.items() if _installed(method.requires)}


def lookup(key: str) -> Method:
    if key not in METHODS:
        raise UserError(f"There is no method “{key}”. Choose from: {', '.join(available())}.")
    return METHODS[key]


def estimator(key: str, **parameters: Any) -> Any:
    """Make an estimator for any method of the catalogue.

    Parameters
    ----------
    key
        A method that `sciviz-dash embed --help` lists.
    **parameters
        Its own. Those that are not given are as published.

    Returns
    -------
    A scikit-learn estimator, not yet fitted.
    """
    if not lookup(key).estimator:
        raise UserError(f"“{key}” shows what the data holds, and has no estimator.")
    return lookup(key).estimator_class(**parameters)
