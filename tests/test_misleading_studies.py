"""The defaults on studies that mislead a careless analysis."""

import pytest

from tests import misleading
from tests.right_results import CHECKS, Dropped, new_population

pytestmark = pytest.mark.slow


def dropped(name, folder):
    study = misleading.make(name, seed=1)
    return Dropped(study, folder, raised=misleading.RAISED, markers=misleading.MARKERS)


@pytest.mark.parametrize("name", CHECKS)
def test_the_defaults_give_the_right_result(tmp_path, name):
    result = CHECKS[name](dropped(name, tmp_path))
    assert result.is_right, result.figures


def test_replicates_are_corrected_without_swallowing_a_new_population(tmp_path):
    study = dropped("new_population_among_unlike_donors", tmp_path)
    assert study.work.recipe.integrate == "sample"
    result = new_population(study)
    assert result.is_right, result.figures
