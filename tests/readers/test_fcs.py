import numpy as np
import pytest

from sciviz_dash.io import ReadError, channels, cytometry, read
from sciviz_dash.io.annotations import guess_label

EVENTS = np.array([[10.0, 200], [30, 40], [0, 512]])
SPILL = "2,B,A,1,0.25,0.5,1"


@pytest.mark.parametrize("seed", range(12))
def test_integers_of_any_width_and_byte_order(write_fcs, seed):
    rng = np.random.default_rng(seed)
    bits = rng.choice([8, 16, 24, 32], 3).tolist()
    values = rng.integers(0, 2 ** np.array(bits), (20, 3))
    version = ["2.0", "3.0", "3.1"][seed % 3]
    path = write_fcs(values, "ABC", bits=bits, big=seed % 2, version=version)
    np.testing.assert_array_equal(read(path).X, values)


@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("slip", [-1, 0, 1])
def test_floats_with_offsets_that_are_off_by_one(write_fcs, notes, big, slip):
    adata = read(write_fcs(EVENTS, "AB", big=big, slip=slip))
    np.testing.assert_array_equal(adata.X, EVENTS)
    assert ("offsets" in notes(adata)) == bool(slip)


def test_offsets_that_disagree_are_settled_by_the_event_count(write_fcs):
    np.testing.assert_array_equal(read(write_fcs(EVENTS, "AB", BEGINDATA=1990)).X, EVENTS)


def test_bits_above_the_range_are_ignored(write_fcs):
    assert read(write_fcs([[0x8005]], "A", bits=[16], P1R=1024)).X[0, 0] == 5


def test_markers_name_the_channels_that_have_one(write_fcs):
    adata = read(write_fcs(np.ones((2, 4)), ["FL1", "FL2", "FL3", "FL3"], P1S="TCRγδ", P2S=" "))
    assert list(adata.var_names) == ["TCRγδ", "FL2", "FL3", "FL3-1"]
    assert list(adata.var["channel"]) == ["FL1", "FL2", "FL3", "FL3"]


def test_no_events_and_missing_events_are_refused(write_fcs):
    with pytest.raises(ReadError, match="no events"):
        read(write_fcs(EVENTS[:0], "AB"))
    with pytest.raises(ReadError, match="truncated: it announces 1,000 events"):
        read(write_fcs(EVENTS, "AB", TOT=1000))


def test_log_amplification_and_gain_are_undone(write_fcs):
    adata = read(write_fcs(EVENTS, "AB", bits=[16, 16], P1G=2, P2E="4,0", P2R=1024, P2G=7))
    expected = np.column_stack([EVENTS[:, 0] / 2, 10 ** (4 * EVENTS[:, 1] / 1024)])
    np.testing.assert_allclose(cytometry.linear_values(adata), expected, rtol=1e-6)
    np.testing.assert_array_equal(adata.X, EVENTS)


def test_each_merged_file_is_compensated_by_its_own_matrix(write_fcs, tmp_path):
    observed = EVENTS @ [[1, 0.5], [0.25, 1]]
    adata = read(
        [
            write_fcs(observed, "AB", "spilt.fcs", SPILLOVER=SPILL),
            write_fcs(EVENTS[:, ::-1] * [4, 1], "BA", "clean.fcs", P1G=4, P2S="CD3"),
        ]
    )
    assert (list(adata.var_names), guess_label(adata.obs)) == (["CD3", "B"], "sample")
    adata.write_h5ad(tmp_path / "export.h5ad")
    for data in adata, read(tmp_path / "export.h5ad"):
        assert cytometry.has_compensation(data)
        np.testing.assert_allclose(cytometry.linear_values(data), [*EVENTS, *EVENTS], atol=1e-3)
    np.testing.assert_allclose(cytometry.linear_values(adata[4:]), EVENTS[1:])
    np.testing.assert_allclose(cytometry.linear_values(adata, compensate=False)[:3], observed)


@pytest.mark.parametrize("spill", ["2,A,B,1,0,0,1", "2,X,Y,1,0.1,0,1", "2,A,B,1,1,1,1", "junk"])
def test_a_spillover_that_is_idle_or_unusable_is_not_applied(write_fcs, notes, spill):
    adata = read(write_fcs(EVENTS, "AB", SPILL=spill))
    assert not cytometry.has_compensation(adata)
    assert ("compensation" in notes(adata)) == (spill != "2,A,B,1,0,0,1")


def test_the_instrument_is_recognised(write_fcs, cells):
    assert (
        cytometry.instrument(read(write_fcs(np.eye(3), ["Nd142Di", "Ir191Di", "Y89Di"]))) == "mass"
    )
    assert cytometry.instrument(read(write_fcs(EVENTS, "AB"))) == "flow"
    assert cytometry.instrument(cells) is None


def test_only_marker_channels_start_ticked():
    others = ["Time", "FSC-A", "SSC-B-H", "FS Lin", "Event_length", "Cell_length", "Residual"]
    markers = ["CD3", "CD4 FITC-A", "TIM-3", "TIMELESS", "FSCN1", "SSC5D", "142Nd_CD19", "SS18"]
    assert list(channels.markers(others + markers, others + markers)) == [False] * 7 + [True] * 8
