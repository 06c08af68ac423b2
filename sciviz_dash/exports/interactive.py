"""Charts as a page of their own, in which they can still be zoomed and pointed at."""

import html
from dataclasses import replace

import numpy as np

from sciviz_dash.charts import placing, plotly_json
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.spec import Cells

_TOOLBAR_PIXELS = 28
# About how much of a plot its points cover, for spacing names.
_SIDE_PIXELS = 340


def as_page(title: str, shown: list[Exhibit]) -> str:
    """Write one HTML file that needs no server."""
    from plotly.io import to_html

    parts: list[str] = []
    for exhibit in shown:
        of_cells = any(isinstance(mark, Cells) for mark in exhibit.chart.marks)
        legend = exhibit.chart.legend or (of_cells and exhibit.legend is not None)
        key = _key(exhibit.legend) if exhibit.legend and not legend else ""
        chart = replace(exhibit.chart, legend=legend)
        pixels = (_SIDE_PIXELS, _SIDE_PIXELS // 2 if chart.below else _SIDE_PIXELS)
        figure = plotly_json.figure(placing.for_screen(chart, pixels))
        figure["layout"] |= {"dragmode": "pan", "height": 460, "meta": None}
        figure["layout"]["margin"]["t"] = _TOOLBAR_PIXELS
        plot = to_html(
            figure,
            config={"displaylogo": False, "showSendToCloud": False, "scrollZoom": True},
            include_plotlyjs=not parts,
            full_html=False,
            validate=False,
            default_height="460px",
        )
        words = f"<h2>{html.escape(exhibit.title)}</h2><p>{html.escape(exhibit.caption)}</p>"
        parts.append(f"<section>{words}{plot}{key}</section>")
    columns = int(np.ceil(np.sqrt(len(shown))))
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{html.escape(title)}</title>'
        '<link rel="icon" href="data:,"><style>'
        "body{font:14px system-ui;color:#1d2430;margin:24px}"
        "p{white-space:pre-line}"
        f"main{{display:grid;gap:24px;grid-template-columns:repeat({columns},minmax(0,1fr))}}</style>"
        f"<h1>{html.escape(title)}</h1><main>{''.join(parts)}</main></html>"
    )


def plotly_script() -> str:
    """Give the text of Plotly's script, for a file that must carry its own."""
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def _key(groups: Groups) -> str:
    """Write a key for marks that Plotly has no legend of, such as discs and squares."""

    def dot(colour: str) -> str:
        return f'<span style="color:{colour}">●</span>'

    if groups.span:
        low, high = groups.span
        entries = [f"{low:.3g}", "".join(map(dot, groups.colours[::7])), f"{high:.3g}"]
    else:
        codes = sorted(groups.order())
        entries = [f"{dot(groups.colour(at))} {html.escape(groups.name(at))}" for at in codes]
    return f"<p>{'&emsp;'.join([html.escape(groups.title), *entries])}</p>"
