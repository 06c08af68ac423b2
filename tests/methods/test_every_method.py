"""What holds for the whole catalogue: scikit-learn's own checks, and one frame for all cells."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.utils import estimator_checks

from sciviz_dash.methods import catalogue

from .helpers import blobs

X, Y = blobs(150)
KEYS = [key for key, method in catalogue.available().items() if method.estimator]
every_method = pytest.mark.parametrize(
    "key",
    [pytest.param(k, marks=[pytest.mark.slow] if catalogue.METHODS[k].slow else []) for k in KEYS],
)


def expected_failures(estimator):
    name = type(estimator).__name__
    if name in ("SupCPM", "TopologicalPCA", "SPCA", "GLSPCA", "TSNE", "QuickUMAP"):
        reason = "a placed cell is solved with the others held still, so lands only near its place"
        return {"check_transformer_general": reason, "check_transformer_data_not_an_array": reason}
    if name not in ("UMAP", "SupervisedUMAP", "PHATE"):
        return {}
    reason = "the library knows the fitted table and returns its picture, but places any other"
    checks = ["check_methods_sample_order_invariance", "check_methods_subset_invariance"]
    if name == "PHATE":
        checks.append("check_estimators_pickle")  # memory-mapped, the table is not known
    return dict.fromkeys(checks, reason)


@pytest.mark.slow
@estimator_checks.parametrize_with_checks(
    [
        *map(catalogue.estimator, KEYS),
        catalogue.estimator("sspca", kernel="precomputed"),
        catalogue.estimator("sspca", label_term="confusion"),
        catalogue.estimator("sspca", label_term="confusion", kernel="precomputed"),
        catalogue.estimator("hsslda", metric="confusion"),
        catalogue.estimator("hsslda", metric="confusion", pinned=(0,)),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@every_method
def test_set_output_gives_a_table_with_named_axes(key):
    table = pd.DataFrame(X[:40], index=[f"cell {i}" for i in range(40)]).add_prefix("gene ")
    model = catalogue.estimator(key).set_output(transform="pandas")
    for cells, picture in [
        (table, model.fit_transform(table, Y[:40])),
        (table[5:9], model.transform(table[5:9])),
    ]:
        assert list(picture.columns) == model.axis_names_
        assert list(picture.index) == list(cells.index)
    assert list(model.feature_names_in_) == list(table.columns)
    with config_context(transform_output="pandas"):
        picture = catalogue.estimator(key).fit(table, Y[:40]).transform(table[5:9])
    pd.testing.assert_frame_equal(picture, model.transform(table[5:9]))


@every_method
def test_no_seed_is_needed(key):
    model = catalogue.estimator(key, random_state=None).fit(X[:40], Y[:40])
    assert np.ptp(model.embedding_, axis=0).all()
    assert model.random_state is None


def test_without_a_seed_each_fit_draws_other_landmarks():
    model = catalogue.estimator("sspca", n_landmarks=20, random_state=None)
    assert not np.allclose(model.fit_transform(X, Y), model.fit_transform(X, Y))


@every_method
def test_fitted_cells_placed_again_land_on_themselves(key):
    model = catalogue.estimator(key).fit(X, Y)
    drawn = model.embedding_.copy()
    radius = np.sqrt(drawn.var(axis=0).sum())
    # Not all of the cells, which UMAP would recognise and not place.
    for rows in (slice(0, 100), slice(50, 150)):
        errors = (model.transform(X[rows]) - drawn[rows]) / radius
        assert np.linalg.norm(errors.mean(axis=0)) < 0.05
        assert np.median(np.linalg.norm(errors, axis=1)) < 0.2
    np.testing.assert_array_equal(model.embedding_, drawn)
