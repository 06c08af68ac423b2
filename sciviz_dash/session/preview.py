"""A preview is the same work on a sample of its cells, so the usual panels can draw it."""

from dataclasses import dataclass

from sciviz_dash.queries import previews
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.session.excerpts import Excerpt
from sciviz_dash.session.opening import first_state
from sciviz_dash.session.state import State


@dataclass(frozen=True)
class Preview:
    """Whatever draws the `state` must show the `note`. The state is never committed or judged."""

    state: State
    note: str


def preview_of(
    results: Results, state: State | None, excerpt: Excerpt | None = None
) -> Preview | None:
    """From the excerpt of the file that was dropped, or else from the work's own cells.

    None for work with few cells, and until the sample has features to draw.
    """
    found = outcome(lambda: _excerpted(results, excerpt) if excerpt else _sampled(results, state))
    return found.value if isinstance(found, Ready) else None


def _excerpted(results: Results, excerpt: Excerpt) -> Preview:
    state = first_state(results, Source(files=(excerpt.file,)))
    shown = len(results.need(features(state.data)).rows)
    return Preview(state, previews.preview_note(shown, excerpt.n_cells))


def _sampled(results: Results, state: State | None) -> Preview | None:
    if (
        state is None
        or results.need(dataset(state.source)).adata.n_obs < previews.FEWEST_TO_PREVIEW
    ):
        return None
    sample = results.need(previews.preview_cells(state.data, state.packed_labels))
    if sample is None:
        return None
    sampled = state.but(subset=sample.cells, second_file=None)
    results.need(features(sampled.data))
    return Preview(sampled, sample.note)
