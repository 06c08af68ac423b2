"""Limits on quality, batch correction and markers' roles, as edits. Each gives the next state."""

from sciviz_dash.analysis.batches import Advice
from sciviz_dash.queries import roles, studies
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Query, Results
from sciviz_dash.queries.views import Input
from sciviz_dash.session import edits
from sciviz_dash.session.state import State
from sciviz_dash.steps.recipe import Recipe


def with_recipe(results: Results, state: State, recipe: Recipe) -> State:
    """Change the steps. Clusters that the user has not touched are found again."""
    if recipe == state.recipe:
        return state
    changed = state.but(recipe=recipe)
    labels = changed.labels
    untouched = labels and not labels.edited and changed.data.cells is None
    if not (labels and labels.clustering and untouched):
        return changed
    clustered = edits.with_clusters(results, changed, labels.clustering, None)
    return clustered.but(colouring=changed.colouring)


def advice(state: State) -> Query[Advice | None]:
    """Name the advice on batches, which goes by all the cells that pass the limits."""
    data = Input(source=state.source, recipe=state.recipe.uncorrected, cell_ids=state.cell_ids)
    return studies.batch_advice(data.but(labels=state.data.labels))


def corrected_if_safe(results: Results, state: State) -> State:
    """Correct batches if that is still undecided, and the design now shows it to be safe."""
    if not state.correction_undecided:
        return state
    advised = results.need(advice(state))
    if advised is None or not advised.is_safe:
        return state
    decided = state.but(correction_undecided=False)
    return with_recipe(results, decided, state.recipe.but(integrate=advised.column))


def suggested_roles(results: Results, state: State) -> tuple[str, ...]:
    """List the state markers that the work's samples and steps suggest."""
    if not roles.has_roles(results.need(dataset(state.source)), state.recipe):
        return ()
    recipe = state.recipe.but(state_markers=())
    return results.need(roles.suggested_state_markers(state.source, recipe))


def with_suggested_roles(results: Results, state: State) -> State:
    recipe = state.recipe.but(state_markers=suggested_roles(results, state))
    return with_recipe(results, state, recipe)
