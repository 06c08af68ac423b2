"""Small inputs and comparisons for the methods' tests."""

import numpy as np
from scipy.linalg import subspace_angles


def blobs(n=240, p=8, k=4, seed=0):
    """Overlapping classes of unequal size, in correlated noise."""
    rng = np.random.default_rng(seed)
    shares = np.arange(k, 0, -1) + 1.0
    y = rng.permutation(np.r_[np.arange(k), rng.choice(k, n - k, p=shares / shares.sum())])
    mixing = np.eye(p) + 0.2 * rng.normal(size=(p, p))
    centres = rng.normal(size=(k, p)) * np.geomspace(4, 0.3, p)
    return centres[y] + rng.normal(size=(n, p)) @ mixing, y


def planted(n=600, p=12):
    """Four classes that differ only in features 2 and 7."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    y = np.arange(n) % 4
    X[:, [2, 7]] += 3.5 * np.c_[y % 2, y // 2]
    return X, y


def degrees_apart(A, B):
    """The largest angle between the spans of two pictures' axes."""
    A, B = (np.asarray(Z, float) - np.mean(Z, axis=0, dtype=float) for Z in (A, B))
    return np.degrees(subspace_angles(A, B).max())


def movement(A, B):
    """How far cells move between two pictures drawn at one size. A flipped axis gives about 1."""
    A, B = (Z - Z.mean(axis=0) for Z in (A, B))
    return np.linalg.norm(A / np.linalg.norm(A) - B / np.linalg.norm(B))


def assert_equal_up_to_sign(A, B, atol):
    np.testing.assert_allclose(A * np.sign((A * B).sum(axis=0)), B, atol=atol)
