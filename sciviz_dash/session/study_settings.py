"""What the work asks of its study: the measures of quality, and the comparison."""

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import class_codes, dataset, suggested_recipe
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Pending, Ready
from sciviz_dash.queries.views import Source
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Colouring
from sciviz_dash.steps.kinds import Kind
from sciviz_dash.steps.limits import Quality
from sciviz_dash.steps.recipe import Recipe

# Up to this many cells, doublets are scored in a few seconds, and so without being asked for.
_QUICK_TO_SCORE = 20_000
_BY_DOUBLETS = Colouring(kind="quality", name="max_doublet")


def has_quality(context: Context) -> bool:
    """Whether the file is known to have counts of genes to measure."""
    recipe = context.state.recipe
    if recipe.kind not in ("logged", "scaled"):
        return recipe.kind == "counts"
    answer = context.get(
        studies.has_counts(context.state.source.as_read, recipe.matrix, recipe.kind)
    )
    return isinstance(answer, Ready) and answer.value


def drops_doublets(recipe: Recipe) -> bool:
    return bool(recipe.max_doublet < 1 or "max_doublet" in recipe.suggested_limits)


def doublets_by(context: Context) -> str:
    """The column of what was captured together. A limit in force keeps the one that it had."""
    if drops_doublets(context.state.recipe):
        return str(context.state.recipe.doublets_by)
    design = context.need(dataset(context.state.source.as_read)).design
    return design.sample or design.batch or design.donor or ""


def limits_by(context: Context) -> tuple[str, ...]:
    """The file's columns that together name a sample. Limits in force keep those that they had."""
    state = context.state
    if state.recipe.suggested_limits:
        return tuple(state.recipe.limits_by)
    as_read = context.need(dataset(state.source.as_read))
    names = [*context.need(dataset(state.source)).design.columns, *as_read.design.columns]
    return tuple(name for name in dict.fromkeys(names) if name in as_read.adata.obs)


def doublet_query(context: Context, *, wanted: bool = False) -> Query[Quality] | None:
    """The doublet scores, or None for many cells until the scores are wanted."""
    state = context.state
    small = context.need(dataset(state.source)).adata.n_obs <= _QUICK_TO_SCORE
    colourings = [state.colouring, *(card.colouring for card in state.cards)]
    in_use = drops_doublets(state.recipe) or _BY_DOUBLETS in colourings
    if not (wanted or small or in_use or context.screen.doublets_wanted):
        return None
    return studies.doublet_measure(*_measured(context), doublets_by(context))


def quick_query(context: Context) -> Query[list[Quality]]:
    """Counts, genes and the mitochondrial share; or none, if the file has no counts of genes."""
    return studies.measures(*_measured(context))


def quick_measures(context: Context) -> list[Quality]:
    return context.need(quick_query(context))


def _measured(context: Context) -> tuple[Source, str, Kind, tuple[str, ...]]:
    recipe = context.state.recipe
    return context.state.source.as_read, recipe.matrix, recipe.kind, limits_by(context)


def typed_limit(context: Context, setting: str) -> float | None:
    """The limit that the user set for all samples. That against empty droplets is not theirs."""
    recipe = context.state.recipe
    limit = getattr(recipe, setting)
    return (
        None
        if limit in (getattr(opening_recipe(context), setting), getattr(Recipe(), setting))
        else limit
    )


def opening_recipe(context: Context) -> Recipe:
    """The steps that values of this kind start with."""
    recipe = context.state.recipe
    guesses = (("matrix", recipe.matrix), ("modality", recipe.modality), ("kind", recipe.kind))
    return context.need(suggested_recipe(context.state.source.as_read, guesses))


def measures(context: Context, *, waiting: bool) -> list[Quality]:
    """The doublet score comes last, if it is wanted, and is ready or worth `waiting` for."""
    found = quick_measures(context)
    query = doublet_query(context) if found else None
    if query is None:
        return found
    scores = context.get(query)
    if waiting and isinstance(scores, Pending):
        context.need(query)
    return [*found, scores.value] if isinstance(scores, Ready) else found


def question(context: Context) -> studies.Question:
    """Classes of whole samples cannot be compared within, so then all cells are one class."""
    state = context.state
    known = context.need(studies.study(context.data)).values("condition")
    conditions = state.conditions if set(state.conditions or ()) <= set(known) else None
    if state.compares_gates:
        return studies.Question(conditions=conditions, gates=state.gates)
    if state.labels is None or state.compared == "all":
        return studies.Question(conditions=conditions, classes=(_name_of_cells(context),))
    labels = state.labels
    return studies.Question(conditions=conditions, labels=labels.packed, classes=labels.classes)


def _name_of_cells(context: Context) -> str:
    """Of those on screen, as one class."""
    state = context.state
    if state.subset is None:
        return "all"
    aside = state.labels_aside
    if aside is None:
        return "re-embedded cells"
    codes = context.need(class_codes(context.data, aside.packed))
    return aside.classes[codes.max()] if codes.max() >= 0 else "re-embedded cells"


def contrast(context: Context) -> Contrast:
    return context.need(studies.contrast(context.data, question(context).conditions))
