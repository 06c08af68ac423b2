"""Charts of each donor's value along the conditions: shares, one feature, or a panel's medians."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import Differences
from sciviz_dash.charts.colours import CARD_COLOURS, HEAT_RAMP, INK, UNKNOWN, Groups
from sciviz_dash.charts.exhibit import colour_scale
from sciviz_dash.charts.scatter import edges
from sciviz_dash.charts.spec import Axis, Box, Chart, Heatmap, Line, Mark, Text, categories, short
from sciviz_dash.charts.study import MOST_NAMED_CONDITIONS, SIDES, stars
from sciviz_dash.dataset.labels import palette, ramp

MOST_MARKERS = 20
_ALONG_A_SCALE = (SIDES[0], "#8e4fa8", SIDES[1])


def legend(contrast: Contrast) -> Groups:
    """Give the key to the donors' colours. Of a long series of conditions, it has a few."""
    colours = list(_colours(contrast).items())
    if not contrast.between and contrast.scale and len(colours) > MOST_NAMED_CONDITIONS:
        colours = [colours[at] for at in np.linspace(0, len(colours) - 1, 4).astype(int)]
    names, shades = zip(*colours, strict=True)
    return Groups(contrast.between or "Condition", np.arange(len(names)), names, shades)


def in_words(contrast: Contrast) -> str:
    """Say what the points and lines of `share_points` are."""
    words = "Each point is a donor"
    if contrast.paired:
        words += ", joined across the conditions"
    if contrast.between:
        words += ", from {} on the left to {} on the right".format(*contrast.conditions)
    return words


def share_points(
    shares: pd.DataFrame, tests: pd.DataFrame, contrast: Contrast, whole: str
) -> Chart:
    """Draw each class's share in each donor as a point. A root scale shows the rare classes."""
    marks = _donor_points(shares, contrast, "{:.1%}".format, height=_root)
    notes = [
        Text(
            at,
            np.sqrt(shares.loc[name].max()),
            stars(tests["p_adjusted"][name]),
            INK,
            14,
            above=True,
        )
        for at, name in enumerate(shares.index)
        if name in tests.index[tests["changed"]]
    ]
    percents = np.array([0, 1, 5, 10, 20, 40, 60, 100])
    y = Axis(
        f"% of {whole} (√ scale)",
        np.sqrt(percents / 100).tolist(),
        [str(percent) for percent in percents],
        (-0.02, 1.12 * np.sqrt(shares.max(axis=None))),
    )
    bands = [Box(at - 0.5, -1, at + 0.5, 2) for at in range(0, len(shares), 2)]
    names = [short(name, max(16, 50 // len(shares))) for name in shares.index]
    if len(names) > 3:
        # Slanted, a long first name would run off the left edge, and so be left out.
        names[0] = short(shares.index[0], 12)
    # A second factor takes the colours, so the key no longer names the conditions.
    order = "Left to right in each: {} to {}".format(
        *(short(name, 12) for name in contrast.conditions)
    )
    x = categories(names, order if contrast.between else "")
    return Chart(marks, x, y, notes=notes, boxes=bands)


def _root(shares: np.ndarray) -> np.ndarray:
    """Place shares on the root scale. A fitted line may dip below zero."""
    return np.asarray(np.sqrt(np.maximum(shares, 0)))


def level_points(levels: pd.Series, title: str, contrast: Contrast) -> Chart:
    """Draw one feature in each donor, in all the conditions of the model."""
    marks = _donor_points(levels.to_frame().T, contrast, "{:.2f}".format, size=9)
    places = _places(contrast.replicates["condition"][levels.index], contrast)
    # Names that would touch are left out.
    named = places[~np.floor((places - places.min()) / 0.08 + 1e-9).duplicated()]
    named = named[named.diff().fillna(1) > 0.05]
    x = Axis(ticks=named.tolist(), named=[*map(short, named.index)], span=(-0.5, 0.5))
    return Chart(marks, x, Axis(title))


def median_heatmap(differences: Differences, contrast: Contrast) -> Chart:
    """Draw markers × samples, each median less its marker's mean.

    Samples are parted by the second factor, or else by condition. A square's value is its marker.
    """
    tests = differences.tests.sort_values("p_value")[:MOST_MARKERS]
    parts = _series(contrast)[contrast.is_compared]
    parts = parts[parts.index.isin(differences.levels.columns)]
    parts = parts.sort_values(key=pd.Index([*_colours(contrast)]).get_indexer, kind="stable")
    levels = differences.levels.loc[tests.index, parts.index]
    # One scale for all rows, or the faintest noise would look like the largest change.
    shades = levels.sub(levels.mean(axis=1), axis=0)
    hovers = [
        [f"{marker} in {sample}: {median:.2f}" for sample, median in own.items()]
        for marker, own in levels.iterrows()
    ]
    markers = np.repeat(levels.index.to_numpy(object)[:, None], levels.shape[1], axis=1)
    marks: list[Mark] = [Heatmap(shades.to_numpy(), None, np.array(hovers, dtype=object), markers)]
    columns = [*parts.groupby(parts, sort=False).indices.items()]
    if len(columns) > MOST_NAMED_CONDITIONS:
        columns = columns[:: -(-len(columns) // MOST_NAMED_CONDITIONS)]
    else:
        divides = [own[0] - 0.5 for _, own in columns[1:]]
        marks += [Line(np.array([(x, -0.5), (x, len(levels) - 0.5)]), INK, 1.5) for x in divides]
    x = Axis(ticks=[own.mean() for _, own in columns], named=[short(name) for name, _ in columns])
    starred = tests["p_adjusted"].where(tests["changed"], 1)
    rows = [f"{stars(p)} {short(name, 16)}".strip() for name, p in starred.items()]
    return Chart(marks, x, categories(rows, downwards=True))


def heat_scale(title: str, chart: Chart) -> Groups:
    [shades] = [mark.shades for mark in chart.marks if isinstance(mark, Heatmap)]
    return colour_scale(title, HEAT_RAMP, (np.nanmin(shades), np.nanmax(shades)))


def _series(contrast: Contrast) -> pd.Series:
    """Name what each replicate is coloured by: its group of the second factor, or its condition."""
    return contrast.replicates["group" if contrast.between else "condition"]


def _colours(contrast: Contrast) -> dict[str, str]:
    """Give the colour of each group or condition that is compared."""
    names = contrast.groups or contrast.compared
    shades: tuple[str, ...] = SIDES
    if len(names) > 2:
        # The classes' own colours come last, since those stand beside these.
        shades = (*CARD_COLOURS, *palette(len(names)))[: len(names)]
    if len(names) > 2 and contrast.scale and not contrast.between:
        shades = ramp(_ALONG_A_SCALE, len(names))
    return dict(zip(names, shades, strict=True))


def _places(conditions: pd.Series, contrast: Contrast) -> pd.Series:
    """Place each condition across a band of width 1: evenly, but for a trend by its amount."""
    names = conditions.unique()
    places = pd.Series(np.arange(len(names), dtype=float), names)
    if contrast.test == "trend" and contrast.scale:
        places = pd.Series(contrast.scale.places)[names]
    width = min(0.2 * len(names), 0.76)
    return width * ((places - places.min()) / (np.ptp(places) or 1) - 0.5)


def _donor_points(
    levels: pd.DataFrame,
    contrast: Contrast,
    as_text: Callable[[float], str],
    size: float = 6,
    height: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> list[Mark]:
    """Draw a point for each donor, with each row's conditions side by side.

    Each point's value is its row's name. `height` places a level on the axis, after any averaging.
    """
    replicates = contrast.replicates.loc[levels.columns]
    conditions = replicates["condition"]
    places = _places(conditions, contrast)
    centres = conditions.map(places)
    offsets = centres.to_numpy(copy=True)
    if not (contrast.paired or contrast.between):
        for own in conditions.groupby(conditions).indices.values():
            spread = min(0.02 * len(own), 0.12) * 2 / len(places)
            offsets[own] += np.linspace(-1, 1, len(own)) * spread * (len(own) > 1)
    x = np.arange(len(levels))[:, None] + offsets
    points = np.stack([x, height(levels.to_numpy())], axis=-1)
    marks: list[Mark] = []
    if contrast.paired:
        tracks = replicates.groupby(["donor", "group"]).ngroup().to_numpy()
        in_turn = np.lexsort((offsets, tracks))
        is_joined = tracks[in_turn[1:]] == tracks[in_turn[:-1]]
        ends = [points[:, own[is_joined]].reshape(-1, 2) for own in (in_turn[:-1], in_turn[1:])]
        marks.append(edges(*ends))
    colours = _colours(contrast)
    if contrast.between or (contrast.scale and len(places) > 2):
        for group, own in replicates.groupby("group").indices.items():
            colour = colours.get(group, UNKNOWN) if contrast.between else INK
            course = _course(levels.iloc[:, own], centres.iloc[own])
            course[:, 1] = height(course[:, 1])
            marks.append(Line(course, colour, 1.5))
    if len(replicates) > 16 and len(places) > 2:
        size *= 0.75
    series = _series(contrast)[levels.columns]
    for name, own in series.groupby(series, sort=False).indices.items():
        values = levels.iloc[:, own].stack(future_stack=True)
        hovers = [f"{row} in {sample}: {as_text(value)}" for (row, sample), value in values.items()]
        rows = list(values.index.get_level_values(0))
        drawn = points[:, own].reshape(-1, 2)
        colour = colours.get(name, UNKNOWN)
        marks.append(Line(drawn, colour, 0, name, dots=size, hovers=hovers, values=rows))
    return marks


def _course(levels: pd.DataFrame, places: pd.Series) -> np.ndarray:
    """Give a line for each row through the conditions' means.

    Where few donors share a condition, as with ages, it is the straight line that fits them best.
    """
    means = levels.T.groupby(places).mean()
    x = means.index.to_numpy()
    heights = means.T.to_numpy()
    if len(x) > 2 and places.value_counts().median() < 2:
        slopes = levels.apply(places.cov, axis=1) / places.var()
        heights = levels.mean(axis=1).to_numpy()[:, None] + np.outer(slopes, x - places.mean())
    lines = np.stack([np.arange(len(levels))[:, None] + x, heights], axis=-1)
    return np.pad(lines, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
