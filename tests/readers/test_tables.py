import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sciviz_dash.io import ReadError, delimited, read
from sciviz_dash.io.annotations import guess_label


def as_r_writes(frame):
    return frame.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)


def in_memory(method, **options):
    method(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def each_line(change):
    return lambda frame: "".join(change(line) for line in frame.to_csv().splitlines())


SAVED = {
    "csv": lambda f: f.to_csv(),
    "tsv": lambda f: f.to_csv(sep="\t"),
    "gzip": lambda f: gzip.compress(f.to_csv().encode()),
    "short header": lambda f: f.to_csv(sep="\t", index_label=False),
    "write.table": as_r_writes,
    "aligned": lambda f: as_r_writes(f).replace('" ', '"    '),
    "decimal commas": lambda f: f.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda f: f.to_csv(decimal=","),
    "title": lambda f: "Experiment 4, run 2\n\nExported: today\n" + f.to_csv(),
    "padded title": lambda f: "My data" + ";" * f.shape[1] + "\n" + f.to_csv(sep=";"),
    "comments": lambda f: "# made by a program\n" * 70 + f.to_csv(),
    "footer": lambda f: f.to_csv() + "\nEnd of the export\n",
    "empty rows": each_line(lambda line: f"{line}\n\n,,\n{',' * line.count(',')}\n"),
    "trailing delimiter": each_line(lambda line: f"{line},\n"),
    "spaces": each_line(lambda line: line.replace(",", " , ") + "\n"),
    "old Mac": each_line(lambda line: f"{line}\r"),
    "repeated header": lambda f: f[:4].to_csv() + f[4:].to_csv(),
    "byte-order mark": lambda f: f.to_csv(lineterminator="\r\n").encode("utf-8-sig"),
    "utf-16": lambda f: f.to_csv(sep="\t").encode("utf-16"),
    "windows": lambda f: f.to_csv().encode("cp1252"),
    "decomposed accents": lambda f: f.to_csv().replace("ï", "i\u0308"),
    "excel": lambda f: in_memory(f.to_excel),
    "excel with margins": lambda f: in_memory(f.to_excel, startrow=3, startcol=2),
}


@pytest.fixture
def table(cells):
    return (cells.to_df().astype(float) / 4 - 0.5).assign(label=["naïve T", "B", "NA"] * 4)


@pytest.mark.parametrize("features_in", ["columns", "rows"])
@pytest.mark.parametrize("saved", SAVED)
def test_however_it_was_saved_the_result_is_the_same(table, write, saved, features_in):
    frame = table if features_in == "columns" else table.T
    if "decimal" in saved:
        frame = frame.map(lambda value: str(value).replace(".", ","))
    adata = read(write(SAVED[saved](frame), "wrong.h5ad"))
    pd.testing.assert_frame_equal(adata.to_df(), table.drop(columns="label"), check_dtype=False)
    assert adata.obs.to_dict("list") == {"label": list(table["label"])}
    assert adata.uns["sciviz"]["options"]["features_in"] == features_in


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_survive_being_read_in_small_blocks(write, monkeypatch, seed):
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    rng = np.random.default_rng(seed)
    n, p = rng.choice([2, 3, 9, 700]), rng.choice([1, 2, 3, 12])
    values = rng.normal(size=(n, p)) * 10.0 ** rng.integers(-8, 8) * (rng.random((n, p)) < 0.7)
    frame = pd.DataFrame(values, [f"cell{i}" for i in range(n)], [f"CD{i}" for i in range(p)])
    labels = rng.choice(["a, b", 'say "x"', "two\nlines", "TCRβ", "[masked]", "NA"], n)
    frame.insert(rng.integers(p + 1), "Cell Type", labels)
    sep, decimal = [(",", "."), ("\t", "."), (";", ","), ("|", ".")][seed % 4]
    adata = read(write(frame.to_csv(sep=sep, decimal=decimal, index=bool(seed % 3))))
    np.testing.assert_array_equal(adata.X, values)
    assert list(adata.obs["Cell Type"]) == list(labels)


def test_parquet_keeps_types_and_category_order(table, write, notes):
    table["label"] = pd.Categorical(table["label"], ["NA", "naïve T", "B"])
    table = table.astype({"CD3E": "Float64"}).assign(
        donor=pd.array(["a", None] * 6, "string"), tags=[[1]] * 12, LYZ=range(100, 112)
    )
    adata = read(write(table.to_parquet()))
    np.testing.assert_array_equal(adata.X, table.iloc[:, :7].to_numpy(float))
    assert list(adata.obs_names) == list(table.index)
    assert list(adata.obs["label"].cat.categories) == ["NA", "naïve T", "B"]
    assert adata.obs["donor"].isna().sum() == 6
    assert "tags" in notes(adata)


def test_the_largest_sheet_is_read_unless_another_is_chosen(table, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        table[:5].to_excel(book, sheet_name="pilot")
        table.to_excel(book, sheet_name="full")
    assert read(path).n_obs == 12
    assert read(path).uns["sciviz"]["choices"]["sheet"] == ["pilot", "full"]
    assert read(path, sheet="pilot").n_obs == 5
    with pytest.raises(ReadError, match="pilot"):
        read(path, sheet="other")


def test_annotations_stay_out_of_x_and_their_lookalikes_stay_in(write):
    genes = ["ID2", "CLU", "TIMELESS", "PC", "SET", "BATF", "HLA class I", "AGER", "TYROBP", "ID1"]
    extras = ["Cluster", "batch", "day", "UMAP_1", "tSNE2", "n_counts", "percent.mt", "leiden_0.5"]
    values = np.random.default_rng(0).integers(0, 3, (30, 18))
    path = write(pd.DataFrame(values, columns=genes + extras).to_csv())
    adata = read(path)
    assert (list(adata.var_names), list(adata.obs)) == (genes, extras)
    assert guess_label(adata.obs) == "Cluster"
    forced = read(path, annotations=["PC"], features=["day"])
    assert "PC" in forced.obs
    np.testing.assert_array_equal(forced[:, "day"].X.ravel(), values[:, 12])
    with pytest.raises(ReadError, match="no column named “CD4”"):
        read(path, annotations=["CD4"])


@pytest.mark.parametrize(
    ("columns", "features"),
    [
        ("PC_1,PC_2,UMAP_1,UMAP_2", "PC_1,PC_2"),
        ("UMAP1,UMAP2,label", "UMAP1,UMAP2"),
        ("x,y,label", "x,y"),
        ("Time,FSC-A,CD3", "Time,FSC-A,CD3"),
        ("time,CD4,CD3", "CD4,CD3"),
    ],
)
def test_what_is_a_feature_depends_on_the_other_columns(write, columns, features):
    row = ",".join(["0.5"] * len(columns.split(",")))
    assert ",".join(read(write(f"{columns}\n{row}\n{row}\n")).var_names) == features


def test_an_oddly_named_column_of_class_numbers_is_an_annotation(write):
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 3)), columns=["a", "b", "c"])
    assert guess_label(read(write(frame.assign(y=[0, 1, 2] * 10).to_csv(index=False))).obs) == "y"


def test_labels_keep_their_spelling_and_only_empty_ones_are_missing(write):
    obs = read(write("CD3,label,cluster,batch\n1,NA,1.1,1\n2,,1.10,\n3,[masked],2,2\n")).obs
    assert list(obs["label"].cat.categories) == ["NA", "[masked]"]
    assert list(obs["label"].isna()) == [False, True, False]
    assert list(obs["cluster"]) == ["1.1", "1.10", "2"]
    assert list(obs["batch"].astype(str)) == ["1", "<NA>", "2"]


def test_gaps_and_a_stray_word_are_missing_values(write, notes):
    adata = read(write("CD3,CD4\n1,NA\noops,inf\n3,\n4,-Inf\n0,0\n0,0\n"))
    expected = [[1, np.nan], [np.nan, np.inf], [3, np.nan], [4, -np.inf], [0, 0], [0, 0]]
    np.testing.assert_array_equal(adata.X, expected)
    assert "“oops” in column “CD3”, row 2" in notes(adata)


def test_a_column_that_turns_to_words_late_is_an_annotation(write):
    adata = read(write("CD3,mood\n" + "1.5,\n" * 60_000 + "2.5,happy\n" * 5))
    assert (list(adata.var_names), adata.obs["mood"].count()) == (["CD3"], 5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("CD3,CD4\n", "no rows"),
        ("CD3,CD4,CD8\n1,2,3\n4,5,6\n7,8,9\n1,2", "line 5 .* 2 fields .* truncated"),
        ("CD3,CD4\n1,2\n3,4\n5,6,7\n8,9\n", "line 4"),
        ('CD3,label\n1,T\n2,"B\n3,T\n4,T\n', "quote"),
        ("CD3,CD4\n(1),2\n(3),4\n(5),6\n1,1\n1,1\n1,1\n", r"“\(1\)”.*CD3"),
        ("barcode,label\na,T\nb,B\n", "label table"),
        ("<!DOCTYPE html>\n<html>", "web page"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(ReadError, match=cause):
        read(write(content))


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_that_could_be_decimal_or_thousands_is_asked_about(write, mark, other):
    path = write(f"CD3\tCD4\n1{mark}400\t2\n700\t3\n")
    with pytest.raises(ReadError, match="thousands") as refusal:
        read(path)
    assert refusal.value.choices == {"decimal": [".", ","]}
    assert (read(path, decimal=mark).X[0, 0], read(path, decimal=other).X[0, 0]) == (1.4, 1400)


def test_an_orientation_that_nothing_shows_is_asked_about(write):
    frame = pd.DataFrame(np.eye(150, 120)).add_prefix("u", axis=0).add_prefix("v", axis=1)
    with pytest.raises(ReadError) as refusal:
        read(path := write(frame.to_csv()))
    assert refusal.value.choices == {"features_in": ["columns", "rows"]}
    assert read(path, features_in="rows").shape == (120, 150)


def test_columns_about_genes_go_to_var_and_symbols_name_them(write):
    adata = read(
        write(
            "Geneid,gene_name,Length,a.bam,b.bam\n"
            "ENSG00000000001,CD3E,900,1,2\nENSG00000000002,,800,3,4\nENSG00000000003,CD3E,70,5,6\n"
        )
    )
    assert list(adata.var_names) == ["CD3E", "ENSG00000000002", "CD3E-1"]
    assert adata.var["gene_ids"].iloc[0] == "ENSG00000000001"
    np.testing.assert_array_equal(adata.X, [[1, 3, 5], [2, 4, 6]])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("gene,s1,s2\n7157,1,2\n672,3,4\n672,0,0\n", ["7157", "672", "672-1"]),
        (",7157,672,1956\ncell1,1,2,3\ncell2,4,5,6\n", ["7157", "672", "1956"]),
        ("7157,672,1956\n1,2,3\n4,5,6\n", ["7157", "672", "1956"]),
        ("0,1,2\n0.5,2,3\n4,5,6\n", ["0", "1", "2"]),
        ("0.5,1,2\n4,5,6\n", ["column 1", "column 2", "column 3"]),
        ("1,5,2,T\n4,5,6,T\n", ["column 1", "column 2", "column 3"]),
    ],
)
def test_numbers_as_names_are_told_from_a_missing_header(write, content, names):
    adata = read(write(content))
    assert (adata.n_obs, list(adata.var_names)) == (2, names)


def test_duplicate_cell_ids_and_rows_are_kept(write, notes):
    adata = read(write("cell,CD3,CD4\na,1,2\na,1,2\nb,3,4\n"))
    assert list(adata.obs_names) == ["a", "a-1", "b"]
    assert "duplicate cell id" in notes(adata)


def test_units_and_totals_are_skipped_with_a_note(write, notes):
    adata = read(write("cell,CD3,CD4\n,MFI,MFI\na,1,2\nb,3,4\nTotal,4,6\n"))
    np.testing.assert_array_equal(adata.X, [[1, 2], [3, 4]])
    assert "units" in notes(adata) and "Total" in notes(adata)


def test_a_big_count_table_ends_up_sparse(write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 1)
    counts = np.random.default_rng(0).poisson(0.1, (2100, 500))
    frame = pd.DataFrame(counts).add_prefix("gene", axis=0).add_prefix("cell", axis=1)
    matrix = read(write(frame.to_csv())).X
    assert isinstance(matrix, sparse.csr_matrix) and matrix.dtype == np.float32
    np.testing.assert_array_equal(matrix.toarray(), counts.T)


@pytest.mark.parametrize("features_in", ["columns", "rows"])
@pytest.mark.parametrize(
    ("cells", "features"),
    [("sample_{}", "CD{}"), ("P1_A{}", "ENSG0000000000{}"), ("x{}", "gene{}"), ("c{}", "g{}")],
)
def test_the_names_on_each_side_give_the_orientation(write, cells, features, features_in):
    frame = pd.DataFrame(np.eye(9, 6)).rename(index=cells.format, columns=features.format)
    assert read(write((frame if features_in == "columns" else frame.T).to_csv())).shape == (9, 6)


@pytest.mark.parametrize("heading", ["cell_id", "gene"])
def test_row_numbers_beside_the_ids_are_not_values(write, heading):
    adata = read(write(f",{heading},a,b\n0,p,1,2\n1,q,3,4\n"))
    assert (adata.shape, adata.X.sum()) == ((2, 2), 10)


def test_short_gene_names_amid_a_genome_are_not_annotations(write):
    genes = [f"gene{i}" for i in range(200)]
    genes[100:103] = "run", "age-1", "cluster"
    assert list(read(write(pd.DataFrame(np.eye(3, 200), columns=genes).to_csv())).obs) == [
        "cluster"
    ]


@pytest.mark.parametrize(
    "content",
    [
        "CD3\n1,5\n2\n",
        "Blood\nCD3\n1.5\n2\n",
        "Blood 4, tube 2\nCD3,chip id\n1.5,7\n2,8\n",
        "c1\tc2\nlabel\tT\tB\nCD3\t1.5\t2\n",
    ],
)
def test_a_table_of_one_feature(write, content):
    assert read(write(content)).to_df().to_dict("list") == {"CD3": [1.5, 2]}
