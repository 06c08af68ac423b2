"""Cytometry steps follow the values, and only markers start in use."""

import struct

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats

from sciviz_dash.cli import main
from sciviz_dash.dataset.matrices import stored_pictures
from sciviz_dash.errors import UserError
from sciviz_dash.io import ReadError, channels, cytometry, read
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.session.commands import data as commands
from sciviz_dash.session.commands import works
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.projection import project
from sciviz_dash.steps.recipe import suggest
from sciviz_dash.steps.units import instrument_ticks

DYES = ["FITC-A", "PE-A", "APC-A"]
MIXING = np.array([[1, 0.25, 0], [0.04, 1, 0.1], [0, 0.02, 1]])
NUMBERS = ",".join(map(str, MIXING.ravel()))
SPILL = f"3,{','.join(DYES)},{NUMBERS}"


def stained(spread=50.0, n=900):
    """Three populations, each bright in one channel."""
    rng = np.random.default_rng(0)
    bright = np.arange(n)[:, None] % 3 == np.arange(3)
    return rng.normal(0, spread, (n, 3)) + bright * 100 * spread * rng.lognormal(0, 0.3, (n, 3))


def used(path):
    return preprocess(read(path)).spaces.named


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: np.arcsinh(x / 150),
        lambda x: (np.arcsinh(x / 150) + 2) / 8,
        lambda x: np.round(130 * np.arcsinh(x / 150) + 250),
    ],
)
def test_transformed_values_are_used_as_stored(write_fcs, write, transform):
    values = np.column_stack([transform(stained()), np.linspace(4e4, 9e4, 900)])
    table = pd.DataFrame(values, columns=[*DYES, "FSC-A"])
    for path in write_fcs(values, table.columns, SPILL=SPILL), write(table.to_csv(index=False)):
        np.testing.assert_allclose(used(path), values[:, :3], rtol=1e-6)


def test_only_the_channels_that_were_left_raw_are_transformed(write_fcs):
    values = stained()
    values[:, :2] = np.arcsinh(values[:, :2] / 150)
    found = used(write_fcs(values, DYES, SPILL=SPILL))
    np.testing.assert_allclose(found[:, :2], values[:, :2], rtol=1e-6)
    assert found[:, 2].max() < 6
    dim = read(write_fcs(stained(0.01), DYES))
    assert (suggest(dim).kind, len(suggest(dim, kind="flow").cofactors)) == ("plain", 3)


def test_each_file_is_compensated_exactly_once(write_fcs):
    true = stained()
    raw = write_fcs(true @ MIXING, DYES, "raw.fcs", SPILL=SPILL)
    done = write_fcs(true, DYES, "done.fcs", SPILL=SPILL)
    assert [suggest(read(path)).compensate for path in (raw, done)] == [True, False]
    both = cytometry.linear_values(read([raw, done]))
    np.testing.assert_allclose(both, np.vstack([true, true]), atol=0.01)
    for first, second in (raw, done), (done, raw):
        features = preprocess(read(first))
        placed = project(features, read(second)).spaces.named
        np.testing.assert_allclose(placed, features.spaces.named, atol=1e-3)


@pytest.mark.parametrize("mark", ["Comp-{}", "FJComp-{}", "<{}>"])
def test_channels_named_as_compensated_are_left_alone(write_fcs, mark):
    """All markers are on the same cells, so the values cannot show that the spill is gone."""
    rng = np.random.default_rng(0)
    on = np.arange(900)[:, None] % 2
    values = rng.normal(0, 50, (900, 3)) + on * rng.lognormal(9, 0.3, (900, 3))
    names = [mark.format(dye) for dye in DYES]
    marked = write_fcs(values, names, SPILL=f"3,{','.join(names)},{NUMBERS}")
    assert not suggest(read(marked)).compensate
    assert suggest(read(marked, conventions="0.2")).compensate
    assert suggest(read(write_fcs(values, DYES, SPILL=SPILL))).compensate


@pytest.mark.parametrize("step", [1, 0.77])
def test_a_dim_sample_is_compensated_once(write_fcs, step):
    """No cell is bright enough to spill, but a detector counts in steps."""
    recorded = step * np.random.default_rng(0).normal(10, 40, (3000, 3)).round()
    assert suggest(read(write_fcs(recorded, DYES, SPILL=SPILL))).compensate
    done = write_fcs(recorded @ np.linalg.inv(MIXING), DYES, SPILL=SPILL)
    assert not suggest(read(done)).compensate


def test_a_real_file_is_compensated_once(shared, write_fcs):
    raw = read(shared / "formats/fcs/Fortessa_A01.fcs")
    assert suggest(raw).compensate
    settings = raw.uns[cytometry.SETTINGS]["0"]
    spill = ",".join(map(str, [4, *settings["spillover_names"], *settings["spillover"].ravel()]))
    done = write_fcs(cytometry.linear_values(raw), list(raw.var_names), SPILL=spill)
    assert not suggest(read(done)).compensate


@pytest.mark.parametrize("matrix", [MIXING, 100 * MIXING, np.linalg.inv(MIXING)])
def test_a_comp_without_names_is_for_the_fluorescence_channels(write_fcs, matrix):
    values = np.column_stack([np.ones(900), stained() @ MIXING])
    path = write_fcs(values, ["FSC-A", *DYES], COMP=",".join(map(str, [3, *matrix.ravel()])))
    np.testing.assert_allclose(cytometry.linear_values(read(path))[:, 1:], stained(), atol=0.01)
    assert not cytometry.has_compensation(read(path, conventions="basic"))


@pytest.mark.parametrize("spread", [0.5, 50, 3000])
def test_unstained_cells_stay_one_peak_apart_from_the_stained(write_fcs, spread):
    values = used(write_fcs(stained(spread, 6000), DYES))[:, 0]
    unstained = np.delete(values, np.s_[::3])
    assert abs(stats.kurtosis(unstained)) < 0.5  # Two peaks would give less than −1.
    assert values[::3].min() > 4 * unstained.std() > 4 * values[::3].std() * 0.8


def test_old_log_amplified_data_ends_up_near_its_channel_numbers(write_fcs):
    stored = np.random.default_rng(0).integers(0, 1024, (500, 2))
    keywords = {f"P{n}{key}": value for n in (1, 2) for key, value in (("E", "4,0"), ("R", 1024))}
    found = used(write_fcs(stored, ["FL1-H", "FL2-H"], bits=[16, 16], **keywords))
    assert np.corrcoef(found[:, 0], stored[:, 0])[0, 1] > 0.995


def test_scatter_stays_linear_and_axes_are_in_the_instruments_units(write_fcs):
    scatter = np.random.default_rng(1).normal(0, 4000, 900)
    adata = read(write_fcs(np.column_stack([stained(), scatter]), [*DYES, "FSC-A"]))
    features = preprocess(adata, suggest(adata).but(unticked=(), cofactor=200))
    np.testing.assert_allclose(features.values_of("FSC-A"), scatter, rtol=1e-6)
    spreads = features.spaces.named.std(axis=0)
    assert spreads[3] == pytest.approx(spreads[:3].max(), rel=1e-3)
    assert instrument_ticks(features, "FSC-A", -1e4, 1e4) == {}
    ticks = instrument_ticks(features, "PE-A", -1, 5)
    assert list(ticks.values()) == ["−100", "0", "100", "10³", "10⁴"]
    np.testing.assert_allclose(200 * np.sinh(list(ticks)), [-100, 0, 100, 1e3, 1e4])


@pytest.mark.parametrize("channel", [["Nd142Di", "Er170Di", "Y89Di"], None])
def test_mass_cytometry_is_known_by_its_metals_or_its_zeros(channel):
    values = stained(3)
    values = np.where(values < 0, -np.random.default_rng(0).random(values.shape), values)
    var = pd.DataFrame({"channel": channel} if channel else {}, ["CD19", "CD3", "CD45"])
    recipe = suggest(AnnData(values, var=var))
    assert (recipe.kind, recipe.cofactor) == ("mass", 5)


MASS = {
    **{"Nd142Di": "142Nd_CD19", "Cd114Di": "114Cd_CD45", "Er168Di": "Ki-67", "I127Di": "127I_IdU"},
    **{"Ir191Di": "-191Ir_DNA1", "Pt198Di": "-198Pt_L_D", "Ce140Di": "-EQ4 beads"},
    **{"Pd102Di": "-102Pd", "Pd104Di": "-BC2", "BCKG190Di": "-190BCKG", "Xe131Di": "-Xe131Di"},
}
FLOW = {
    **{"Comp-PE-A": "CD3", "Comp-APC-A": "AF647 CD4", "BV421-A": "PD-1", "GFP-A": "GFP-A"},
    **{"PE-A": "-CD3", "BV421-H": "-PD-1", "BV421-W": "-PD-1", "BV510-A": "-Zombie Aqua"},
    **{"AF-A": "-AF-A", "BUV395-A": "-BUV395-A", "SSC-B-A": "-SSC-B-A", "UMAP_1": "-UMAP_1"},
}
HEIGHTS = {"FL1-H": "CD4", "FL2-H": "CD8", "FL2-A": "-FL2-A", "FL2-W": "-FL2-W"}


@pytest.mark.parametrize("panel", [MASS, FLOW, HEIGHTS])
def test_only_markers_are_used(panel):
    """In these panels, a leading minus marks what should be left out."""
    names = [name.removeprefix("-") for name in panel.values()]
    expected = [not name.startswith("-") for name in panel.values()]
    assert list(channels.markers(names, list(panel))) == expected


def test_added_channels_become_labels_and_pictures(write_fcs):
    added = np.column_stack([np.arange(900) % 3 + 1, stained()[:, :2]])
    path = write_fcs(np.hstack([stained(), added]), [*DYES, "FlowSOM_cluster", "UMAP_X", "UMAP_Y"])
    adata = read(path)
    assert (list(adata.var_names), guess_label(adata.obs)) == (DYES, "FlowSOM_cluster")
    assert stored_pictures(adata) == {"UMAP": ["UMAP_X", "UMAP_Y"]}
    assert read(path, conventions="basic").n_vars == 6


def test_each_channel_of_version_3_2_has_its_own_type(write_fcs):
    rows = [(70_000, 1.5, 1e-3), (3, -2.25, 1e300)]
    data = b"".join(struct.pack(">Ifd", *row) for row in rows)
    types = {"P1DATATYPE": "I", "P3DATATYPE": "D", "P3B": 64}
    path = write_fcs(np.ones((2, 3)), "ABC", big=True, version="3.2", data=data, **types)
    np.testing.assert_array_equal(read(path).X, rows)


def test_files_merge_by_marker_however_it_is_spelled(write_fcs):
    def tube(name, markers, values=None):
        named = {f"P{n}S": marker for n, marker in enumerate(markers, 1)}
        values = np.column_stack([stained() if values is None else values, np.arange(900)])
        return write_fcs(values, [*DYES, "Time"], f"{name}.fcs", **named)

    first = tube("a", ["HLA-DR", "CD8", "CD4"])
    second = tube("b", ["hladr FITC", "CD8α", "CD45"])
    assert list(read([first, second]).var_names) == ["HLA-DR", "CD8", "Time"]
    features = preprocess(read(first))
    placed = project(features, read(second))
    assert placed.missing == ["CD4"]
    np.testing.assert_allclose(placed.spaces.named[:, :2], features.spaces.named[:, :2])
    with pytest.raises(ReadError, match="no marker in common"):
        read([first, tube("c", ["CD19", "CD8b", "CD14"])])
    with pytest.raises(ReadError, match="“d” holds transformed values"):
        read([first, tube("d", ["HLA-DR", "CD8", "CD4"], np.arcsinh(stained() / 150))])


def test_values_that_could_be_either_bring_one_question(user, write_fcs, tmp_path, capsys):
    path = write_fcs(130 * np.arcsinh(stained() / 150) + 250, DYES)
    user.attempt(works.open_files(user.stored(path)))
    assert "already transformed" in user.notice and user.state.recipe.kind == "plain"
    assert user.answer("No, they are raw").state.recipe.kind == "flow"
    user.do(commands.set_cofactor("PE-A", "40"))
    expected = np.arcsinh(user.adata.X[:, 1] / 40)
    np.testing.assert_allclose(user.features.values_of("PE-A"), expected, rtol=1e-5)
    with pytest.raises(UserError, match="number from 0 up"):
        preprocess(user.adata, user.state.recipe.but(cofactors=["PE-A=-1"]))
    assert main(["embed", str(path), "--method", "pca", "--out", str(tmp_path / "o.csv")]) == 0
    assert "--step kind=flow" in capsys.readouterr().err
