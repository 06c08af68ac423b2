"""Who may use the server, and which workspace is theirs."""

import re
from hmac import compare_digest
from pathlib import PurePosixPath
from secrets import token_hex
from urllib.parse import urlsplit

from flask import Flask, Response, g, redirect, request

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_USER_COOKIE = "sciviz-user"
_YEAR = 365 * 24 * 3600
# Plotly's WebGL compiles code at run time, and Dash starts from an inline script.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'"
)
# Flask and Dash ask the system for a file's type. Windows often answers text/plain for a script,
# which a browser that may not guess then refuses to run.
_FILE_ROUTES = ("/assets/", "/_dash-component-suites/")
_FILE_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def guard(server: Flask, token: str | None) -> None:
    """Check every request, and set `g.user`.

    Without a token, only pages from this machine's own address get in.
    """

    @server.before_request
    def admit() -> Response | None:
        address = urlsplit(f"//{request.host}")
        if token is None and address.hostname not in LOOPBACK:
            return _refusal("This server answers only at 127.0.0.1 or localhost.")
        origin = request.headers.get("Origin")
        if origin is not None and urlsplit(origin).netloc != request.host:
            return _refusal("Other web pages may not use this server.")
        # A link on a slide may open the page itself; nothing else may come from elsewhere.
        opening = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not opening:
            return _refusal("Other web pages may not use this server.")

        token_cookie = f"sciviz-token-{address.port}"
        if token and _matches(request.args.get("token"), token):
            response = server.make_response(redirect(request.script_root or "/"))
            response.set_cookie(token_cookie, token, httponly=True, samesite="Lax")
            return response
        if token and not _matches(request.cookies.get(token_cookie), token):
            return _refusal(
                "Open the whole link that the server printed. It changes at every start."
            )

        user = request.cookies.get(_USER_COOKIE, "")
        if not re.fullmatch("[0-9a-f]{32}", user):
            if request.method != "GET":
                return _refusal("This browser's cookie is gone. Allow cookies, and reload.")
            user = token_hex(16)
        g.user = user
        return None

    @server.after_request
    def mark(response: Response) -> Response:
        if request.path == "/" and "user" in g:
            response.set_cookie(_USER_COOKIE, g.user, max_age=_YEAR, httponly=True, samesite="Lax")
        file_type = _FILE_TYPES.get(PurePosixPath(request.path).suffix)
        if file_type and request.path.startswith(_FILE_ROUTES) and response.status_code < 400:
            response.mimetype = file_type
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response


def _matches(given: str | None, token: str) -> bool:
    return compare_digest((given or "").encode(), token.encode())


def _refusal(reason: str) -> Response:
    return Response(reason, 403, mimetype="text/plain")
