"""The view's tiles. Each name is a class in the style sheet, which places it."""

from sciviz_dash.session.context import Context
from sciviz_dash.web.cell_types import classes, genes, marker_panel, picture, quality
from sciviz_dash.web.tiles import Tabs, Tile


def _labelled(context: Context) -> None:
    context.state.required_labels()


PICTURES = {
    "cells": Tile("Cells", picture.cells, picture.tools),
    "class_map": Tile("Distances", picture.class_map, needs=_labelled),
}
EVIDENCE = {
    "markers": Tile("Markers", genes.by_class, genes.tools, _labelled),
    "class_quality": Tile("Quality", quality.by_class, quality.tools, quality.measurable),
    "panel": Tile("Design a panel", marker_panel.designed, marker_panel.tools, _labelled),
}
TILES: dict[str, Tile | Tabs] = {
    "classes": Tile("Groups", classes.overview, classes.tools, exact_title=classes.title),
    "picture": Tabs(PICTURES),
    "dots": Tabs(EVIDENCE),
}
