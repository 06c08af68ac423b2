"""No label reaches a cell by its position unless the user has said yes."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from sciviz_dash.io import ReadError, read, read_label_table

NUMBERS = np.arange(1, 31)
TYPES = list(np.repeat(["A", "B", "C"], 10))


@pytest.fixture
def counts(write):
    values = np.random.default_rng(0).poisson(3, (8, 30))
    genes = pd.Index([f"GENE{at}" for at in range(8)], name="gene")
    return write(pd.DataFrame(values, genes, NUMBERS).to_csv(), "counts.csv")


def shuffled(heading):
    table = pd.DataFrame({heading: NUMBERS, "Type": TYPES})
    return table.sample(frac=1, random_state=0).set_axis(NUMBERS)


FORMS = {
    "first": lambda table: table.to_csv(index=False),
    "last": lambda table: table.iloc[:, ::-1].to_csv(index=False),
    "beside row numbers": lambda table: table.to_csv(),
    "beside an index": lambda table: table.to_csv(index_label="index"),
    "as floats": lambda table: table.astype({table.columns[0]: float}).to_csv(index=False),
}


@pytest.mark.parametrize("heading", ["Sample", "No.", "group"])
@pytest.mark.parametrize("form", FORMS)
def test_any_column_that_matches_the_cells_is_the_id(counts, write, heading, form):
    labels = write(FORMS[form](shuffled(heading)), "labels.csv")
    table, note = read_label_table(labels, read(counts), join="position")
    assert table.to_dict("list") == {"Type": TYPES}
    assert f"by cell id, in “{heading}”" in note
    for together in [counts, labels], [labels, counts], counts.parent:
        assert read(together).obs.to_dict("list") == {"Type": TYPES}


def test_numbered_cells_that_the_data_holds_as_an_annotation(write):
    values = pd.DataFrame({"Sample": NUMBERS[::-1], "CD3": 0.5, "CD4": 1.5})
    adata = read(write(values.to_csv(index=False)))
    table, _ = read_label_table(write(shuffled("Sample").to_csv(index=False), "labels.csv"), adata)
    assert list(table["Type"]) == TYPES[::-1]


def test_a_column_of_ranks_does_not_displace_the_named_ids(counts, write):
    labels = pd.DataFrame({"rank": NUMBERS[::-1], "cell_id": NUMBERS, "Type": TYPES})
    table, _ = read_label_table(write(labels.to_csv(index=False)), read(counts))
    assert list(table["Type"]) == TYPES


def test_class_numbers_are_not_taken_for_numbered_cells(counts, write):
    labels = write(pd.DataFrame({"k": NUMBERS % 3 + 1, "Type": TYPES}).to_csv(index=False))
    with pytest.raises(ReadError, match="join=position"):
        read_label_table(labels, read(counts))


@pytest.mark.parametrize("heading", ["id", "No."])
def test_numbers_from_one_are_not_the_ids_of_cells_counted_from_zero(write, heading):
    labels = write(shuffled(heading).to_csv(index=False))
    with pytest.raises(ReadError, match="join=position"):
        read_label_table(labels, AnnData(np.eye(30)))
    table, _ = read_label_table(labels, AnnData(np.eye(30)), join="position")
    assert table.to_dict("list") == {"Type": TYPES}


def test_row_numbers_of_a_shorter_table_are_not_ids(write):
    labels = write(pd.DataFrame({"Type": TYPES}, NUMBERS).to_csv())
    with pytest.raises(ReadError, match="30 rows cannot be matched"):
        read_label_table(labels, AnnData(np.eye(40)), join="position")


def test_a_table_without_ids_that_comes_with_the_data_needs_a_yes(counts, write, notes):
    files = [counts, write("\n".join(["Type", *TYPES]), "labels.csv")]
    with pytest.raises(ReadError, match=r'--read join=position.*join="position"') as question:
        read(files)
    assert question.value.choices == {"join": ["position"]}
    with pytest.raises(ReadError, match="“yes” is not a choice"):
        read(files, join="yes")
    adata = read(files, join="position")
    assert list(adata.obs["Type"]) == TYPES
    assert "by position" in notes(adata)


def test_the_reported_case(shared):
    case = shared / "cases/numbered_cells_label_table"
    expected = list(np.repeat(["A", "B", "C"], 20))
    table, _ = read_label_table(case / "labels.csv", read(case / "counts.csv"))
    assert list(table["Type"]) == list(read(sorted(case.iterdir())).obs["Type"]) == expected
