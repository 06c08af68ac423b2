"""The Dash app, with its routes for uploads and downloads."""

from pathlib import Path
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output
from flask import Flask, Response, abort, g, request, send_file
from plotly.io.json import to_json_plotly

from sciviz_dash.ui import access
from sciviz_dash.ui.exchange import exchange
from sciviz_dash.ui.layout import layout
from sciviz_dash.workspace.jobs import explain
from sciviz_dash.workspace.registry import Registry

# Uploads come in pieces, so no request is ever larger than this.
LARGEST_REQUEST = 2**25
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/icon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


def create_app(registry: Registry, token: str | None = None) -> Dash:
    server = Flask(__name__, static_folder=None)
    access.guard(server, token)
    # A wheel carries the assets inside the package; a checkout has them at the top.
    installed, checkout = Path(__file__).parent / "assets", Path(__file__).parents[2] / "assets"
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(installed if installed.is_dir() else checkout),
        title="SciViz Dash",
        update_title=None,
        index_string=_PAGE,
        enable_mcp=False,
        add_log_handler=False,
    )
    app.layout = layout()

    @app.callback(Output("reply", "data"), Input("request", "data"), prevent_initial_call=True)
    def answer(message: dict[str, Any]) -> dict[str, Any]:
        return exchange(registry.workspace(g.user), message)

    app.clientside_callback(ClientsideFunction("sciviz", "receive"), Input("reply", "data"))

    @server.post("/frame")
    def frame() -> Response:
        """The same exchange for the frames of a drag, without the cost of a callback."""
        return Response(to_json_plotly(answer(request.get_json())), mimetype="application/json")

    @server.post("/upload")
    def upload() -> Any:
        storage, given = registry.workspace(g.user).storage, request.args
        try:
            size, offset = int(given["size"]), int(given["offset"])
            file = storage.receive(given["id"], given["name"], size, offset, request.stream)
        except (ValueError, OSError) as error:
            return {"error": explain(error)}
        return {"file": file and file.model_dump()}

    @server.get("/download/<ticket>")
    def download(ticket: str) -> Any:
        path = registry.workspace(g.user).storage.export(ticket) or abort(404)
        return send_file(path, "application/octet-stream", as_attachment=True, max_age=0)

    @server.get("/alive")
    def alive() -> str:
        return "yes"

    return app
