"""From a file to pictures and verdicts, through the app's own queries and commands."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from sciviz_dash.errors import UserError
from sciviz_dash.methods import catalogue
from sciviz_dash.metrics.blas import one_blas_thread
from sciviz_dash.queries import findings, verdicts
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import Link
from sciviz_dash.records import pack
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session.commands import cards, labels, navigation, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.web.details import tabs
from sciviz_dash.web.exchange import Frame
from tests import data

ESTIMATORS = [
    pytest.param(key, marks=[pytest.mark.slow] if entry.slow else [])
    for key, entry in catalogue.available().items()
    if entry.estimator
]


def splits(user):
    found = user.state.labels
    return user.context.need(verdicts.cluster_splits(user.state.data, found.packed))


@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_method_separates_clear_types_in_2d_and_3d(counts, method):
    counts.do(cards.set_method(0, method))
    # Two non-negative parts cannot give each of three types its own.
    assert counts.verdict().accuracy.value > (2 / 3 if method == "nmf" else 0.9)
    counts.do(cards.set_3d(0, True))
    assert counts.coordinates().shape == (300, 3) and np.isfinite(counts.coordinates()).all()


@pytest.mark.parametrize("method", [key for key in catalogue.available() if key != "cpm"][:-2])
def test_the_catalogues_defaults_are_the_estimators(method):
    entry = catalogue.lookup(method)
    own = entry.estimator_class().get_params()
    assert all(own[p.name] in (p.default, None) for p in entry.parameters)


@pytest.mark.parametrize(
    "method", [*catalogue.HEADLINE, pytest.param("chained", marks=pytest.mark.slow)]
)
def test_changing_hidden_cells_labels_moves_nothing(counts, method):
    counts.do(cards.set_method(0, "tsne" if method == "chained" else method))
    state, solver = counts.state, counts.context.results
    view = counts.context.views[0].but(labels=state.labels.packed)
    view = view.but(links=[Link(method="hsslda")]) if method == "chained" else view
    fold = solver.need(verdicts.folds(state.data, view.labels, state.check))[0]

    def placed(relabelled):
        codes = state.labels.codes.copy()
        codes[relabelled] = np.random.default_rng(0).integers(3, size=len(relabelled))
        return verdicts.held_out_picture(solver, view.but(labels=pack(codes)), fold).coordinates

    np.testing.assert_array_equal(placed(fold.hidden), placed([]))
    assert np.array_equal(placed(fold.seen), placed([])) == (method == "tpca")


@pytest.mark.parametrize("method", catalogue.HEADLINE)
def test_other_work_in_the_process_changes_no_bit_of_a_picture(counts, method):
    query = picture(counts.do(cards.set_method(0, method)).context.views[0])
    counts.settle()
    alone = Solver(counts.workspace.uploads.locate).need(query)
    with one_blas_thread():  # as while another job is at work
        beside_another = Solver(counts.workspace.uploads.locate).need(query)
    np.testing.assert_array_equal(alone.coordinates, beside_another.coordinates)


def test_the_same_view_gives_the_same_picture_by_any_path(counts):
    moves = [(0, "lam", [0, 1, 0.3]), (1, "w", [0.1, 0.9, 0.4]), (3, "gamma", [90, 2])]
    for card, name, values in moves:
        for value in values:
            move = cards.set_parameter(card, name, value)
            reply = counts.ask(frame=Frame(order=counts.order(move), card=card))
            assert [change["id"] for change in reply["changes"]] == [f"plot-{card}"]
            counts.do(move)
        fresh = Solver(counts.workspace.uploads.locate).need(picture(counts.context.views[card]))
        np.testing.assert_allclose(
            counts.coordinates(card), fresh.coordinates, rtol=1e-4, atol=1e-5
        )


UNTIDY = {
    "missing labels": lambda t: t.assign(label=t.label.where(t.index % 5 > 0)),
    "classes called NA": lambda t: t.assign(
        label=t.label.map({"B": "NA", "NK": "[masked]", "T": "T"})
    ),
    "numeric labels": lambda t: t.assign(label=t.index % 3),
    "a class of one cell": lambda t: t.assign(label=t.label.where(t.index > 0, "lone")),
    "two classes": lambda t: t[t.label != "T"],
    "many classes": lambda t: t.assign(label=[f"k{at % 30}" for at in t.index]),
    "duplicate ids": lambda t: t.assign(cell_id=[f"c{at % 140}" for at in t.index]),
    "duplicate rows": lambda t: t.loc[np.repeat(t.index[:50], 3)].assign(cell_id=t.cell_id.values),
    "a constant feature": lambda t: t.assign(CD6=1.5),
    "constant within classes": lambda t: t.assign(CD6=t.index % 3 + 0.5),
    "two features": lambda t: t[["cell_id", "CD1", "CD2", "label"]],
    "one feature": lambda t: t[["cell_id", "CD1", "label"]],
}


@pytest.mark.slow
@pytest.mark.parametrize("case", UNTIDY)
def test_untidy_tables_reach_four_pictures_and_every_tab(user, tmp_path, case):
    frame = UNTIDY[case](data.table())
    user.upload(data.saved(frame, tmp_path / "untidy.csv"))
    assert len(user.state.labels.classes) == frame.label.nunique()
    assert len(set(user.state.labels.colours)) == frame.label.nunique()
    for card, view in user.context.views.items():
        assert user.coordinates(card).shape == (len(frame), 2)
        assert np.isfinite(user.coordinates(card)).all()
        assert 0 <= user.verdict(card).accuracy.value <= 1
        assert user.context.need(findings.scores(view, user.state.packed_labels))
        user.do(navigation.enlarge(card, None))
        for detail in tabs.titles(user.context):
            user.do(navigation.enlarge(card, detail)).settle()
            blocked = "obstacle" in user.text("details-body")
            assert blocked == (detail in ("markers", "cycle", "gates")), (card, detail)


def test_a_single_class_and_too_few_cells_are_explained(user, tmp_path):
    user.upload(data.saved(data.table(classes=["B"]), tmp_path / "one.csv"))
    with pytest.raises(UserError, match=r"labels|two groups"):
        user.coordinates(2)
    assert user.coordinates(3).shape == (150, 2)
    before = user.state
    user.attempt(works.open_files(user.stored(data.saved(data.table(2), tmp_path / "t.csv"))))
    assert "at least 3 cells" in user.notice and user.state == before


@pytest.mark.slow
def test_clusters_of_very_sparse_unrelated_counts_are_not_supported(user, tmp_path):
    adata, rng = data.counts(900, 100), np.random.default_rng(0)
    adata.X = rng.poisson(rng.gamma(0.3, 0.3, 100), adata.shape).astype(np.float32)
    user.upload(data.saved(adata, tmp_path / "shallow.h5ad")).do(labels.find_clusters(None))
    assert len(splits(user)) > 5 and not any(split.supported for split in splits(user))


def test_a_modality_that_is_not_used_is_named(user, tmp_path):
    adata = data.counts()
    adata.var["feature_types"] = np.repeat(["Gene Expression", "Antibody Capture"], [223, 17])
    user.upload(data.saved(adata, tmp_path / "cite.h5ad"))
    assert "17 protein features are not in use" in user.features.left_out[0]


@pytest.mark.slow
def test_a_large_file_is_clustered_in_a_worker(user, tmp_path):
    user.upload(data.saved(data.table(18_000), tmp_path / "large.csv"))
    user.do(labels.find_clusters(0.05))
    assert np.bincount(user.state.labels.codes) == pytest.approx([6000] * 3, abs=20)


def test_sub_clustering_keeps_the_names_of_other_cells(counts):
    counts.select("T").do(data_commands.re_embed(), labels.find_clusters(None))
    assert counts.state.labels.classes[:3] == ("B", "NK", "Sub-cluster 1")
    assert counts.adata.obs["cell_type"].nunique() == 3


def test_a_chain_follows_the_card_that_it_takes_components_from(counts):
    counts.do(cards.set_method(0, "kernel_pca"), cards.chain(0, "hsslda"))
    before = counts.coordinates()
    counts.do(cards.set_parameter(2, "size", 2))
    assert counts.state.card(0).links[0].values["size"] == 2
    assert np.abs(counts.coordinates() - before).max() > 0.01


@pytest.mark.slow
def test_tsne_on_a_similarity_can_start_from_pca(user, tmp_path):
    frame = data.table(90)
    user.upload(data.saved(frame, tmp_path / "panel.csv"))
    values = frame.filter(like="CD").to_numpy()
    np.savetxt(tmp_path / "alike.csv", np.exp(-cdist(values, values)), delimiter=",")
    user.attempt(data_commands.attach("similarity", (), user.stored(tmp_path / "alike.csv")))
    user.answer("Join: position").do(cards.set_method(1, "tsne"))
    user.do(cards.set_parameter(1, "metric", "precomputed"), cards.chain(1, "pca"))
    user.do(cards.set_card(1, "links_as", "start"))
    assert user.verdict(1).accuracy.value > 0.9


@pytest.mark.slow
def test_every_real_data_set_reaches_four_pictures_above_chance(shared, user):
    for path in sorted((shared / "data").iterdir()):
        user.upload(path)
        assert user.state.labels.name == "label" and len(user.features.rows) == user.adata.n_obs
        for card in range(4):
            assert user.verdict(card).supported, (path.name, card)


@pytest.mark.slow
def test_the_rna_mixtures_form_supcpms_triangle_and_tsne_places_them(shared, user):
    user.upload(shared / "data" / "rnamix_celseq2.h5ad")
    Z, shares = user.coordinates(1), user.adata.obs.filter(like="_prop")
    centres = np.array([Z[user.y == code].mean(axis=0) for code in range(7)])
    purity = shares.max(axis=1).groupby(user.y).mean().to_numpy()
    corners = np.flatnonzero(purity == 1)
    assert len(corners) == 3 and set(corners) <= set(ConvexHull(centres).vertices)
    assert ConvexHull(centres[corners]).volume > 0.9 * ConvexHull(centres).volume
    assert user.do(cards.set_method(0, "tsne")).verdict().accuracy.value > 0.9
