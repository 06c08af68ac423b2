"""The page's command that exports a script."""

import zipfile
from io import BytesIO

from sciviz_dash.api.script.writing import Script, script_of
from sciviz_dash.exports import exporting
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Source
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command


@command("work", "Writing the script")
def export_script(turn: Turn) -> None:
    """Offer the script, or a zip of it and its table of cells."""
    stem = exporting.stem_of(turn.state)
    table_name = f"{stem} drawn cells.csv"
    script = turn.need(_written(turn.state.source, turn.state, turn.screen, table_name))
    if script.table:
        content = BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(f"{stem} script.py", script.text)
            archive.writestr(table_name, script.table)
        exporting.offer(turn, " script.zip", lambda: [content.getvalue()])
    else:
        exporting.offer(turn, " script.py", lambda: [script.text.encode()])
    if script.shortfalls:
        turn.tab.notify(Notice(" ".join(script.shortfalls), "question"))


@query("data", shelf=None)
def _written(solver: Solving, _: Source, state: State, screen: Screen, table_name: str) -> Script:
    solver.run.progress(0, "Writing the script")
    return script_of(Context(state, screen, solver), table_name, {})
