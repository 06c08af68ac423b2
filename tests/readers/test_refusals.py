"""Files that are damaged, too large, or that point at other files."""

import gzip
import io
import shutil
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from anndata import AnnData

from sciviz_dash.io import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_FEATURES,
    ReadError,
    dispatch,
    formats,
    limits,
    read,
    read_gene_sets,
    read_label_table,
    read_similarity,
)


@pytest.fixture
def h5ad(cells, tmp_path):
    cells.write_h5ad(tmp_path / "data.h5ad")
    return tmp_path / "data.h5ad"


@pytest.mark.parametrize("share", [0.3, 0.6, 0.95])
def test_truncated_files_are_refused_by_name_alone(
    cells, h5ad, write, write_fcs, write_mtx, write_tenx_h5, tmp_path, share
):
    cells.to_df().to_excel(tmp_path / "data.xlsx")
    trio = write_mtx(cells, "run/", compress=False)
    singles = [
        h5ad,
        tmp_path / "data.xlsx",
        write_tenx_h5({"matrix": cells}),
        write_fcs(cells.X, cells.var_names),
        write(cells.to_df().to_parquet(), "data.parquet"),
        write(gzip.compress(cells.to_df().to_csv().encode()), "data.csv.gz"),
        tmp_path / shutil.make_archive(tmp_path / "data", "zip", tmp_path / "run"),
    ]
    for paths in (*([path] for path in singles), trio):
        content = paths[0].read_bytes()
        paths[0].write_bytes(content[: int(share * len(content))])
        with pytest.raises(ReadError, match=f"^{paths[0].name} .*truncated") as refusal:
            read(paths)
        assert tmp_path.name not in str(refusal.value)


def test_an_r_file_that_is_cut_anywhere_is_damaged(write):
    whole = gzip.decompress(Path(__file__).with_name("with_functions.rds").read_bytes())
    cut_short = [whole[:end] for end in np.linspace(20, len(whole) - 1, 12, dtype=int)]
    for content in b"RDX3\n", b"RDX3\nX", *cut_short:
        with pytest.raises(ReadError, match="damaged or incomplete"):
            read(write(gzip.compress(content), "a.rds"))


def test_what_is_not_data_is_named(write, tmp_path):
    with pytest.raises(ReadError, match=r"pbmc\.rds could not be read as an R file"):
        read(write(gzip.compress(b"X\n\0\0\0\3\0\4"), "pbmc.rds"))
    with pytest.raises(ReadError, match="not in a format"):
        read(write(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "picture.csv"))
    with pytest.raises(ReadError, match=r"^absent\.csv was not found"):
        read(tmp_path / "absent.csv")
    with pytest.raises(ReadError, match="no data files"):
        read([])


def test_known_formats_that_are_not_read_come_with_a_remedy(cells, write, tmp_path):
    with h5py.File(h5seurat := tmp_path / "a.h5Seurat", "w") as file:
        file.create_group("assays")
        file["cell.names"] = [b"a"]
    qs = write(b"\x0b\x0e\x0a\x0c" + bytes(20), "study/a.qs")
    write("sample,condition\na,ctrl\nb,stim\n", "study/sheet.csv")
    for given in h5seurat, qs, qs.parent:
        with pytest.raises(ReadError, match="saveRDS"):
            read(given)
    write(bytes(20), "a.zarr/X/0.0")
    with pytest.raises(ReadError, match=r"^a\.zarr is a zarr store.*write_h5ad"):
        read(tmp_path / "a.zarr")


def test_a_bug_in_a_reader_is_logged_and_not_blamed_on_the_file(h5ad, monkeypatch, caplog):
    monkeypatch.setattr(dispatch, "tidy", lambda *_: {}["a slip"])
    with pytest.raises(ReadError, match="SciViz has a fault"):
        read(h5ad)
    [record] = caplog.records
    assert record.exc_info[0] is KeyError
    caplog.clear()  # Any other test fails on such a record.


def test_a_new_format_is_one_reader_and_one_entry(cells, write, monkeypatch):
    entry = formats.Format(
        "a toy file", lambda *_: cells.copy(), recognises=lambda glance: glance.starts_with(b"TOY")
    )
    monkeypatch.setitem(formats.FORMATS, "toy", entry)
    write(b"TOY\0", "study/a.toy")
    assert read(write(b"TOY\0", "study/b.toy").parent).n_obs == 24


@pytest.mark.parametrize("first", ["BMP4", "MZB1", "ID3", "PAR1"])
def test_a_gene_is_not_taken_for_a_file_signature(write, first):
    assert read(write(f"{first},CD4\n1,2\n3,4\n")).shape == (2, 2)


@pytest.mark.parametrize("link", ["external", "storage", "virtual"])
def test_hdf5_never_reads_another_file(h5ad, tmp_path, link):
    with h5py.File(other := tmp_path / "other.h5", "w") as file:
        file["X"] = np.ones((12, 7))
    with h5py.File(h5ad, "r+") as file:
        del file["X"]
        if link == "external":
            file["X"] = h5py.ExternalLink(other, "X")
        elif link == "storage":
            file.create_dataset("X", (12, 7), "u1", external=[(other, 0, 84)])
        else:
            layout = h5py.VirtualLayout((12, 7), float)
            layout[:] = h5py.VirtualSource(other, "X", (12, 7))
            file.create_virtual_dataset("X", layout)
    with pytest.raises(ReadError, match="links to other files"):
        read(h5ad)


def test_archive_members_cannot_reach_outside(write, tmp_path, notes):
    table, escape = b"CD3,CD4\n1,2\n", tmp_path / "escaped.csv"
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link, member = tarfile.TarInfo("link.csv"), tarfile.TarInfo(f"../../..{escape}")
        link.type, link.linkname = tarfile.SYMTYPE, str(write(table, "private.csv"))
        member.size = len(table)
        archive.addfile(link)
        archive.addfile(member, io.BytesIO(table))
    adata = read(tmp_path / "a.tar")
    assert adata.n_obs == 1 and "link" in notes(adata) and not escape.exists()


def test_an_archive_is_refused_by_the_size_it_declares(write, tmp_path, monkeypatch):
    member = tarfile.TarInfo("huge.csv")
    member.size = MAX_BYTES + 1
    with pytest.raises(ReadError, match="unpacked, is too large"):
        read(write(gzip.compress(member.tobuf(tarfile.GNU_FORMAT) + bytes(2048)), "a.tar.gz"))
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "1,2\n" * 10_000)
    for path in tmp_path / "a.zip", write(gzip.compress(b"1,2\n" * 10_000), "a.csv.gz"):
        with pytest.raises(ReadError, match="unpacked, is too large"):
            read(path)


@pytest.mark.parametrize(
    ("shape", "cause"), [((MAX_CELLS + 1, 7), "limit"), ((10**7, 10**6), "memory")]
)
def test_a_huge_declared_shape_is_refused(h5ad, write, write_mtx, cells, tmp_path, shape, cause):
    with h5py.File(h5ad, "r+") as file:
        del file["X"]
        file.create_dataset("X", shape, "f4", chunks=(2, 2))
    with h5py.File(loom := tmp_path / "data.loom", "w") as file:
        file.create_dataset("matrix", shape[::-1], "f4", chunks=(2, 2))
        file.create_group("row_attrs"), file.create_group("col_attrs")
    header = f"%%MatrixMarket matrix coordinate integer general\n{shape[1]} {shape[0]} {10**12}\n"
    for given in h5ad, loom, [write(header, "matrix.mtx"), *write_mtx(cells)[1:]]:
        with pytest.raises(ReadError, match=f"too large.*{cause}"):
            read(given)


def test_a_sheet_with_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(ReadError, match="memory"):
        read(tmp_path / "data.xlsx")


def test_a_sheet_that_repeats_one_cell_past_memory_is_refused(tmp_path, monkeypatch):
    content = (
        '<table:table table:name="a"><table:table-row table:number-rows-repeated="2000">'
        '<table:table-cell table:number-columns-repeated="500" office:value-type="float" '
        'office:value="1"/></table:table-row></table:table>'
    )
    with zipfile.ZipFile(tmp_path / "data.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", content)
    monkeypatch.setattr(limits, "free_memory", lambda: 5 * 10**7)
    with pytest.raises(ReadError, match="memory"):
        read(tmp_path / "data.ods")


def test_a_table_that_outgrows_memory_is_refused(cells, write, monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 100)
    with pytest.raises(ReadError, match="memory"):
        read(write(cells.to_df().to_csv()))


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize(
    ("columns", "cause"), [(MAX_FEATURES + 1, "limit"), (MAX_FEATURES, "memory")]
)
def test_a_very_wide_table_is_refused_before_it_is_parsed(
    write, monkeypatch, delimiter, columns, cause
):
    monkeypatch.setattr(limits, "free_memory", lambda: 8 * 10**9)
    path = write("".join(delimiter.join([field] * columns) + "\n" for field in ("gene", "1", "2")))
    tracemalloc.start()
    with pytest.raises(ReadError, match=f"too large.*{cause}"):
        read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * path.stat().st_size


def test_every_reader_of_tables_counts_the_columns_first(
    cells, write, write_mtx, tmp_path, monkeypatch
):
    wide = pd.DataFrame(np.ones((2, 1200))).add_prefix("gene_with_a_long_name_")
    text = write(wide.to_csv(index=False))
    matrix, barcodes, _ = write_mtx(cells)
    wide.to_excel(tmp_path / "data.xlsx")
    monkeypatch.setattr(limits, "free_memory", lambda: 10**7)
    for attempt in (
        lambda: read(write(wide.to_parquet(), "data.parquet")),
        lambda: read(tmp_path / "data.xlsx"),
        lambda: read([matrix, barcodes, write(text.read_text(), "features.tsv")]),
        lambda: read_label_table(text, cells),
        lambda: read_similarity(text, cells),
        lambda: read_gene_sets(text),
    ):
        with pytest.raises(ReadError, match=r"too large.*memory"):
            attempt()


def test_values_that_are_not_numbers_are_refused_without_numpys_name_for_them(cells, tmp_path):
    AnnData(cells.X + 1j).write_h5ad(tmp_path / "data.h5ad")
    with pytest.raises(ReadError, match=r"^data.h5ad holds values that are not real numbers"):
        read(tmp_path / "data.h5ad")


def test_sparse_indices_out_of_range_are_refused(cells, write_tenx_h5):
    with h5py.File(path := write_tenx_h5({"matrix": cells}), "r+") as file:
        file["matrix/indices"][3] = 10**6
    with pytest.raises(ReadError, match="damaged"):
        read(path)
