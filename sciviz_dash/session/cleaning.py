"""Limits on quality, batch correction and markers' roles, as edits. Each gives the next state."""

from sciviz_dash.analysis.batches import Advice
from sciviz_dash.basis import study_settings
from sciviz_dash.queries import roles, studies
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Query, Results
from sciviz_dash.queries.views import Input
from sciviz_dash.session import edits
from sciviz_dash.session.context import Context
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


def with_limits(context: Context, suggested: set[str], **typed: object) -> State:
    """Give each sample its own limits on the `suggested` measures, and set these others for all."""
    recipe = context.state.recipe.but(suggested_limits=sorted(suggested), **typed)
    drops_doublets = study_settings.drops_doublets(recipe)
    recipe = recipe.but(
        limits_by=study_settings.limits_by(context) if suggested else (),
        doublets_by=study_settings.doublets_by(context) if drops_doublets else "",
    )
    return with_recipe(context, context.state, recipe)


def with_suggested_limits(context: Context) -> State:
    """Give each sample its own limits on counts, genes and mitochondria. Typed limits stay."""
    settings = [measure.setting for measure in study_settings.quick_measures(context)]
    untyped = [name for name in settings if study_settings.typed_limit(context, name) is None]
    return with_limits(context, {*context.state.recipe.suggested_limits, *untyped})


def without_doublets(context: Context) -> State:
    """Give each sample its own limit on the doublet score."""
    if study_settings.quick_measures(context) and (
        query := study_settings.doublet_query(context, wanted=True)
    ):
        context.need(query)  # This fails with the reason if they cannot be scored.
    suggested = {*context.state.recipe.suggested_limits, "max_doublet"}
    return with_limits(context, suggested, max_doublet=1)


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
