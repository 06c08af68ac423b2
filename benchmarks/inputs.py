"""Seeded inputs, each a pair (X, y). Those with `final=True` are kept out of all tuning."""

import numpy as np
from scipy import sparse

RARE_CELLS = 20


def simulated(n, p=50, *, final=False):
    """Classes of falling size in noise like that of PCs. Two overlap, and the last has 20 cells.

    The final input has more classes, heavy tails, and a trajectory within each class.
    """
    rng = np.random.default_rng(2718 if final else 0)
    k = 14 if final else 10
    spectrum = 1 / np.sqrt(1 + np.arange(p) / 2)
    centres = 5 * rng.standard_normal((k, p)) * spectrum**2
    centres[1] = centres[0] + 0.2 * (centres[1] - centres[0])
    shares = 0.75 ** np.arange(k - 1)
    common = rng.choice(k - 1, n - RARE_CELLS, p=shares / shares.sum())
    y = rng.permutation(np.r_[common, np.full(RARE_CELLS, k - 1)])

    X = rng.standard_normal((n, p), np.float32)
    X *= np.sqrt(spectrum)
    X *= rng.uniform(0.7, 1.3, k)[y, None]
    if final:
        X *= np.sqrt(10 / rng.chisquare(10, (n, 1)))
    for c in range(k):
        members = np.flatnonzero(y == c)
        X[members] += centres[c]
        if final:
            X[members] += rng.uniform(-2, 2, (len(members), 1)) * rng.normal(size=p) * spectrum
    return X, y


def blood(n=700, p=50, *, final=False):
    """PCs of scanpy's 700 real blood cells. More cells are made between real neighbours."""
    from sciviz_dash.dataset.examples import blood_cells
    from sciviz_dash.methods.linear import principal_components
    from sciviz_dash.methods.neighbours import nearest

    cells = blood_cells()
    X = principal_components(cells.X, p).scores
    y = cells.obs["louvain" if final else "cell type"].cat.codes.to_numpy()
    if n <= len(X):
        return X[:n], y[:n]
    rng = np.random.default_rng(2718 if final else 0)
    neighbours = nearest(X, 10)[0]
    parents = rng.integers(len(X), size=n)
    partners = neighbours[parents, rng.integers(10, size=n)]
    grown = X[parents] + rng.random((n, 1), np.float32) / 2 * (X[partners] - X[parents])
    # Noise as large as that between real neighbours, so that no cell is a near copy.
    noise = (X - X[neighbours[:, 0]]).std(axis=0) / np.float32(np.sqrt(2))
    return grown + rng.standard_normal(grown.shape, np.float32) * noise, y[parents]


def counts(n, p=2000, *, final=False):
    """Sparse raw counts, about a tenth of them not zero, for the classes of `simulated`."""
    states, y = simulated(n, 20, final=final)
    rng = np.random.default_rng(2719 if final else 1)
    programmes = 0.35 * rng.standard_normal((20, p)) * (rng.random((20, p)) < 0.15)
    baseline = rng.normal(-3, 1.2, p)
    blocks = []
    for block in np.array_split(states, max(1, n // 2000)):
        depth = rng.normal(0, 0.3, (len(block), 1))
        rates = np.exp(np.minimum(baseline + depth + block @ programmes, 5))
        blocks.append(sparse.csr_array(rng.poisson(rates).astype(np.float32)))
    return sparse.vstack(blocks, format="csr"), y


def transcriptome(n, p=32_000, *, final=False):
    """`counts` of 3,000 genes among quieter ones, so that a cell has about 1,500 genes in all.

    The quiet genes' counts are drawn from a pool of rows, since fresh ones would take minutes.
    """
    telling, y = counts(n, 3000, final=final)
    rng = np.random.default_rng(2720 if final else 2)
    rates = np.exp(rng.normal(-4.6, 1.8, p - telling.shape[1]))
    pool = [rng.poisson(rates, (500, len(rates))).astype(np.float32) for _ in range(10)]
    quiet = sparse.vstack([sparse.csr_array(rows) for rows in pool], format="csr")
    return sparse.hstack([telling, quiet[rng.integers(quiet.shape[0], size=n)]], format="csr"), y


def genes(n, p=2000, *, final=False):
    """The logs of `counts`, scaled but not centred, as the app gives them to linear methods."""
    X, y = counts(n, p, final=final)
    X = X.log1p()
    spread = np.sqrt(X.power(2).mean(axis=0) - X.mean(axis=0) ** 2)
    X.data /= spread[X.indices]
    return X, y


DENSE = {"simulated": simulated, "blood": blood}
