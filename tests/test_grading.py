"""Grading a picture, naming the best of several, and ringing islands."""

import numpy as np
import pytest

from sciviz_dash.analysis import grading, validation, verdict
from sciviz_dash.analysis.islands import denied_classes, islands
from sciviz_dash.analysis.ranking import rank
from sciviz_dash.dataset.labels import from_column
from tests import data


def pictures(seed, gaps, n=300, groups=None):
    """Two classes, and a picture of them for each gap, with noise of its own."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    folds = validation.make_folds(y, groups)
    spaces = [rng.normal(size=(n, 2)) + gap * np.outer(y, [1, 0]) for gap in gaps]
    return spaces, y, [validation.hold_out_as_is(Z, y, folds) for Z in spaces]


@pytest.mark.parametrize(
    ("gap", "tone", "grade"),
    [
        (6, "good", "The separation holds up"),
        (2, "mixed", "Loses some of the separation"),
        (0.9, "mixed", "Loses most of the separation"),
        (0, "bad", "Not supported in this picture"),
    ],
)
def test_a_picture_is_graded_against_all_features(gap, tone, grade):
    (_, X), y, (drawn, full) = pictures(0, [gap, 8], n=2000)
    found = verdict.judge(drawn, [full], X, y)
    assert (verdict.in_words(found, "AB")[0], grading.grade(found)) == (tone, grade)


@pytest.mark.parametrize("groups", [None, np.arange(300) // 50], ids=["cells", "donors"])
def test_equal_pictures_tie_and_a_clearly_better_one_is_named(groups):
    def winners(gaps):
        leaders = [rank(pictures(seed, gaps, groups=groups)[2]).leaders for seed in range(40)]
        return [found[0] for found in leaders if len(found) == 1]

    assert len(winners([1.5] * 4)) <= 2
    assert winners([1.5, 5, 1.5]).count(1) >= 36


def test_the_margin_is_the_difference_in_balanced_accuracy():
    _, _, results = pictures(0, [1, 4, 2])
    ranking = rank(results)
    expected = results[1].accuracy().value - results[2].accuracy().value
    assert (ranking.leaders, ranking.runner_up) == ([1], 2)
    assert ranking.margin == pytest.approx(expected)


def test_only_classes_that_look_apart_are_islands_and_only_failing_ones_are_denied():
    y = np.arange(300) % 3
    Z = np.random.default_rng(0).normal(size=(300, 2)) + 20 * (y == 2)[:, None]
    assert islands(Z, y) == {2}
    held_out = validation.hold_out_as_is(Z, y, validation.make_folds(y))
    assert denied_classes(verdict.judge(held_out, [held_out], Z, y)) == {0, 1}


def test_a_clustering_under_another_name_is_treated_as_one():
    adata = data.counts()
    adata.obs["leiden"] = [str(at % 6) for at in range(300)]
    assert from_column(adata, "cell_type").derived
    adata.obs["leiden"] = adata.obs["donor"]
    assert not from_column(adata, "donor").derived
    adata.obs["leiden"] = [str(at % 3) for at in range(299)] + ["0"]
    assert not from_column(adata, "cell_type").derived
