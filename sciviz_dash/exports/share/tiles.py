"""The tiles of a shared file: a title over some sentences, and a chart or a table."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sciviz_dash.charts import raster
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.charts.spec import Bars, Chart, Discs, Heatmap, Line, Mark
from sciviz_dash.exports.share.parcel import Parcel
from sciviz_dash.queries.results import Failed, outcome, value_of
from sciviz_dash.session.command import Command
from sciviz_dash.session.subjects import ExhibitRequest, subject_for

PIXELS = (330, 180)


def tile(parcel: Parcel, title: str, *sentences: str, cautions: Iterable[str] = ()) -> Json:
    return {
        "title": title,
        "words": [parcel.said(words) for words in sentences if words],
        "cautions": [parcel.said(words) for words in cautions],
    }


def exhibit_tile(
    parcel: Parcel, request: ExhibitRequest, *, on_click: str = "", of_samples: bool = False
) -> Json:
    """Show an exhibit as the page does. One `of_samples` names them only if the file may."""
    exhibit = subject_for(parcel.context, request).draw(parcel.context, PIXELS)
    chart = replace(exhibit.on_screen or exhibit.chart, on_click=None)
    if of_samples and not parcel.holdings.sample_names:
        chart = without_hovers(chart)
    elif on_click:
        chart = replace(chart, on_click=Command(on_click))
    described = tile(parcel, exhibit.title, exhibit.caption)
    described |= {"figure": parcel.figure(chart, PIXELS), "least": raster.least_size(chart)}
    if exhibit.legend and not exhibit.legend.span and not chart.legend:
        described["key"] = list(zip(exhibit.legend.names, exhibit.legend.colours, strict=True))
    return described


def table(texts: pd.DataFrame, marks: Callable[[int], Mapping[str, object]]) -> Json:
    """Describe a table of text. `marks` gives a row's swatch, weight and click, by its position."""
    cells = texts.astype(str).where(texts.notna(), "")
    cells = cells.loc[:, (cells != "").any()]
    headings = [re.sub(r"^(?!log|p$).", lambda first: first[0].upper(), name) for name in cells]
    rows = [{"cells": row, **marks(at)} for at, row in enumerate(cells.to_numpy().tolist())]
    return {"headings": headings, "rows": rows}


def or_reason(parcel: Parcel, title: str, make: Callable[[], Json]) -> Json:
    """Give a tile, or one that says why it cannot be made."""
    made = outcome(make)
    return tile(parcel, title, made.message) if isinstance(made, Failed) else value_of(made)


def without_hovers(chart: Chart) -> Chart:
    def silent(mark: Mark) -> Mark:
        if isinstance(mark, Heatmap):
            return replace(mark, hovers=np.full(mark.hovers.shape, ""))
        return replace(mark, hovers=()) if isinstance(mark, Line | Discs | Bars) else mark

    return replace(chart, marks=[silent(mark) for mark in chart.marks])
