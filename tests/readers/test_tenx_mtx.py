import gzip
import shutil

import numpy as np
import pandas as pd
import pytest

from sciviz_dash.io import ReadError, read


@pytest.mark.parametrize("given", ["files", "folder", "zip", "tar", "gztar"])
def test_a_matrix_reads_however_it_is_given(cells, write_mtx, write, tmp_path, given):
    paths = write_mtx(cells, "run/deep/")
    write(b"\0\5\26\7", "run/deep/._features.tsv.gz")
    write(b"\0\5\26\7", "run/__MACOSX/deep/matrix.mtx.gz")
    write("About these files", "run/README.txt")
    plain = {"files": paths[::-1], "folder": tmp_path / "run"}
    adata = read(plain.get(given) or shutil.make_archive(tmp_path / "a", given, tmp_path / "run"))
    pd.testing.assert_frame_equal(adata.to_df(), cells.to_df())
    assert adata.X.format == "csr"
    assert list(adata.var["gene_ids"]) == list(cells.var["gene_ids"])


@pytest.mark.parametrize(("columns", "first"), [(1, "ENSG00000000000"), (2, "CD3E")])
def test_a_gene_file_with_one_or_two_columns(cells, write_mtx, columns, first):
    assert read(write_mtx(cells, columns=columns, compress=False)).var_names[0] == first


def test_a_file_unpacked_but_still_named_gz(cells, write_mtx):
    paths = write_mtx(cells)
    paths[0].write_bytes(gzip.decompress(paths[0].read_bytes()))
    np.testing.assert_array_equal(read(paths).X.toarray(), cells.X)


def test_cells_in_rows_and_lists_with_headers(cells, write_mtx, write):
    flipped = cells.T
    flipped.var["gene_ids"] = "x"
    matrix = write_mtx(flipped, "flipped/")[0]
    genes = write(cells.var.reset_index()[["gene_ids", "index"]].to_csv(), "genes.csv")
    adata = read([matrix, genes, write(cells.obs.to_csv(), "cells.csv")])
    pd.testing.assert_frame_equal(adata.to_df(), cells.to_df())
    assert list(adata.obs["cell_type"]) == list(cells.obs["cell_type"])


def test_a_missing_or_mismatched_list_is_named(cells, write_mtx):
    matrix, _, features = write_mtx(cells)
    with pytest.raises(ReadError, match="needs its barcodes"):
        read([matrix, features])
    with pytest.raises(ReadError, match=r"7 × 12.* 5 cells"):
        read([matrix, features, write_mtx(cells[:5], "other/")[1]])


def test_geo_prefixes_pair_the_files_and_name_the_samples(cells, write_mtx):
    first, second = write_mtx(cells[:6], "GSM1_liver_"), write_mtx(cells[6:], "GSM2_lung_")
    adata = read([first[0], *second[::-1], *first[1:]])
    pd.testing.assert_frame_equal(adata.to_df(), cells.to_df())
    assert list(adata.obs["sample"]) == ["GSM1_liver"] * 6 + ["GSM2_lung"] * 6


@pytest.mark.parametrize("split", [5, 6])
def test_uploads_with_equal_names_are_paired_by_size_or_refused(cells, write_mtx, write, split):
    files = write_mtx(cells[:split], "a/") + write_mtx(cells[split:], "b/")
    uploads = [write(path.read_bytes(), f"{i}/{path.name}") for i, path in enumerate(files)]
    if split == 6:
        with pytest.raises(ReadError, match="Several files could belong"):
            read(uploads)
    else:
        pd.testing.assert_frame_equal(read(uploads).to_df(), cells.to_df())


def test_cell_ranger_folders_give_each_filtered_matrix_once(
    cells, write_mtx, write_tenx_h5, write, tmp_path
):
    for name, part in ("ctrl", cells[:4]), ("stim", cells[4:9]):
        outs = f"study/{name}/outs"
        write_tenx_h5({"matrix": part}, f"{outs}/filtered_feature_bc_matrix.h5")
        write_tenx_h5({"matrix": cells}, f"{outs}/raw_feature_bc_matrix.h5")
        write_mtx(part, f"{outs}/filtered_feature_bc_matrix/")
        write("Cells,Reads\n4,100\n", f"{outs}/metrics_summary.csv")
    assert list(read(tmp_path / "study").obs["sample"]) == ["ctrl"] * 4 + ["stim"] * 5


def test_version_2_folders_ask_which_genome(cells, write_mtx, tmp_path):
    write_mtx(cells, "filtered_gene_bc_matrices/hg19/", columns=2)
    write_mtx(cells[:3], "filtered_gene_bc_matrices/mm10/", columns=2)
    with pytest.raises(ReadError, match="genomes"):
        read(tmp_path)
    assert read(tmp_path, genome="mm10").n_obs == 3
