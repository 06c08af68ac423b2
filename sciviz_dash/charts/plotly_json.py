"""Charts as Plotly's JSON, for the page and for interactive files."""

import base64
import html
from collections.abc import Sequence
from typing import Any, assert_never

import numpy as np

from sciviz_dash.charts import framing, spec
from sciviz_dash.charts.colours import ACCENT, ALARM, FAINT, HEAT, INK, MUTED

Json = dict[str, Any]
_FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
_CLEAR = "rgba(0,0,0,0)"
# Below this, SVG draws as fast as WebGL and starts much faster.
_LARGEST_SVG = 1500


def figure(chart: spec.Chart, *, rastered: bool = False) -> Json:
    """Translate a chart whose names are placed. If `rastered`, its cells are drawn by others."""
    n_cells = max((len(m.positions) for m in chart.marks if isinstance(m, spec.Cells)), default=0)
    kind = "scattergl" if n_cells > _LARGEST_SVG and not rastered else "scatter"
    traces = []
    for mark in chart.marks:
        if rastered and isinstance(mark, spec.Cells):
            traces += _stand_ins(mark, chart.legend)
        else:
            traces += _traces(mark, kind)
    commands = {"click": chart.on_click, "lasso": chart.on_lasso, "zoom": chart.on_zoom}
    layout: Json = {
        "font": {"family": _FONT, "size": 9 if chart.small else 10, "color": MUTED},
        "margin": {"l": _edge(chart.y), "r": 4, "t": 4, "b": _edge(chart.x)},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "showlegend": chart.legend,
        "legend": {"itemsizing": "constant"},
        "hovermode": "x" if chart.hover_by_column else "closest",
        "hoverdistance": 60 if chart.on_click and not n_cells else 20,
        "hoverlabel": {"bgcolor": "#ffffff", "bordercolor": FAINT, "font": {"color": INK}},
        "modebar": {"bgcolor": "#ffffffc8", "color": "#8a94a6", "activecolor": ACCENT},
        "barmode": "overlay",
        "dragmode": "lasso" if chart.on_lasso else False,
        "uirevision": chart.frame,
        "meta": {event: command and command.json for event, command in commands.items()},
        "annotations": [*map(_note, chart.notes), *_footnote(chart.footnote)],
        "shapes": [_box(box) for box in chart.boxes],
    }
    if chart.z:
        layout |= {"dragmode": "turntable", "scene": _scene(chart, chart.z), "annotations": []}
        layout["meta"]["home"] = {"eye": _vector(spec.EYE)}
        return {"data": traces, "layout": layout}
    layout["xaxis"] = _axis(chart, chart.x)
    layout["yaxis"] = _axis(chart, chart.y) | ({"scaleanchor": "x"} if chart.equal_scales else {})
    # A grid would lie over the raster's cells.
    for name in ("xaxis", "yaxis") if rastered else ():
        layout[name]["showgrid"] = False
    if below := chart.below:
        if below.legend and not chart.legend:
            traces = [trace | {"showlegend": False} for trace in traces]
            layout["showlegend"] = True
            layout["legend"] |= {"y": 0, "yanchor": "bottom"}
        layout["yaxis"]["domain"] = [0.46, 1]
        layout["xaxis2"] = _axis(below, below.x) | {"anchor": "y2"}
        layout["yaxis2"] = _axis(below, below.y) | {"anchor": "x2", "domain": [0, 0.43]}
        for mark in below.marks:
            traces += [trace | {"xaxis": "x2", "yaxis": "y2"} for trace in _traces(mark, "scatter")]
    return {"data": traces, "layout": layout}


def _scene(chart: spec.Chart, z: spec.Axis) -> Json:
    """Make a 3-D scene with a fixed box, so that the raster can put cells where Plotly would."""
    ranges, lengths = framing.scene_box(chart)
    scene: Json = {"aspectmode": "manual", "aspectratio": _vector(lengths.tolist())}
    scene["camera"] = {"eye": _vector(chart.eye)}
    for letter, axis, span in zip("xyz", (chart.x, chart.y, z), ranges.tolist(), strict=True):
        lines = {"gridcolor": FAINT, "zeroline": False, "showspikes": False}
        words = {"title": {"text": _inert(axis.title)}, "showticklabels": False}
        scene[f"{letter}axis"] = {"range": span} | lines | words
    return scene


def _vector(values: Sequence[object]) -> Json:
    return dict(zip("xyz", values, strict=False))


def _traces(mark: spec.Mark, kind: str) -> list[Json]:
    trace: Json
    match mark:
        case spec.Cells():
            return _cells(mark, kind)
        case spec.Line():
            modes = [("lines", mark.width), ("markers", mark.dots)]
            dash = "dot" if mark.dotted else "solid"
            symbol = "circle-open" if mark.hollow else "circle"
            trace = {"type": kind, "name": _inert(mark.name), **_xyz(mark.positions)}
            trace["mode"] = "+".join(mode for mode, size in modes if size)
            trace["line"] = {"color": mark.colour, "width": mark.width, "dash": dash}
            trace["marker"] = {"color": mark.colour, "size": mark.dots, "symbol": symbol}
            if mark.on_drag:
                trace["meta"] = {"drag": mark.on_drag.json, "corners": mark.positions.tolist()}
            return [trace | _pointing(mark.hovers, mark.values)]
        case spec.Discs():
            trace = {"type": kind, "mode": "markers", **_xyz(mark.positions)}
            trace["marker"] = {"size": mark.diameters.tolist(), "color": list(mark.colours)}
            trace["marker"] |= {"opacity": 0.8, "line": {"color": "#ffffff", "width": 1}}
            return [trace | _pointing(mark.hovers, mark.values)]
        case spec.Bars():
            hatches = ["/" if hatched else "" for hatched in mark.hatched] or ""
            trace = {"type": "bar", "name": _inert(mark.name), "width": mark.width}
            along, across = "yx" if mark.sideways else "xy"
            trace |= {along: _packed(mark.x), across: _packed(mark.heights)}
            trace["orientation"] = "h" if mark.sideways else "v"
            trace |= {} if mark.bases is None else {"base": mark.bases.tolist()}
            pattern = {"shape": hatches, "size": 4, "solidity": 0.55}
            trace["marker"] = {"color": mark.colour, "pattern": pattern}
            return [trace | _pointing(mark.hovers, mark.values)]
        case spec.Heatmap():
            trace = {
                "type": "heatmap",
                "z": mark.shades.tolist(),
                "xgap": int(mark.gaps),
                "ygap": 1,
            }
            trace |= {"colorscale": list(enumerate(HEAT)), "showscale": False}
            trace |= {"hovertext": [list(map(_inert, row)) for row in mark.hovers]}
            trace["hoverinfo"] = "text"
            if mark.values is not None:
                trace["customdata"] = mark.values.tolist()
            if mark.texts is not None:
                trace |= {"text": mark.texts.tolist(), "texttemplate": "%{text}"}
                trace["textfont"] = {"size": 10, "color": INK}
            return [trace]
        case spec.Violin():
            trace = {"type": "violin", "name": _inert(mark.name), "hoverinfo": "name"}
            trace |= {"x0": mark.x, "y": _packed(mark.heights), "width": 0.85, "spanmode": "hard"}
            trace |= {"line": {"color": mark.colour, "width": 1}, "meanline": {"visible": True}}
            return [trace | {"points": False}]
        case _:
            assert_never(mark)


def _stand_ins(mark: spec.Cells, legend: bool) -> list[Json]:
    """Make two unseen points that frame the plot, and give its lasso something to work on."""
    corners = _vector(framing.frame(mark).T.tolist())
    kind = "scatter3d" if "z" in corners else "scatter"
    unseen = {"marker": {"size": 0, "opacity": 0}, "hoverinfo": "skip", "showlegend": False}
    traces: list[Json] = [{"type": kind, "mode": "markers"} | corners | unseen]
    for code in sorted(mark.groups.order()) if legend and not mark.groups.span else ():
        key = {"name": _inert(mark.groups.name(code)), "x": [None], "y": [None]}
        marker = {"color": mark.groups.colour(code), "symbol": mark.symbol}
        traces.append({"type": "scatter", "mode": "markers", "marker": marker} | key)
    return traces


def _cells(mark: spec.Cells, kind: str) -> list[Json]:
    """Make a trace for each colour, since a colour for each point draws slowly."""
    groups = mark.groups
    flat = mark.positions.shape[1] == 2
    size = mark.size if flat else 0.6 * mark.size  # Plotly draws them larger in a scene.
    names = None if mark.names is None else _inert_names(mark.names)
    dim = groups.dimming(mark.opacity)
    traces = []
    for code, members in groups.layers():
        name = _inert(groups.name(code))
        chosen = None if mark.selected is None else mark.selected[members]
        usual = {"color": groups.colour(code), "opacity": mark.opacity}
        unselected = {"color": dim.colour(groups.colour(code)), "opacity": dim.opacity}
        parts = [(members, usual)]
        if chosen is not None and not flat:
            parts = [(members[~chosen], unselected), (members[chosen], usual)]
        for cells, ink in parts:
            trace: Json = {"type": kind if flat else "scatter3d", "mode": "markers", "name": name}
            trace |= _xyz(mark.positions[cells])
            trace["marker"] = ink | {"size": size, "symbol": mark.symbol}
            trace["showlegend"] = not groups.span or code % 9 == 0
            trace["hovertemplate"] = f"{name}<extra></extra>"
            if names is not None:
                trace["text"] = names[cells].tolist()
                trace["hovertemplate"] = f"<b>%{{text}}</b><br>{name}<extra></extra>"
            if flat:
                trace["selectedpoints"] = None if chosen is None else chosen.nonzero()[0].tolist()
                trace["unselected"] = {"marker": unselected}
            traces.append(trace)
    return traces


def _pointing(hovers: Sequence[str], values: Sequence[object]) -> Json:
    if not hovers:
        return {"hoverinfo": "skip"}
    pointing = {"hovertext": list(map(_inert, hovers)), "hoverinfo": "text"}
    return pointing | ({"customdata": list(values)} if values else {})


def _axis(chart: spec.Chart, axis: spec.Axis) -> Json:
    drawn: Json = {"type": "linear", "zeroline": False, "ticks": "", "gridcolor": "#f0f2f6"}
    drawn["title"] = {"text": _inert(axis.title), "standoff": 3, "font": {"size": 10}}
    drawn["fixedrange"] = chart.frame is None and not chart.equal_scales
    if axis.span:
        drawn["range"] = [float(end) for end in axis.span]
    if axis.ticks == ():
        return drawn | {"showticklabels": False, "showgrid": False}
    drawn |= {"automargin": True, "nticks": 4 if chart.small else 0}
    if axis.ticks is not None:
        drawn["tickvals"] = list(axis.ticks)
    if axis.named:
        drawn |= {"ticktext": list(map(_inert, axis.named)), "showgrid": False}
        drawn["ticklabelstandoff"] = 3
        # Slanting to the right, the last name would leave the plot, and be hidden.
        drawn["autotickangles"] = [0, -45, -90]
    return drawn | ({"tickformat": "d"} if axis.whole_numbers else {})


def _edge(axis: spec.Axis) -> int:
    """Leave room for an axis's title. Automatic margins would slow every frame."""
    return 18 if axis.title else 4


def _note(note: spec.Note) -> Json:
    assert not isinstance(note, spec.Name), "Names are placed first."
    if isinstance(note, spec.Arrow):
        x, y, from_x, from_y = map(float, (*note.head, *note.tail))
        ends = {"x": x, "y": y, "ax": from_x, "ay": from_y, "axref": "x", "ayref": "y"}
        return ends | {"text": "", "arrowhead": 2, "arrowwidth": 1.2, "arrowcolor": note.colour}
    if not isinstance(note, spec.Text):
        assert_never(note)
    right, up = note.shift
    drawn: Json = {"x": float(note.x), "y": float(note.y), "text": _inert(note.words)}
    drawn |= {"font": {"size": note.size, "color": note.colour}, "borderpad": 0}
    drawn |= {"xanchor": note.across, "yanchor": "bottom" if note.above else "middle"}
    drawn |= {"textangle": -90 if note.upright else 0, "showarrow": note.leader}
    backing = {"bgcolor": "#ffffffc8"} if note.backed else {}
    if note.leader:
        drawn |= {"ax": right, "ay": -up, "arrowhead": 0, "arrowwidth": 0.7, "standoff": 2}
        return drawn | {"arrowcolor": note.colour} | backing
    return drawn | {"xshift": right, "yshift": up} | backing


def _footnote(words: str) -> list[Json]:
    place = {"xref": "paper", "yref": "paper", "yanchor": "top"}
    return (
        [_note(spec.Text(0.09, 0, words, across="left", shift=(0, -15))) | place] if words else []
    )


def _box(box: spec.Box) -> Json:
    sides = {"x0": box.left, "x1": box.right, "y0": box.bottom, "y1": box.top}
    if isinstance(box, spec.Ring):
        return {"type": "circle", "line": {"color": ALARM, "width": 1.2, "dash": "dot"}, **sides}
    return {
        "type": "rect",
        "layer": "below",
        "fillcolor": "#8a94a618",
        "line": {"width": 0},
        **sides,
    }


def _xyz(positions: np.ndarray) -> Json:
    return _vector([_packed(axis) for axis in positions.T])


def _packed(values: np.ndarray) -> Json:
    """Pack numbers as base64 float32, which is far quicker to send and parse than JSON's."""
    return {"dtype": "f4", "bdata": base64.b64encode(values.astype("<f4").tobytes()).decode()}


def _inert(text: str) -> str:
    """Keep users' text as text: Plotly renders HTML, and fills in %{…} in hover templates."""
    return html.escape(text, quote=False).replace("%{", "%\u200b{").replace("\n", "<br>")


def _inert_names(names: np.ndarray) -> np.ndarray:
    joined = "".join(names.tolist())
    return np.array(list(map(_inert, names))) if any(sign in joined for sign in "<>&%") else names
