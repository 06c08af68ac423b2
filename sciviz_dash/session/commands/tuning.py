"""Starting a sweep, and using what it found."""

from sciviz_dash.analysis.tuning import Tuning
from sciviz_dash.basis.cards import Card, Tuned
from sciviz_dash.basis.sweep import Sweep, tunable
from sciviz_dash.errors import UserError
from sciviz_dash.queries.verdicts import COMPONENTS
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session import edits
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import Turn, command


def varied(context: Context) -> tuple[str, ...]:
    """Name the parameters to vary: the chosen ones if the card in focus has them, or its first."""
    names = tunable(context.focus)
    return tuple(name for name in context.screen.varied if name in names) or (next(iter(names)),)


def current_sweep(context: Context) -> Sweep | None:
    """The sweep that the user started, while nothing has changed but the values that it varies."""
    sweep = context.screen.sweep
    if sweep is None or sweep.card not in context.views:
        return None
    return sweep if sweep.is_of(context.state, context.state.card(sweep.card)) else None


@command("screen")
def vary(turn: Turn, position: int, name: str | None) -> None:
    names = [*varied(turn), None][:2]
    names[position] = name
    turn.show(varied=[name for name in dict.fromkeys(names) if name], sweep=None)


@command("screen")
def aim_for(turn: Turn, target: str) -> None:
    turn.show(target=target, sweep=None)


@command("work")
def auto_tune(turn: Turn) -> None:
    _start(turn, turn.focus, varied(turn))


@command("work")
def play(turn: Turn, card_id: int, name: str) -> None:
    """Plot the scores along a slider's way, while the page moves the slider."""
    if turn.state.labels:
        _start(turn, turn.state.card(card_id), (name,))


@command("work", "Tuning")
def apply_candidate(turn: Turn, number: int) -> None:
    sweep, search = _finished(turn)
    _apply(turn, sweep, search, dict(search.candidates[number]))


@command("work", "Tuning")
def apply_best(turn: Turn) -> None:
    """Give the card the sweep's best values.

    Parameters that made no difference stay as they are.
    """
    sweep, search = _finished(turn)
    best = search.candidates[search.best]
    _apply(turn, sweep, search, {name: best[name] for name in best if search.matters[name]})


def _finished(turn: Turn) -> tuple[Sweep, Tuning]:
    sweep = current_sweep(turn)
    if sweep is None:
        raise UserError("The card has changed since that search. Run Auto-tune again.")
    return sweep, turn.need(sweep.search)


def _apply(turn: Turn, sweep: Sweep, search: Tuning, settings: dict[str, object]) -> None:
    card = turn.state.card(sweep.card)
    if components := settings.pop(COMPONENTS, None):
        card = card.but(rs_components=components)
    if settings:
        card = _with_tuned_values(turn, card, settings, search)
    turn.commit(turn.state.with_card(card))
    if components:
        turn.show(detail="rs")


def _with_tuned_values(turn: Turn, card: Card, settings: dict[str, object], search: Tuning) -> Card:
    """Apply the values, and note which cells chose them and any earlier ones that remain."""
    labels = turn.state.required_labels()
    card = card.with_own_values(settings)
    searched = edits.over_file(turn, turn.state, search.searched)
    values = {name: card.values[name] for name in settings}
    if earlier := card.seen_in_tuning(labels):
        searched |= unpack_mask(earlier)
        values = dict(card.tuned.values if card.tuned else ()) | values
    tuned = Tuned(values=tuple(values.items()), class_ids=labels.ids)
    return card.but(searched=pack(searched), tuned=tuned)


def _start(turn: Turn, card: Card, names: tuple[str, ...]) -> None:
    sweep = Sweep(
        card=card.id,
        view=turn.views[card.id],
        labels=turn.state.required_labels().packed,
        check=turn.state.holding_out,
        names=names,
        target=turn.screen.target,
    )
    turn.tab.jobs.retry()
    turn.show(sweep=sweep, varied=names, focus=card.id, enlarged=True, detail="tuning")
