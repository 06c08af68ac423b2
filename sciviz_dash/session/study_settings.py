"""What the work asks of its study: the measures of quality, and the comparison."""

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.quality import Quality
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import class_codes, dataset
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Pending, Ready
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import Colouring

# Up to this many cells, doublets are scored in a few seconds, and so without being asked for.
_QUICK_TO_SCORE = 20_000
_BY_DOUBLETS = Colouring(kind="quality", name="max_doublet")


def has_quality(context: Context) -> bool:
    return context.state.recipe.kind == "counts"


def doublets_by(context: Context) -> str:
    """The column of what was captured together. A limit in force keeps the one that it had."""
    if context.state.recipe.max_doublet < 1:
        return context.state.recipe.doublets_by
    design = context.need(dataset(context.state.source.as_read)).design
    return design.sample or design.batch or design.donor or ""


def doublet_query(context: Context) -> Query[Quality] | None:
    """None until the scores are wanted."""
    state = context.state
    small = context.need(dataset(state.source)).adata.n_obs <= _QUICK_TO_SCORE
    colourings = [state.colouring, *(card.colouring for card in state.cards)]
    in_use = state.recipe.max_doublet < 1 or _BY_DOUBLETS in colourings
    if not (small or in_use or context.screen.doublets_wanted):
        return None
    return studies.doublet_measure(state.source.as_read, state.recipe.matrix, doublets_by(context))


def quick_measures(context: Context) -> list[Quality]:
    if not has_quality(context):
        return []
    return context.need(studies.measures(context.state.source, context.state.recipe.matrix))


def measures(context: Context, *, waiting: bool) -> list[Quality]:
    """The doublet score comes last, if it is wanted, and is ready or worth `waiting` for."""
    if not has_quality(context):
        return []
    found = quick_measures(context)
    query = doublet_query(context)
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
    if state.labels is None or state.labels.of_samples:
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
