"""What pipelines write: copies, layers, rows that are not genes, and their own names for things."""

import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from anndata.io import write_elem

from sciviz_dash.basis import second_file
from sciviz_dash.dataset import matrices
from sciviz_dash.exports import exporting
from sciviz_dash.io import ReadError, read
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.session.commands import data as commands
from sciviz_dash.session.commands import labels
from sciviz_dash.steps.preprocess import preprocess
from tests import data


@pytest.mark.parametrize(
    ("best", "others"),
    [
        ("Solo.out/Gene/filtered/", ["Solo.out/Gene/raw/", "Solo.out/GeneFull/filtered/"]),
        ("counts_filtered/", ["counts_unfiltered/"]),
        ("all-sample/DGE_filtered/", ["all-sample/DGE_unfiltered/", "liver/DGE_filtered/"]),
        ("outs/filtered_peak_bc_matrix/", ["outs/filtered_tf_bc_matrix/"]),
        (
            "outs/per_sample_outs/a/count/sample_filtered_feature_bc_matrix/",
            ["outs/multi/count/raw_feature_bc_matrix/"],
        ),
        ("GSM1_filtered_", ["GSM1_raw_"]),
    ],
)
def test_each_set_of_cells_is_read_once(cells, write_mtx, write, tmp_path, notes, best, others):
    for sample in "ctrl", "stim":
        write_mtx(cells[:5], f"{sample}/{best}")
        for other in others:
            write_mtx(cells, f"{sample}/{other}")
    write("<?xml version='1.0'?>", "gates.wsp")
    write(b"\0\1\2", "ctrl/cloupe.cloupe")
    adata = read(tmp_path)
    assert list(adata.obs["sample"]) == ["ctrl"] * 5 + ["stim"] * 5
    assert "Skipped other files" in notes(adata)


def test_files_that_are_not_data_are_skipped_even_if_named(write_fcs, write, notes):
    tube = write_fcs(np.ones((3, 2)), "AB")
    clutter = [write("Hello there", "README.txt"), write("<a/>", "x.wsp"), write(b"\0\1", "x.bin")]
    assert "“README.txt”, “x.wsp”, “x.bin”" in notes(read([tube, *clutter]))
    with pytest.raises(ReadError, match=r"b\.fcs is not in a format"):
        read([tube, write(b"\0\1", "b.fcs")])


def test_spliced_and_unspliced_are_layers(cells, write_mtx, tmp_path):
    for name, part in ("spliced", cells), ("unspliced", cells[::-2]):
        write_mtx(part, f"{name}.")
    adata = read(tmp_path)
    np.testing.assert_array_equal(adata.X.toarray(), cells.X)
    expected = cells.X * (np.arange(12) % 2)[:, None]
    np.testing.assert_array_equal(adata.layers["unspliced"].toarray(), expected)
    assert read(tmp_path, conventions="basic").n_obs == 18


def test_each_samples_own_label_table_joins_it(cells, write_mtx, write, tmp_path):
    for name in "GSM1", "GSM2":
        write_mtx(cells, f"{name}_")
        write(cells.obs.assign(cell_type=name).to_csv(), f"{name}_cell_metadata.csv")
    obs = read(tmp_path).obs
    assert list(obs["cell_type"]) == list(obs["sample"]) == ["GSM1"] * 12 + ["GSM2"] * 12


def test_a_table_of_cells_beside_a_matrix_is_joined(cells, write_mtx, write):
    paths = [*write_mtx(cells), write(cells.obs[::-1].to_csv(), "cells.csv")]
    for given in paths, paths[0].parent:
        assert list(read(given).obs["cell_type"]) == list(cells.obs["cell_type"])


def test_a_label_table_may_put_the_sample_before_the_barcode(cells, write_mtx, write):
    paths = write_mtx(cells, "a_") + write_mtx(cells, "b_")
    table = pd.concat(
        [cells.obs.assign(cell_type=n).set_axis(f"{n}_" + cells.obs_names) for n in "ba"]
    )
    obs = read([*paths, write(table.to_csv(), "labels.csv")]).obs
    assert list(obs["cell_type"]) == list(obs["sample"])


def test_an_ods_that_its_parser_would_cut_is_refused(tmp_path):
    word = "<table:table-cell office:value-type='string'><text:p>{}</text:p></table:table-cell>"
    names = word.format("CD3") + word.format("CD4")
    values = "<table:table-cell office:value-type='float' office:value='1' "
    values += "table:number-columns-repeated='{}'/>"
    for width in 2, 17_000:
        rows = "".join(
            f"<table:table-row>{row}</table:table-row>" for row in (names, values.format(width))
        )
        with zipfile.ZipFile(tmp_path / f"{width}.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", f"<table:table table:name='a'>{rows}</table:table>")
    assert read(tmp_path / "2.ods").shape == (1, 2)
    with pytest.raises(ReadError, match="column 16,384"):
        read(tmp_path / "17000.ods")


def test_lists_as_kallisto_and_cell_ranger_atac_write_them(cells, write_mtx, write):
    matrix, barcodes, ids = write_mtx(cells, columns=1, compress=False)
    adata = read([matrix, barcodes, ids, write("\n".join(cells.var_names), "genes.names.txt")])
    pd.testing.assert_frame_equal(adata.var, cells.var)
    bed = write("".join(f"chr1\t{at}000\t{at}500\n" for at in range(1, 8)), "peaks.bed")
    adata = read([matrix, barcodes, bed])
    assert adata.var_names[0] == "chr1:1000-1500"
    assert matrices.modality_sizes(adata, "X") == {"peaks": 7}


def test_only_genes_count_towards_depth(tmp_path):
    genes = data.counts(30, 40)
    others = ["__no_feature", "N_unmapped", "ERCC-00002", "Blank-7", "NegControlProbe_00042"]
    others += ["CD3|CD3E|AHS0033|pAbO", "CD4_TotalSeqB", "Hashtag_1"]
    table = genes.to_df().assign(**dict.fromkeys(others, np.arange(30) * 100))
    table.T.to_csv(tmp_path / "counts.csv")
    adata = read(tmp_path / "counts.csv")
    sizes = {"rna": 40, "protein": 2, "control": 2, "hashtag": 1, "spike-in": 1, "summary": 2}
    assert matrices.modality_sizes(adata, "X") == sizes
    found, expected = (matrices.dense(preprocess(a).expression.values) for a in (adata, genes))
    np.testing.assert_allclose(found, expected, rtol=1e-6)
    basic = read(tmp_path / "counts.csv", conventions="basic")
    assert matrices.modality_sizes(basic, "X") == {"rna": 48}


@pytest.mark.parametrize(
    ("column", "types", "expected"),
    [
        ("feature_types", ("GEX", "ADT"), ["rna", "protein"]),
        ("modality", ("ATAC", "Gene Expression"), ["rna", "peaks"]),
        ("feature_type", ("protein_coding", "lncRNA"), ["rna"]),
    ],
)
def test_types_of_feature_under_any_name(cells, tmp_path, column, types, expected):
    cells.var[column] = np.repeat(types, [4, 3])
    adata = read(data.saved(cells, tmp_path / "a.h5ad"))
    assert matrices.modality_choices(adata, "X") == expected


def test_positions_and_rows_that_are_not_cells(cells, write):
    table = cells.to_df().reset_index(drop=True)
    table = table.assign(fov=np.repeat([1, 2], 6), cell_ID=np.tile(range(6), 2), Area=90)
    table = table.assign(CenterX_global_px=range(12), CenterY_global_px=range(12))
    adata = read(write(table.to_csv(index=False)))
    assert list(adata.var_names) == list(cells.var_names)
    np.testing.assert_array_equal(adata.X, np.delete(cells.X, [0, 6], axis=0))


@pytest.mark.parametrize("header", [True, False])
def test_a_long_table(cells, write, header):
    long = cells.to_df().rename_axis(index="cell", columns="gene").stack().rename("count")
    long = long[long > 0].reset_index()[["gene", "cell", "count"]]
    found = read(write(long.to_csv(sep="\t", index=False, header=header))).to_df()
    pd.testing.assert_frame_equal(found[cells.var_names], cells.to_df())
    with pytest.raises(ReadError, match="more than once"):
        read(write(pd.concat([long, long[:1]]).to_csv(index=False)))


def test_gene_symbols_tell_rows_from_columns_and_genes_from_labels(write):
    genes = ["Sox2", "Nanog", "Pou5f1", "Klf4", "Gata6", "Foxa2", "Mypop", "Otx2"]
    values = pd.DataFrame(np.random.default_rng(0).poisson(3, (8, 12)), genes)
    assert list(read(write(values.to_csv(header=False))).var_names) == genes
    nameless = values.add_prefix("cell ")
    for table in nameless, nameless.assign(gene="")[["gene", *nameless]]:
        np.testing.assert_array_equal(read(write(table.to_csv(index=False))).X, values.T)
    wide = data.counts(20).to_df().rename(columns={"GENE3": "MYPOP", "GENE4": "Mypop"})
    assert read(write(wide.to_csv())).shape == wide.shape


@pytest.mark.parametrize(
    "columns",
    [
        ("RNA_snn_res.0.1", "*seurat_clusters", "RNA_snn_res.2"),
        ("leiden_0.2", "*leiden_1.0", "orig.ident"),
        ("bc1_well", "*sample"),
    ],
)
def test_the_label_that_an_analyst_would_mean(columns):
    obs = pd.DataFrame({name.lstrip("*"): list("abab") * 3 for name in columns})
    assert f"*{guess_label(obs)}" in columns


def test_full_width_digits_are_numbers(write):
    np.testing.assert_array_equal(
        read(write("CD3,CD4\n１２,３．５\n7,－１\n")).X, [[12, 3.5], [7, -1]]
    )


def test_h5mu_modalities_are_matched_by_cell(cells, tmp_path):
    protein = AnnData(pd.DataFrame({"CD4": np.arange(12.0), "CD8": 1.0}, cells.obs_names))
    with h5py.File(tmp_path / "a.h5mu", "w") as file:
        modalities = file.create_group("mod")
        write_elem(modalities, "adt", protein[::-1].copy())
        write_elem(modalities, "rna", cells)
        write_elem(file, "obs", pd.DataFrame({"donor": list("ab") * 6}, cells.obs_names))
        write_elem(file, "var", pd.DataFrame(index=[*cells.var_names, "CD4", "CD8"]))
        write_elem(file, "obsm", {"X_umap": cells.X[:, :2], "rna": np.ones(12, bool)})
    adata = read(tmp_path / "a.h5mu")
    np.testing.assert_array_equal(matrices.block(adata, "X", "protein").values, protein.X)
    np.testing.assert_array_equal(matrices.block(adata, "X", "rna").values, cells.X)
    assert (list(adata.obs), list(adata.obsm)) == (["cell_type", "donor"], ["X_umap"])
    adata.write_h5ad(tmp_path / "export.h5ad")


def test_an_export_keeps_the_gene_index_and_reopens_on_the_users_labels(user, tmp_path):
    given = data.counts(60)
    given.var = given.var.reset_index(names="feature_name").set_index("gene_ids")
    given.var = given.var.rename_axis("ensembl")
    given.varm["loadings"] = np.ones((given.n_vars, 2))
    given.raw = given.copy()
    user.upload(data.saved(given, tmp_path / "given.h5ad"))
    assert user.adata.var_names[0] == "MS4A1"
    user.do(labels.rename_class(user.class_id("B"), "Mine"))
    names = user.names
    path = user.export(exporting.export_h5ad())
    exported = read_h5ad(path)
    for part in exported, exported.raw:
        pd.testing.assert_frame_equal(part.var[["feature_name"]], given.var)
        assert "loadings" in part.varm
    assert user.adata.var_names[0] == user.adata.raw.var_names[0] == "MS4A1"
    assert user.upload(path).names == names


def test_a_second_file_keeps_its_classes_through_renames(counts, tmp_path):
    other = data.counts(30, seed=1)
    user = counts.upload(data.saved(other, tmp_path / "other.h5ad"), role="second_file")
    user.do(labels.rename_class(user.class_id("B"), "Mine"))
    user.do(labels.rename_class(user.class_id("NK"), "T"))
    theirs = second_file.second_labels(user.context, user.state, "#000000")
    assert list(theirs.as_categorical()) == ["Mine", "T", "T"] * 10
    assert theirs.colours == user.state.labels.colours
    user.do(commands.choose_second_labels("donor"))
    theirs = second_file.second_labels(user.context, user.state, "#000000")
    assert list(theirs.as_categorical()) == list(other.obs["donor"])


def test_a_field_of_view_is_no_gene_even_without_positions(cells, write):
    table = cells.to_df()
    table.insert(0, "fov", np.repeat([1, 2, 3], 4))
    table.insert(1, "cell_ID", np.tile(range(4), 3))
    adata = read(write(table.to_csv(index=False)))
    np.testing.assert_array_equal(adata.X, cells.X[table["cell_ID"] > 0])


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_a_worms_gene_is_no_antibody(cells, tmp_path, case):
    names = ["adt-1", "adt-2", "unc-54", "myo-3", "Y48G1C.2", "ADT-CD8", "ADT_CD4"]
    cells.var_names = [case(name) for name in names]
    cells.write_h5ad(tmp_path / "worm.h5ad")
    assert matrices.modality_sizes(read(tmp_path / "worm.h5ad"), "X") == {"rna": 5, "protein": 2}
