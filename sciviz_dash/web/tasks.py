"""The views, one for each task in the order of the work, and the switch between them."""

from functools import partial
from itertools import zip_longest

from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Task
from sciviz_dash.web.controls import Markup, toggle
from sciviz_dash.web.tiles import MAX_TILES, Tile
from sciviz_dash.web.updates import Updates

_TITLES: dict[Task, str] = {
    "samples": "Samples",
    "explore": "Explore",
    "types": "Cell types",
    "compare": "Compare",
    "figure": "Figure",
}
# A tile's name is its class in the style sheet, which places it.
TILES: dict[Task, dict[str, Tile]] = {task: {} for task in _TITLES}


def switch(context: Context) -> Markup:
    return [
        toggle(title, go_to(task), task == context.screen.task, kind="tab")
        for task, title in _TITLES.items()
    ]


def fill_tiles(context: Context, updates: Updates) -> None:
    tiles = TILES[context.screen.task]
    for slot, name in zip_longest(range(MAX_TILES), tiles):
        region = f"tile-{slot}"
        updates.put(region, partial(str, f"tile {name}" if name else "absent"), "className")
        updates.put(region, partial(tiles[name].draw, context) if name else lambda: None)
