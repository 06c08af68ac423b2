"""Speed may not cost the answer."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.spatial.distance import cdist

from benchmarks import inputs
from benchmarks.methods import METHODS, exact_and_approximate, rare_class_offset

pytestmark = pytest.mark.slow

APPROXIMATE = ["ssPCA", "supCPM", "tPCA"]


@pytest.mark.parametrize("source", inputs.DENSE)
@pytest.mark.parametrize("name", APPROXIMATE)
def test_cpd_and_held_out_accuracy_stay_near_the_exact_methods(name, source):
    exact, approximate = exact_and_approximate(name, *inputs.DENSE[source](6700))
    assert (approximate != exact).any()
    np.testing.assert_array_less(exact - 0.03, approximate)


@pytest.mark.parametrize("name", APPROXIMATE)
def test_twenty_cells_among_a_hundred_thousand_stay_in_their_place(name):
    offset, radius = rare_class_offset(METHODS[name](), *inputs.simulated(100_000))
    assert offset < 0.25
    assert radius < 0.3


def test_the_sharper_sspca_gives_a_rare_class_a_component():
    """The class differs only along a feature in which no other cell varies much."""
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2, 3], [10_000, 10_000, 10_000, 20])
    X = rng.standard_normal((len(y), 80), np.float32)
    X[:, :2] += np.array([[6, 0], [0, 6], [0, 0], [0, 0]], np.float32)[y]
    X[:, -1] = 0.1 * X[:, -1] + 6 * (y == 3)
    X[y == 3, 2:-1] *= 0.73  # so that it is no farther out than other cells
    model = METHODS["ssPCA sharper"](n_landmarks=1000)  # of which blind placing takes half
    Z = model.fit_transform(X, y)
    means = np.array([Z[y == c].mean(axis=0) for c in range(4)])
    assert (cdist(Z[y == 3], means).argmin(axis=1) == 3).all()

    # At λ = 0 every cell still counts alike.
    published = METHODS["ssPCA"](lam=0, n_landmarks=500).fit_transform(X, y)
    angles = subspace_angles(published, model.set_params(lam=0).fit_transform(X, y))
    assert np.degrees(angles).max() < 1


@pytest.mark.parametrize("name", APPROXIMATE)
def test_the_card_is_told_of_an_approximation_and_only_then(name):
    assert METHODS[name]().fit(*inputs.simulated(13_000, 10)).notes_
    assert not METHODS[name]().fit(*inputs.simulated(500, 10)).notes_
