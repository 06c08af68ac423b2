"""The sample of cells that stands in for large data while it opens."""

import threading
import time

import numpy as np
import pytest

from sciviz_dash.queries import data as data_queries
from sciviz_dash.queries import previews
from sciviz_dash.queries.data import features
from sciviz_dash.queries.findings import scores
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Pending
from sciviz_dash.queries.views import Source
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.runtime.jobs import Round
from sciviz_dash.session import first_look
from sciviz_dash.session.commands import navigation, works
from sciviz_dash.session.preview import preview_of
from tests import data


@pytest.fixture
def few_are_many(monkeypatch):
    monkeypatch.setattr(previews, "FEWEST_TO_PREVIEW", 40)
    monkeypatch.setattr(previews, "PREVIEW_CELLS", 30)


def test_small_data_has_no_preview(counts):
    assert preview_of(counts.context, counts.state) is None


def test_a_preview_samples_every_class_from_the_cells_in_use(counts, few_are_many):
    totals = np.ravel(counts.adata.X.sum(axis=1))
    cut = float(np.median(totals))
    subset = np.arange(len(totals)) % 5 > 0
    state = counts.state.but(subset=pack(subset), recipe=counts.state.recipe.but(min_counts=cut))
    in_use = subset & (totals >= cut)

    preview = preview_of(counts.context, state)
    chosen = unpack_mask(preview.state.subset)
    assert preview.note == f"Preview on 30 of {in_use.sum()} cells"
    assert in_use[chosen].all()
    assert set(state.labels.codes[chosen]) == set(state.labels.codes[in_use])
    assert len(counts.context.need(features(preview.state.data)).rows) == 30


def test_a_preview_is_drawn_but_not_scored(counts):
    view = counts.context.views[0]
    counts.coordinates()
    asked = Round(counts.tab.jobs)
    asked.previewing = "opening"
    assert len(asked.need(picture(view)).coordinates) == counts.adata.n_obs
    assert asked.get(scores(view, counts.state.packed_labels)) == Pending("opening")


@pytest.fixture
def counts_held(monkeypatch):
    """Hold up all that would read the counts of 298 cells, until this event is set."""
    released = threading.Event()
    suggest = data_queries.suggest

    def held(adata, *arguments, **others):
        if adata.n_obs == 298:
            released.wait(60)
        return suggest(adata, *arguments, **others)

    monkeypatch.setattr(first_look, "FEWEST_TO_LOOK_AT", 200)
    monkeypatch.setattr(data_queries, "suggest", held)
    yield released
    released.set()


def wait_for(user, words, region):
    while words not in user.text(region):
        assert user.ask()["waiting"]
        time.sleep(0.01)


def test_a_files_own_picture_shows_before_its_counts_are_read(user, counts_held, tmp_path):
    adata = data.counts(298)
    adata.obsm["X_umap"] = np.random.default_rng(0).normal(size=(298, 2)).astype(np.float32)
    adata.obsm["X_umap"][:2] = np.nan
    files = user.stored(data.saved(adata, tmp_path / "large.h5ad"))
    wait_for(user.give(works.open_files(files)), "no place to 2 cells", "tile-0")
    assert '"NK"' in user.text("tile-1") and '"99"' in user.text("tile-1")
    wait_for(user.give(navigation.colour_first_look("donor")), '"d3"', "tile-1")

    [cells] = first_look.look_at(user.context, Source(files=files), "donor").picture.chart.marks
    assert np.array_equal(cells.positions, adata.obsm["X_umap"][2:])
    assert [cells.groups.names[code] for code in cells.groups.codes] == list(adata.obs["donor"][2:])
    counts_held.set()
    assert user.finish().state.source.files == files and user.regions["tile-0"] is None


def test_without_a_picture_its_annotations_show_or_else_a_few_cells(
    user, counts_held, monkeypatch, tmp_path
):
    path = data.saved(data.counts(298, seed=1), tmp_path / "large.h5ad")
    wait_for(user.give(works.open_files(user.stored(path))), '"NK"', "tile-0")
    monkeypatch.setattr(previews, "FEWEST_TO_PREVIEW", 40)
    monkeypatch.setattr(previews, "PREVIEW_CELLS", 60)
    user.tab.jobs.keep_only(())
    user.reply["revision"] = None
    wait_for(user, "of 298 cells", "messages")


def test_the_page_previews_a_file_until_it_has_opened(user, few_are_many, monkeypatch, tmp_path):
    released = threading.Event()
    preprocess = data_queries.preprocess

    def held_unless_sampled(adata, recipe, *, cells, **others):
        if cells is None and adata.n_obs == 299:
            released.wait(60)
        return preprocess(adata, recipe, cells=cells, **others)

    monkeypatch.setattr(data_queries, "preprocess", held_unless_sampled)
    # A size of its own, so that no other test has left its features in the cache.
    path = data.saved(data.counts()[:299].copy(), tmp_path / "large.h5ad")
    before = user.state
    user.give(works.open_files(user.stored(path)))
    try:
        while "Preview on 30 of 299 cells" not in user.text("messages"):
            assert user.ask()["waiting"]
            time.sleep(0.01)
        assert '"large"' in user.text("summary")
        assert user.state == before
    finally:
        released.set()
    user.finish()
    assert user.state.title == "large" and user.state.subset is None
    assert "Preview" not in user.text("messages")
