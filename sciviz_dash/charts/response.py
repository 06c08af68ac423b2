"""Charts of a response: the classes in order, each donor along the axis, and what makes it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sciviz_dash.analysis.response.judging import Response
from sciviz_dash.charts.colours import INK, PALE_ACCENT, UNKNOWN
from sciviz_dash.charts.scatter import edges
from sciviz_dash.charts.spec import Axis, Bars, Box, Chart, Line, Mark, Violin, categories, short
from sciviz_dash.charts.study import SIDES, p_text, stars

STEADY = 0.5
_QUANTILES = np.linspace(0.005, 0.995, 200)
_NO_RESPONSE = 0.5
# Fewer bars than this keep the thickness that so many would have.
_FEWEST_ROWS = 5
_NAME_LETTERS = 26


def ranking(responses: Mapping[str, Response], marked: str | None) -> Chart:
    """Draw a bar for each class's score, and a dot for each donor's. Their values are its name."""
    names = np.array(list(responses), dtype=object)
    scores = np.array([own.separation.score for own in responses.values()])
    supported = np.array([own.supported for own in responses.values()])
    hovers = np.array(
        [
            f"{name}: {own.separation.score:.2f}, adjusted p {p_text(own.p_adjusted)}"
            for name, own in responses.items()
        ]
    )
    marks: list[Mark] = [
        Bars(
            np.flatnonzero(rows),
            scores[rows] - _NO_RESPONSE,
            0.7,
            colour,
            title,
            hovers=hovers[rows].tolist(),
            values=names[rows].tolist(),
            bases=np.full(rows.sum(), _NO_RESPONSE),
            sideways=True,
        )
        for title, colour, rows in (
            ("Responds", PALE_ACCENT, supported),
            ("No clear response", UNKNOWN, ~supported),
        )
        if rows.any()
    ]
    by_donor = [own.separation.by_donor for own in responses.values()]
    rows = np.repeat(np.arange(len(names)), [*map(len, by_donor)])
    dots = np.column_stack([np.concatenate(by_donor), rows])
    marks.append(
        Line(dots, INK, 0, dots=4, hovers=hovers[rows].tolist(), values=names[rows].tolist())
    )
    starred = [
        short(f"{stars(own.p_adjusted) * own.supported} {name}".strip(), _NAME_LETTERS)
        for name, own in responses.items()
    ]
    x = Axis("Response score (0.5 is chance)", span=(min(dots[:, 0].min(), 0.45) - 0.02, 1.02))
    bands = [Box(-1, at - 0.5, 2, at + 0.5) for at in np.flatnonzero(names == marked).tolist()]
    return Chart(marks, x, categories(starred, downwards=True), boxes=bands)


def along_axis(response: Response, conditions: tuple[str, str], *, paired: bool) -> Chart:
    """Draw a violin of each sample's held-out cells. A paired donor's two stand side by side."""
    samples = response.samples.reset_index(drop=True)
    sides = (samples["condition"] == conditions[1]).to_numpy(int)
    donors, names = pd.factorize(samples["donor"])
    if paired:
        x = 3 * donors + sides
        ticks = 3 * np.arange(len(names)) + 0.5
    else:
        ticks = x = np.argsort(np.argsort(sides, kind="stable")) + sides
    places = response.cells.groupby("sample")["place"]
    marks: list[Mark] = []
    for sample, own in places:
        # Evenly spaced quantiles keep a violin's shape at any size.
        heights = own.to_numpy() if len(own) <= len(_QUANTILES) else np.quantile(own, _QUANTILES)
        name = f"{samples['donor'][sample]}, {samples['condition'][sample]}: {len(own):,} cells"
        marks.append(Violin(int(x[sample]), heights, SIDES[sides[sample]], name))
    middles = np.column_stack([x, places.median()])
    if paired:
        pairs = middles[np.lexsort((sides, donors))].reshape(-1, 2, 2)
        marks.append(replace(edges(pairs[:, 0], pairs[:, 1]), colour=INK, width=1))
    marks.append(Line(middles, INK, 0, dots=4))
    across = Axis(
        ticks=ticks.tolist(), named=[short(name, 12) for name in names], span=(-0.7, x.max() + 0.7)
    )
    return Chart(marks, across, Axis("Response signature"), small=True)


def weights(features: pd.DataFrame) -> Chart:
    """Draw each feature's weight, hatched if few folds chose it. A bar's value is its feature."""
    marks = []
    for side, own in features.reset_index(names="name").groupby(features["weight"].to_numpy() > 0):
        hovers = [
            f"{row.name}: {row.weight:+.2f}, chosen in {row.steadiness:.0%} of the repeats"
            for row in own.itertuples()
        ]
        marks.append(
            Bars(
                own.index.to_numpy(),
                own["weight"].to_numpy(),
                0.7,
                SIDES[int(side)],
                hatched=(own["steadiness"] < STEADY).tolist(),
                hovers=hovers,
                values=own["name"].tolist(),
                sideways=True,
            )
        )
    names = categories([short(name) for name in features.index], downwards=True)
    spare = max(_FEWEST_ROWS - len(features), 0) / 2
    return Chart(
        marks,
        Axis("Weight in the signature"),
        replace(names, span=(len(features) - 0.45 + spare, -0.55 - spare)),
    )
