"""How often a verdict is wrong on noise, and how often it finds a real effect, by simulation."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from anndata import AnnData
from scipy import sparse
from sklearn.decomposition import PCA

import sciviz_dash as sv
from benchmarks.timing import Row
from sciviz_dash.analysis import ranking, significance, validation, verdict
from sciviz_dash.dataset.labels import Clustering

N_FEATURES = 20
NAMES = [f"class {code}" for code in range(100)]
# Each with the number of data sets for a design: the slower the method, the fewer.
METHODS = {
    "plain features": (None, 10),
    "PCA": (PCA(2), 10),
    "ssPCA": (sv.SSPCA(), 2),
    "HSS-LDA": (sv.HSSLDA(), 2),
    "tPCA": (sv.TopologicalPCA(), 1),
    "supCPM": (sv.SupCPM(), 1),
}
POPULATIONS = {
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_t(3, size=shape),
    "uniform": lambda rng, shape: rng.random(shape),
}


@dataclass(frozen=True)
class Design:
    """`groups` is None, "mixed" (six donors with every class) or "pure" (three donors a class).

    "paired" is as "mixed", but each donor's sample of each class has a shift of its own.
    """

    n_cells: int
    n_classes: int
    unequal: bool = False
    groups: str | None = None
    donor_effect: float = 0.5

    def simulate(self, seed, effect=0.0):
        """Gaussian noise, with class means about `effect` standard deviations apart."""
        rng = np.random.default_rng([seed, self.n_cells, self.n_classes, self.unequal])
        # Unequal classes fall from the largest to a hundredth of it, but have a cell at least.
        shares = np.geomspace(1, 0.01 if self.unequal else 1, self.n_classes)
        sizes = 1 + np.round((self.n_cells - self.n_classes) * shares / shares.sum()).astype(int)
        y = rng.permutation(np.repeat(np.arange(self.n_classes), sizes))
        X = rng.normal(size=(len(y), N_FEATURES))
        X += effect * rng.normal(size=(self.n_classes, N_FEATURES))[y] / np.sqrt(2 * N_FEATURES)
        if self.groups is None:
            return X, y, None
        if self.groups == "pure":
            donors = 3 * y + rng.integers(3, size=len(y))
        else:
            donors = rng.integers(6, size=len(y))
        samples = donors + 6 * y if self.groups == "paired" else donors
        X += self.donor_effect * rng.normal(size=(samples.max() + 1, N_FEATURES))[samples]
        return X, y, donors


def designs(groups):
    sizes = (300, 2000) if groups else (300, 2000, 4000)
    classes = (2, 3, 5, 15) if groups == "pure" else (2, 5, 15, 30, 100)
    return [Design(*shape, groups) for shape in product(sizes, classes, (False, True))]


def hardest_designs():
    """Few donors that differ greatly, and two classes of which one is rare."""
    donors = [Design(300, 2, False, *kind) for kind in product(("pure", "paired"), (0.5, 3))]
    return [*donors, Design(300, 2), Design(300, 2, unequal=True), Design(300, 100)]


def judged(estimator, X, y, groups=None):
    """The verdict on the estimator's picture; without one, on the first two features."""
    folds = validation.make_folds(y, groups)
    if estimator is None:
        picture = validation.hold_out_as_is(X[:, :2], y, folds)
    else:
        picture = validation.hold_out(
            lambda fold: validation.fit_and_place(estimator, X, y, fold), y, folds
        )
    full = validation.in_all_features(X[:, :10], X, y, folds)
    return verdict.judge(picture, full, X, y)


def escapes(found):
    """Whether the words say anything kinder than a plain "not supported"."""
    tone, words = verdict.in_words(found, NAMES)
    return tone != "bad" or "predict" in words or "not supported" not in words


def escaped(estimator, chosen, seeds, effect=0.0):
    return [
        escapes(judged(estimator, *design.simulate(seed, effect)))
        for design, seed in product(chosen, seeds)
    ]


def kmeans(n_clusters):
    return Clustering(algorithm="kmeans", n_clusters=n_clusters)


def any_split_supported(X, y, genes=None):
    return any(split.supported for split in significance.check_splits(X, y, genes=genes))


def clusters_escaped(population, seeds):
    clusterings = [Clustering(), *map(kmeans, (2, 5, 15, 50))]
    shapes = [(300, 2), (300, 20), (2000, 2), (2000, 10)]
    for (at, settings), shape, seed in product(enumerate(clusterings), shapes, seeds):
        X = population(np.random.default_rng([seed, at, *shape]), shape).astype(np.float32)
        yield any_split_supported(X, sv.cluster(X, settings))


def halves_escaped(seeds):
    """A Gaussian cut by a plane, as a lasso would cut it, or halved at random."""
    for shape, cut, seed in product([(100, 30), (300, 2), (3000, 10)], (0, 1, None), seeds):
        rng = np.random.default_rng([seed, *shape])
        X = rng.normal(size=shape)
        side = rng.random(len(X)) < 0.5 if cut is None else X[:, 0] > cut
        yield any_split_supported(X * np.linspace(3, 1, shape[1]), side.astype(int))


def unrelated_counts(seed, n_cells, n_genes, mean):
    """One population in which genes share only each cell's depth, and its recipe."""
    rng = np.random.default_rng([seed, n_genes])
    rates = mean * rng.lognormal(size=n_genes) * rng.lognormal(0, 0.4, (n_cells, 1))
    adata = AnnData(sparse.csr_matrix(rng.poisson(rates).astype(np.float32)))
    return adata, sv.suggest(adata, kind="counts")


def counts_escaped(seeds):
    for size, seed in product([(20, 1), (50, 0.1), (300, 0.02), (2000, 0.1)], seeds):
        spaces = sv.preprocess(*unrelated_counts(seed, 1000, *size)).spaces
        yield any_split_supported(spaces.reduced, sv.cluster(spaces.reduced), spaces.named)


def two_populations_found(sizes, gap, seeds):
    """Whether a supported split between Leiden's clusters parts two Gaussians."""
    truth = np.repeat([0, 1], sizes)
    for seed in seeds:
        X = np.random.default_rng([seed, *sizes]).normal(size=(len(truth), 10)).astype(np.float32)
        X[:, 0] += gap * truth
        y = sv.cluster(X)
        side = np.bincount(y, truth) / np.bincount(y) > 0.5
        yield any(s.supported and side[s.a] != side[s.b] for s in significance.check_splits(X, y))


def clusters(final=False):
    def seeds(count):
        return range(1000 * final, 1000 * final + count)

    for name, population in POPULATIONS.items():
        outcomes = list(clusters_escaped(population, seeds(10)))
        yield rate(f"One {name} population, clustered, escapes", outcomes, most=0.05)
    yield rate("A halved Gaussian escapes", list(halves_escaped(seeds(30))), most=0.05)
    yield rate("Unrelated counts, clustered, escape", list(counts_escaped(seeds(15))), most=0.05)
    for sizes, gap in product([(500, 500), (500, 150), (500, 30)], (3, 4, 5)):
        outcomes = list(two_populations_found(sizes, gap, seeds(20)))
        yield rate(f"{sizes[0]} and {sizes[1]} cells, {gap} SD apart, are found", outcomes)


def tuned(seeds, effect):
    """With `effect` 0 the labels are noise, so the true curve of held-out accuracy is flat."""
    candidates = [{"lam": lam} for lam in (0, 0.001, 0.01, 0.1, 0.5, 1)]
    for seed in seeds:
        X, y, _ = Design(800, 4).simulate(seed, effect)
        # λ has to pull the picture away from two loud features that say nothing of the labels.
        X[:, :2] = 1.5 * np.random.default_rng(seed).normal(size=(len(X), 2))
        yield sv.tune(sv.SSPCA(kernel="linear"), X, y, candidates)


def tuning_rate(seeds, effect, most=1.0):
    sweeps = list(tuned(seeds, effect))
    gain = np.mean([sweep.results[-1]["recall"] - sweep.results[0]["recall"] for sweep in sweeps])
    work = f"λ said to matter, where it gains {gain:.2f} on average"
    return rate(work, [sweep.matters["lam"] for sweep in sweeps], most)


def rate(work, outcomes, most=1.0):
    share = np.mean(outcomes)
    return Row(work, quality=f"{share:.1%} of {len(outcomes):,}", sound=bool(share <= most))


def winner_rate(seeds, lead):
    """Four pictures of three classes, each with noise of its own. The first may be clearer."""
    y = np.arange(600) % 3
    folds = validation.make_folds(y)
    corners = np.array([[0, 0], [1, 0], [0.5, 0.87]])[y]
    named, gains = [], []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        pictures = [rng.normal(size=(600, 2)) + gap * corners for gap in (2 + lead, 2, 2, 2)]
        results = [validation.hold_out_as_is(Z, y, folds) for Z in pictures]
        named.append(len(ranking.rank(results).leaders) == 1)
        gains.append(results[0].accuracy().value - results[1].accuracy().value)
    return Row(
        f"A best picture is named, when one is {np.mean(gains):.2f} better",
        quality=f"{np.mean(named):.1%} of {len(named)}",
        sound=bool(lead or np.mean(named) <= 0.05),
    )


def best_picture(final=False):
    for lead in (0, 0.5, 1):
        yield winner_rate(range(300 * final, 300 * final + 300), lead)


def verdicts(final):
    def seeds(count):
        first = 1000 if final else 0
        return range(first, first + count)

    for (name, (estimator, count)), groups in product(METHODS.items(), (None, "mixed", "pure")):
        outcomes = escaped(estimator, designs(groups), seeds(count))
        yield rate(f"Noise escapes: {name}, {groups or 'no'} groups", outcomes, most=0.05)
    for design in hardest_designs():
        yield rate(f"Noise escapes: {design}", escaped(PCA(2), [design], seeds(300)), most=0.05)
    for groups, effect in product((None, "mixed", "pure"), (1, 2, 4)):
        outcomes = escaped(PCA(2), designs(groups), seeds(3), effect)
        yield rate(f"Effect of {effect} SD found: {groups or 'no'} groups", outcomes)
    yield tuning_rate(seeds(300), effect=0, most=0.05)
    yield tuning_rate(seeds(30), effect=1)
    yield tuning_rate(seeds(30), effect=3)


ROWS = {"verdicts": verdicts, "clusters": clusters, "best_picture": best_picture}
