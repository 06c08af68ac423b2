import pandas as pd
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
    folder = tmp_path_factory.mktemp("donors")
    adata = treated_and_control(1200)
    paths = []
    for donor, rows in adata.obs.groupby("donor", observed=True).indices.items():
        own = adata[rows].copy()
        own.obs = pd.DataFrame(index=own.obs_names)
        paths.append(data.saved(own, folder / f"{donor}.h5ad"))
    sheet = adata.obs[["donor", "condition", "batch"]].drop_duplicates()
    sheet = data.saved(sheet.rename(columns={"donor": "sample"}), folder / "sheet.csv")
    return [*paths, sheet], adata.obs["label"]
