"""The figure's tiles: its preview, the sheet's settings, and the list of its panels."""

import base64
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from dash import html

from sciviz_dash.charts.scatter import RINGS
from sciviz_dash.exports.exporting import export_figure, export_report
from sciviz_dash.exports.figure import preview
from sciviz_dash.exports.outdated import outdated_panels
from sciviz_dash.queries.results import Pending, Ready
from sciviz_dash.session.commands import figure as commands
from sciviz_dash.session.commands.navigation import go_to
from sciviz_dash.session.context import Context
from sciviz_dash.session.subfigure import Subfigure
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import TabContext
from sciviz_dash.session.workspace import Workspace
from sciviz_dash.web import controls
from sciviz_dash.web.controls import Markup, block, button, choice, hint, icon, row, tick
from sciviz_dash.web.obstacles import obstacle
from sciviz_dash.web.tiles import (
    Content,
    Tile,
)

if TYPE_CHECKING:
    from sciviz_dash.charts.printing.sheet import Print

_COLUMNS: dict[float, str] = {
    89.0: "One column (Nature)",
    183.0: "Two columns (Nature)",
    85.0: "One column (Cell)",
    114.0: "1.5 columns (Cell)",
    174.0: "Two columns (Cell)",
}
_LETTERS = {"lower": "a, b, c", "upper": "A, B, C", "none": "None"}
_WIDTHS = {None: "Auto width", 2: "A third", 3: "Half", 4: "Two thirds", 6: "Full width"}
_HEIGHTS = {None: "Auto height"} | {mm: f"{mm} mm high" for mm in (25, 35, 45, 55, 70, 90, 120)}
# Each user's last preview, with the id of its work. It stays up while the next is drawn.
_last: WeakKeyDictionary[Workspace, tuple[str, "Print"]] = WeakKeyDictionary()


def _latest(context: Context) -> "Print | None":
    assert isinstance(context, TabContext)
    printing = context.get(preview(context.state.source, context.state))
    if isinstance(printing, Ready):
        _last[context.workspace] = (context.state.id, printing.value)
    work_id, made = _last.get(context.workspace, (None, None))
    return made if work_id == context.state.id else None


def _outdated(context: Context) -> set[int]:
    panels = context.get(outdated_panels(context.state.source, context.state))
    return panels.value if isinstance(panels, Ready) else set()


def _downloads(context: Context) -> list[Markup]:
    if not context.state.subfigures:
        return []
    about = "One HTML file with the figure, tables, verdicts and methods"
    return [
        button("Report", export_report(), about),
        button("SVG", export_figure("svg"), "To edit in Illustrator or Inkscape"),
        button("PNG", export_figure("png"), "At 600 dots per inch"),
        button("PDF", export_figure("pdf"), "With text that can be edited", "primary"),
    ]


def _sheet(context: Context) -> Content:
    if not context.state.subfigures:
        return Content(body=_start(context))
    printing = context.get(preview(context.state.source, context.state))
    made = _latest(context)
    waiting = None if isinstance(printing, Ready) else obstacle(printing)
    if made is None or not isinstance(printing, Ready | Pending):
        return Content(body=waiting)
    image = html.Img(
        src=f"data:image/png;base64,{base64.b64encode(made.content).decode()}",
        alt=f"The figure, with the panels {', '.join(made.titles)}",
        # Never so large that its type would look like a poster's.
        style={"maxWidth": f"{1.6 * made.width:.0f}mm"},
    )
    size = hint(
        f"{made.width:g} × {made.height:.0f} mm, exactly as it is exported. "
        "To add a panel, press the button at the corner of any chart in another view."
    )
    notes = [hint(note, "caution") for note in made.notes]
    if _outdated(context):
        notes.append(hint("Some panels show the data as it was earlier: see Panels.", "caution"))
    return Content(block("words", size, *notes), body=[image, waiting])


def _start(context: Context) -> Markup:
    cards = tuple(ask_for("picture", card=card.id) for card in context.state.cards)
    sign = html.Span(className="add", role="img", **controls.attributes(aria_label="Add to figure"))
    return block(
        "obstacle",
        html.H3("Make a figure for a paper"),
        html.P(["Press ", sign, " beside any chart, in any view, to add it here as a panel."]),
        hint(
            "A panel keeps its look, but follows any cell type that you rename or recolour. "
            "The sheet has a journal's width, and is saved with your work."
        ),
        row(
            button("Start with Explore's pictures", commands.add_to_figure(cards), kind="primary"),
            button("Go to Explore", go_to("explore")),
            button("Report without a figure", export_report()),
        ),
    )


def _settings(context: Context) -> Content:
    sheet = context.state.sheet
    columns = {float(sheet.width): "Another width"} | _COLUMNS
    fields = block(
        "fields",
        choice("Journal", columns, float(sheet.width), partial(commands.set_sheet, "width")),
        controls.number("Width, mm", sheet.width, partial(commands.set_sheet, "width")),
        choice("Letters", _LETTERS, str(sheet.letters), partial(commands.set_sheet, "letters")),
        controls.number("Font, pt", sheet.font, partial(commands.set_sheet, "font")),
    )
    ticks = row(
        tick("Titles", sheet.titles, partial(commands.set_sheet, "titles")),
        tick("Captions", sheet.captions, partial(commands.set_sheet, "captions")),
        tick("Shared legends", sheet.shared_legends, partial(commands.set_sheet, "shared_legends")),
        tick("Warning rings", sheet.rings, partial(commands.set_sheet, "rings"), RINGS),
    )
    return Content(body=[fields, ticks])


def _panels(context: Context) -> Content:
    subfigures = context.state.subfigures
    if not subfigures:
        return Content(
            body=hint("The charts that you add are listed here, to title, resize and reorder.")
        )
    printing = context.get(preview(context.state.source, context.state))
    titles = printing.value.titles if isinstance(printing, Ready) else [""] * len(subfigures)
    return Content(body=[_panel(context, at, title) for at, title in enumerate(titles)])


def _panel(context: Context, position: int, title: str) -> Markup:
    subfigures = context.state.subfigures
    own: Subfigure = subfigures[position]
    letter = context.state.sheet.letter(position)
    change = partial(commands.set_subfigure, own.id)
    move = partial(commands.move_subfigure, own.id)
    earlier = icon("↑", move(-1), f"Move {letter} earlier", disabled=position == 0)
    later = icon("↓", move(1), f"Move {letter} later", disabled=own is subfigures[-1])
    outdated = None
    if own.id in _outdated(context):
        update = controls.link(f"Update {letter}", commands.update_subfigure(own.id))
        outdated = block(
            "outdated",
            hint("It was made before you changed the limits, steps, labels or gates.", "caution"),
            update,
        )
    return block(
        "subfigure",
        html.Strong(letter),
        controls.text_box(f"Title of {letter}", own.title, partial(change, "title"), title),
        icon("×", commands.remove_subfigure(own.id), f"Remove {letter}"),
        row(
            controls.menu(f"Width of {letter}", _WIDTHS, own.width, partial(change, "width")),
            controls.menu(f"Height of {letter}", _HEIGHTS, own.height, partial(change, "height")),
            earlier,
        ),
        later,
        outdated,
    )


TILES = {
    "preview": Tile("Figure", _sheet, _downloads),
    "sheet": Tile("Sheet", _settings),
    "subfigures": Tile("Panels", _panels),
}
