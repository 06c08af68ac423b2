"""Charts in which each sample, not each cell, is a mark: quality, shares, and what changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sciviz_dash.analysis.comparison import set_aside
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT, Differences
from sciviz_dash.charts.colours import ACCENT, ALARM, HEAT_RAMP, INK, UNKNOWN, Groups
from sciviz_dash.charts.exhibit import colour_scale
from sciviz_dash.charts.scatter import edges
from sciviz_dash.charts.spec import (
    Axis,
    Bars,
    Box,
    Chart,
    Heatmap,
    Line,
    Mark,
    Name,
    Text,
    Violin,
    categories,
    short,
)
from sciviz_dash.steps.limits import Quality

SIDES = ("#6b7a90", "#d55e00")
MOST_MARKERS = 20
MOST_NAMED_SAMPLES = 40
_DOUBTED = "#999933"
_QUANTILES = np.linspace(0, 1, 300)
_NAMED_GENES = 8
_APART = 0.2


def p_text(p: float) -> str:
    if p < 1e-300:
        return "< 1e-300"
    return f"{p:.1e}" if p < 0.001 else f"{p:.3f}"


def stars(p: float) -> str:
    return "*" * sum(p < level for level in (SIGNIFICANT, 0.01, 0.001))


def quality_by_sample(
    measure: Quality,
    samples: np.ndarray,
    colours: Mapping[str, str],
    limit: float | None,
    *,
    in_force: bool,
) -> Chart:
    """Draw a violin for each sample of `colours`, with one `limit` or else its suggested one.

    Too many samples for violins each get a line and a dot.
    """
    log = measure.is_least
    values = np.log10(np.maximum(measure.values, 1e-3)) if log else measure.values
    known = np.isfinite(values)
    marks: list[Mark] = []
    names = list(colours)
    by_sample = pd.Series(values[known]).groupby(samples[known])
    if len(names) > MOST_NAMED_SAMPLES:
        marks += _spans(by_sample.quantile([0.05, 0.5, 0.95]).unstack(), colours, log=log)
    for at, own in by_sample if len(names) <= MOST_NAMED_SAMPLES else ():
        # Evenly spaced quantiles keep a violin's shape, and its ends, at any size.
        marks.append(Violin(at, np.quantile(own, _QUANTILES), colours[names[at]], names[at]))
    limits = pd.Series(measure.limits if limit is None else limit, range(len(samples)))
    heights = limits.groupby(samples).median()
    if log:
        heights = np.log10(np.maximum(heights, 1e-3))
    steps = [(at + side, height) for at, height in heights.items() for side in (-0.5, 0.5)]
    marks.append(Line(np.array(steps), ALARM, 1.4, dotted=not in_force))
    x = replace(_sample_axis(np.arange(len(names)), names), span=(-0.55, len(names) - 0.45))
    return Chart(marks, x, _log_axis(values[known]) if log else Axis(), small=True)


def _spans(quantiles: pd.DataFrame, colours: Mapping[str, str], *, log: bool) -> list[Mark]:
    """Draw each sample's row of `quantiles`, low, middle and high, as a line with a dot."""
    samples = pd.Series(colours).iloc[quantiles.index]
    marks: list[Mark] = []
    for colour, rows in samples.groupby(samples).indices.items():
        x = quantiles.index[rows]
        low, middle, high = (np.column_stack([x, own.iloc[rows]]) for _, own in quantiles.items())
        medians = 10 ** middle[:, 1] if log else middle[:, 1]
        hovers = [
            f"{name}: median {median:,.4g}"
            for name, median in zip(samples.index[rows], medians, strict=True)
        ]
        marks.append(replace(edges(low, high), colour=colour))
        marks.append(Line(middle, colour, 0, dots=4, hovers=hovers))
    return marks


def _sample_axis(places: np.ndarray, names: Sequence[str]) -> Axis:
    """Name the samples along an axis. Too many to read are only counted, and named on hover."""
    if len(names) > MOST_NAMED_SAMPLES:
        return Axis(f"{len(names):,} samples", ticks=())
    return Axis(ticks=places.tolist(), named=[short(name, 14) for name in names])


def stacked_shares(shares: pd.DataFrame, colours: Mapping[str, str], contrast: Contrast) -> Chart:
    """A bar for each sample, with a gap between the conditions."""
    second = _is_second(shares.columns, contrast)
    x = np.arange(len(second)) + 0.6 * second
    tops = 100 * shares.cumsum()
    marks = [
        Bars(
            x,
            100 * own.to_numpy(),
            0.85,
            colours[name],
            name,
            hovers=[f"{name}: {share:.1%} of {sample}" for sample, share in own.items()],
            values=[name] * len(own),
            bases=100 - tops.loc[name].to_numpy(),
        )
        for name, own in shares.iterrows()
    ]
    notes = [
        Text(x[second == side].mean(), 100, short(condition), INK, 11, above=True)
        for side, condition in enumerate(contrast.conditions)
    ]
    samples = _sample_axis(x, shares.columns)
    return Chart(marks, samples, Axis("% of cells", range(0, 101, 25), span=(0, 109)), notes=notes)


def shares_side_by_side(
    shares: pd.DataFrame, colours: Mapping[str, str], conditions: pd.Series
) -> Chart:
    """Draw a bar for each gate in every sample, with a gap between conditions.

    Gates do not add up, so they are not stacked.
    """
    places = np.arange(shares.shape[1]) + 0.5 * pd.factorize(conditions, use_na_sentinel=False)[0]
    width = 0.85 / len(shares)
    marks = [
        Bars(
            places + (at - (len(shares) - 1) / 2) * width,
            100 * own.fillna(0).to_numpy(),
            width,
            colours[name],
            name,
            hovers=[f"{name} in {sample}: {share:.1%}" for sample, share in own.items()],
            values=[name] * len(own),
        )
        for at, (name, own) in enumerate(shares.iterrows())
    ]
    top = max(100 * np.nan_to_num(shares.max(axis=None)), 0.1)
    notes = [
        Text(places[own].mean(), 1.02 * top, short(condition), INK, 11, above=True)
        for condition, own in conditions.groupby(conditions).indices.items()
    ]
    samples = _sample_axis(places, shares.columns)
    return Chart(marks, samples, Axis("% of parent", span=(0, 1.12 * top)), notes=notes)


def share_points(
    shares: pd.DataFrame, tests: pd.DataFrame, contrast: Contrast, whole: str
) -> Chart:
    """Draw each class's share in each donor as a point. A root scale shows the rare classes."""
    marks = _donor_points(np.sqrt(shares), contrast, lambda root: f"{root**2:.1%}")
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
        f"% of {whole} (root scale)",
        np.sqrt(percents / 100).tolist(),
        [str(percent) for percent in percents],
        (-0.02, 1.12 * np.sqrt(shares.max(axis=None))),
    )
    bands = [Box(at - 0.5, -1, at + 0.5, 2) for at in range(0, len(shares), 2)]
    names = [short(name, max(16, 50 // len(shares))) for name in shares.index]
    if len(names) > 3:
        # Slanted, a long first name would run off the left edge, and so be left out.
        names[0] = short(shares.index[0], 12)
    x = categories(names)
    return Chart(marks, x, y, notes=notes, boxes=bands)


def level_points(levels: pd.Series, title: str, contrast: Contrast) -> Chart:
    """One feature in each donor."""
    marks = _donor_points(levels.to_frame().T, contrast, "{:.2f}".format, size=9)
    names = [short(condition) for condition in contrast.conditions]
    return Chart(marks, Axis(ticks=(-_APART, _APART), named=names, span=(-0.5, 0.5)), Axis(title))


def volcano(tests: pd.DataFrame, chosen: str, *, printed: bool = False) -> Chart:
    """Draw each gene's fold change against its p-value.

    Each point's value is its gene. Of points that fall on one pixel, the surest is drawn.
    """
    tests = tests.sort_values("p_value")
    points = np.column_stack([tests["effect"], -np.log10(np.maximum(tests["p_value"], 1e-300))])
    reach = 1.25 * max(np.abs(points[:, 0]).max(), 1)
    top = 1.12 * max(points[:, 1].max(), 3)
    pixels = pd.DataFrame(np.round(points / (reach, top) * 150))
    visible = ~pixels.duplicated().to_numpy()
    changed = tests["changed"].to_numpy()
    doubted = set_aside(tests).to_numpy()
    kinds = [
        ("No clear change", UNKNOWN, 4, ~changed & ~doubted),
        ("Lower", ACCENT, 6, changed & (points[:, 0] < 0)),
        ("Higher", SIDES[1], 6, changed & (points[:, 0] > 0)),
    ]
    if doubted.any():
        kinds.append(("Not counted", _DOUBTED, 5, doubted))
    marks = []
    for name, colour, size, members in kinds:
        own = tests[members & visible]
        hovers = [
            f"{gene.Index}: {gene.effect:+.2f}, adjusted p {p_text(gene.p_adjusted)}"
            for gene in own.itertuples()
        ]
        drawn = points[members & visible]
        marks.append(Line(drawn, colour, 0, name, dots=size, hovers=hovers, values=list(own.index)))
    marks.append(Line(points[tests.index == chosen], INK, 0, dots=12, hollow=True))
    notes = [
        Name(point[None], short(gene, 12), radius=3)
        for point, gene in zip(points[changed][:_NAMED_GENES], tests.index[changed], strict=False)
    ]
    x = Axis("log₂ fold change", span=(-reach, reach))
    return Chart(marks, x, Axis("−log₁₀ p", span=(-0.02 * top, top)), notes=notes, legend=printed)


def median_heatmap(differences: Differences, contrast: Contrast) -> Chart:
    """Draw markers × samples, each median less its marker's mean.

    A square's value is its marker.
    """
    tests = differences.tests.sort_values("p_value")[:MOST_MARKERS]
    levels = differences.levels.loc[tests.index]
    # One scale for all rows, or the faintest noise would look like the largest change.
    shades = levels.sub(levels.mean(axis=1), axis=0)
    hovers = [
        [f"{marker} in {sample}: {median:.2f}" for sample, median in own.items()]
        for marker, own in levels.iterrows()
    ]
    markers = np.repeat(levels.index.to_numpy(object)[:, None], levels.shape[1], axis=1)
    heatmap = Heatmap(shades.to_numpy(), None, np.array(hovers, dtype=object), markers)
    second = _is_second(levels.columns, contrast)
    middles = [np.flatnonzero(second == side).mean() for side in (0, 1)]
    divide = np.count_nonzero(second == 0) - 0.5
    line = Line(np.array([(divide, -0.5), (divide, len(levels) - 0.5)]), INK, 1.5)
    x = Axis(ticks=middles, named=[short(name) for name in contrast.conditions])
    starred = tests["p_adjusted"].where(tests["changed"], 1)
    rows = [f"{stars(p)} {short(name, 16)}".strip() for name, p in starred.items()]
    return Chart([heatmap, line], x, categories(rows, downwards=True))


def heat_scale(title: str, chart: Chart) -> Groups:
    [shades] = [mark.shades for mark in chart.marks if isinstance(mark, Heatmap)]
    return colour_scale(title, HEAT_RAMP, (np.nanmin(shades), np.nanmax(shades)))


def _donor_points(
    levels: pd.DataFrame, contrast: Contrast, as_text: Callable[[float], str], size: float = 6
) -> list[Mark]:
    """Draw a point for each donor, with each row's two conditions side by side.

    Each point's value is its row's name.
    """
    second = _is_second(levels.columns, contrast)
    offsets = np.where(second, _APART, -_APART)
    if not contrast.paired:
        for side in (0, 1):
            n_donors = np.count_nonzero(second == side)
            offsets[second == side] += np.linspace(-1, 1, n_donors) * min(0.02 * n_donors, 0.12)
    x = np.arange(len(levels))[:, None] + offsets
    points = np.stack([x, levels.to_numpy()], axis=-1)
    marks: list[Mark] = []
    if contrast.paired:
        donors = contrast.replicates["donor"][levels.columns].to_numpy()
        by_donor = np.lexsort((second, donors))
        pairs = points[:, by_donor].reshape(-1, 2, 2)
        marks.append(edges(pairs[:, 0], pairs[:, 1]))
    for side, condition in enumerate(contrast.conditions):
        own = levels.loc[:, second == side].stack(future_stack=True)
        hovers = [f"{name} in {sample}: {as_text(value)}" for (name, sample), value in own.items()]
        drawn = points[:, second == side].reshape(-1, 2)
        names = list(own.index.get_level_values(0))
        marks.append(Line(drawn, SIDES[side], 0, condition, dots=size, hovers=hovers, values=names))
    return marks


def _is_second(replicates: pd.Index, contrast: Contrast) -> np.ndarray:
    return (contrast.replicates["condition"][replicates] == contrast.conditions[1]).to_numpy(int)


def _log_axis(logs: np.ndarray) -> Axis:
    decades = np.ptp(logs)
    steps = [1] if decades > 2 else [1, 3] if decades > 1 else [1, 1.5, 2, 3, 5, 7]
    ticks = np.outer(10 ** np.arange(8), steps).ravel()
    return Axis(ticks=np.log10(ticks).tolist(), named=[f"{tick:,.0f}" for tick in ticks])
