"""The views, one for each task in the order of an analysis, and the switch between them."""

from functools import partial
from itertools import zip_longest

from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Task
from sciviz_dash.web.cell_types import view as cell_types
from sciviz_dash.web.controls import Markup, toggle
from sciviz_dash.web.figure import view as figure
from sciviz_dash.web.study import correction, design, quality
from sciviz_dash.web.study import view as compare
from sciviz_dash.web.tiles import Tabs, Tile
from sciviz_dash.web.updates import Updates

_TITLES: dict[Task, str] = {
    "samples": "Samples",
    "explore": "Explore",
    "types": "Cell types",
    "compare": "Compare",
    "figure": "Figure",
}
# A tile's name is its class in the style sheet, which places it.
TILES: dict[Task, dict[str, Tile | Tabs]] = {
    "samples": {
        "design": Tile("Samples", design.samples, design.tools),
        "quality": Tile("Quality by sample", quality.by_sample, quality.tools),
        "correction": Tile("Batch correction", correction.before_and_after, correction.tools),
    },
    "explore": {},
    "types": cell_types.TILES,
    "compare": compare.TILES,
    "figure": dict(figure.TILES),
}


def switch(context: Context) -> Markup:
    return [
        toggle(title, go_to(task), task == context.screen.task, kind="tab")
        for task, title in _TITLES.items()
    ]


def tile_regions() -> list[str]:
    """Name the page's regions for tiles: as many as the fullest view has."""
    return [f"tile-{slot}" for slot in range(max(map(len, TILES.values())))]


def fill_tiles(context: Context, updates: Updates) -> None:
    tiles = TILES[context.screen.task]
    shown = [name for name, tile in tiles.items() if tile.is_shown(context)]
    for region, name in zip_longest(tile_regions(), shown):
        updates.put(region, partial(str, f"tile {name}" if name else "absent"), "className")
        updates.put(region, partial(tiles[name].draw, context, name) if name else lambda: None)
