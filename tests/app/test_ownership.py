"""Users share one cache, but each gets only the results of files that they have themselves."""

import pytest

from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.results import Failed
from sciviz_dash.queries.views import Source
from sciviz_dash.session.excerpts import Excerpt
from tests import data
from tests.user import User


@pytest.fixture
def stranger(registry):
    return User(registry, "b" * 32)


def answer_for(user, asked):
    job = user.tab.jobs.start(asked)
    assert job.wait(60)
    return job.result


def test_an_excerpt_that_names_anothers_file_shows_nothing_of_it(user, stranger, tmp_path):
    frame = data.table(classes=("Secret A", "Secret B"))
    user.upload(data.saved(frame, tmp_path / "private.csv")).settle()
    excerpt = Excerpt(file=user.state.source.files[0], n_cells=10**6)

    def pages_seen():
        for _ in range(5):
            stranger.ask(excerpt=excerpt, uploading=True)
            for job in stranger.tab.jobs.running:
                job.wait(60)
            yield " ".join(map(stranger.text, stranger.regions))

    assert not any("Secret" in page or "private.csv" in page for page in pages_seen())


def test_a_file_anywhere_among_a_querys_arguments_must_be_the_askers(user, stranger, tmp_path):
    @query("data")
    def first_bytes(solver: Solving, _: Source, nested: tuple) -> bytes:
        return solver.locate(nested[0][1].arguments[0].files[0]).read_bytes()[:9]

    user.upload(data.saved(data.table(), tmp_path / "private.csv"))
    private = user.state.source
    beside_an_example = stranger.context.views[0].but(second_file=private)
    for asked in (
        dataset(private),
        picture(user.context.views[0]),
        first_bytes(Source(), (("inside a query", dataset(private)),)),
    ):
        assert not isinstance(answer_for(user, asked), Failed)
        assert "no longer stored" in answer_for(stranger, asked).message
        assert "no longer stored" in stranger.context.get(asked).message
    assert "no longer stored" in answer_for(stranger, picture(beside_an_example)).message


def test_two_users_with_the_same_file_share_its_results(user, stranger, tmp_path):
    path = data.saved(data.table(), tmp_path / "common.csv")
    assert user.upload(path).adata is stranger.upload(path).adata
