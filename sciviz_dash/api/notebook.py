"""Showing a result's plots in a notebook, above its table."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape

import pandas as pd

from sciviz_dash.errors import UserError
from sciviz_dash.exports.figure import print_exhibits
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ExhibitRequest, subject_for

DPI = 200


def with_plots(
    table: pd.DataFrame, context: Context, requests: Sequence[ExhibitRequest]
) -> pd.DataFrame:
    """Have a table show these exhibits too. They are drawn only if a notebook asks.

    It stays a plain DataFrame, since anndata refuses to write any subclass.
    """

    def print_plots() -> bytes:
        subjects = [subject_for(context, request) for request in requests]
        return print_exhibits(context, subjects, "png", DPI).content

    def as_html() -> str:
        return image(print_plots) + (pd.DataFrame._repr_html_(table) or "")

    if requests:
        object.__setattr__(table, "_repr_html_", as_html)
    return table


def image(print_png: Callable[[], bytes]) -> str:
    """Give the HTML of a picture at half its pixels, or else of the reason why there is none."""
    try:
        png = print_png()
    except UserError as reason:
        return f"<p>{escape(str(reason))}</p>"
    # A PNG's header has its width here.
    width = int.from_bytes(png[16:20]) // 2
    return f'<img alt="Plot" width="{width}" src="data:image/png;base64,{b64encode(png).decode()}">'
