"""The Cell types view: markers of every class, splitting, and suggested names."""

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.analysis import markers, naming
from sciviz_dash.queries import cell_types as queries
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import cell_types, labels, navigation, selecting, works
from sciviz_dash.web import exporting
from sciviz_dash.web.explore.colourings import groups_for
from sciviz_dash.web.types.view import TILES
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
    return [found[c].name if c in found and not found[c].rivals else None for c in user.y]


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


def test_only_a_gmt_is_taken_as_markers_in_any_view_and_it_is_saved(counts, tmp_path):
    counts.upload(written(tmp_path, "lists.gmt"))
    assert counts.tab.screen.task == "types"
    saved = counts.export(exporting.export_workspace())
    counts.do(works.open_source(Source(sample="noise"))).upload(saved)
    assert suggested(counts) == counts.names


def test_other_drops_in_this_view_keep_their_meaning(clustered, tmp_path):
    table = pd.DataFrame({"cell": clustered.adata.obs_names, "mine": ["MS4A1", "GENE1"] * 150})
    clustered.upload(data.saved(table, tmp_path / "labels.csv"))
    assert clustered.state.labels.name == "mine" and clustered.state.marker_lists is None
    clustered.upload(data.saved(data.table().drop(columns="cell_id"), tmp_path / "panel.csv"))
    assert clustered.state.title == "panel.csv"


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
    assert clustered.answer("Open it as data instead").state.title == "r.h5ad"


def test_a_panel_is_named_by_what_it_has_and_lacks(user, tmp_path):
    user.upload(data.saved(data.table(), tmp_path / "panel.csv")).do(navigation.go_to("types"))
    user.upload(written(tmp_path, "types.csv", "one,CD1+,CD2-\ntwo,CD2+\nnone,CD3+,CD1+\n"))
    assert suggested(user)[:3] == ["one", "two", None]
    [plot] = TILES["dots"].content(user.context).plots
    medians = data.table().groupby("label")["CD1"].median()
    column = list(plot.exhibit.chart.x.named).index("CD1")
    shades = plot.exhibit.chart.marks[0].shades[:, column]
    np.testing.assert_allclose(shades, (medians - medians.min()) / np.ptp(medians), atol=1e-5)


def test_random_lists_and_lists_that_fit_alike_give_no_name():
    expression = sv.preprocess(data.counts(genes=2000)).expression
    found = markers.class_profiles(expression.values, np.arange(300) % 3)

    def names(lists):
        offers = naming.suggest_names(found, expression.names, naming.located(expression, lists))
        return [offer.name for offer in offers.values() if not offer.rivals]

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
    [plot] = TILES["dots"].content(counts.context).plots
    assert tuple(plot.exhibit.chart.x.named) == genes
    values = pd.DataFrame({gene: counts.features.values_of(gene) for gene in genes})
    score = counts.context.need(queries.gene_score(counts.state.data, genes))
    expected = ((values - values.mean()) / values.std()).mean(axis=1)
    np.testing.assert_allclose(score, expected, atol=1e-5)
    counts.do(selecting.colour_by(cell_types.score_of(genes)), cell_types.plot_genes("GENE20"))
    assert groups_for(counts.context, counts.state.colouring).title == "Score of GENE20"
