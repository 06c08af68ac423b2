"""What a user typed or set stays through other changes, or they are told."""

import json

import numpy as np
import pandas as pd
import pytest

from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import cards, figure, labels, navigation, study, tuning, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.document import Document
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.steps.arcsinh import from_entries
from tests import data


def name_and_sub_cluster(user):
    user.do(labels.rename_class(user.class_id("B"), "Mine"))
    user.do(labels.recolour_class(user.class_id("Mine"), "#123456")).select("T")
    user.do(data_commands.re_embed(), labels.choose_clustering("kmeans"), labels.find_clusters(2))
    return user.do(data_commands.use_all_cells())


def test_names_outlive_sub_clustering_and_a_new_limit(counts):
    names = name_and_sub_cluster(counts).names
    assert set(names) == {"Mine", "NK", "Sub-cluster 1", "Sub-cluster 2"}
    assert counts.do(study.set_limit("min_counts", "200")).names == names
    assert counts.state.labels.colours[0] == "#123456"
    assert len(set(counts.state.labels.colours)) == 4


def test_a_look_at_another_class_leaves_the_sub_clusters_in_the_menu_as_they_were(counts):
    names = name_and_sub_cluster(counts).names
    counts.select("NK").do(data_commands.re_embed(), data_commands.use_all_cells())
    assert counts.do(labels.use_column(None), labels.use_own_labels("Sub-clusters")).names == names


def test_sub_clusters_saved_in_format_2_keep_their_names_too(counts):
    stored = json.loads(Document(state=name_and_sub_cluster(counts).state).model_dump_json())
    old = stored["state"]["labels"]
    old["clustering"] = old.pop("sub_clustering")
    opened = Document.parse(json.dumps(stored | {"format": 2}).encode()).state.labels
    assert opened.clustering is None
    assert opened.sub_clustering == Clustering(algorithm="kmeans", n_clusters=2)


def drop_sheet(user, path, **columns):
    return user.upload(data.saved(pd.DataFrame(columns), path / "sheet.csv"))


def facts(user, fact):
    """Each donor's value, read from its cells."""
    design = user.context.need(dataset(user.state.source)).design
    obs = user.adata.obs
    return obs.groupby("donor", observed=True)[getattr(design, fact)].first().tolist()


def test_a_sheet_replaces_the_typed_values_that_it_states_and_says_so(counts, tmp_path):
    counts.do(study.set_fact("condition", "d0", "typed"), study.set_fact("batch", "d1", "mine"))
    counts.do(study.set_fact("condition", "d3", "spared"))
    sheet = {"donor": ["d0", "d1", "d2"], "condition": ["ctrl", "ctrl", "stim"]}
    drop_sheet(counts, tmp_path, **sheet)
    assert facts(counts, "condition") == ["ctrl", "ctrl", "stim", "spared"]
    assert facts(counts, "batch")[1] == "mine"
    assert "replaced what you typed for “condition of d0: typed”." in counts.notice

    assert facts(counts.do(study.set_fact("condition", "d1", "later")), "condition")[1] == "later"
    assert facts(drop_sheet(counts, tmp_path, **sheet), "condition")[1] == "ctrl"
    assert facts(counts.do(works.undo()), "condition")[1] == "later"


def test_labels_that_were_typed_conditions_follow_the_sheet(counts, tmp_path):
    donors = ["d0", "d1", "d2", "d3"]
    drop_sheet(counts, tmp_path, donor=donors, condition=list("aabb"))
    counts.do(labels.use_column("condition"), study.set_fact("condition", "d0", "c"))
    assert set(counts.names) == set("abc")
    assert set(drop_sheet(counts, tmp_path, donor=donors, condition=list("xxyy")).names) == {*"xy"}


def test_typed_values_follow_their_cells_when_samples_get_other_names(counts, tmp_path):
    counts.do(study.set_fact("batch", "d1", "mine"))
    drop_sheet(counts, tmp_path, donor=["d0", "d1", "d2", "d3"], sample=["s3", "s2", "s1", "s0"])
    assert facts(counts, "batch")[1] == "mine" and "typed" not in counts.notice
    counts.do(study.set_role("batch", "cell_type"))
    assert "no longer holds what you typed for “batch of s2: mine”" in counts.notice


def test_ticks_and_limits_outlive_another_kind_of_values_and_another_input(user, tmp_path):
    adata = data.counts()
    adata.layers["again"] = adata.X.copy()
    adata.obsm["X_pca"] = np.random.default_rng(0).normal(size=(300, 5))
    user.upload(data.saved(adata, tmp_path / "counts.h5ad"))
    user.do(data_commands.tick_feature("MS4A1", False), study.set_limit("min_counts", "250"))
    own = user.do(data_commands.set_step("log", False)).state.recipe
    rows = list(user.features.rows)

    user.do(data_commands.override_guess("matrix", "layers/again"))
    assert list(user.features.rows) == rows and "MS4A1" not in user.features.names
    assert list(user.do(data_commands.override_guess("kind", "logged")).features.rows) == rows
    user.do(data_commands.override_guess("kind", "plain"))
    assert "Fewest counts a cell" in user.notice and "MS4A1" not in user.features.names
    user.do(data_commands.override_guess("matrix", "obsm/X_pca"))
    assert user.do(data_commands.override_guess("matrix", "X")).state.recipe == own

    user.do(study.set_limit("min_counts", ""), data_commands.override_guess("kind", "logged"))
    assert len(user.do(data_commands.override_guess("kind", "counts")).features.rows) == 300


def test_a_typed_cofactor_comes_back_with_its_kind_of_values(user, tmp_path):
    user.upload(*data.blood_tubes(tmp_path, 1))
    suggested = from_entries(user.state.recipe.cofactors)
    user.do(data_commands.set_cofactor("CD3", "315"), data_commands.override_guess("kind", "plain"))
    assert "cofactor" in user.notice and not user.state.recipe.cofactors
    user.do(data_commands.override_guess("kind", "flow"))
    assert from_entries(user.state.recipe.cofactors) == suggested | {"CD3": 315}


def test_a_limit_on_genes_is_not_put_on_proteins(user, tmp_path):
    adata = data.counts()
    adata.var["feature_types"] = ["Antibody Capture"] * 12 + ["Gene Expression"] * 228
    user.upload(data.saved(adata, tmp_path / "cite.h5ad")).do(study.set_limit("min_genes", "100"))
    rows = list(user.features.rows)
    assert len(user.do(data_commands.override_guess("modality", "protein")).features.rows) > 250
    assert list(user.do(data_commands.override_guess("modality", "rna")).features.rows) == rows


@pytest.mark.parametrize("weight", [0.4, cards.new_card("sspca", as_published=True).values["lam"]])
def test_as_published_spares_the_users_own_values(counts, weight):
    counts.do(cards.set_parameter(0, "lam", weight), cards.set_parameter(2, "metric", "silhouette"))
    before = [card.settings for card in counts.state.cards]
    published = counts.do(cards.use_published_methods(True)).state
    assert published.as_published and published.card(0).values["lam"] == weight
    after = counts.do(cards.use_published_methods(False)).state.cards
    assert [card.settings for card in after] == before


def test_as_published_can_be_unticked_when_only_the_users_option_stands_in_the_way(counts):
    counts.do(cards.remove_card(0), cards.set_parameter(2, "metric", "silhouette"))
    assert not counts.do(cards.use_published_methods(False)).state.as_published
    counts.do(cards.use_published_methods(True))
    assert counts.state.card(2).values["metric"] == "silhouette"


def test_comparing_all_cells_together_leaves_the_labels_on(user):
    types = user.do(works.open_source(Source(sample="study"))).names
    assert user.do(labels.compare_within("all")).names == types
    assert user.state.compared == "all"
    assert user.do(labels.use_column(user.state.labels.column)).state.compared == "classes"


def test_a_panel_added_in_a_lesson_is_kept(user):
    user.do(works.start_lesson("6-noise", 0)).do(
        figure.add_to_figure((ask_for("picture", card=0),))
    )
    lesson = user.state.id
    assert "figure panels that you made" in user.do(works.turn_lesson(1)).notice
    assert len(user.do(works.resume(lesson)).state.subfigures) == 1


@pytest.mark.parametrize(
    "replace_and_restore",
    [
        [cards.set_method(2, "pca"), cards.set_method(2, "hsslda")],
        [cards.tick_method("hsslda", False), cards.tick_method("hsslda", True)],
    ],
)
def test_a_chain_follows_its_source_card_when_that_comes_back(counts, replace_and_restore):
    counts.do(cards.set_method(0, "umap"), cards.chain(0, "hsslda"))
    counts.do(cards.mark_feature(2, "MS4A1", "pinned"), *replace_and_restore)
    [source] = [card for card in counts.state.cards if card.method == "hsslda"]
    assert counts.state.card(0).links[0].values["pinned"] == ()
    counts.do(cards.remove_card(1))
    counts.do(cards.duplicate_card(source.id), cards.mark_feature(source.id, "GENE1", "pinned"))
    copy = counts.state.cards[-1]
    counts.do(cards.mark_feature(copy.id, "GENE2", "pinned"))
    assert counts.state.card(0).links[0].values["pinned"] == ("GENE1",)


def test_auto_tune_limits_a_verdict_only_while_its_values_and_labels_remain(user, tmp_path):
    table = data.table(240).assign(other=np.repeat(["x", "y"], 120))
    user.upload(data.saved(table, tmp_path / "table.csv")).do(labels.use_column("label"))
    user.do(navigation.enlarge(0, None), tuning.auto_tune(), tuning.apply_candidate(2))
    tuned = user.state.card(0).values["lam"]

    def is_limited():
        return "Auto-tune never saw" in user.settle().text("notes-0"), len(
            user.verdict().picture.rows
        )

    said, n_unseen = is_limited()
    assert said and n_unseen < 120
    user.do(labels.rename_class(user.class_id("B"), "NK"))
    assert is_limited()[0]
    user.do(labels.use_column("other"))
    assert is_limited() == (False, 240)
    user.do(labels.use_column("label"), cards.set_parameter(0, "lam", 0.33))
    assert is_limited() == (False, 240)
    user.do(cards.set_parameter(0, "lam", tuned))
    assert is_limited() == (True, n_unseen)
