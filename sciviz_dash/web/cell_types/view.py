"""The view's tiles. Each name is a class in the style sheet, which places it."""

from sciviz_dash.session.context import Context
from sciviz_dash.web.cell_types import classes, genes, picture
from sciviz_dash.web.tiles import Tile


def _labelled(context: Context) -> None:
    context.state.required_labels()


TILES = {
    "classes": Tile("Classes", classes.overview, classes.tools),
    "picture": Tile("Picture", picture.cells, picture.tools),
    "dots": Tile("Markers", genes.by_class, genes.tools, _labelled),
}
