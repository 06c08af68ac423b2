import numpy as np
import pandas as pd
import pytest

from sciviz_dash.dataset.design import Design, confounder, recognise
from sciviz_dash.io import read
from tests import data

TWO = np.resize(["a", "b"], 60)


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("sample", ["sample", "orig.ident", "SampleID", "file_name", "FCS file"]),
        ("donor", ["donor_id", "Patient", "mouse", "individual"]),
        ("condition", ["condition", "stim", "Treatment"]),
        ("batch", ["batch", "seq_batch", "Plate No."]),
        (None, ["ident", "active.ident", "profile", "template", "donor_age", "resample"]),
    ],
)
def test_a_column_is_recognised_by_its_name(role, names):
    for name in names:
        assert recognise(pd.DataFrame({name: TWO})) == Design(**{role: name} if role else {}), name


@pytest.mark.parametrize(
    "values", [np.arange(60), np.resize([0.5, 1.5], 60), ["a"] * 60, [None] * 60]
)
def test_ids_measurements_and_constants_are_passed_over(values):
    assert recognise(pd.DataFrame({"sample": values, "orig.ident": TWO})).sample == "orig.ident"


def test_classes_are_confounded_only_if_each_has_one_batch_of_its_own():
    obs = pd.DataFrame({"batch": np.arange(60) % 4, "condition": TWO})
    design = recognise(obs)
    batches = obs["batch"].to_numpy()
    assert confounder(design, obs, 3 - batches) == "batch"
    assert confounder(design, obs, np.where(batches < 2, batches, -1)) == "batch"
    assert confounder(design, obs, np.where(batches == 0, 0, -1)) is None
    assert confounder(design, obs, batches % 2) is None
    assert confounder(design, obs, np.arange(60) % 8) is None
    assert confounder(Design(batch="removed"), obs, batches) is None


def test_labelling_merged_files_by_their_names_is_flagged(tmp_path):
    table = data.table(30).assign(sample=TWO[:30])
    obs = read([data.saved(table, tmp_path / name) for name in ("ctrl.csv", "stim.csv")]).obs
    assert confounder(recognise(obs), obs, obs["sample"].cat.codes.to_numpy()) == "sample"
