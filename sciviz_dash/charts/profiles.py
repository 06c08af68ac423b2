"""Features by class: a dot plot of genes, or a heatmap of a panel. Each has its keys above it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sciviz_dash.charts.colours import HEAT, HEAT_RAMP, MUTED, RAMP
from sciviz_dash.charts.exhibit import Exhibit, SizeKey, colour_scale
from sciviz_dash.charts.spec import Axis, Chart, Discs, Heatmap, Text, categories, short
from sciviz_dash.dataset.labels import ramp

_KEY_ROW = -1.25
_FEWEST_COLUMNS = 14
_KEY_SHARES = (0.2, 0.6, 1.0)
_KEY_LEVELS = 5


def dot_plot(
    classes: Sequence[str],
    genes: Sequence[str],
    mean: np.ndarray,
    detected: np.ndarray,
    pitch: float,
    shown: np.ndarray,
) -> Chart:
    """Draw a disc for each gene in each class, whose area is the share of cells with the gene.

    Its colour runs from none to the gene's highest class, so a gene that all share looks shared.
    `pitch` is the pixels that each disc has. Only the classes in the rows `shown` are drawn.
    """
    floor = np.minimum(mean.min(axis=0), 0)
    level = (mean - floor) / np.maximum(mean.max(axis=0) - floor, 1e-12)
    classes = [classes[row] for row in shown]
    mean, level, detected = mean[shown], level[shown], detected[shown]
    rows, columns = np.nonzero(detected > 0)
    hovers = [
        f"{genes[column]} in {classes[row]}\n"
        f"{detected[row, column]:.0%} of cells, mean {mean[row, column]:.2f}"
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
    ]
    widest = 0.92 * pitch
    dots = Discs(
        np.column_stack([columns, rows]),
        widest * np.sqrt(detected[rows, columns]),
        [RAMP[shade] for shade in (level[rows, columns] * (len(RAMP) - 1)).round().astype(int)],
        hovers,
    )
    x, y = _axes(classes, genes)
    places = _along(x, np.array([0.14, 0.27, 0.4]))
    sizes = Discs(_in_key_row(places), widest * np.sqrt(_KEY_SHARES), [MUTED] * 3, ())
    aside = (round(widest / 2) + 3, 0)
    notes = [Text(places[0], _KEY_ROW, "Expressing", across="right", shift=(-aside[0], 0))]
    for place, share in zip(places, _KEY_SHARES, strict=True):
        notes.append(Text(place, _KEY_ROW, f"{share:.0%}", across="left", shift=aside))
    shades = [RAMP[shade] for shade in np.linspace(0, len(RAMP) - 1, _KEY_LEVELS).astype(int)]
    colours, ends = _colour_key(x, shades, widest, "Mean: 0" if not floor.any() else "Mean: low")
    return Chart([dots, sizes, colours], x, y, notes=[*notes, *ends])


def median_heatmap(
    classes: Sequence[str],
    markers: Sequence[str],
    medians: np.ndarray,
    level: np.ndarray,
    pitch: float,
) -> Chart:
    """Draw a square for each marker in each class.

    `level` shades each square, from 0 to 1. Each square's value is its marker.
    """
    hovers = [
        [f"{marker} in {name}: median {at:.2f}" for marker, at in zip(markers, own, strict=True)]
        for name, own in zip(classes, medians, strict=True)
    ]
    values = np.tile(np.array(markers, dtype=object), (len(classes), 1))
    squares = Heatmap(level, None, np.array(hovers, dtype=object), values)
    x, y = _axes(classes, markers)
    colours, ends = _colour_key(x, ramp(HEAT, _KEY_LEVELS), 0.8 * pitch, "Median: low")
    return Chart([squares, colours], x, y, notes=ends)


def for_paper(title: str, caption: str, chart: Chart) -> Exhibit:
    """Make an exhibit of either chart without its row of keys, which print sets beside it."""
    marks, keys, *_ = chart.marks
    bare = Chart([marks], categories(chart.x.named), categories(chart.y.named, downwards=True))
    if not (isinstance(marks, Discs) and isinstance(keys, Discs)):
        return Exhibit(title, caption, bare, colour_scale("Scaled median", HEAT_RAMP, (0, 1)))
    sizes = {f"{share:.0%}": size for share, size in zip(_KEY_SHARES, keys.diameters, strict=True)}
    means = colour_scale("Scaled mean", RAMP, (0, 1))
    return Exhibit(title, caption, bare, means, SizeKey("Cells with the gene", sizes))


def _axes(classes: Sequence[str], features: Sequence[str]) -> tuple[Axis, Axis]:
    """Make both axes, with a row for the keys, and room for them beside a few features."""
    x = categories([short(name, 22) for name in features])
    y = categories([short(name, 26) for name in classes])
    return (
        replace(x, span=(-0.6, max(len(features), _FEWEST_COLUMNS) - 0.4)),
        replace(y, span=(len(classes) - 0.4, _KEY_ROW - 0.6)),
    )


def _along(axis: Axis, fractions: np.ndarray) -> np.ndarray:
    assert axis.span
    return np.interp(fractions, (0, 1), axis.span)


def _in_key_row(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places, np.full(len(places), _KEY_ROW)])


def _colour_key(
    x: Axis, shades: Sequence[str], diameter: float, start: str
) -> tuple[Discs, list[Text]]:
    places = _along(x, np.linspace(0.74, 0.85, len(shades)))
    aside = round(diameter / 2) + 3
    ends = [
        Text(places[0], _KEY_ROW, start, across="right", shift=(-aside, 0)),
        Text(places[-1], _KEY_ROW, "highest", across="left", shift=(aside, 0)),
    ]
    return Discs(_in_key_row(places), np.full(len(shades), diameter), shades, ()), ends
