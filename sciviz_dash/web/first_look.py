"""The page while a large file opens: its own picture and annotations, beside the progress."""

import numpy as np
from dash import html

from sciviz_dash.charts.colours import Groups
from sciviz_dash.session.commands.navigation import colour_first_look
from sciviz_dash.session.first_look import FirstLook
from sciviz_dash.session.inbox import Holdup
from sciviz_dash.web import figures
from sciviz_dash.web.controls import Markup, block, choice, hint, swatch
from sciviz_dash.web.obstacles import progress


def tiles(look: FirstLook | None, holdup: Holdup) -> dict[str, Markup]:
    """Fill the tiles, by their classes. There is no `look` until the annotations have been read."""
    working = progress(holdup.job, holdup.title)
    if look is None:
        return {"notice": [working, hint("The file's own annotations and picture come first.")]}
    groups = look.groups
    names = {name: name for name in look.columns}
    key = [
        working,
        hint("The counts are being read. The four methods' pictures and the tools follow."),
        choice(
            "Colour by" if look.picture else "Annotation", names, groups.title, colour_first_look
        )
        if names
        else hint("This file has no annotations that group its cells."),
        block("body", *_legend(groups), tabIndex=0) if names else None,
    ]
    if look.picture is None:
        return {"notice own-key": key}
    caption = "All its cells, as stored in the file. Nothing here was computed by SciViz."
    if look.picture.n_unplaced:
        caption = (
            f"As stored in the file, which gives no place to {look.picture.n_unplaced:,} cells."
        )
    graph = figures.graph(look.picture.chart, "own-picture")
    top = block("top", html.H2(f"The file's own {look.picture.kind}"), hint(caption))
    return {"own-picture": [top, block("figures", block("figure", graph))], "own-key": key}


def summary(title: str, look: FirstLook | None) -> Markup:
    facts = f"{len(look.groups.codes):,} cells" if look else None
    return [html.Strong(title), html.Span(facts)]


def _legend(groups: Groups) -> list[Markup]:
    sizes = np.bincount(groups.codes + 1)
    return [
        block(
            "entry",
            swatch(groups.colour(code)),
            html.Span(groups.name(code), className="name"),
            html.Span(f"{sizes[code + 1]:,}", className="count"),
        )
        for code in sorted((np.flatnonzero(sizes) - 1).tolist(), key=lambda code: code < 0)
    ]
