"""The Samples and Compare views: the design, limits on quality, correction, and what to compare."""

from collections.abc import Mapping

import numpy as np

from sciviz_dash.analysis.plan import Test
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.dataset.design import Role
from sciviz_dash.dataset.labels import UNLABELLED
from sciviz_dash.dataset.study import DesignEdits, Fact
from sciviz_dash.io.errors import counted
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.session import cleaning
from sciviz_dash.session.commands.labels import NEIGHBOURS_CLASS, predict_labels
from sciviz_dash.session.sources import on_same_cells
from sciviz_dash.session.state import State
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.steps.limits import TITLES
from sciviz_dash.steps.recipe import Recipe
from sciviz_dash.typed_numbers import parse_number


@command("work")
def set_role(turn: Turn, role: Role, name: str | None) -> State:
    return with_roles(turn, {role: name})


def with_roles(turn: Turn, columns: Mapping[Role, str | None]) -> State:
    design = turn.state.source.design
    for role, name in columns.items():
        design = design.with_column(role, name)
    return _with_design(turn, design)


@command("work")
def set_fact(turn: Turn, fact: Fact, sample: str, text: str) -> State:
    """Set a sample's donor, condition or batch. Labels that were that column follow the change."""
    loaded = turn.need(dataset(turn.state.source))
    before = getattr(loaded.design, fact)
    # "Control" beside "control" is a slip, not a third condition.
    others = loaded.study.table[fact].drop(sample, errors="ignore").dropna()
    text = {other.casefold(): other for other in others}.get(text.strip().casefold(), text)
    state = _with_design(turn, turn.state.source.design.with_value(fact, sample, text))
    after = getattr(turn.need(dataset(state.source)).design, fact)
    if after and turn.state.labels and turn.state.labels.column == (before or ""):
        return state.but(labels=turn.need(column(state.source, after)))
    return state


@command("work")
def accept_other_donors(turn: Turn) -> State:
    """Answer that the samples' names mean the opposite of what was assumed of their donors."""
    assumption = turn.need(dataset(turn.state.source)).study.assumption
    design = turn.state.source.design
    for sample, donor in assumption.otherwise if assumption else ():
        design = design.with_value("donor", sample, donor)
    return _with_design(turn, design)


@command("work", "Filtering")
def apply_suggested_limits(turn: Turn) -> State:
    return _offering_classes(turn, cleaning.with_suggested_limits(turn))


@command("work", "Removing doublets")
def remove_doublets(turn: Turn) -> State:
    return _offering_classes(turn, cleaning.without_doublets(turn))


@command("work", "Filtering")
def remove_limits(turn: Turn) -> State:
    """Bring back all the cells but empty droplets."""
    start = study_settings.opening_recipe(turn)
    return _with_limits(turn, set(), **{name: getattr(start, name) for name in TITLES})


@command("work", "Filtering")
def set_limit(turn: Turn, name: str, value: str) -> State:
    """Set one limit for all samples, in place of their own. An empty box means no limit."""
    limit: object = value.strip() or getattr(Recipe(), name, "")
    if name == "min_counts":
        limit = parse_number(value, whole=True) or limit
    return with_typed_limits(turn, {name: limit})


def with_typed_limits(turn: Turn, limits: Mapping[str, object]) -> State:
    return _with_limits(turn, set(turn.state.recipe.suggested_limits) - set(limits), **limits)


@command("work", "Correcting")
def correct_batches(turn: Turn, name: str | None) -> State:
    """Correct by a column, or for None not at all. Either answers the question about batches."""
    state = turn.state.but(correction_undecided=False)
    return cleaning.with_recipe(turn, state, state.recipe.uncorrected.but(integrate=name))


@command("screen")
def score_doublets(turn: Turn) -> None:
    turn.show(doublets_wanted=True)


@command("work")
def show_colouring(turn: Turn, colouring: Colouring) -> None:
    """Colour the pictures from another view, and turn to them."""
    turn.commit(turn.state.but(colouring=colouring))
    turn.show(task="explore", enlarged=False)


@command("work")
def choose_conditions(turn: Turn, first: str, second: str) -> State:
    """Compare two conditions, of which the first is the reference."""
    return _with_plan(turn, test="pair").but(conditions=(first, second))


@command("work")
def choose_test(turn: Turn, test: Test) -> State:
    return _with_plan(turn, test=test)


@command("work")
def allow_for(turn: Turn, name: str, allowed: bool) -> State:
    """Put a column of the sheet into the model, or take it out."""
    others = [other for other in turn.state.plan.covariates if other != name]
    return _with_plan(turn, covariates=[*others, name] if allowed else others)


@command("work")
def compare_between(turn: Turn, name: str | None, groups: tuple[str, str] | None) -> State:
    """Ask whether the effect differs between any of a column's groups, or between two."""
    return _with_plan(turn, between=name, groups=groups)


@command("screen")
def choose_class(turn: Turn, name: str) -> None:
    turn.show(compared_class=name, compared_feature=None)


@command("screen")
def choose_feature(turn: Turn, name: str) -> None:
    turn.show(compared_feature=name)


@command("work")
def find_feature(turn: Turn, text: str) -> None:
    """Choose a feature by its symbol or id, if it was tested in the class that is shown."""
    name = turn.need(features(turn.data)).find(text)
    subject_for(turn, ask_for("levels", feature=name)).settled(turn)
    turn.show(compared_feature=name)


def _with_plan(turn: Turn, **changes: object) -> State:
    return turn.state.but(plan=turn.state.plan.but(**changes))


def _with_design(turn: Turn, design: DesignEdits) -> State:
    return on_same_cells(turn, turn.state.source.but(design=design))


def _with_limits(turn: Turn, suggested: set[str], **typed: object) -> State:
    return _offering_classes(turn, cleaning.with_limits(turn, suggested, **typed))


def _offering_classes(turn: Turn, state: State) -> State:
    """Give the state, and speak up if it brings back cells that the classes were made without."""
    if state.labels is None or state.labels.column:
        return state
    unlabelled = state.labels.codes == UNLABELLED
    before, after = (turn.need(features(own.data)).rows for own in (turn.state, state))
    if n_back := int(unlabelled[np.setdiff1d(after, before)].sum()):
        n_in_all = int(unlabelled[after].sum())
        others = f" ({n_in_all:,} now have none)" if n_in_all > n_back else ""
        words = f"{counted(n_back, 'cell')} came back with no label{others}, so Compare omits them."
        turn.tab.notify(Notice(words, "question", ((NEIGHBOURS_CLASS, predict_labels()),)))
    return state
