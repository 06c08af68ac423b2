"""A slip in our own code is never blamed on the user's file, nor passed over in silence."""

import sys
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pytest
from anndata.io import write_elem

from sciviz_dash.io import ReadError, read
from sciviz_dash.io.formats import FORMATS
from tests.on_disk.layouts import LAYOUTS
from tests.readers.test_r_files import dense, packed, rds


@pytest.fixture
def good_files(cells, tmp_path, write, write_fcs, write_mtx, write_tenx_h5):
    """A readable file of each format."""
    cells.write_h5ad(tmp_path / "a.h5ad")
    cells.to_df().to_excel(tmp_path / "a.xlsx")
    with h5py.File(tmp_path / "a.loom", "w") as file:
        file["matrix"] = cells.X.T
        file["row_attrs/Gene"] = np.array(cells.var_names, "S")
        file["col_attrs/CellID"] = np.array(cells.obs_names, "S")
    with h5py.File(tmp_path / "a.h5mu", "w") as file:
        write_elem(file.create_group("mod"), "rna", cells)
        write_elem(file, "obs", cells.obs)
        write_elem(file, "var", cells.var)
    return {
        "h5ad": tmp_path / "a.h5ad",
        "h5mu": tmp_path / "a.h5mu",
        "zarr": LAYOUTS["zarr by cell"](cells, tmp_path),
        "loom": tmp_path / "a.loom",
        "excel": tmp_path / "a.xlsx",
        "rds": write(rds(packed(dense(cells.to_df().T))), "a.rds"),
        "tenx_h5": write_tenx_h5({"matrix": cells}),
        "mtx": write_mtx(cells, "run/"),
        "fcs": write_fcs(cells.X, cells.var_names),
        "parquet": write(cells.to_df().to_parquet(), "a.parquet"),
        "text": write(cells.to_df().to_csv(), "a.csv"),
    }


@contextmanager
def on_each_call(act):
    """Hand `act` the code of each function of the readers as it starts."""

    def watch(frame, event, _):
        ours = frame.f_globals.get("__name__", "").startswith("sciviz_dash.io")
        # Python also enters a generator expression just to discard it, and ignores errors then.
        if event == "call" and ours and frame.f_code.co_name != "<genexpr>":
            act(frame.f_code)

    earlier = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(earlier)


def comes_to_light(slip, faulty, path, caplog):
    """Tell whether an error in one function is raised as it is, or logged, which fails a test."""

    def fail(code):
        if code is faulty:
            raise slip

    caplog.clear()
    try:
        with on_each_call(fail):
            read(path)
    except type(slip) as error:
        return error is slip
    except ReadError as error:
        assert "damaged or incomplete" not in str(error), faulty
    logged = [record.exc_info[1] for record in caplog.records]
    caplog.clear()
    return slip in logged


@pytest.mark.slow
@pytest.mark.parametrize("kind", [AttributeError, KeyError])
def test_a_slip_in_any_function_of_any_reader_comes_to_light(good_files, kind, caplog):
    assert set(good_files) == set(FORMATS)
    tried = set()
    hidden = []
    for path in good_files.values():
        read(path)  # What is imported or cached on first use is not called again.
        called = set()
        with on_each_call(called.add):
            read(path)
        assert called - tried
        for code in called - tried:
            if not comes_to_light(kind("a slip"), code, path, caplog):
                hidden.append(f"{Path(code.co_filename).name}: {code.co_qualname}")
        tried |= called
    assert hidden == []
