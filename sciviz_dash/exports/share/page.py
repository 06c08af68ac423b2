"""The HTML of a shared file: the page's own script and style, Plotly, and what they show."""

import base64
import hashlib
import html
import posixpath
import re
from pathlib import Path
from urllib.parse import quote

from sciviz_dash.assets import ASSETS
from sciviz_dash.charts import raster
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.exports.interactive import plotly_script
from sciviz_dash.exports.share.arrays import PackedArrays, packed

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async function|function|class|const) (\w+))", re.MULTILINE)
# Only the two scripts with these digests can run, and nothing at all can be fetched or sent.
_POLICY = (
    "default-src 'none'; script-src {}; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)
_WAITING = "Opening… If this stays, save the file and open it in a recent web browser."


def write_page(path: Path, content: Json, arrays: PackedArrays) -> int:
    """Write the file, and give its size. But for the title, users' text is only in packed data."""
    configs = {"plain": raster.CONFIG, "cells": raster.SCATTER_CONFIG}
    whole = content | {"scales": arrays.scales, "configs": configs}
    texts = {"content": packed(whole)} | arrays.texts
    scripts = [plotly_script(), _bundled("share/main.js")]
    icon = f"data:image/svg+xml,{quote((ASSETS / 'icon.svg').read_text('utf-8'))}"
    policy = _POLICY.format(" ".join(map(_digest, scripts)))
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        f'<meta name="viewport" content="width=device-width"><link rel="icon" href="{icon}">',
        f"<title>{html.escape(content['title'])}</title>",
        f"<style>{_style().replace('url(icon.svg)', f'url({icon})')}</style></head>",
        f'<body><div id="app"><div id="page" class="shared"><p>{_WAITING}</p></div></div>',
        *(f'<script type="text/plain" id="packed-{at}">{texts[at]}</script>' for at in texts),
        *(f"<script>{script}</script>" for script in scripts),
        "</body></html>",
    ]
    return path.write_bytes("\n".join(parts).encode(errors="replace"))


def _style() -> str:
    sheets = [*sorted(ASSETS.glob("*.css")), ASSETS / "page" / "share" / "share.css"]
    return "\n".join(sheet.read_text("utf-8") for sheet in sheets)


def _bundled(first: str) -> str:
    """Join a module and all that it imports into one script, since a file cannot fetch them.

    Each becomes a function that gives its exports, and comes after those that it needs.
    """
    functions: dict[str, str] = {}

    def take(name: str) -> None:
        def imported(match: re.Match[str]) -> str:
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), match[2]))
            if other not in functions:
                take(other)
            return f'const {match[1]} = modules["{other}"];'

        source = _IMPORT.sub(imported, (ASSETS / "page" / name).read_text("utf-8"))
        exports = ", ".join(match[2] for match in _EXPORT.finditer(source))
        body = _EXPORT.sub(r"\1", source)
        functions[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();'

    take(first)
    return "\n".join(['"use strict";', "const modules = {};", *functions.values()])


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
