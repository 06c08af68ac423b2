"""A table with a row for each sample reaches that sample's cells, however it names them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.exports import exporting
from sciviz_dash.io import ReadError, read
from sciviz_dash.session.commands import data as commands
from sciviz_dash.session.commands import labels, works
from sciviz_dash.session.document import FORMAT
from tests import data

CONDITIONS = ["ctrl"] * 8 + ["stim"] * 4


@pytest.fixture
def files(cells, tmp_path):
    return [data.saved(cells[at : at + 4].copy(), tmp_path / f"S{at}.h5ad") for at in (0, 4, 8)]


@pytest.mark.parametrize(
    "names",
    [
        ("S0", "S4", "S8"),
        ("S0.h5ad", "S4.h5ad", "S8.h5ad"),
        (" s0 ", "s_04", "S008"),
        ("C:\\data\\S0.h5ad", "/data/S4.h5ad", "x/S8.h5ad.gz"),
    ],
)
def test_any_column_may_name_the_files(files, write, names):
    sheet = pd.DataFrame({"condition": ["ctrl", "ctrl", "stim"], "BMI": [20.5, 31, 25], "x": names})
    path = write(sheet[::-1].to_csv(index=False), "sheet.csv")
    for given in [path, *files], path.parent:
        obs = read(given).obs
        assert list(obs["condition"]) == CONDITIONS
        assert list(obs["BMI"]) == [20.5] * 4 + [31] * 4 + [25] * 4


def test_what_does_not_match_is_said(files, write, notes):
    adata = read([*files, write("sample,batch\nS0,1\nS8,2\nS9,2\n")])
    assert list(adata.obs["batch"].fillna(0)) == [1] * 4 + [0] * 4 + [2] * 4
    assert "no row for “S4”" in notes(adata)
    assert "matched no sample: “S9”" in notes(adata)
    with pytest.raises(ReadError, match=r"names the samples.*“a”.*“S0”"):
        read([*files, write("sample,batch\na,x\nb,y\n")])
    with pytest.raises(ReadError, match="disagree about “S0”"):
        read([*files, write("sample,batch\nS0,x\nS0,y\nS4,y\n")])


@pytest.mark.parametrize("gap", ["NA", "N/A", "#N/A", ""])
def test_a_value_that_is_not_given_is_missing_and_said(files, write, notes, gap):
    sheet = f'"sample","donor","age"\n"S0","P1",30\n"S4",{gap},{gap}\n"S8","None",41\n'
    adata = read([*files, write(sheet)])
    assert list(adata.obs["donor"].cat.categories) == ["None", "P1"]
    assert list(adata.obs["age"].fillna(0)) == [30] * 4 + [0] * 4 + [41] * 4
    assert "no “donor” for “S4”" in notes(adata)


def test_a_merged_cell_holds_for_each_of_its_rows(files, tmp_path):
    book = openpyxl.Workbook()
    rows = [[], ["My study"], ["sample", "condition"], ["S0", "ctrl"], ["S4"], ["S8", "stim"]]
    for row in rows:
        book.active.append([None, *row])
    book.active.merge_cells("B2:C2")
    book.active.merge_cells("C4:C5")
    book.save(tmp_path / "sheet.xlsx")
    assert list(read([*files, tmp_path / "sheet.xlsx"]).obs["condition"]) == CONDITIONS


@pytest.mark.parametrize("heading", ["fastq_1", "Bytes"])
def test_a_sample_may_have_a_row_for_each_lane(write, notes, heading):
    values = data.table(60).assign(sample=np.repeat(["a", "b", "c"], 20))
    path = write(values.to_csv(index=False))
    rows = [f"sample,{heading},condition", "a,1,ctrl", "a,2,ctrl", "b,3,", "b,4,ctrl", "c,5,stim"]
    adata = read([path, write("\n".join(rows), "sheet.csv")])
    assert list(adata.obs["condition"]) == ["ctrl"] * 40 + ["stim"] * 20
    assert heading not in adata.obs and heading in notes(adata)
    with pytest.raises(ReadError, match="disagree"):
        read([path, write("\n".join([*rows, "c,6,ctrl"]), "sheet.csv")])


def test_aggregated_barcodes_end_in_their_samples_row(cells, write_mtx, write, tmp_path):
    endings = np.repeat([3, 1, 2], 4)
    cells.obs_names = [f"{name[:-1]}{n}" for name, n in zip(cells.obs_names, endings, strict=True)]
    write_mtx(cells, "outs/count/filtered_feature_bc_matrix/")
    rows = ["sample_id,molecule_h5,condition", "z,z.h5,ctrl", "y,y.h5,stim", "x,x.h5,ctrl"]
    write("\n".join(rows), "outs/aggregation.csv")
    obs = read(tmp_path / "outs").obs
    assert list(obs["sample_id"]) == list("xxxxzzzzyyyy")
    assert list(obs["condition"]) == CONDITIONS and "molecule_h5" not in obs


def test_a_sheet_that_moves_a_sample_keeps_the_datas_order_of_levels(cells, write, tmp_path):
    cells.obs["sample"] = np.repeat(["S0", "S4", "S8"], 4)
    cells.obs["arm"] = pd.Categorical(["Ref"] * 8 + ["Drug"] * 4, ["Ref", "Drug"], ordered=True)
    sheet = write("sample,arm\nS0,Drug\nS4,Ref\nS8,Drug\n")
    arm = read([data.saved(cells, tmp_path / "a.h5ad"), sheet]).obs["arm"]
    assert arm.dtype == cells.obs["arm"].dtype and list(arm[::4]) == ["Drug", "Ref", "Drug"]


def test_numbered_donors_are_not_taken_for_numbered_cells(write):
    values = pd.DataFrame({"CD3": 0.5, "CD4": 1.5, "donor": np.repeat([2, 1], 6)})
    sheet = write("Donor ID,group\n1,old\n2,young\n", "sheet.csv")
    obs = read([write(values.to_csv(index=False)), sheet]).obs
    assert list(obs["group"]) == ["young"] * 6 + ["old"] * 6


def test_a_sheet_beside_a_10x_matrix_may_name_part_of_a_prefix(cells, write_mtx, write):
    paths = write_mtx(cells[:8], "GSM11_liver_") + write_mtx(cells[8:], "GSM12_lung_")
    adata = read([*paths, write("accession,condition\nGSM12,stim\nGSM11,ctrl\n")])
    assert list(adata.obs["condition"]) == CONDITIONS


def test_folders_are_conditions_until_a_sheet_says_otherwise(write_fcs, write, tmp_path):
    names = ["ctrl/Tube_001", "ctrl/Tube_002", "stim/Tube_001"]
    paths = [write_fcs(np.ones((4, 2)), ["CD3", "CD4"], f"study/{name}.fcs") for name in names]
    for given in paths, tmp_path / "study":
        obs = read(given).obs
        assert list(obs["sample"]) == list(np.repeat(names, 4))
        assert list(obs["condition"]) == CONDITIONS
    assert list(read(paths[::2]).obs["condition"]) == CONDITIONS[4:]
    assert "condition" not in read(paths[:2]).obs
    rows = [f"{name}.fcs,{condition}" for name, condition in zip(names, "abb", strict=True)]
    write("\n".join(["file,condition", *rows]), "study/sheet.csv")
    obs = read(tmp_path / "study").obs
    assert list(obs["condition"]) == list("aaaabbbbbbbb")
    assert list(obs["original_condition"]) == CONDITIONS


def test_dropped_folders_survive_a_workspace_and_a_script(user, write_fcs, tmp_path):
    rng = np.random.default_rng(0)
    files = []
    for folder in "ctrl", "stim":
        path = write_fcs(rng.normal(0, 90, (20, 3)), "ABC", f"study/{folder}/a.fcs")
        files.append(user.workspace.uploads.add_path(path, ("study", folder)))
    user.do(works.open_files(tuple(files)))
    assert user.names == ["ctrl"] * 20 + ["stim"] * 20
    saved = sv.read(user.export(exporting.export_workspace()))
    assert list(saved.obs["condition"]) == user.names
    view = user.context.views[0].model_dump(mode="json")
    again = sv.reproduce({"format": FORMAT, **view}, tmp_path)
    np.testing.assert_allclose(again, user.coordinates(), atol=1e-4)


def test_tables_dropped_on_the_page_join_the_open_work(counts, write):
    user = counts
    user.do(labels.rename_class(user.state.labels.ids[0], "Mine"))
    before = user.state
    donors = user.adata.obs["donor"].astype(str)
    sheet = pd.DataFrame({"who": donors.unique(), "arm": list("abab"), "age": [30, 41, 52, 63]})
    user.upload(write(sheet.to_csv(index=False), "sheet.csv"))
    assert "Matched 4 of 4 samples" in user.notice
    assert user.state.but(source=before.source) == before
    assert list(user.adata.obs["arm"]) == list(donors.map(sheet.set_index("who")["arm"]))

    gates = pd.Series(np.resize(["in", "out"], len(donors)), donors.index, name="gate")
    user.upload(write(gates.to_csv(), "gates.csv"))
    assert user.names == list(gates)
    assert "arm" in user.adata.obs
    assert "arm" not in user.do(commands.detach("sample_sheet")).adata.obs

    stray = user.stored(write("sample,arm\nx,a\ny,b\n", "other.csv"))
    assert "names the samples" in user.attempt(works.open_files(stray)).notice
    assert user.state.id == before.id
    # The same cells with measurements of their own are other data.
    user.upload(write(user.adata.to_df().iloc[:, :30].to_csv(), "again.csv"))
    assert user.state.id != before.id
