"""What a shared file holds, read back without the code that wrote it."""

import json
import re

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.stats import spearmanr

import sciviz_dash as sv
from sciviz_dash.cli import main
from sciviz_dash.exports.share import colourings, commands, parcel
from sciviz_dash.exports.share.arrays import PackedArrays
from sciviz_dash.exports.share.holdings import without_names
from sciviz_dash.session.commands.navigation import toggle_drawer
from tests import data
from tests.shared_file import HOSTILE, SharedFile, home_pose, inflated, patients, unpacked

SECRETS = ["Wexford", "Sarcoidosis", "Lymphoma", "Barcode-", "7.31e+06"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("oncology-ward")
    work = sv.open(data.saved(patients(), folder / "Quillfeather.h5ad"), label="label")
    work.name = "A <b>study</b>"
    work.set_cards("sspca", "hsslda")
    (folder / "sets.gmt").write_text(data.as_gmt(data.gene_sets()))
    work.set_pathways(folder / "sets.gmt")
    return work


def ticks_in(markup):
    if isinstance(markup, dict) and "aria-checked" in markup:
        yield markup["children"], markup["aria-checked"]
    elif isinstance(markup, dict | list):
        for part in markup.values() if isinstance(markup, dict) else markup:
            yield from ticks_in(part)


def shared(work, folder, **options):
    work.share(folder / "shared.html", **options)
    return SharedFile(folder / "shared.html")


@pytest.mark.slow
def test_nothing_that_is_not_in_use_is_anywhere_in_the_file(study, tmp_path):
    file = shared(study, tmp_path)
    everything = file.everything
    assert list(file.colourings("labels", "column")) == ["label", "condition"]
    for secret in [*SECRETS, "oncology-ward", "Quillfeather", str(tmp_path.parent)]:
        assert secret not in everything
    # The sentences that would have named patients are there, without the names.
    assert "(name withheld)" in json.dumps(file.explore["cards"])
    assert "(name withheld)" in json.dumps(file.views[1]["tiles"][0]["cautions"])
    # No array rides along unseen: each is a picture or a colouring that the file shows.
    described = json.dumps(file.views)
    assert [key for key in file.parts if key not in described] == ["content"]


@pytest.mark.slow
def test_a_panels_heatmaps_and_responses_name_no_sample_either(tmp_path):
    adata = data.phospho_panel(doses=("0", "10"), drugs=("none", "vehicle"), n_cells=120)
    adata.obs["sample"] = "Wexford-" + adata.obs["sample"]
    adata.obs = adata.obs.rename(columns={"dose": "condition"}).drop(columns="drug")
    work = sv.open(adata, label="label")
    work.set_cards("pca")
    assert len(work.compare().response)
    file = shared(work, tmp_path)
    titles = [tile["title"] for tile in file.views[1]["tiles"]]
    assert '"heatmap"' in file.everything and any("espon" in title for title in titles)
    assert "Wexford" not in file.everything
    assert "pSTAT5 in Wexford" in shared(work, tmp_path, sample_names=True).everything


@pytest.mark.slow
def test_what_is_asked_for_goes_in(study, tmp_path):
    wanted = ["diagnosis", "record"]
    file = shared(study, tmp_path, columns=wanted, cell_ids=True, sample_names=True)
    assert list(file.colourings("column")) == wanted
    assert [secret for secret in SECRETS if secret not in file.everything] == []
    assert "name withheld" not in file.everything

    file = shared(study, tmp_path, compare=False)
    assert [view["name"] for view in file.views] == ["Explore", "About"]
    assert "treated" not in json.dumps(file.content)


@pytest.mark.slow
def test_pictures_genes_and_tables_are_the_works_own(study, tmp_path):
    file = shared(study, tmp_path, genes=["gene 444"])
    card = file.explore["cards"][0]
    assert procrustes(file.places(home_pose(card)), study.embed("sspca"))[2] < 1e-6
    assert [pose["stop"] for pose in card["poses"] if "judged" in pose] == [card["home"]]
    other = sv.open(patients(), label="label")
    other.set_cards("sspca")
    assert card["slider"]["values"][card["poses"][0]["stop"]] == "0"
    assert procrustes(file.places(card["poses"][0]), other.embed("sspca", lam=0))[2] < 1e-3

    adata = patients()[study.embed("sspca").index]
    genes = file.colourings("gene")
    changes = study.table("changes")
    changed = set(changes[changes["changed"]].index.get_level_values("feature"))
    assert changed and changed | {"Gene 444"} <= set(genes)
    for name in ("Gene 444", *changed):
        per_count = adata[:, name].to_df()[name] / np.asarray(adata.X.sum(axis=1)).ravel()
        assert spearmanr(file.array(genes[name]["inks"]["codes"]), per_count).statistic > 0.99

    shares = study.table("abundance")
    rows = {row["group"]: row["cells"] for row in file.views[1]["tiles"][0]["table"]["rows"]}
    for name, share in shares["mean share in treated"].dropna().items():
        assert f"{share:.1%}" in rows[name]
    assert "INTERFERON RESPONSE" in file.views[1]["tiles"][-1]["table"]["rows"][0]["cells"]


@pytest.mark.slow
def test_users_text_is_never_markup_and_nothing_may_be_fetched(study, tmp_path):
    file = shared(study, tmp_path)
    assert HOSTILE in [entry["name"] for entry in file.colourings("labels")["label"]["entries"]]
    assert "hacked" not in file.html and "<title>A &lt;b&gt;study&lt;/b&gt;</title>" in file.html
    [policy] = re.findall(r'<meta http-equiv="Content-Security-Policy" content="(.*?)"', file.html)
    rules = {name: rest for name, *rest in map(str.split, policy.split(";"))}
    assert rules.pop("default-src") == ["'none'"]
    assert all(source.startswith("'sha256-") for source in rules.pop("script-src"))
    assert set().union(*rules.values()) <= {"'none'", "data:", "'unsafe-inline'"}


@pytest.mark.slow
def test_of_too_many_cells_rare_types_stay_whole_and_the_file_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(parcel, "MOST_CELLS", 500)
    table = data.table(3000).assign(age=np.arange(3000) % 61 + 20.5)
    table.loc[:24, "label"] = "Rare"
    work = sv.open(table, label="label", steps={"unticked": ["age"]})
    work.set_cards("pca")
    file = shared(work, tmp_path)
    labels = file.colourings("labels")["label"]
    sizes = {entry["name"]: entry["size"] for entry in labels["entries"]}
    assert sizes == table["label"].value_counts().to_dict()
    [rare] = [entry["code"] for entry in labels["entries"] if entry["name"] == "Rare"]
    codes = file.array(labels["inks"]["codes"])
    assert (len(codes), np.count_nonzero(codes == rare)) == (500, 25)
    assert "500 of the 3,000 cells" in file.explore["subset"]
    # A column of numbers that was left out of the analysis is no marker.
    assert sorted(file.colourings("gene", "column")) == [f"CD{at}" for at in range(1, 7)]


@pytest.mark.slow
def test_cells_without_labels_share_the_cards_that_need_none_and_the_telling_genes(tmp_path):
    adata = data.counts(genes=900)
    adata.obs = adata.obs[[]]
    work = sv.open(adata)
    file = shared(work, tmp_path)
    assert [card["title"] for card in file.explore["cards"]] == ["tPCA"]
    assert "“ssPCA”" in work.messages[-1]
    assert set(adata.var_names[:30]) <= set(file.colourings("gene"))


@pytest.mark.slow
def test_a_well_known_marker_goes_in_though_it_marks_nothing_here(tmp_path):
    adata = data.counts(genes=400)
    adata.var_names = [*adata.var_names[:-2], "Gfap", "Xyz1"]
    work = sv.open(adata)
    work.set_cards("pca")
    assert {"Gfap", "Xyz1"} & set(shared(work, tmp_path).colourings("gene")) == {"Gfap"}


@pytest.mark.slow
def test_without_room_only_the_users_own_genes_go_in(study, tmp_path, monkeypatch):
    monkeypatch.setattr(colourings, "_MOST_PACKED_BYTES", 0)
    assert list(shared(study, tmp_path, genes=["Gene 7"]).colourings("gene")) == ["Gene 7"]
    assert "of lower rank stayed out" in study.messages[-1]


@pytest.mark.slow
@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("columns", [["cell_type"], []])
def test_counts_on_disk_are_shared_from_the_command_line(columns, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(parcel, "MOST_CELLS", 200)
    adata = data.counts(genes=900)
    adata.obs = adata.obs[columns]
    source, out = data.saved(adata, tmp_path / "counts.h5ad"), tmp_path / "a.html"
    gene = adata.var_names[800]
    assert main(["share", str(source), "--gene", gene, "--cell-ids", "--out", str(out)]) == 0
    assert "200 of 300 cells" in capsys.readouterr().err
    file = SharedFile(out)
    [layer] = home_pose(file.explore["cards"][0])["cells"]["layers"]
    drawn = adata[json.loads(file.parts[layer["names"]])].to_df()
    for name in (gene, adata.var_names[0]):
        shades = file.array(file.colourings("gene")[name]["inks"]["codes"])
        assert spearmanr(shades, drawn[name] / drawn.sum(axis=1)).statistic > 0.99


def test_a_slip_in_the_options_is_refused_before_anything_is_written(study, tmp_path):
    with pytest.raises(sv.UserError, match="no column “diagnoses”"):
        study.share(tmp_path / "a.html", columns=["diagnoses"])
    with pytest.raises(sv.UserError, match="Not in this data: “Absent1”"):
        study.share(tmp_path / "a.html", genes=["Gene 1", "Absent1"])
    with pytest.raises(sv.UserError, match="no lesson “tour”"):
        sv.share_lesson("tour", tmp_path / "a.html")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_drawer_lists_what_the_file_then_holds(user, tmp_path):
    user.upload(data.saved(patients(), tmp_path / "ward.h5ad"))
    user.do(toggle_drawer("share"), commands.share_column("diagnosis", True))
    user.do(commands.share_column("condition", False), commands.share_part("compare", False))
    user.attempt(commands.share_genes("Absent2, Absent1"))
    assert "“Absent2”, “Absent1”" in user.notice
    ticks = dict(ticks_in(json.loads(user.settle().text("drawer"))))
    assert {"donor", "record", "Cell ids"} < set(ticks)
    assert [name for name, state in ticks.items() if state == "true"] == ["diagnosis"]
    file = SharedFile(user.export(commands.export_shared()))
    assert list(file.colourings("column")) == ["diagnosis"]
    assert "Wexford" not in file.everything and len(file.views) == 2


def test_names_are_withheld_only_where_they_are_names():
    sentence = "2 of 8 samples: B (sample 2), T (batch 12). Left out “2”, “2 · a”."
    assert without_names(sentence, ["2", "12", "2 · a"]).replace("(name withheld)", "_") == (
        "2 of 8 samples: B (sample _), T (batch _). Left out _, _."
    )


def test_a_far_outlier_keeps_its_place_and_so_do_the_others():
    places = np.random.default_rng(0).normal(size=(2000, 2))
    places[0] = (300, -5)
    arrays = PackedArrays()
    key = arrays.add(places, "<f4")
    assert np.abs(unpacked(inflated(arrays.texts[key]), arrays.scales[key]) - places).max() < 0.003
