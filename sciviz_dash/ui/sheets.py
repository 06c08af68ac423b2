"""Plots gathered for export, with their titles, parameters and legend."""

import html
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sciviz_dash.ui import details
from sciviz_dash.ui.figures import style
from sciviz_dash.ui.figures.colouring import Groups
from sciviz_dash.ui.panels import cards
from sciviz_dash.ui.plots import groups_for, plot_of
from sciviz_dash.workspace import reports
from sciviz_dash.workspace.scene import Scene


@dataclass(frozen=True)
class Exhibit:
    """One plot. `title` and `caption` are plain text; `groups` is its colouring, if it has one."""

    title: str
    caption: str
    figure: style.Figure
    groups: Groups | None = None


def exhibits(scene: Scene, what: str) -> list[Exhibit]:
    kind, _, number = what.partition(":")
    if kind in ("cards", "card"):
        drawn = [at for at, view in enumerate(scene.views) if not scene.picture_job(view).error]
        return [_card(scene, at) for at in ([int(number)] if number else drawn or [0])]
    if kind == "elbow":
        view = scene.views[int(number)]
        markers = ", ".join(cards.chosen_markers(scene, scene.picture(view)))
        caption = f"{reports.parameters(view)}. Chosen: {markers}"
        return [Exhibit("Elbow curve", caption, cards.elbow(scene, int(number)) or style.blank())]
    if kind == "scores":
        figure = cards.metric_bars(scene)
        notes = [note for note in figure["layout"]["annotations"] if "xref" not in note]
        figure["layout"] |= {"showlegend": True, "annotations": notes}
        caption = f"Against {scene.features.space_name}. Hatched scores are inflated by the labels."
        return [Exhibit("Scores", caption, figure)]
    panel, view, tab = details.panel(scene), scene.views[scene.screen.focus], details.current(scene)
    if panel.figure is None:
        raise ValueError("The details panel shows no chart at the moment.")
    title = f"{details.TABS[tab].title}: {reports.title(view)}"
    caption = f"{reports.parameters(view)}. {panel.caption}".lstrip(". ")
    return [Exhibit(title, caption, panel.figure, panel.legend)]


def write(scene: Scene, what: str, kind: str, path: Path) -> None:
    if kind == "html":
        path.write_text(_page(scene.state.title, exhibits(scene, what)), "utf-8")
        return
    from sciviz_dash.ui import printing

    printing.save(exhibits(scene, what), path, kind)


def _card(scene: Scene, index: int) -> Exhibit:
    plot = plot_of(scene, index, limit=None)
    view, picture = plot.view, plot.picture
    lines = [reports.parameters(reports.as_fitted(view, picture))]
    if "elbow" in view.entry.offers:
        lines[0] += f": {', '.join(cards.chosen_markers(scene, picture))}"
    with suppress(ValueError):  # There may be no labels to judge.
        lines.append(cards.judgement(scene, index)[1])
    caption = "\n".join(filter(None, lines))
    return Exhibit(reports.title(view), caption, plot.figure(), groups_for(scene, plot.colouring))


def _page(title: str, shown: list[Exhibit]) -> str:
    from plotly.io import to_html

    parts = []
    for number, exhibit in enumerate(shown):
        layout = exhibit.figure["layout"] | {"dragmode": "pan", "height": 460}
        layout["showlegend"] |= exhibit.groups is not None
        plot = to_html(
            style.for_the_wire(
                exhibit.figure | {"layout": layout | {"legend": {"itemsizing": "constant"}}}
            ),
            config={"displaylogo": False, "showSendToCloud": False, "scrollZoom": True},
            include_plotlyjs=number == 0,
            full_html=False,
            validate=False,
            default_height="460px",
        )
        heading, caption = html.escape(exhibit.title), html.escape(exhibit.caption)
        parts.append(f"<section><h2>{heading}</h2><p>{caption}</p>{plot}</section>")
    columns = int(np.ceil(np.sqrt(len(shown))))
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{html.escape(title)}</title>'
        '<link rel="icon" href="data:,"><style>'
        "body{font:14px system-ui;color:#1d2430;margin:24px}"
        "p{white-space:pre-line}"
        f"main{{display:grid;gap:24px;grid-template-columns:repeat({columns},minmax(0,1fr))}}</style>"
        f"<h1>{html.escape(title)}</h1><main>{''.join(parts)}</main></html>"
    )
