"""Charts in which each sample, not each cell, is a mark: quality, shares, and what changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sciviz_dash.analysis.comparison import set_aside
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT
from sciviz_dash.charts.colours import ACCENT, ALARM, INK, UNKNOWN
from sciviz_dash.charts.scatter import edges
from sciviz_dash.charts.spec import (
    Axis,
    Bars,
    Chart,
    Line,
    Mark,
    Name,
    Text,
    Violin,
    short,
)
from sciviz_dash.steps.limits import Quality

SIDES = ("#6b7a90", "#d55e00")
MOST_NAMED_CONDITIONS = 8
MOST_NAMED_SAMPLES = 40
_DOUBTED = "#999933"
_QUANTILES = np.linspace(0, 1, 300)
_NAMED_GENES = 8


def p_text(p: float) -> str:
    if p < 1e-300:
        return "< 1e-300"
    return f"{p:.1e}" if p < 0.001 else f"{p:.3f}"


def result_text(p_adjusted: float, caution: str, finding: str = "") -> str:
    """Give a test's result, with its verdict first. The `finding` is told only if it counts."""
    p = f"adjusted p {p_text(p_adjusted)}"
    if p_adjusted >= SIGNIFICANT:
        return f"Not significant: {p}"
    if caution:
        return f"Not counted ({caution}), despite {p}"
    return f"{finding}, {p}" if finding else p.capitalize()


def effect_text(effect: float, contrast: Contrast) -> str:
    """Write an effect with its sign. A slope can be tiny, since its unit may be."""
    return format(effect, "+z.3g" if contrast.per else "+z.2f").replace("-", "−")


def effect_title(contrast: Contrast, *, of_counts: bool) -> str:
    """Name the effect, for an axis or a column."""
    words = ("log₂ fold change" if of_counts else "difference") + contrast.per
    if contrast.between:
        words = f"extra {words}"
    if contrast.is_joint:
        words = f"largest {words}"
    return words if words.startswith("log") else words[0].upper() + words[1:]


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


def stacked_shares(
    shares: pd.DataFrame, colours: Mapping[str, str], conditions: pd.Series
) -> Chart:
    """Draw a bar for each sample, with a gap between conditions."""
    x = _places(conditions)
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
    notes = _headings(conditions, x, 100)
    samples = _sample_axis(x, shares.columns)
    return Chart(marks, samples, Axis("% of cells", range(0, 101, 25), span=(0, 109)), notes=notes)


def shares_side_by_side(
    shares: pd.DataFrame, colours: Mapping[str, str], conditions: pd.Series
) -> Chart:
    """Draw a bar for each gate in every sample, with a gap between conditions.

    Gates do not add up, so they are not stacked.
    """
    places = _places(conditions)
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
    notes = _headings(conditions, places, 1.02 * top)
    samples = _sample_axis(places, shares.columns)
    return Chart(marks, samples, Axis("% of parent gate", span=(0, 1.12 * top)), notes=notes)


def _places(conditions: pd.Series) -> np.ndarray:
    """Place the samples a step apart, with a gap between conditions that are few enough to name."""
    codes = pd.factorize(conditions, use_na_sentinel=False)[0]
    return np.arange(len(codes)) + 0.6 * codes * (codes.max() < MOST_NAMED_CONDITIONS)


def _headings(conditions: pd.Series, places: np.ndarray, height: float) -> list[Text]:
    """Name each condition above its samples. Of a long series, only the ends are named."""
    members = [*conditions.groupby(conditions, sort=False).indices.items()]
    if len(members) > MOST_NAMED_CONDITIONS:
        members = [members[0], members[-1]]
    length = max(6, min(18, 44 // max(len(members), 1)))
    return [
        Text(places[own].mean(), height, short(condition, length), INK, 11, above=True)
        for condition, own in members
    ]


def volcano(
    tests: pd.DataFrame, chosen: str, contrast: Contrast, *, printed: bool = False
) -> Chart:
    """Draw each gene's fold change against its p-value.

    Each point's value is its gene. Of points that fall on one pixel, the surest is drawn.
    """
    tests = tests.sort_values("p_value")
    points = np.column_stack([tests["effect"], -np.log10(np.maximum(tests["p_value"], 1e-300))])
    reach = 1.25 * max(np.abs(points[:, 0]).max(), 1e-6 if contrast.per else 1)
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
            f"{gene.Index}: {effect_text(gene.effect, contrast)}, "
            f"adjusted p {p_text(gene.p_adjusted)}"
            for gene in own.itertuples()
        ]
        drawn = points[members & visible]
        marks.append(Line(drawn, colour, 0, name, dots=size, hovers=hovers, values=list(own.index)))
    marks.append(Line(points[tests.index == chosen], INK, 0, dots=12, hollow=True))
    notes = [
        Name(point[None], short(gene, 12), radius=3)
        for point, gene in zip(points[changed][:_NAMED_GENES], tests.index[changed], strict=False)
    ]
    x = Axis(effect_title(contrast, of_counts=True), span=(-reach, reach))
    return Chart(marks, x, Axis("−log₁₀ p", span=(-0.02 * top, top)), notes=notes, legend=printed)


def _log_axis(logs: np.ndarray) -> Axis:
    decades = np.ptp(logs)
    steps = [1] if decades > 2 else [1, 3] if decades > 1 else [1, 1.5, 2, 3, 5, 7]
    ticks = np.outer(10 ** np.arange(8), steps).ravel()
    return Axis(ticks=np.log10(ticks).tolist(), named=[f"{tick:,.0f}" for tick in ticks])
