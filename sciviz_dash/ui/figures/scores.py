"""Charts of scores: the metric bars, the elbow curve, the confusion matrix and sweeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sciviz_dash.analysis.scores import SCORES
from sciviz_dash.analysis.tuning import TARGETS, Tuning
from sciviz_dash.analysis.verdict import Verdict
from sciviz_dash.ui.figures import style
from sciviz_dash.ui.figures.style import Figure
from sciviz_dash.workspace.reports import shown

_HELD_OUT_HELP = "Balanced accuracy of cells placed without their labels"
_TICKS = {"silhouette": "Silh.", "precision": "Prec."}
_HEAT = [[0, "#f4f7fc"], [1, "#5b8be6"]]
_LINE_KEY = style.note(
    0.09,
    0,
    "┈ chance   ― all features",
    xref="paper",
    yref="paper",
    xanchor="left",
    yanchor="top",
    yshift=-14,
    font={"size": 10},
)
_ALWAYS_SWEPT = ("recall", "cpd", "knc", "ari", "nmi", "f1")


@dataclass(frozen=True)
class Bars:
    """One card's scores. `held_out` is a reason where there is none; None is still to come."""

    name: str
    inflated: bool
    scores: Mapping[str, float | str] | None
    held_out: Verdict | str | None


def metric_bars(cards: Sequence[Bars]) -> Figure:
    traces: list[dict[str, Any]] = []
    width = 0.8 / len(cards)
    undefined: dict[int, int] = {}
    for number, card in enumerate(cards):
        name, held_out = style.text(card.name), card.held_out
        values = [held_out.accuracy.value if isinstance(held_out, Verdict) else held_out]
        values += [(card.scores or {}).get(key) for key in SCORES]
        lengths, hovers, hatched = [], [], []
        for at, (score, value) in enumerate(zip([None, *SCORES.values()], values, strict=True)):
            title, meaning = (score.name, score.help) if score else ("Held-out", _HELD_OUT_HELP)
            hatched.append(bool(score and score.inflated and card.inflated))
            if isinstance(value, str):
                undefined[at] = undefined.get(at, 0) + 1
                lengths.append(0.0)
                hovers.append(f"{name}: {title} is not defined; {style.text(value)}")
                continue
            lengths.append(np.nan if value is None else score.bar(value) if score else value)
            caveat = " (inflated by the labels)" * hatched[-1]
            reading = "…" if value is None else f"{value:.2f}"
            hovers.append(f"{name}: <b>{title} {reading}</b>{caveat}<br>{meaning}")
        pattern = {"shape": ["/" * flag for flag in hatched], "size": 4, "solidity": 0.55}
        traces.append(
            {
                "type": "bar",
                "name": name,
                "x": np.arange(len(values)) + (number - (len(cards) - 1) / 2) * width,
                "y": np.array(lengths, dtype=float),
                "width": width * 0.92,
                "marker": {"color": style.CARD_COLOURS[number], "pattern": pattern},
                "hovertext": hovers,
                "hoverinfo": "text",
            }
        )
    lowest = min(np.nanmin(np.append(trace["y"], 0)) for trace in traces)
    verdicts = [card.held_out for card in cards if isinstance(card.held_out, Verdict)]
    for verdict in verdicts[:1]:
        for name, level, dash in (
            ("Chance", verdict.chance, "dot"),
            ("All features", verdict.full_accuracy.value, "solid"),
        ):
            traces.append(style.line([-0.5, 0.5], [level] * 2, style.INK, dash=dash, name=name))
    ticks = ["<b>Held<br>out</b>", *(_TICKS.get(key, score.name) for key, score in SCORES.items())]
    return style.figure(
        traces,
        xaxis=style.axis(
            **style.named_ticks(ticks), range=[-0.55, len(ticks) - 0.5], tickfont={"size": 10}
        ),
        yaxis=style.axis(range=[float(lowest), 1.02], tickvals=[-0.5, 0, 0.5, 1]),
        barmode="overlay",
        hovermode="x",
        annotations=[
            style.note(at, 0.05, "not defined", textangle=-90, yanchor="bottom")
            for at, count in undefined.items()
            if count == len(cards)
        ]
        + [_LINE_KEY] * bool(verdicts),
    )


def elbow_curve(facts: Mapping[str, Any], click: dict[str, Any]) -> Figure:
    scores, chosen = facts["best_scores_"], facts["size_"]
    sizes = sorted(scores)
    marker = {"size": 4 if len(sizes) < 25 else 2.5, "color": style.MUTED}
    curve = style.line(sizes, [scores[size] for size in sizes], style.MUTED, 1.2, marker=marker)
    hover = "%{x} markers: %{y:.3f}<br>Click to use them<extra></extra>"
    curve |= {"mode": "lines+markers", "hoverinfo": None, "hovertemplate": hover}
    ring = {"size": 10, "color": style.ACCENT}
    current = style.line([chosen], [scores[chosen]], style.ACCENT, mode="markers", marker=ring)
    marks: dict[int, list[str]] = {}
    for fact, word in (("elbow_", "elbow"), ("peak_", "peak"), ("cap_", "limit")):
        if facts[fact] in scores:
            marks.setdefault(facts[fact], []).append(word)
    notes = [
        style.note(
            size,
            scores[size],
            ", ".join(words),
            yshift=-12 if "elbow" in words or words == ["limit"] else 10,
            xanchor="right" if size > 0.7 * sizes[-1] else "left" if "elbow" in words else "center",
            font={"size": 10},
        )
        for size, words in marks.items()
    ]
    small = {"tickfont": {"size": 9}, "nticks": 4}
    return style.figure(
        [curve | {"customdata": sizes}, current],
        xaxis=style.axis("Markers", **small, tickformat="d"),
        yaxis=style.axis("Score", **small),
        font={"family": style.FONT, "size": 10, "color": style.MUTED},
        hovermode="x",
        annotations=notes,
        meta={"click": click},
    )


def confusion_matrix(counts: np.ndarray, classes: Sequence[str], domain: list[float]) -> Figure:
    """Shaded by the share of each true class; on the second pair of axes, beside a scatter."""
    present = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1))
    counts, names = counts[np.ix_(present, present)], [classes[at] for at in present.tolist()]
    cells = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "text": [[str(count or "") for count in row] for row in counts],
        "texttemplate": "%{text}" if len(names) <= 16 else "",
        "textfont": {"size": 10, "color": style.INK},
        "hovertext": [
            [
                style.text(f"{n} of {true} taken for {guess}")
                for n, guess in zip(row, names, strict=True)
            ]
            for row, true in zip(counts, names, strict=True)
        ],
        "hoverinfo": "text",
        "customdata": [[f"{true},{guess}" for guess in present] for true in present],
        "colorscale": _HEAT,
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "xaxis": "x2",
        "yaxis": "y2",
    }
    ticks = style.named_ticks([style.short(name, 14) for name in names]) | {"tickfont": {"size": 9}}
    return style.figure(
        [cells],
        xaxis2=style.axis("Taken for", **ticks, anchor="y2"),
        yaxis2=style.axis("True class", **ticks, anchor="x2", domain=domain, autorange="reversed"),
    )


def sweep(tuning: Tuning, labels: Sequence[str], target: str) -> Figure:
    """A curve for one parameter, a heat map for two. Each point carries its candidate's number."""
    names = list(tuning.candidates[0])
    values = [list(dict.fromkeys(c[name] for c in tuning.candidates)) for name in names]
    ticks = [style.named_ticks([_tick(value) for value in tried]) for tried in values]
    ticks = [{"showticklabels": False} if len(t["tickvals"]) > 24 else t for t in ticks]

    def column(key: str) -> np.ndarray:
        return np.array([np.nan if isinstance(r[key], str) else r[key] for r in tuning.results])

    hovers = np.array([", ".join(map(_tick, c.values())) for c in tuning.candidates])
    numbers, meta = np.arange(len(hovers)), {"click": {"do": "apply_candidate"}}
    if len(names) == 2:
        shape = (len(values[0]), len(values[1]))
        heat = {
            "type": "heatmap",
            "z": column(target).reshape(shape).T,
            "customdata": numbers.reshape(shape).T,
            "hovertext": hovers.reshape(shape).T,
            "hovertemplate": "%{hovertext}: %{z:.3f}<extra></extra>",
            "texttemplate": "%{z:.2f}" if max(shape) <= 12 else "",
            "textfont": {"size": 10, "color": style.INK},
            "colorscale": _HEAT,
            "showscale": False,
            "ygap": 1,
        }
        x, y = np.unravel_index(tuning.best, shape)
        best = {"symbol": "circle-open", "size": 30, "color": style.INK}
        return style.figure(
            [heat, style.line([int(x)], [int(y)], style.INK, mode="markers", marker=best)],
            xaxis=style.axis(labels[0], **ticks[0], range=[-0.5, shape[0] - 0.5]),
            yaxis=style.axis(labels[1], **ticks[1], range=[-0.5, shape[1] - 0.5]),
            meta=meta,
        )
    others = [key for key in _ALWAYS_SWEPT if key != target] if len(numbers) <= 24 else []
    colours = ("#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#999933", "#882255")
    traces = [
        style.line(numbers, column(key), colour, 3 if key == target else 1.2, name=TARGETS[key])
        | {
            "mode": "lines+markers" if len(numbers) <= 24 else "markers",
            "marker": {"size": 7 if key == target else 3, "color": colour},
            "customdata": numbers,
            "hovertext": hovers,
            "hoverinfo": None,
            "hovertemplate": f"{TARGETS[key]} at %{{hovertext}}: %{{y:.3f}}<extra></extra>",
        }
        for key, colour in zip([target, *others], [style.ACCENT, *colours], strict=False)
    ]
    return style.figure(
        traces,
        xaxis=style.axis(labels[0], **ticks[0]),
        yaxis=style.axis("Score on held-out cells" if len(others) else TARGETS[target]),
        annotations=[style.note(tuning.best, column(target)[tuning.best], "best", yshift=12)],
        showlegend=bool(others),
        legend={"font": {"size": 10}},
        hoverdistance=60,
        meta=meta,
    )


def _tick(value: Any) -> str:
    return style.text(shown(value))
