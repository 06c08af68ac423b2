"""Searching a card's parameters."""

from dataclasses import replace
from functools import partial

from dash import html

from sciviz_dash.analysis.tuning import MAX_CELLS, TARGETS
from sciviz_dash.charts import scores as charts
from sciviz_dash.methods.parameters import value_text
from sciviz_dash.queries.data import features
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands import tuning
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, button, choice, or_none
from sciviz_dash.web.details.panel import Panel


def tools(context: Context) -> list[Markup]:
    names = tuning.tunable(context.focus)
    first, *second = tuning.varied(context)
    others = or_none("Nothing else", {key: name for key, name in names.items() if key != first})
    return [
        choice("Vary", names, first, partial(tuning.vary, 0)),
        choice("and", others, second[0] if second else None, partial(tuning.vary, 1)),
        choice("For the best", TARGETS, context.screen.target, tuning.aim_for),
        button("Auto-tune", tuning.auto_tune(), kind="primary"),
    ]


def sweep(context: Context) -> Panel:
    # Applying a kernel may have put its own parameter out of use.
    titles = {p.name: p.label for p in context.focus.entry.parameters}
    titles |= tuning.tunable(context.focus)
    started = tuning.current_sweep(context)
    if started is None or started.card != context.focus.id:
        return Panel("Tries a grid of settings, and scores each on cells that it held out.")
    found = context.need(tuning.search_of(started))
    caption = "Scored on held-out cells."
    if started.check.groups:
        caption += f" Each {started.check.groups} is held out whole."
    if len(context.need(features(context.data)).rows) > MAX_CELLS:
        caption += f" Searched on {MAX_CELLS:,} of the cells."
    chart = charts.sweep(found, [titles[name] for name in started.names], started.target)

    best = found.candidates[found.best]
    winners = [f"{titles[name]} = {value_text(best[name])}" for name in best if found.matters[name]]
    words: list[Markup] = [html.Strong(f"Best: {', '.join(winners)}. ")] if winners else []
    for name in best:
        if not found.matters[name]:
            words.append(html.Strong(f"{titles[name]} makes no clear difference. "))
    final = found.final[started.target]
    reading = f"not defined ({final})" if isinstance(final, str) else f"{final:.2f}"
    unseen = f"{len(found.unseen):,} cells that the search never saw"
    words.append(f"{TARGETS[started.target]} is {reading} on {unseen}. ")
    if winners:
        words.append(button("Apply the best", tuning.apply_best(), kind="primary"))
    summary = html.P(words, className="summary")  # type: ignore[arg-type]
    return Panel(
        caption,
        replace(chart, on_click=with_blank(tuning.apply_candidate)),
        body=summary,
        advice="Click a point to use its settings.",
    )
