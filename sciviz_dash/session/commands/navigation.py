"""Moving about within one tab: drawers, details, messages, and stopping jobs."""

from typing import Literal

from sciviz_dash.records import user_values
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.selecting import clear_selection
from sciviz_dash.session.screen import Drawer, MarkerOrder, Task, Zoom
from sciviz_dash.session.tab import Notice, NoticeTone
from sciviz_dash.session.turn import Turn, command

ScreenField = Literal[
    "focus",
    "enlarged",
    "sidebar",
    "detail",
    "combine",
    "presenting",
    "cluster_on",
    "versus",
    "graph_scale",
    "cycle_chart",
]


@command("screen")
def set_screen(turn: Turn, name: ScreenField, value: bool | int | str | None) -> None:
    turn.tab.screen = turn.screen.with_entry(name, value)


@command("screen")
def go_to(turn: Turn, task: Task) -> None:
    has_compared = turn.screen.has_compared or task == "compare"
    turn.show(task=task, drawer=None, sidebar=False, has_compared=has_compared)


@command("screen")
def toggle_drawer(turn: Turn, drawer: Drawer) -> None:
    turn.show(drawer=None if drawer == turn.screen.drawer else drawer)


@command("screen")
def toggle_card_settings(turn: Turn, card_id: int) -> None:
    again = turn.screen.drawer == "card" and turn.focus.id == card_id
    turn.show(drawer=None if again else "card", focus=card_id)


@command("screen")
def close_drawer(turn: Turn) -> None:
    turn.show(drawer=None)


@command("screen")
def enlarge(turn: Turn, card_id: int | None, detail: str | None) -> None:
    """Show a card beside its details. None keeps the current one."""
    focus = turn.focus.id if card_id is None else card_id
    turn.show(focus=focus, detail=detail or turn.screen.detail, enlarged=True, large=False)
    if detail:
        turn.show(drawer=None)


@command("screen")
def show_large(turn: Turn, card_id: int) -> None:
    turn.show(focus=card_id, large=True, enlarged=False)


@command("screen")
def show_all_cards(turn: Turn) -> None:
    turn.show(large=False, enlarged=False)


@command("screen")
def escape(turn: Turn) -> Command | None:
    """Close the nearest thing that is open."""
    if turn.screen.drawer:
        turn.show(drawer=None)
    elif turn.screen.sidebar:
        turn.show(sidebar=False)
    elif turn.screen.singled_out:
        turn.show(enlarged=False, large=False)
    else:
        return clear_selection()
    return None


@command("screen")
def open_tab(turn: Turn, key: str) -> None:
    """Bring a tile in front of those that share its place."""
    turn.tab.screen = turn.screen.with_tab(key)


@command("screen")
def turn_page(turn: Turn, exhibit: str, page: int) -> None:
    """Show another page of an exhibit that has too many classes for one."""
    turn.show(pages=tuple({**dict(turn.screen.pages), exhibit: page}.items()))


@command("screen")
def search_features(turn: Turn, text: str) -> None:
    turn.show(search=text[:100])


@command("screen")
def colour_first_look(turn: Turn, column: str) -> None:
    turn.show(first_look_column=column)


@command("screen")
def sort_markers(turn: Turn, order: MarkerOrder, reverse: bool) -> None:
    turn.show(marker_order=order, marker_reversed=reverse)


@command("screen")
def zoom(turn: Turn, card_id: int, frame: str, seen: tuple[float, ...] | None) -> None:
    """Record a card's zoom, so that an export or a link shows what the screen does."""
    zooms = [zoom for zoom in turn.screen.zooms if zoom.card != card_id]
    if seen:
        with user_values():
            zooms.append(Zoom.model_validate({"card": card_id, "frame": frame, "seen": seen}))
    turn.show(zooms=zooms)


@command("screen")
def announce(turn: Turn, tone: NoticeTone, text: str) -> None:
    turn.tab.notify(Notice(text, tone))


@command("screen")
def dismiss(turn: Turn) -> None:
    """Close the messages. Any command clears those that were seen, so this has no more to do."""


@command("screen")
def cancel(turn: Turn, job_id: str) -> None:
    for job in (*turn.tab.jobs.running, *turn.workspace.command_jobs.running):
        if job.id == job_id:
            job.cancel()


@command("screen")
def run_again(turn: Turn) -> None:
    turn.tab.jobs.retry()
