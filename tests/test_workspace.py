import io
import json
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from sciviz_dash.methods import catalogue
from sciviz_dash.methods.run import Run
from sciviz_dash.records import pack
from sciviz_dash.ui import details
from sciviz_dash.workspace.cache import Cache, Caches
from sciviz_dash.workspace.findings import Findings
from sciviz_dash.workspace.jobs import Job, Scheduler
from sciviz_dash.workspace.registry import Registry
from sciviz_dash.workspace.views import Link
from tests import data
from tests.user import User

ESTIMATORS = [key for key, entry in catalogue.available().items() if entry.estimator]


@pytest.fixture
def counts(user, tmp_path):
    return user.upload(data.saved(data.counts(), tmp_path / "counts.h5ad"))


@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_method_separates_clear_types_in_2d_and_3d(counts, method):
    counts.do("set_method", card=0, value=method)
    # Two non-negative parts cannot give each of three types its own.
    assert counts.scene.verdict(0).accuracy.value > (2 / 3 if method == "nmf" else 0.9)
    counts.do("set_3d", card=0, value=True)
    assert counts.coordinates().shape == (300, 3) and np.isfinite(counts.coordinates()).all()


@pytest.mark.parametrize("method", [key for key in ESTIMATORS if key not in ("cpm", "kernel_pca")])
def test_the_catalogues_defaults_are_the_estimators(method):
    entry = catalogue.lookup(method)
    own = entry.estimator_class().get_params()
    assert all(own[p.name] in (p.default, None) for p in entry.parameters)


@pytest.mark.parametrize("method", [*catalogue.HEADLINE, "chained"])
def test_changing_hidden_cells_labels_moves_nothing(counts, method):
    counts.do("set_method", card=0, value="tsne" if method == "chained" else method)
    scene, run = counts.scene, Run()
    view = scene.views[0].but(labels=scene.labels.packed)
    view = view.but(links=[Link(method="hsslda")]) if method == "chained" else view
    fold = scene.findings.folds(scene.data, view.labels, scene.state.check, None, run)[0]

    def placed(relabelled):
        codes = scene.labels.codes.copy()
        codes[relabelled] = np.random.default_rng(0).integers(3, size=len(relabelled))
        return scene.findings.held_out_picture(view.but(labels=pack(codes)), fold, run).coordinates

    np.testing.assert_array_equal(placed(fold.hidden), placed([]))
    assert np.array_equal(placed(fold.seen), placed([])) == (method == "tpca")


def test_the_same_view_gives_the_same_picture_by_any_path(counts):
    for card, name, values in [
        (0, "lam", [0, 1, 0.3]),
        (1, "w", [0.1, 0.9, 0.4]),
        (3, "gamma", [90, 2]),
    ]:
        for value in values:
            counts.send(
                {"do": "set_parameter", "card": card, "name": name, "value": value, "draft": True}
            )
            counts.do("set_parameter", card=card, name=name, value=value)
        fresh = Findings(counts.workspace.storage.locate).picture(counts.scene.views[card], Run())
        np.testing.assert_allclose(
            counts.coordinates(card), fresh.coordinates, rtol=1e-4, atol=1e-5
        )


def test_a_tuned_card_is_judged_only_on_cells_that_the_search_never_saw(counts):
    counts.do("tune")
    found = counts.scene.tuning()
    counts.do("apply_candidate", value=found.best)
    assert set(counts.scene.verdict(0).picture.rows) == set(found.unseen)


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


@pytest.mark.parametrize("case", UNTIDY)
def test_untidy_tables_reach_four_pictures_and_every_tab(user, tmp_path, case):
    frame = UNTIDY[case](data.table())
    user.upload(data.saved(frame, tmp_path / "untidy.csv"))
    assert len(user.state.labels.classes) == frame.label.nunique()
    assert len(set(user.state.labels.colours)) == frame.label.nunique()
    for card in range(4):
        assert user.coordinates(card).shape == (len(frame), 2)
        assert np.isfinite(user.coordinates(card)).all()
        assert 0 <= user.scene.verdict(card).accuracy.value <= 1 and user.scene.scores(card)
        for tab in details.TABS:
            user.do("show", focus=card, tab=tab, enlarged=True)
            panel = details.panel(user.scene)
            assert panel.figure or panel.body or panel.tools


def test_a_single_class_and_too_few_cells_are_explained(user, tmp_path):
    user.upload(data.saved(data.table(classes=["B"]), tmp_path / "one.csv"))
    with pytest.raises(ValueError, match=r"labels|class"):
        user.coordinates(2)
    assert user.coordinates(3).shape == (150, 2)
    before = user.state
    user.attempt(
        "uploaded", role="data", files=user.stored(data.saved(data.table(2), tmp_path / "t.csv"))
    )
    assert "at least 3 cells" in user.notice and user.state == before


def test_clusters_of_very_sparse_unrelated_counts_are_not_supported(user, tmp_path):
    adata, rng = data.counts(900, 100), np.random.default_rng(0)
    adata.X = rng.poisson(rng.gamma(0.3, 0.3, 100), adata.shape).astype(np.float32)
    user.upload(data.saved(adata, tmp_path / "shallow.h5ad")).do("find_clusters")
    splits = user.scene.splits()
    assert len(splits) > 5 and not any(split.supported for split in splits)


def test_a_modality_that_is_not_used_is_named(user, tmp_path):
    adata = data.counts()
    adata.var["feature_types"] = np.repeat(["Gene Expression", "Antibody Capture"], [223, 17])
    user.upload(data.saved(adata, tmp_path / "cite.h5ad"))
    assert "17 protein features are not in use" in user.scene.features.left_out[0]


def test_a_large_file_is_clustered_in_a_worker(user, tmp_path):
    user.upload(data.saved(data.table(18_000), tmp_path / "large.csv"))
    user.do("find_clusters", name="resolution", value=0.05)
    assert np.bincount(user.state.labels.codes) == pytest.approx([6000] * 3, abs=20)


def test_sub_clustering_keeps_the_names_of_other_cells(counts):
    counts.select("T")
    counts.do("re_embed")
    counts.do("find_clusters")
    assert counts.state.labels.classes[:3] == ("B", "NK", "Sub-cluster 1")
    assert counts.scene.adata.obs["cell_type"].nunique() == 3


def test_work_is_found_again_after_eviction_and_restart(counts, registry):
    counts.select("B")
    counts.do("name_selection", value="Mine")
    restarted = Registry(registry.folder)
    restarted.caches = Caches(Cache(1000), Cache(1000), Cache(1000))
    again = User(restarted)
    assert again.state == counts.state and "Mine" in again.state.labels.classes
    np.testing.assert_allclose(again.coordinates(), counts.coordinates(), atol=1e-4)


def test_a_workspace_of_format_1_opens_whole(user):
    user.upload(Path(__file__).parent / "format-1.sciviz")
    state = user.state
    assert (state.title, state.labels.name) == ("cytometry.csv", "cell_type (edited)")
    assert state.labels.classes[-1] == "Drawn" and state.labels.derived
    assert np.bincount(state.labels.codes)[-1] == 40 and user.scene.selected.sum() == 25
    assert state.cards[1].values["w"] == 0.4 and state.cards[2].fitted_name == "a balanced sample"
    assert (state.recipe.cofactor, user.workspace.screen.tab) == (5, "map")
    assert [user.coordinates(card).shape for card in range(4)] == [(200, 2)] * 3 + [(200, 3)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda doc, files: doc.update(format=2), "newer SciViz Dash"),
        (lambda doc, files: files.update(dict.fromkeys(files, b"other")), "damaged"),
        (lambda doc, files: files.clear(), "damaged"),
        (lambda doc, files: doc["state"]["labels"].update(classes=["one"]), "do not match"),
        (lambda doc, files: doc["state"]["labels"].update(colours=["url(x)"] * 3), "damaged"),
    ],
)
def test_a_newer_or_damaged_workspace_is_refused(counts, tmp_path, change, message):
    with zipfile.ZipFile(counts.export("export_workspace")) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    document, before = json.loads(files.pop("workspace.json")), counts.state
    change(document, files)
    with zipfile.ZipFile(tmp_path / "changed.sciviz", "w") as archive:
        for name, content in (files | {"workspace.json": json.dumps(document)}).items():
            archive.writestr(name, content)
    counts.attempt("uploaded", role="data", files=counts.stored(tmp_path / "changed.sciviz"))
    assert message in counts.notice and counts.state == before


def test_an_action_from_a_tab_that_shows_other_data_is_refused(counts):
    from sciviz_dash.ui.exchange import exchange

    before = counts.state
    exchange(counts.workspace, {"work": "older", "actions": [{"do": "remove_card", "card": 0}]})
    assert counts.state == before and "Another tab" in counts.notice


def test_storage_is_bounded_and_names_cannot_leave_it(user):
    storage = user.workspace.storage
    file = storage.add("../../../escape.csv", 3, io.BytesIO(b"abc"))
    assert storage.locate(file).resolve().is_relative_to(storage.folder)
    storage.quota = 100
    with pytest.raises(ValueError, match="past 100 bytes"):
        storage.add("more.csv", 99, io.BytesIO(b"x" * 99))
    with pytest.raises(ValueError, match="the limit is"):
        storage.require_room("huge.h5ad", 10**13)


def test_a_user_cannot_name_anothers_file(counts, registry):
    stranger = User(registry, "b" * 32)
    files = [file.model_dump() for file in counts.state.files]
    stranger.attempt("uploaded", role="data", files=files)
    assert "no longer stored here" in stranger.notice and stranger.state.source.sample == "blood"


def test_the_cache_stays_within_its_budget_and_computes_once():
    cache, made = Cache(40_000), []
    for key in [0, 0, *range(1, 9), 0]:
        cache.get(key, lambda: made.append(key) or np.zeros(1000))  # noqa: B023
    assert made == [0, *range(1, 9), 0]


def test_users_take_turns():
    scheduler, order, gate = Scheduler(), [], threading.Event()
    scheduler.submit(Job(lambda run: gate.wait()), "sweeps", "first")
    jobs = [
        scheduler.submit(Job(lambda run, user=user: order.append(user)), "sweeps", user)
        for user in ["greedy"] * 5 + ["modest"]
    ]
    gate.set()
    assert all(job.wait(30) for job in jobs) and order.index("modest") == 1


def test_every_real_data_set_reaches_four_pictures_above_chance(shared, user):
    for path in sorted((shared / "data").iterdir()):
        scene = user.upload(path).scene
        assert scene.labels.name == "label" and len(scene.features.rows) == scene.adata.n_obs
        for card in range(4):
            assert scene.verdict(card).accuracy.low > scene.verdict(card).chance, (path.name, card)


def test_the_rna_mixtures_form_supcpms_triangle(shared, user):
    scene = user.upload(shared / "data" / "rnamix_celseq2.h5ad").scene
    Z, shares = user.coordinates(1), scene.adata.obs.filter(like="_prop")
    centres = np.array([Z[scene.y == code].mean(axis=0) for code in range(7)])
    purity = shares.max(axis=1).groupby(scene.y).mean().to_numpy()
    corners = np.flatnonzero(purity == 1)
    assert len(corners) == 3 and set(corners) <= set(ConvexHull(centres).vertices)
    assert ConvexHull(centres[corners]).volume > 0.9 * ConvexHull(centres).volume
