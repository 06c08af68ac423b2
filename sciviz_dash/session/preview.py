"""A preview is the same work on a sample of its cells, so the usual panels can draw it."""

from dataclasses import dataclass

from sciviz_dash.queries import previews
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.state import State


@dataclass(frozen=True)
class Preview:
    """Whatever draws the `state` must show the `note`. The state is never committed or judged."""

    state: State
    note: str


def preview_of(results: Results, state: State) -> Preview | None:
    """None for work with few cells, and until the sample has features to draw."""
    found = outcome(lambda: _sampled(results, state))
    return found.value if isinstance(found, Ready) else None


def _sampled(results: Results, state: State) -> Preview | None:
    if results.need(dataset(state.source)).adata.n_obs < previews.FEWEST_TO_PREVIEW:
        return None
    sample = results.need(previews.preview_cells(state.data, state.packed_labels))
    if sample is None:
        return None
    sampled = state.but(subset=sample.cells, second_file=None)
    results.need(features(sampled.data))
    return Preview(sampled, sample.note)
