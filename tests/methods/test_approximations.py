"""Speed may not cost the answer."""

import numpy as np
import pytest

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


@pytest.mark.parametrize("name", APPROXIMATE)
def test_the_card_is_told_of_an_approximation_and_only_then(name):
    assert METHODS[name]().fit(*inputs.simulated(13_000, 10)).notes_
    assert not METHODS[name]().fit(*inputs.simulated(500, 10)).notes_
