"""The Dash app, with its routes for the exchange, uploads and downloads."""

from pathlib import Path
from urllib.parse import quote

from dash import Dash
from flask import Flask, Response, abort, g, request, send_file
from plotly.io.json import to_json_plotly
from pydantic import ValidationError

from sciviz_dash.assets import ASSETS
from sciviz_dash.queries.results import Failed, outcome, value_of
from sciviz_dash.session.disk import plain_name
from sciviz_dash.session.registry import Registry
from sciviz_dash.web import access, buffers
from sciviz_dash.web.exchange import Request, exchange
from sciviz_dash.web.layout import layout

# Uploads come in pieces, so no request is ever larger than this.
LARGEST_REQUEST = 2**25
_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/icon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}
<script type="module" src="assets/page/main.js"></script></body>
</html>"""


def create_app(registry: Registry, token: str | None = None) -> Dash:
    server = Flask(__name__, static_folder=None)
    access.guard(server, token)
    app = Dash(
        __name__,
        server=server,  # type: ignore[arg-type]
        assets_folder=str(ASSETS),
        assets_path_ignore=["^page$"],
        title="SciViz Dash",
        update_title=None,
        index_string=_PAGE,
        enable_mcp=False,
        add_log_handler=False,
    )
    app.layout = layout()
    buffers.add_routes(server, registry)

    @server.post("/exchange")
    def answer() -> Response:
        """Answer an exchange.

        This is a plain route: a callback would wake every component, and hide why a request failed.
        """
        try:
            asked = Request.model_validate_json(request.get_data())
        except ValidationError:
            return Response("This page is out of date.", 400, mimetype="text/plain")
        reply = outcome(lambda: exchange(registry.inbox(g.user), asked))
        if isinstance(reply, Failed):
            return Response(reply.message, 500, mimetype="text/plain")
        return Response(to_json_plotly(value_of(reply)), mimetype="application/json")

    @server.post("/upload")
    def upload() -> dict[str, object]:
        uploads = registry.inbox(g.user).workspace.uploads
        offset = request.args.get("offset", 0, int)
        named = _file_named()
        received = outcome(lambda: uploads.receive(*named, offset, request.stream))
        if isinstance(received, Failed):
            return {"error": received.message}
        file = value_of(received)
        return {"file": file and file.model_dump()}

    @server.post("/excerpt")
    def excerpt() -> dict[str, object]:
        excerpts = registry.inbox(g.user).workspace.excerpts
        named = _file_named()
        reached = outcome(lambda: excerpts.advance(*named, request.stream))
        if isinstance(reached, Failed):
            return {"refusal": reached.message}
        step = value_of(reached)
        return {"wanted": step} if isinstance(step, list) else {"excerpt": step.model_dump()}

    @server.get("/download/<ticket>")
    def download(ticket: str) -> Response:
        offered = registry.inbox(g.user).workspace.downloads.fetch(ticket) or abort(404)
        kind = "application/octet-stream"
        if isinstance(offered.content, Path):
            response = send_file(offered.content, kind, max_age=0)
        else:
            response = Response(offered.content(), mimetype=kind)
        name = quote(plain_name(offered.name), safe="")
        response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
        return response

    return app


def _file_named() -> tuple[str, str, int]:
    """The batch, name and size of the file that a request is part of."""
    return request.args["batch"], request.args["name"], request.args.get("size", 0, int)
