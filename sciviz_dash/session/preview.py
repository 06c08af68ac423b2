"""A preview is the same work on a subset of its cells, so the usual cards can draw it."""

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
    """A state to draw while the real one is not ready. It is never committed or judged.

    Whatever draws the `state` must show the `note`.
    """

    state: State
    note: str


def preview_of(
    results: Results, state: State | None, excerpt: Excerpt | None = None
) -> Preview | None:
    """Make a preview from the excerpt of a dropped file, or else from the work's own cells.

    None for work with few cells, and until the subset has features to draw.
    """
    answer = outcome(
        lambda: _excerpted(results, excerpt) if excerpt else _on_a_subset(results, state)
    )
    return answer.value if isinstance(answer, Ready) else None


def _excerpted(results: Results, excerpt: Excerpt) -> Preview:
    state = first_state(results, Source(files=(excerpt.file,)))
    shown = len(results.need(features(state.data)).rows)
    return Preview(state, previews.preview_note(shown, excerpt.n_cells))


def _on_a_subset(results: Results, state: State | None) -> Preview | None:
    if (
        state is None
        or results.need(dataset(state.source)).adata.n_obs < previews.FEWEST_TO_PREVIEW
    ):
        return None
    subset = results.need(previews.preview_cells(state.data, state.packed_labels))
    if subset is None:
        return None
    smaller = state.but(subset=subset.cells, second_file=None)
    results.need(features(smaller.data))
    return Preview(smaller, subset.note)
