"""Charts of scores: the bars, the confusion matrix and sweeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sciviz_dash.analysis.scores import SCORES, Score
from sciviz_dash.analysis.tuning import TARGETS, Tuning
from sciviz_dash.analysis.verdict import Verdict
from sciviz_dash.charts.colours import ACCENT, CARD_COLOURS, INK
from sciviz_dash.charts.spec import (
    Axis,
    Bars,
    Chart,
    Heatmap,
    Line,
    Mark,
    Text,
    categories,
    wrapped,
)
from sciviz_dash.methods.parameters import value_text

_HELD_OUT_HELP = (
    "How often a cell lands with its own kind when its label is hidden, averaged over groups"
)
HELD_OUT = "held_out"
_PLAIN_WORDS = {
    HELD_OUT: "Test\naccuracy",
    "knn": "Neighbours\nkept",
    "cpd": "Distances\nkept",
    "silhouette": "Groups\napart",
    "knc": "Nearest groups\nkept",
    "corv": "Group spreads\nkept",
    "csm": "Little\noverlap",
    "pce": "Pure\npixels",
    "ari": "Clusters\nagree",
    "nmi": "Clusters\ninform",
}
_ALWAYS_SWEPT = ("recall", "cpd", "knc", "ari", "nmi", "f1")
_SWEEP_COLOURS = (ACCENT, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#999933", "#882255")
_MOST_JOINED = 24
MOST_CONFUSED = 16
_SHORT_NAME = 14


@dataclass(frozen=True)
class CardScores:
    """The scores of one card.

    Text is the reason why there is no such score. None is still to come.
    """

    name: str
    inflated: bool
    scores: Mapping[str, float | str]
    held_out: Verdict | str | None


def score_bars(cards: Sequence[CardScores], keys: Sequence[str], *, symbols: bool = False) -> Chart:
    """Draw a row of bars for each score. With `symbols`, plain names get the papers' too."""
    width = 0.8 / len(cards)
    columns = [SCORES.get(key) for key in keys]
    undefined = np.zeros(len(columns))
    marks: list[Mark] = []
    lowest = 0.0
    for position, card in enumerate(cards):
        held_out = card.held_out
        accuracy = held_out.accuracy.value if isinstance(held_out, Verdict) else held_out
        values = [accuracy if key == HELD_OUT else card.scores.get(key) for key in keys]
        undefined += [isinstance(value, str) for value in values]
        hatched = [bool(score and score.inflated and card.inflated) for score in columns]
        heights = np.array(list(map(_height, columns, values)))
        hovers = [f"{card.name}: {words}" for words in map(_hover, columns, values, hatched)]
        x = np.arange(len(columns)) + (position - (len(cards) - 1) / 2) * width
        colour = CARD_COLOURS[position]
        bars = Bars(x, heights, 0.86 * width, colour, card.name, hatched, hovers, sideways=True)
        marks.append(bars)
        lowest = float(np.nanmin([lowest, *heights]))
    verdicts = [card.held_out for card in cards if isinstance(card.held_out, Verdict)]
    notes = [
        Text(0.03, at, "not defined", across="left")
        for at in np.flatnonzero(undefined == len(cards)).tolist()
    ]
    if verdicts and keys[0] == HELD_OUT:
        levels = [
            ("Guessing", verdicts[0].chance, True),
            ("All the data", verdicts[0].full_accuracy.value, False),
        ]
        for name, level, dotted in levels:
            ends = np.array([(level, -0.5), (level, 0.5)])
            marks.append(Line(ends, INK, 1.2, name, dotted=dotted))
        notes.append(
            Text(1.04, -0.5, "┊ guessing  │ all the data", size=9, across="right", above=True)
        )
    names = [_row_name(key, symbols) for key in keys]
    top = -0.5 - 0.035 * len(keys) - 0.25
    return Chart(
        marks,
        Axis(ticks=[-1, -0.5, 0, 0.5, 1], span=(lowest, 1.04)),
        replace(categories(names), span=(len(keys) - 0.5, top)),
        notes=notes,
    )


def plain_name(key: str) -> str:
    """Name a target of tuning in words and then by its symbol, as in "Distances kept (CPD)"."""
    if key not in _PLAIN_WORDS:
        return TARGETS[key]
    words = _PLAIN_WORDS[key].replace("\n", " ")
    return f"{words} ({TARGETS[key]})"


def _row_name(key: str, symbols: bool) -> str:
    if key not in _PLAIN_WORDS:
        return SCORES[key].name
    if not symbols:
        return _PLAIN_WORDS[key]
    words = _PLAIN_WORDS[key].replace("\n", " ")
    if key not in SCORES:
        return words
    score = SCORES[key]
    symbol = f"1 / (1 + {score.name})" if score.lower_is_better else f"({score.name})"
    return f"{words}\n{symbol}"


def _height(score: Score | None, value: float | str | None) -> float:
    if value is None or isinstance(value, str):
        return np.nan if value is None else 0.0
    return score.bar(value) if score else value


def _hover(score: Score | None, value: float | str | None, inflated: bool) -> str:
    title = score.name if score else "Test accuracy"
    if isinstance(value, str):
        return f"{title} is not defined. {value[:1].upper()}{value[1:]}"
    reading = "…" if value is None else f"{value:.2f}"
    caveat = " (inflated by the labels)" if inflated else ""
    help = score.help if score else _HELD_OUT_HELP
    return f"{title} {reading}{caveat}\n{wrapped(help, 34)}"


def confusion_matrix(counts: np.ndarray, classes: Sequence[str]) -> Chart:
    """Draw true classes against guessed ones.

    It is shaded by the share of each true class. A square's value is its true and guessed codes.
    Of many classes, only those that are most confused are drawn.
    """
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    present = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1))
    if len(present) > MOST_CONFUSED:
        present = _most_confused(shares, present)
    counts = counts[np.ix_(present, present)]
    names = [classes[code] for code in present.tolist()]
    hovers = [
        [f"{n} of {true} taken for {guess}" for n, guess in zip(row, names, strict=True)]
        for row, true in zip(counts, names, strict=True)
    ]
    squares = Heatmap(
        shares[np.ix_(present, present)],
        np.where(counts, counts.astype(str), ""),
        np.array(hovers, dtype=object),
        np.stack(np.meshgrid(present, present, indexing="ij"), axis=-1),
    )
    across = down = names
    if max(map(len, names)) > _SHORT_NAME:
        # Long names stand once, with a number by which the columns go.
        across = [str(number + 1) for number in range(len(names))]
        lines = 2 if len(names) <= 8 else 1
        down = [f"{wrapped(name, 24, lines)} · {n}" for name, n in zip(names, across, strict=True)]
    y = categories(down, "Labelled as", downwards=True)
    return Chart([squares], categories(across, "Taken for"), y, small=True)


def _most_confused(shares: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Give the codes of the classes in the commonest mistakes, from among those `present`."""
    mistakes = shares[np.ix_(present, present)]
    np.fill_diagonal(mistakes, -1)
    worst_first = np.argsort(-mistakes, axis=None, kind="stable")
    in_pairs = np.column_stack(np.unravel_index(worst_first, mistakes.shape)).ravel()
    return np.sort(present[list(dict.fromkeys(in_pairs.tolist()))[:MOST_CONFUSED]])


def sweep(tuning: Tuning, titles: Sequence[str], target: str) -> Chart:
    """Draw a sweep's scores: a curve for one parameter, a heat map for two.

    A point's value is its candidate's number.
    """
    tried = [
        [value_text(value) for value in dict.fromkeys(c[name] for c in tuning.candidates)]
        for name in tuning.candidates[0]
    ]
    axes = [
        categories(values, title) if len(values) <= _MOST_JOINED else Axis(title, ticks=())
        for values, title in zip(tried, titles, strict=True)
    ]
    settings = [", ".join(map(value_text, c.values())) for c in tuning.candidates]
    numbers = np.arange(len(settings))
    has_winner = any(tuning.matters.values())

    def column(key: str) -> np.ndarray:
        return np.array([np.nan if isinstance(r[key], str) else r[key] for r in tuning.results])

    def hovers(key: str) -> list[str]:
        return [
            f"{TARGETS[key]} at {s}: {v:.3f}" for s, v in zip(settings, column(key), strict=True)
        ]

    if len(axes) == 2:
        shape = (len(tried[0]), len(tried[1]))
        squares = Heatmap(
            column(target).reshape(shape).T,
            np.char.mod("%.2f", column(target)).reshape(shape).T if max(shape) <= 12 else None,
            np.array(hovers(target)).reshape(shape).T,
            numbers.reshape(shape).T,
        )
        ring = Line(np.array([np.unravel_index(tuning.best, shape)]), INK, 0, dots=30, hollow=True)
        return Chart([squares, ring] if has_winner else [squares], axes[0], axes[1])

    joined = len(numbers) <= _MOST_JOINED
    others = [key for key in _ALWAYS_SWEPT if key != target and joined]
    lines = [
        Line(
            np.column_stack([numbers, column(key)]),
            colour,
            (3 if key == target else 1.2) if joined else 0,
            TARGETS[key],
            dots=7 if key == target else 3,
            hovers=hovers(key),
            values=numbers.tolist(),
        )
        for key, colour in zip([target, *others], _SWEEP_COLOURS, strict=False)
    ]
    best = Text(tuning.best, column(target)[tuning.best], "best", size=11, shift=(0, 12))
    y = Axis("Score on test cells" if others else TARGETS[target])
    return Chart(lines, axes[0], y, notes=[best] if has_winner else [], legend=bool(others))
