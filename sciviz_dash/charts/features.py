"""Charts of features and of what a method made of them: violins, loadings, the elbow."""

from collections.abc import Mapping, Sequence

import numpy as np

from sciviz_dash.charts.colours import ACCENT, ALARM, MUTED, PALE_ACCENT
from sciviz_dash.charts.spec import Axis, Bars, Chart, Line, Mark, Name, Violin, categories, short
from sciviz_dash.methods.extras import Curve, Elbow
from sciviz_dash.steps.controls import Measure

_VIOLIN_CELLS = 1000


def violins(title: str, parts: Sequence[tuple[str, str, np.ndarray]]) -> Chart:
    """One violin for each (name, colour, values)."""
    marks = []
    for at, (name, colour, values) in enumerate(parts):
        if len(values) > _VIOLIN_CELLS:
            # Evenly spaced quantiles keep a violin's shape at any size.
            values = np.quantile(values, np.linspace(0, 1, _VIOLIN_CELLS))
        marks.append(Violin(at, values, colour, name))
    names = [short(name, 22) for name, _, _ in parts]
    return Chart(marks, categories(names), Axis(title), small=True)


def loading_bars(
    loadings: np.ndarray, names: Sequence[str], axis_names: Sequence[str], most: int
) -> Chart:
    """Draw the weights of the `most` weighty features. Each bar's value is its feature's name."""
    lengths = np.linalg.norm(loadings, axis=1)
    order = np.argsort(-lengths, kind="stable")[: min(most, np.count_nonzero(lengths))]
    chosen = [names[feature] for feature in order]
    width = 0.8 / len(axis_names)
    bars = []
    for at, (name, colour) in enumerate(
        zip(axis_names, (ACCENT, PALE_ACCENT, MUTED), strict=False)
    ):
        heights = loadings[order, at]
        x = np.arange(len(order)) + (at - (len(axis_names) - 1) / 2) * width
        hovers = [
            f"{n}: {h:.3g}\nClick to colour by it" for n, h in zip(chosen, heights, strict=True)
        ]
        bars.append(Bars(x, heights, width, colour, name, hovers=hovers, values=chosen))
    ticks = categories([short(name) for name in chosen])
    return Chart(bars, ticks, Axis("Loading"), legend=True)


def elbow_curve(elbow: Elbow, scores: Mapping[int, float], title: str) -> Chart:
    """Draw a score against the number of markers. Each point's value is that number."""
    sizes = sorted(scores)
    curve = Line(
        np.array([(size, scores[size]) for size in sizes]),
        MUTED,
        1.2,
        dots=4 if len(sizes) < 25 else 2.5,
        hovers=[f"{n} markers: {scores[n]:.3f}\nClick to use them" for n in sizes],
        values=sizes,
    )
    height = np.interp(elbow.size, sizes, curve.positions[:, 1])
    current = Line(np.array([(elbow.size, height)]), ACCENT, 0, dots=10)
    landmarks = {
        "levels off": elbow.elbow,
        "best": max(sizes, key=scores.__getitem__),
        "most tried": elbow.cap,
    }
    named = {
        size: ", ".join(word for word, at in landmarks.items() if at == size)
        for size in landmarks.values()
        if size is not None and size in scores
    }
    notes = [
        Name(np.array([(size, scores[size])]), words, size=9, radius=2)
        for size, words in named.items()
    ]
    x = Axis("Markers", whole_numbers=True)
    return Chart([curve, current], x, Axis(title), notes=notes, small=True, hover_by_column=True)


def own_curve(curve: Curve) -> Chart:
    line = Line(np.column_stack([curve.x, curve.y]), ACCENT, 2, curve.title, dots=5)
    return Chart([line], Axis(curve.x_title), Axis(curve.y_title))


def histogram(measure: Measure) -> Chart:
    """Draw a histogram of a quality measure, with a line at its filter."""

    def scaled(values: np.ndarray) -> np.ndarray:
        return np.log10(values + 1) if measure.log else values

    values = scaled(measure.values[np.isfinite(measure.values)].astype(float))
    counts, edges = np.histogram(values, 40)
    heights = np.sqrt(counts)
    width = edges[1] - edges[0]
    marks: list[Mark] = [Bars(edges[:-1] + width / 2, heights, 0.95 * width, PALE_ACCENT)]
    if measure.cut is not None:
        at = scaled(np.array(measure.cut))
        marks.append(Line(np.array([(at, 0), (at, heights.max())]), ALARM))
    x = Axis()
    if measure.log:
        ticks = np.outer(10 ** np.arange(8), [1] if np.ptp(values) > 2.5 else [1, 2, 5]).ravel()
        x = Axis(ticks=scaled(ticks).tolist(), named=[f"{tick:,}" for tick in ticks])
    return Chart(marks, x, Axis(ticks=()), small=True)
