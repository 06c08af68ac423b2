"""What the page says when a file of the open work has moved or changed, and the ways on."""

from dash import html

from sciviz_dash.exports.exporting import export_own_labels, export_workspace
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.views import File
from sciviz_dash.session.commands import in_place, works
from sciviz_dash.session.finding import present_place
from sciviz_dash.session.turn import TabContext
from sciviz_dash.web.controls import Markup, block, button, hint, link, row, section, upload
from sciviz_dash.web.drawers.library import library_button


def banner(context: TabContext, lost: list[File]) -> Markup:
    """Say so above work that can still be seen, since its results are in memory."""
    words = f"{_what_happened(context, lost)} Your work is safe, but needs that data to go on."
    body = block("", html.P(words), _ways_on(context, lost))
    return block("toast notice question", body, id="lost")


def tiles(context: TabContext, lost: list[File]) -> dict[str, Markup]:
    """Say so in place of work that cannot be drawn."""
    state = context.state
    kept = [button("Save the work as a file", export_workspace())]
    kept += (
        [button("Export the labels", export_own_labels())] if state.labels or state.gates else []
    )
    other_data = upload("Drop or choose files", works.open_files, several=True)
    return {
        "notice": [
            html.H3(_what_happened(context, lost)),
            html.P("Your labels, gates and figure are safe. They come back with the data."),
            _ways_on(context, lost),
            hint("You can also launch SciViz Dash with the file's new path."),
            section("Meanwhile", row(*kept)),
            section("Open other data", row(other_data, library_button(context))),
        ]
    }


def _what_happened(context: TabContext, lost: list[File]) -> str:
    names = listed(dict.fromkeys(file.name for file in lost), 2)
    has = "has" if len(lost) == 1 else "have"
    if _has_changed(context, lost):
        return f"{names} {has} been changed on disk since your work was made."
    if any(context.workspace.uploads.places.known(file) for file in lost):
        return f"{names} {has} been moved, renamed or deleted."
    return f"This work needs {names}, which could not be found."


def _has_changed(context: TabContext, lost: list[File]) -> bool:
    return any(present_place(context.workspace.uploads, file) for file in lost)


def _ways_on(context: TabContext, lost: list[File]) -> Markup:
    help = "Your labels, gates and figure are matched to its cells by id"
    ways: list[Markup] = []
    if _has_changed(context, lost):
        changed = "Carry my work over to the changed file"
        ways.append(button(changed, in_place.use_changed_files(), help, "primary"))
    if context.workspace.options.library:
        find = in_place.find_in_library()
        ways.append(
            link("Find the original in the library", find)
            if ways
            else button("Find it in the library", find, kind="primary")
        )
    kind = "link" if ways else "primary"
    return row(*ways, upload("Upload the file", in_place.carry_over_to, help, kind, several=True))
