"""The Samples and Compare views: the design, limits on quality, correction, and what to compare."""

from sciviz_dash.analysis.quality import TITLES
from sciviz_dash.dataset.design import Role
from sciviz_dash.dataset.study import DesignEdits, Fact
from sciviz_dash.queries.data import column, dataset, suggested_recipe
from sciviz_dash.session import edits, study_settings
from sciviz_dash.session.commands.data import on_same_cells
from sciviz_dash.session.state import Colouring, State
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.steps.recipe import Recipe


@command("work")
def set_role(turn: Turn, role: Role, name: str | None) -> State:
    return _with_design(turn, turn.state.source.design.with_column(role, name))


@command("work")
def set_fact(turn: Turn, fact: Fact, sample: str, text: str) -> State:
    """Labels that were the column of this fact follow the change."""
    found = turn.need(dataset(turn.state.source))
    before = getattr(found.design, fact)
    # "Control" beside "control" is a slip, not a third condition.
    others = found.study.table[fact].drop(sample, errors="ignore").dropna()
    text = {other.casefold(): other for other in others}.get(text.strip().casefold(), text)
    state = _with_design(turn, turn.state.source.design.with_value(fact, sample, text))
    after = getattr(turn.need(dataset(state.source)).design, fact)
    if after and turn.state.labels and turn.state.labels.column == (before or ""):
        return state.but(labels=turn.need(column(state.source, after)))
    return state


@command("work", "Filtering")
def apply_suggested_limits(turn: Turn) -> State:
    found = study_settings.measures(turn, waiting=True)
    return _with_limits(turn, {measure.setting: measure.suggested for measure in found})


@command("work", "Filtering")
def remove_limits(turn: Turn) -> State:
    """Empty droplets stay out."""
    start = turn.need(suggested_recipe(turn.state.source, (("matrix", turn.state.recipe.matrix),)))
    return _with_limits(turn, {name: getattr(start, name) for name in TITLES})


@command("work", "Filtering")
def set_limit(turn: Turn, name: str, value: str) -> State:
    """An empty box means no limit."""
    return _with_limits(turn, {name: value.replace(",", "").strip() or getattr(Recipe(), name, "")})


@command("work", "Correcting")
def correct_batches(turn: Turn, name: str | None) -> State:
    return _with_recipe(turn, turn.state.recipe.but(integrate=name))


@command("screen")
def score_doublets(turn: Turn) -> None:
    turn.show(doublets_wanted=True)


@command("work")
def show_colouring(turn: Turn, colouring: Colouring) -> None:
    """From another view: colour the pictures, and turn to them."""
    turn.commit(turn.state.but(colouring=colouring))
    turn.show(task="explore", enlarged=False)


@command("work")
def choose_conditions(turn: Turn, first: str, second: str) -> State:
    return turn.state.but(conditions=(first, second))


@command("screen")
def choose_class(turn: Turn, name: str) -> None:
    turn.show(compared_class=name, compared_feature=None)


@command("screen")
def choose_feature(turn: Turn, name: str) -> None:
    turn.show(compared_feature=name)


def _with_design(turn: Turn, design: DesignEdits) -> State:
    return on_same_cells(turn, turn.state.source.but(design=design))


def _with_limits(turn: Turn, limits: dict[str, object]) -> State:
    recipe = turn.state.recipe.but(**limits)
    by = study_settings.doublets_by(turn) if recipe.max_doublet < 1 else ""
    return _with_recipe(turn, recipe.but(doublets_by=by))


def _with_recipe(turn: Turn, recipe: Recipe) -> State:
    """Clusters that the user has not touched are found again, in the cells as they are now."""
    state = turn.state.but(recipe=recipe)
    labels = state.labels
    untouched = labels and not labels.edited and state.data.cells is None
    if state == turn.state or not (labels and labels.clustering and untouched):
        return state
    clustered = edits.with_clusters(turn, state, labels.clustering, None)
    return clustered.but(colouring=state.colouring)
