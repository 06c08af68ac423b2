import numpy as np
import pandas as pd
import pytest

from sciviz_dash.io.annotations import MAX_CLASSES, guess_label, label_columns, oversized_columns

N = 3000
COLUMNS = {
    "Cell Type": np.resize(["T", "B"], N),
    "leiden": np.arange(N) % 40,
    "condition": np.resize(["ctrl", "stim"], N),
    "mood": np.resize(["up", "down"], N),
    "sample": np.resize(["a", "b"], N),
    "flag": np.arange(N) % 2,
    "barcode": [f"cell{i}" for i in range(N)],
    "n_genes": np.arange(N) % 300,
    "age": np.linspace(0, 1, N),
    "clone": (np.arange(N) % (MAX_CLASSES + 1)).astype(str),
    "nothing": np.full(N, np.nan),
}


def test_usable_columns_come_best_first():
    obs = pd.DataFrame(COLUMNS).iloc[:, ::-1]
    assert label_columns(obs) == ["Cell Type", "leiden", "condition", "mood", "sample", "flag"]


def test_labels_with_too_many_classes_are_told_from_ids_and_measurements():
    more = {
        "cluster": np.arange(N) % 600,
        "area": np.arange(N) % 600,
        "time": np.arange(N) % 600 / 7,
    }
    more["cell_id"] = (np.arange(N) % 1000).astype(str)
    assert oversized_columns(pd.DataFrame(COLUMNS | more)) == {
        "clone": MAX_CLASSES + 1,
        "cluster": 600,
    }


def test_nothing_is_guessed_when_nothing_looks_like_a_label():
    assert guess_label(pd.DataFrame(COLUMNS).loc[:, "flag":]) is None


@pytest.mark.parametrize(
    "classes", [["T"] * 20, ["T"] * 19 + ["B"], [1.0, np.nan] * 10, ["a", "b"]]
)
def test_lopsided_labels_are_still_labels(classes):
    assert guess_label(pd.DataFrame({"label": classes})) == "label"


def test_a_single_class_gives_way_to_a_column_with_several():
    assert guess_label(pd.DataFrame({"cell_type": ["T"] * 20, "batch": [1, 2] * 10})) == "batch"
