import numpy as np
import pandas as pd
import pytest

from sciviz_dash.dataset.design import Design, recognise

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
