import pytest

import sciviz_dash as sv
from sciviz_dash.dataset.simulations import treated_and_control
from tests import data


@pytest.fixture
def counts_file(tmp_path):
    return data.saved(data.counts(), tmp_path / "counts.h5ad")


@pytest.fixture
def work(counts_file):
    """Counts of three clear types, from four donors."""
    return sv.open(counts_file)


@pytest.fixture(scope="session")
def donors_files(tmp_path_factory):
    """A file of unlabelled cells for each donor, then their sheet; and the cells' true types."""
    adata = treated_and_control(1200)
    return data.donors_files(adata, tmp_path_factory.mktemp("donors")), adata.obs["label"]
