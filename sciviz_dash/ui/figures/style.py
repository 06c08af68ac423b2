"""What every figure shares."""

import base64
import html
from typing import Any

import numpy as np

Figure = dict[str, Any]
INK, MUTED, FAINT, ACCENT = "#1d2430", "#5a6474", "#e3e7ee", "#2457c5"
UNKNOWN = "#c4c9d2"
CARD_COLOURS = ("#27477f", "#c9822b", "#3d9a8b", "#9a6bb5")
# Viridis from light to dark, so that high values stand out on white.
RAMP = (
    *("#ece9b8", "#c2df23", "#86d549", "#52c569", "#2ab07f", "#1e9b8a"),
    *("#25858e", "#2d708e", "#38588c", "#433e85", "#482173", "#440154"),
)
FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
HIDDEN_AXIS = {"showgrid": False, "zeroline": False, "showticklabels": False}


def text(value: object) -> str:
    """Users' text, made inert: Plotly renders HTML, and fills in %{…} in hover templates."""
    return html.escape(str(value), quote=False).replace("%{", "%\u200b{")


def short(name: str, length: int = 18) -> str:
    """Inert, and cut in the middle, because long class names often differ only at their ends."""
    half = length // 2
    return text(name if len(name) <= length else f"{name[: half - 1]}…{name[-half:]}")


def darker(colour: str) -> str:
    """A class's colour, dark enough to read as text."""
    return "#" + bytes(int(0.6 * part) for part in bytes.fromhex(colour[1:])).hex()


def figure(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    defaults = {
        "font": {"family": FONT, "size": 11, "color": MUTED},
        "margin": {"l": 6, "r": 6, "t": 6, "b": 6},
        "paper_bgcolor": "#fff",
        "plot_bgcolor": "#fff",
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#fff", "bordercolor": FAINT, "font": {"color": INK}},
        "dragmode": False,
    }
    return {"data": traces, "layout": defaults | layout}


def blank() -> Figure:
    return figure([], xaxis={"visible": False}, yaxis={"visible": False})


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    plain = {"gridcolor": "#f0f2f6", "zeroline": False, "automargin": True, "fixedrange": True}
    return plain | {"title": {"text": title, "standoff": 4, "font": {"size": 11}}} | options


def named_ticks(names: list[str]) -> dict[str, Any]:
    return {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}


def note(x: float, y: float, words: str, **options: Any) -> dict[str, Any]:
    return {"x": float(x), "y": float(y), "text": words, "showarrow": False} | options


def line(x: Any, y: Any, colour: str, width: float = 1.5, **options: Any) -> dict[str, Any]:
    style = {"color": colour, "width": width, "dash": options.pop("dash", "solid")}
    trace = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "line": style}
    return trace | {"x": x, "y": y} | options


def segments(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Many separate lines as the coordinates of one trace, axis by axis."""
    gaps = np.full_like(starts, np.nan, dtype=float)
    return np.stack([starts, ends, gaps], axis=1).reshape(-1, starts.shape[1]).T


def for_the_wire(value: Any) -> Any:
    """Coordinates as base64 float32, which is far quicker to send and parse than JSON numbers."""
    if isinstance(value, dict):
        return {key: for_the_wire(part) for key, part in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [for_the_wire(part) for part in value]
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind != "f" or value.ndim > 1:
        return value.tolist()
    return {"dtype": "f4", "bdata": base64.b64encode(value.astype("<f4").tobytes()).decode()}
