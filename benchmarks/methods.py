"""Time the four methods beside their peers."""

import warnings
from contextlib import nullcontext
from functools import cache, partial
from itertools import combinations
from unittest import mock

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks import inputs
from benchmarks.timing import Row, measure
from sciviz_dash import metrics
from sciviz_dash.methods import catalogue, neighbours
from sciviz_dash.methods.checks import as_labels
from sciviz_dash.methods.hsslda import HSSLDA
from sciviz_dash.methods.hsslda.euclidean import EuclideanScorer
from sciviz_dash.methods.hsslda.moments import class_moments
from sciviz_dash.methods.hsslda.search import search
from sciviz_dash.methods.landmarks import uniform_subset
from sciviz_dash.methods.linear import principal_components
from sciviz_dash.methods.parallel import N_THREADS
from sciviz_dash.methods.run import Run
from sciviz_dash.methods.sspca import SSPCA
from sciviz_dash.methods.sspca import estimator as sspca
from sciviz_dash.methods.sspca.blend import blend
from sciviz_dash.methods.supcpm import SupCPM
from sciviz_dash.methods.tpca import TopologicalPCA
from sciviz_dash.methods.tpca import estimator as tpca

METHODS = {
    "ssPCA": SSPCA,
    "ssPCA sharper": partial(SSPCA, **catalogue.METHODS["sspca"].sharper),
    "supCPM": partial(SupCPM, **catalogue.METHODS["supcpm"].sharper),
    "HSS-LDA": HSSLDA,
    "HSS-LDA sharper": partial(HSSLDA, **catalogue.METHODS["hsslda"].sharper),
    "tPCA": TopologicalPCA,
}


def remembering(*, draft=False, memory=None):
    """A run that keeps its stages, as the app's does."""
    memory = {} if memory is None else memory

    def stage(key, compute):
        if key not in memory:
            memory[key] = compute()
        return memory[key]

    return Run(stage=stage, draft=draft)


def run_umap(X):
    with warnings.catch_warnings(action="ignore"):
        import umap

        # Unseeded, because a seed would hold UMAP to one thread.
        return umap.UMAP(n_jobs=N_THREADS).fit_transform(X)


def run_tsne(X):
    import openTSNE

    return np.asarray(openTSNE.TSNE(n_jobs=N_THREADS).fit(X))


def run_rust_umap(X):
    import manifolds_rs

    return manifolds_rs.UMAP(ann="ivf").fit_transform(X)


def run_rust_pacmap(X):
    import manifolds_rs

    return manifolds_rs.PaCMAP(ann="ivf").fit_transform(X)


def run_pacmap(X):
    import pacmap

    return pacmap.PaCMAP().fit_transform(X)


PEERS = {
    "manifolds-rs UMAP": run_rust_umap,
    "manifolds-rs PaCMAP": run_rust_pacmap,
    "PaCMAP": run_pacmap,
    "umap-learn": run_umap,
    "openTSNE": run_tsne,
}


@cache
def _warm(peer):
    # UMAP compiles one path below 4,096 cells and another above.
    for n in (300, 4200) if peer is run_umap else (300,):
        peer(inputs.simulated(n)[0])


def time_peer(peer, X, repeats=1):
    return measure(partial(peer, X), repeats=repeats, warm_up=partial(_warm, peer))


@cache
def _time_method(name, source, n, final):
    X, y = inputs.DENSE[source](n, final=final)
    fit = METHODS[name]().fit_transform
    timing = measure(
        lambda: fit(X, y),
        repeats=5 if n <= 100_000 else 1,
        warm_up=lambda: fit(X[:3000], y[:3000]),
    )
    return timing.seconds, timing.peak, f"CPD {metrics.cpd(X, timing.result):.2f}"


def _against_peers(n, target, final, sources, peers):
    for source in sources:
        ours = {name: _time_method(name, source, n, final) for name in METHODS}
        X = inputs.DENSE[source](n, final=final)[0]
        times = {}
        for name in peers:
            timing = time_peer(PEERS[name], X, 3 if n < 10_000 else 1)
            times[name] = timing.seconds
            quality = f"CPD {metrics.cpd(X, timing.result):.2f}"
            yield Row(f"{name}, {n:,} × 50 {source}", peer=timing.seconds, quality=quality)
        fastest = min(times, key=times.get)
        for name, (seconds, peak, quality) in ours.items():
            work = f"{name}, {n:,} × 50 {source}, against {fastest}"
            yield Row(work, seconds, times[fastest], target, peak, quality)


def large(final=False, sources=tuple(inputs.DENSE), peers=tuple(PEERS)):
    return _against_peers(100_000, 25, final, sources, peers)


def small(final=False, sources=tuple(inputs.DENSE), peers=tuple(PEERS)):
    return _against_peers(3600, 5, final, sources, peers)


def million(final=False, sources=tuple(inputs.DENSE)):
    for source in sources:
        for name in METHODS:
            own = _time_method(name, source, 100_000, final)[0]
            seconds, peak, quality = _time_method(name, source, 1_000_000, final)
            work = f"{name}, 1,000,000 × 50 {source}, against 12× its time at 100,000"
            yield Row(work, seconds, 12 * own, 1, peak, quality, sound=peak < 4e9)


def lambda_step(final=False, sources=tuple(inputs.DENSE)):
    for source in sources:
        X, y = inputs.DENSE[source](3600, final=final)
        run = remembering()
        ours = measure(
            partial(SSPCA(lam=0.02).fit_transform, X, y, run=run),
            repeats=50,
            warm_up=partial(SSPCA().fit, X, y, run=run),
        )
        K = np.exp(-cdist(X, X, "sqeuclidean") / np.median(pdist(X, "sqeuclidean")))
        HK = K - K.mean(axis=0)
        labelled = HK.T @ np.eye(y.max() + 1)[y]
        M = 0.98 * HK.T @ HK + 0.02 * labelled @ labelled.T
        dense = measure(partial(linalg.eigh, M, subset_by_index=(len(X) - 2, len(X) - 1)))
        angle = np.degrees(linalg.subspace_angles(HK @ dense.result[1], ours.result).max())
        work = f"One λ step, 3,600 {source}, against a dense eigensolve"
        quality = f"{angle:.1g}° apart"
        yield Row(work, ours.seconds, dense.seconds, 100, ours.peak, quality, sound=angle < 0.1)


class RefittingScorer:
    """The Euclidean score the slow way: scikit-learn's LDA on the cells, once for each subset."""

    patience = EuclideanScorer.patience

    def __init__(self, X, y):
        self.X = np.asarray(X, float)
        self.y = y
        self.n_features = X.shape[1]
        self.score = cache(self._refit)
        # Releases of scikit-learn differ on whether the scatter is over n or n − k.
        lda = LinearDiscriminantAnalysis().fit(self.X, y)
        errors = (lda.transform(self.X) - lda.transform(lda.means_)[y])[:, 0]
        self._unit = np.sqrt(errors @ errors / (len(y) - len(lda.classes_)))

    def _refit(self, subset):
        lda = LinearDiscriminantAnalysis().fit(self.X[:, sorted(subset)], self.y)
        return pdist(lda.transform(lda.means_)[:, :2]).min() / self._unit

    def best_pair(self):
        pair = max(map(frozenset, combinations(range(self.n_features), 2)), key=self.score)
        return tuple(pair), self.score(pair)

    def with_each(self, chosen, others):
        return np.array([self.score(frozenset(chosen) | {j}) for j in others])

    def without_each(self, chosen):
        return np.array([self.score(frozenset(chosen) - {j}) for j in chosen])


class RecordingScorer(EuclideanScorer):
    """Keeps the score of every subset beyond the pairs that the search asks about."""

    def __init__(self, X, y):
        super().__init__(class_moments(X, as_labels(y, len(y)), 0, Run()))
        self.seen = {}

    def with_each(self, chosen, others):
        scores = super().with_each(chosen, others)
        self.seen.update(zip((frozenset(chosen) | {j} for j in others), scores, strict=True))
        return scores

    def without_each(self, chosen):
        scores = super().without_each(chosen)
        self.seen.update(zip((frozenset(chosen) - {j} for j in chosen), scores, strict=True))
        return scores


def _time_refitting(X, y, n_timed=500):
    """The time to refit each subset once, scaled up from a sample: the whole takes many minutes.

    Also the number of subsets, and the largest relative gap between the two ways' scores.
    """
    fast = RecordingScorer(X, y)
    slow = RefittingScorer(X, y)
    search(fast, X.shape[1], lambda done: None)
    subsets = list(fast.seen)
    sample = [subsets[i] for i in uniform_subset(len(subsets), n_timed)]
    pairs = measure(slow.best_pair)
    rest = measure(lambda: [slow.score(subset) for subset in sample])
    gap = np.abs(np.divide([fast.seen[subset] for subset in sample], rest.result) - 1).max()
    return pairs.seconds + rest.seconds * len(subsets) / len(sample), len(subsets), gap


def _time_search(X, y, metric, repeats):
    fit = HSSLDA(metric=metric).fit
    return measure(partial(fit, X, y), repeats=repeats, warm_up=partial(fit, X[:, :4], y))


def hss_search(final=False, sources=tuple(inputs.DENSE)):
    for source in sources:
        X, y = inputs.DENSE[source](10_000, 40, final=final)
        ours = _time_search(X, y, "euclidean", 9)
        refitting, n_subsets, gap = _time_refitting(X, y)
        work = f"HSS search, 10,000 × 40 {source}, against refitting LDA (scaled up from a sample)"
        quality = f"{n_subsets:,} subsets; scores within {gap:.0e}"
        yield Row(work, ours.seconds, refitting, 500, ours.peak, quality, sound=gap < 1e-4)

        umap = time_peer(run_umap, X)
        for metric in ("silhouette", "pce", "pixel_density"):
            ours = _time_search(X, y, metric, 1)
            work = f"HSS by {metric}, 10,000 × 40 {source}, against UMAP"
            quality = f"{ours.result.size_} features"
            yield Row(work, ours.seconds, umap.seconds, 1 / 5, ours.peak, quality)


def hss_genes(final=False, sources=()):
    X, y = inputs.genes(3000, final=final)
    umap = time_peer(run_umap, principal_components(X, 50).scores)
    for metric in ("euclidean", "confusion"):
        ours = _time_search(X, y, metric, 3)
        work = f"HSS by {metric}, 3,000 × 2,000 simulated genes, against UMAP on 50 PCs"
        yield Row(work, ours.seconds, umap.seconds, 1, ours.peak, f"{ours.result.size_} genes")


def picture_quality(estimator, X, y):
    """CPD of the fitted cells, and kNN accuracy on a quarter that were placed without labels."""
    fitted, hidden, known, truth = train_test_split(X, y, stratify=y, random_state=0)
    model = clone(estimator).fit(fitted, known)
    classifier = KNeighborsClassifier(15).fit(model.embedding_, known)
    accuracy = classifier.score(model.transform(hidden), truth)
    return np.array([metrics.cpd(fitted, model.embedding_), accuracy])


def exact_and_approximate(name, X, y):
    """`picture_quality` with nothing approximated, and with all that a large input would get."""
    if name != "tPCA":
        both = METHODS[name](n_landmarks=len(X)), METHODS[name]()
        return [picture_quality(estimator, X, y) for estimator in both]
    exact = picture_quality(TopologicalPCA(), X, y)
    with (
        mock.patch.object(neighbours, "_EXACT_CELLS", 1000),
        mock.patch.object(tpca, "_FULL_SOLVE_CELLS", 1000),
    ):
        return [exact, picture_quality(TopologicalPCA(), X, y)]


def _starting_from(memory):
    """Give ssPCA's next fit the arrangement of the classes in the fit that this memory holds."""
    fits = [getattr(kept, "reduction", kept) for kept in memory.values()]
    [layout] = [fit.solutions.layout for fit in fits if hasattr(fit, "solutions")]
    return mock.patch.object(sspca, "blend", lambda *given: blend(*given[:-2], layout))


def rare_class_offset(estimator, X, y, *, arranged_alike=False):
    """How far the rare class lies from its place in an exact fit, and how tight it is.

    The exact fit is of the rare class and 2,000 other cells. Both figures are shares of the
    picture's radius, and the pictures are first matched on those other cells.

    The sharper ssPCA can arrange the classes in several ways that are almost equally clear, and
    two exact fits on different cells often differ. `arranged_alike` starts it from the exact one's.
    """
    rare = np.flatnonzero(y == y.max())
    others = np.flatnonzero(y != y.max())[:2000]
    rows = np.r_[others, rare]
    memory = {}
    exact = clone(estimator).fit_transform(X[rows], y[rows], run=remembering(memory=memory))
    with _starting_from(memory) if arranged_alike else nullcontext():
        Z = clone(estimator).fit_transform(X, y)
    pictures = []
    for picture in (Z[rows], exact):
        picture = picture - picture[:2000].mean(axis=0)
        pictures.append(picture / np.sqrt((picture[:2000] ** 2).sum(axis=1).mean()))
    ours, exact = pictures
    ours = ours @ linalg.orthogonal_procrustes(ours[:2000], exact[:2000])[0]
    offset = np.linalg.norm(ours[2000:].mean(axis=0) - exact[2000:].mean(axis=0))
    return offset, np.sqrt(ours[2000:].var(axis=0).sum())


def quality(final=False, sources=tuple(inputs.DENSE)):
    """HSS-LDA is left out: at these sizes it approximates nothing."""
    for name in ("ssPCA", "ssPCA sharper", "supCPM", "tPCA"):
        for source in sources:
            X, y = inputs.DENSE[source](8000, final=final)
            exact, ours = exact_and_approximate(name, X, y)
            figures = "CPD {:.3f} (exact {:.3f}), held out {:.3f} (exact {:.3f})"
            yield Row(
                f"{name}, approximate against exact, 6,000 {source}",
                quality=figures.format(*np.column_stack([ours, exact]).ravel()),
                sound=bool((ours > exact - 0.03).all()),
            )
        X, y = inputs.simulated(100_000, final=final)
        work = f"{name}, a class of 20 among 100,000 simulated"
        for alike in (False, True) if name == "ssPCA sharper" else (False,):
            offset, radius = rare_class_offset(METHODS[name](), X, y, arranged_alike=alike)
            yield Row(
                f"{work}, arranged alike" if alike else work,
                quality=f"{offset:.2f} picture radii from its exact place, and {radius:.2f} wide",
                sound=bool(offset < 0.25),
            )


ROWS = {
    row.__name__: row
    for row in (small, lambda_step, hss_search, hss_genes, quality, million, large)
}
