"""The methods' parameters. The estimators and the catalogue both take defaults and ranges here."""

from dataclasses import replace

from .parameters import (
    BLIND,
    CONFUSION,
    SIMILARITY,
    Choice,
    FeatureNames,
    Range,
    Slider,
    Weights,
    even_label_weight,
    logarithmic,
)

# A table, laid out by hand: each entry's words, then its default and range.
# fmt: off

# ssPCA and kernel PCA
LAM = Slider("lam", "Label weight λ",
    "How much the labels steer the picture: 0 ignores them, and 1 follows only them.",
    0.75, 0, 1, even_label_weight)
LABEL_TERM = Choice("label_term", "Label term",
    "What the label weight aims for: groups far apart, as published, or groups seldom confused.",
    "published", {"published": "As published", CONFUSION: "Least confusion"}, folded=True)
PLACING = Choice("placing", "Cells are placed",
    "A cell's own label pulls it to its group even if its measurements give no reason. Placed "
    "blind, it goes where its measurements point, so the picture shows only what holds up.",
    "published", {"published": "By their labels, as published", BLIND: "Blind to their labels"},
    folded=True)
_KERNELS = {"rbf": "Curved (RBF)", "linear": "Linear", "poly": "Polynomial"}
_UPLOADED = {SIMILARITY: "Uploaded similarity"}
KERNEL = Choice("kernel", "Kernel",
    "How the likeness of two cells is measured. RBF follows curved structure; linear is as in PCA.",
    "rbf", _KERNELS)
KERNEL_OR_SIMILARITY = replace(KERNEL, options=_KERNELS | _UPLOADED)
WIDTH = Slider("width", "RBF width",
    "Lower heeds only close cells. It is a multiple of the median squared distance.",
    1.0, 0.05, 20, logarithmic, legal=Range(1e-4), only_with=("kernel", "rbf"))
DEGREE = Slider("degree", "Degree", "Higher lets the polynomial kernel bend more.",
    2, 1, 5, whole=True, legal=Range(1, 10, whole=True), folded=True, only_with=("kernel", "poly"))

# supCPM and CPM
LABEL_WEIGHT = Slider("w", "Label weight w", "Higher draws each group more tightly together.",
    0.7, 0, 0.95, legal=Range(0, 1))
NEAR_FOCUS = Slider("d", "Near focus d", "Higher favours near neighbours over long distances.",
    2.0, 1, 5, legal=Range(0.1, 20))
CLASS_GAP = Slider("C", "Group gap C", "Higher pushes the groups further apart.",
    1.3, 1, 3, legal=Range(1, 100))
DISTANCE = Choice("metric", "Distance",
    "Straight lines suit noisy data; paths through neighbours suit clean data.", "euclidean",
    {"euclidean": "Euclidean", "geodesic": "Geodesic"})

# The LDA family
_SCORES = {
    "euclidean": "Euclidean",
    "silhouette": "Silhouette",
    "pce": "Pixel entropy",
    "pixel_density": "Pixel density",
    CONFUSION: "Least confusion",
}
SEPARATION = Choice("metric", "Separation score", "What the search for markers tries to improve.",
    "euclidean", _SCORES)
MARKERS = Slider("size", "Markers", "How many to keep; 0 stops where the curve levels off.",
    0, 0, 500, logarithmic, whole=True, legal=Range(0, whole=True), folded=True)
SOLVING = Choice("solving", "Between settings",
    "Solved each for itself, two close settings can give different pictures. Blends cannot jump.",
    "exact", {"exact": "Solve each, as published", "blended": "Blend nearby solutions"},
    folded=True)
SIZE_RULE = Choice("size_rule", "Default size",
    "With the paper's scores, the elbow can lie past the curve's peak.", "elbow",
    {"elbow": "The elbow, as published", "peak_at_most": "Never past the peak"}, folded=True)
PINNED = FeatureNames("pinned", "Pinned markers", "Every panel has these.",
    required=True, folded=True)
BANNED = FeatureNames("banned", "Banned markers", "No panel has these.", folded=True)
FEATURES_PER_AXIS = Slider("n_features", "Features", "How many each axis may use.",
    20, 1, 200, whole=True, legal=Range(1, whole=True))

# Topological PCA and its baselines
PENALTY_RANGE = Range(0, 1e6)
_PRESETS = {
    "Tapering": tuple(1 / t for t in range(1, 9)),
    "Finest": (1.0,) + (0.0,) * 7,
    "Coarsest": (0.0,) * 6 + (1.0, 1.0),
    "Equal": (1.0,) * 8,
}
ZETA = Weights("zeta", "Scale weights ζ",
    "How hard neighbours pull, from only the closest (left) to a wide circle (right).",
    _PRESETS["Tapering"], _PRESETS,
    symbol="ζ")
GAMMA = Slider("gamma", "Graph weight γ", "Higher pulls similar cells closer together.",
    3.0, 0, 100, logarithmic, legal=PENALTY_RANGE)
BETA = Slider("beta", "Sparsity β", "Higher pulls poorly fitted cells to the centre.",
    0.0, 0, 0.8, legal=PENALTY_RANGE)
SPCA_BETA = replace(BETA, default=0.3)
FILTRATION = Choice("filtration", "Filtration",
    "Grow the graphs by more neighbours, or by longer edges.", "knn",
    {"knn": "Nearest neighbours", "distance": "Distance"}, folded=True)
N_SCALES = {"knn": 8, "distance": 7, "gaussian": 1}  # the graphs of each filtration

# UMAP, t-SNE and PHATE
DISTANCES_FROM = Choice("metric", "Distances from",
    "The features, or a cell-by-cell similarity matrix that you upload.", "euclidean",
    {"euclidean": "Features"} | _UPLOADED, folded=True)
_METRICS = {"euclidean": "Euclidean", "cosine": "Cosine"}
UMAP_DISTANCE = Choice("metric", "Distance",
    "Cosine compares the directions of cells, and ignores their sizes.", "euclidean", _METRICS,
    folded=True)
UMAP_DISTANCE_OR_SIMILARITY = replace(UMAP_DISTANCE, options=_METRICS | _UPLOADED)
NEIGHBOURS = Slider("n_neighbors", "Neighbours", "More gives a wider view.",
    15, 2, 200, logarithmic, whole=True, legal=Range(2, whole=True))
MIN_DIST = Slider("min_dist", "Least distance", "How tightly points may pack.", 0.1, 0, 1)
TARGET_WEIGHT = Slider("target_weight", "Label weight", "Higher trusts the labels more.", 0.5, 0, 1)
PERPLEXITY = Slider("perplexity", "Perplexity", "Roughly how many neighbours each cell heeds.",
    30.0, 2, 200, logarithmic, legal=Range(1))
REACH = Slider("knn", "Neighbours", "More gives a smoother, wider view.",
    5, 2, 50, whole=True, legal=Range(1, whole=True))
DECAY = Slider("decay", "Decay", "Higher makes cells beyond those neighbours count less.",
    40, 2, 100, whole=True, legal=Range(1))
