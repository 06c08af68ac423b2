"""The Cell types view: markers of every class, splitting, and suggested names."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.analysis import markers, naming
from sciviz_dash.exhibits.colourings import groups_for
from sciviz_dash.exports import exporting
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cell_types, labels, navigation, selecting, works
from sciviz_dash.web.cell_types.view import TILES
from tests import data

LISTS = {
    "B": ["ms4a1", "GENE1", "GENE2"],
    "NK": ["GENE10", "GENE11", "ENSG00000000012"],
    "T": ["GENE20", "GENE21", "GENE22", "ABSENT"],
    "Other": ["GENE100", "GENE101", "GENE102"],
}
PAIRS = [(name, gene) for name, genes in LISTS.items() for gene in genes]
FORMS = {
    "lists.gmt": "".join("\t".join([name, "na", *genes]) + "\n" for name, genes in LISTS.items()),
    "columns.csv": pd.DataFrame({k: pd.Series(v) for k, v in LISTS.items()}).to_csv(index=False),
    "rows.csv": "".join(",".join([name, *genes]) + "\n" for name, genes in LISTS.items()),
    "pairs.tsv": "".join(f"{gene}\t{name}\n" for name, gene in PAIRS),
    "joined.csv": "tissueType,cellName,geneSymbolmore1\n"
    + "".join(f'Blood,{name},"{",".join(genes)}"\n' for name, genes in LISTS.items()),
    "seurat.csv": "p_val,avg_log2FC,cluster,gene\n"
    + "".join(f"{gene},0,2,{name},{gene}\n" for name, gene in PAIRS)
    + "".join(f"GENE{at},0,-2,B,GENE{at}\n" for at in range(10, 30)),
}


@pytest.fixture
def clustered(counts):
    counts.do(labels.choose_clustering("kmeans"), labels.find_clusters(3))
    return counts.do(navigation.go_to("types"))


def written(folder, name, text=None):
    (folder / name).write_text(text or FORMS[name])
    return folder / name


def suggested(user):
    """Each cell's suggested name, or None."""
    origin = user.state.marker_lists or user.state.reference
    found = user.context.need(
        queries.suggestions(user.state.data, user.state.packed_labels, origin)
    )
    return [found[c].name if c in found and found[c].is_sure else None for c in user.y]


@pytest.mark.parametrize("dense", [False, True])
def test_every_class_is_profiled_as_pandas_would(dense):
    values = sv.preprocess(data.counts()).expression.values
    table = pd.DataFrame(values.toarray().astype(float))
    y = np.where(np.arange(300) < 20, -1, 2 * (np.arange(300) % 3))
    found = markers.class_profiles(values.toarray() if dense else values, y)
    assert found.codes.tolist() == [0, 2, 4]
    np.testing.assert_allclose(found.mean, table.groupby(y).mean()[1:], 1e-5)
    np.testing.assert_allclose(found.detected, (table > 0).groupby(y).mean()[1:], 1e-5)
    own, rest = table[y == 2], table[y != 2]
    d = (own.mean() - rest.mean()) / np.sqrt((own.var() + rest.var()) / 2)
    np.testing.assert_allclose(found.effect[1, 10:20], d[10:20], 1e-5)
    assert set(found.ranked[1][:10]) == set(range(10, 20))


@pytest.mark.parametrize("form", FORMS)
def test_a_dropped_list_of_markers_suggests_the_right_names(clustered, tmp_path, form):
    clustered.upload(written(tmp_path, form))
    assert suggested(clustered) == list(clustered.adata.obs["cell_type"])


@pytest.mark.parametrize("form", ["lists.gmt", "joined.csv", "seurat.csv"])
def test_markers_are_taken_as_such_in_any_view_and_are_saved(counts, tmp_path, form):
    counts.upload(written(tmp_path, form))
    assert counts.tab.screen.task == "types"
    saved = counts.export(exporting.export_workspace())
    counts.do(works.open_source(Source(sample="noise"))).upload(saved)
    assert suggested(counts) == counts.names


def test_other_drops_in_this_view_keep_their_meaning(clustered, tmp_path):
    table = pd.DataFrame({"cell": clustered.adata.obs_names, "mine": ["MS4A1", "GENE1"] * 150})
    clustered.upload(data.saved(table, tmp_path / "labels.csv"))
    assert clustered.state.labels.name == "mine" and clustered.state.marker_lists is None
    clustered.upload(data.saved(data.table().drop(columns="cell_id"), tmp_path / "panel.csv"))
    assert clustered.state.title == "panel"


def test_a_list_for_another_species_is_refused_with_an_example(clustered, tmp_path):
    files = clustered.stored(written(tmp_path, "fly.gmt", "glia\tna\trepo\tgcm\n"))
    assert "such as repo, gcm" in clustered.attempt(works.open_files(files)).notice
    assert clustered.state.marker_lists is None


def test_a_reference_names_its_own_types_only_and_can_be_opened_instead(clustered, tmp_path):
    other = data.counts(seed=1)
    other = other[other.obs["cell_type"] != "NK", np.arange(240)[::-1]].copy()
    clustered.attempt(works.open_files(clustered.stored(data.saved(other, tmp_path / "r.h5ad"))))
    truth = clustered.adata.obs["cell_type"]
    assert suggested(clustered) == [None if name == "NK" else name for name in truth]
    assert clustered.answer("Open it as data instead").state.title == "r"


def test_a_panel_is_named_by_what_it_has_and_lacks(user, tmp_path):
    user.upload(data.saved(data.table(), tmp_path / "panel.csv")).do(navigation.go_to("types"))
    user.upload(written(tmp_path, "types.csv", "one,CD1+,CD2-\ntwo,CD2+\nnone,CD3+,CD1+\n"))
    assert suggested(user)[:3] == ["one", "two", None]
    [plot] = TILES["dots"].parts(user.context)[1].plots
    medians = data.table().groupby("label")["CD1"].median()
    column = list(plot.exhibit.chart.x.named).index("CD1")
    shades = plot.exhibit.chart.marks[0].shades[:, column]
    np.testing.assert_allclose(shades, (medians - medians.min()) / np.ptp(medians), atol=1e-5)


def test_random_lists_and_lists_that_fit_alike_give_no_name():
    expression = sv.preprocess(data.counts(genes=2000)).expression
    found = markers.class_profiles(expression.values, np.arange(300) % 3)

    def names(lists):
        offers = naming.suggest_names(found, expression.names, naming.located(expression, lists))
        return [offer.name for offer in offers.values() if offer.is_sure]

    rng = np.random.default_rng(0)
    draws = [{str(n): rng.choice(expression.names, n) for n in (1, 3, 10, 50)} for _ in range(60)]
    assert sum(bool(names(lists)) for lists in draws) <= 3
    assert names({"a": ["GENE1", "GENE2"], "b": ["GENE3", "GENE4"]}) == []
    assert names({"wide": ["GENE1", "GENE2"], "narrow": ["GENE1", "GENE2", "GENE3"]}) == ["narrow"]
    assert names({"wide": ["GENE1", "GENE2"], "narrow": ["GENE1", "GENE2", "GENE11"]}) == ["wide"]


def test_names_are_accepted_at_once_but_not_over_one_just_typed(counts):
    offers = [
        (counts.class_id(old), old, new) for old, new in [("B", "T"), ("T", "B"), ("NK", "X")]
    ]
    counts.do(labels.rename_class(counts.class_id("NK"), "Mine"), cell_types.accept_names(offers))
    assert counts.names[:3] == ["T", "Mine", "B"]


def accept_all(user):
    """The command on the page's button, or None if there is none."""
    tile = user.settle().text("tile-0")
    button = re.search(r'"Accept all \d+".*?"data-command": (".*?[^\\]")', tile)
    return button and Command(json.loads(button[1]))


def test_accept_all_neither_replaces_nor_adds_to_a_typed_name(clustered, tmp_path):
    user = clustered.upload(written(tmp_path, "lists.gmt"))
    b, nk, _ = (user.class_id(name) for name in user.names[:3])
    shown_before_typing = accept_all(user)
    user.do(labels.rename_class(b, "T"), labels.rename_class(nk, "Mine"))
    typed = user.names
    assert accept_all(user) is None
    assert user.do(shown_before_typing).names == typed and "not used" in user.notice
    user.do(labels.rename_class(b, "Also mine"))
    assert user.do(accept_all(user)).names[:3] == ["Also mine", "Mine", "T"]


def test_a_type_that_is_not_listed_is_offered_only_its_closest(user, tmp_path):
    """NK shares most of the markers of CD8 T, and lacks GENE20."""
    adata = data.counts()
    values = adata.X.toarray()
    values[2::3, 10:14] = values[1::3, 10:14]
    adata.X = values
    adata.obs["cell_type"] = [f"Cluster {at % 3 + 1}" for at in range(300)]
    user.upload(data.saved(adata, tmp_path / "a.h5ad")).do(navigation.go_to("types"))
    lists = "B,MS4A1,GENE1\nCD8 T,GENE20,GENE10,GENE11,GENE12,GENE13\n"
    tile = user.upload(written(tmp_path, "lists.csv", lists)).settle().text("tile-0")
    assert "Closest listed" in tile and "but has little GENE20" in tile
    assert user.do(accept_all(user)).names[:3] == ["B", "Cluster 2", "CD8 T"]


def test_a_broad_list_names_each_of_its_subtypes():
    expression = sv.preprocess(data.counts()).expression
    profiles = markers.class_profiles(expression.values, np.arange(300) % 3)
    mean = profiles.mean.copy()
    mean[2, 10:13] = mean[1, 10:13]  # The two share three markers, and have one each.
    effect = profiles.effect.copy()
    effect[2, 10:13] = effect[1, 10:13]
    ranked = [*profiles.ranked[:2], np.append(profiles.ranked[2], [10, 11, 12])]
    alike = replace(profiles, mean=mean, effect=effect, ranked=ranked)
    lists = naming.located(expression, {"broad": [f"GENE{at}" for at in (10, 11, 12, 13, 20)]})
    offers = naming.suggest_names(alike, expression.names, lists)
    assert [code for code, offer in offers.items() if offer.is_sure] == [1, 2]
    lists = naming.located(expression, {"T": [f"GENE{at}" for at in (20, 10, 11, 12, 13)]})
    offers = naming.suggest_names(alike, expression.names, lists)
    assert offers[1].closest and offers[1].missing == ("GENE20",) and offers[2].is_sure


def test_the_species_follows_the_data_and_the_tissue_is_asked_for(clustered, tmp_path):
    rows = [f"Hs,Blood,{name},{gene}" for name, gene in PAIRS]
    rows += [f"Mm,Blood,Mouse {name},{gene}" for name, gene in PAIRS]
    rows += [f"Hs,Brain,Microglia,GENE{at}" for at in (1, 2, 3)]
    text = "\n".join(["species,organ,cell type,symbol", *rows])
    user = clustered.upload(written(tmp_path, "all.csv", text))
    assert accept_all(user) is None and "Which tissue?" in user.text("tile-0")
    user.do(cell_types.choose_marker_rows("tissue", "Blood"))
    assert user.do(accept_all(user)).names == list(user.adata.obs["cell_type"])


def test_the_columns_are_shown_and_can_be_changed(clustered, tmp_path):
    rows = [f'Lymphoid {name},{name},"{",".join(genes)}"' for name, genes in LISTS.items()]
    user = clustered.upload(written(tmp_path, "a.csv", "\n".join(["type,code,genes", *rows])))
    assert "types from “type”, markers from “genes”" in user.settle().text("tile-0")
    user.do(cell_types.set_marker_role(2, "unused"), navigation.toggle_drawer("markers")).settle()
    assert "No column" in user.text("tile-0") and "Lymphoid B" in user.text("drawer")
    user.do(cell_types.set_marker_role(2, "markers"), cell_types.set_marker_role(1, "types"))
    saved = user.export(exporting.export_workspace())
    user.do(works.open_source(Source(sample="noise"))).upload(saved)
    assert suggested(user) == list(user.adata.obs["cell_type"])


@pytest.mark.parametrize("task", ["explore", "types"])
@pytest.mark.parametrize("without", [["label"], ["label", "cell_id"]])
def test_more_cells_of_the_same_panel_are_not_markers(user, tmp_path, task, without):
    user.upload(data.saved(data.table(seed=1), tmp_path / "first.csv")).do(navigation.go_to(task))
    user.upload(data.saved(data.table().drop(columns=without), tmp_path / "values.csv"))
    assert user.state.title == "values" and user.state.marker_lists is None


@pytest.mark.parametrize("heading", ["barcode", "", "cell_id"])
def test_labels_that_are_named_after_markers_are_still_labels(counts, tmp_path, heading):
    gates = np.resize([f"GENE{at}" for at in range(1, 6)], 300)
    table = pd.DataFrame({heading: counts.adata.obs_names, "gate": gates})
    assert counts.upload(data.saved(table, tmp_path / "labels.csv")).names == list(gates)


def test_a_sheet_that_names_sorted_markers_is_still_a_sheet(counts, tmp_path):
    rows = [f"d{at},GENE{at + 1}" for at in range(4)]
    counts.upload(written(tmp_path, "sheet.csv", "\n".join(["donor,sorted", *rows])))
    assert counts.state.marker_lists is None and "sorted" in counts.adata.obs


def test_a_merged_class_splits_into_its_types_and_undo_puts_it_back(counts):
    counts.do(cell_types.merge_class(counts.class_id("T"), counts.class_id("B")))
    counts.do(cell_types.split_class(counts.class_id("B")))
    assert counts.state.labels.classes == ("B 1", "B 2", "NK") and counts.state.labels.derived
    assert counts.names == counts.names[:3] * 100 and len(set(counts.names)) == 3
    assert counts.do(works.undo()).state.labels.classes == ("B", "NK")


def test_pasted_genes_are_plotted_and_scored_and_strangers_are_named(counts):
    counts.attempt(cell_types.plot_genes('c("gene10", "MS4A1", "NOPE")'))
    genes = counts.state.plotted_genes
    assert genes == ("GENE10", "MS4A1") and "NOPE" in counts.notice
    [plot] = TILES["dots"].parts(counts.context)[1].plots
    assert tuple(plot.exhibit.chart.x.named) == genes
    values = pd.DataFrame({gene: counts.features.values_of(gene) for gene in genes})
    score = counts.context.need(queries.gene_score(counts.state.data, genes))
    expected = ((values - values.mean()) / values.std()).mean(axis=1)
    np.testing.assert_allclose(score, expected, atol=1e-5)
    counts.do(selecting.colour_by(cell_types.score_of(genes)), cell_types.plot_genes("GENE20"))
    assert (
        groups_for(counts.context, counts.state.colouring, counts.context.views[0]).title
        == "Score of GENE20"
    )


@pytest.mark.slow
def test_nk_cells_are_not_surely_cd8_t_cells_in_real_blood(shared):
    adata = sv.read(shared / "data/pbmc3k.h5ad")
    features = sv.preprocess(adata)
    types = adata.obs[guess_label(adata.obs)].iloc[features.rows].cat
    profiles = markers.class_profiles(features.expression.values, types.codes.to_numpy())
    lists = {"CD8 T": ["CD8A", "CD8B", "NKG7", "CCL5", "GZMA"], "B": ["MS4A1", "CD79A"]}
    located = naming.located(features.expression, lists)
    offers = naming.suggest_names(profiles, features.expression.names, located)
    by_type = {types.categories[code]: offer for code, offer in offers.items()}
    assert {name for name, offer in by_type.items() if offer.is_sure} == {"CD8 T", "B"}
    assert by_type["NK"].name == "CD8 T" and set(by_type["NK"].missing) == {"CD8A", "CD8B"}
