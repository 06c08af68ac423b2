"""Searching a card's parameters."""

from functools import partial

from dash import html

from sciviz_dash.analysis.tuning import TARGETS
from sciviz_dash.basis.sweep import tunable
from sciviz_dash.charts.scores import plain_name
from sciviz_dash.exhibits.scores import parameter_titles
from sciviz_dash.methods.parameters import value_text
from sciviz_dash.session.command import with_blank
from sciviz_dash.session.commands import tuning
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.controls import Markup, button, choice, or_none
from sciviz_dash.web.tiles import Content, captioned, plot_of


def tools(context: Context) -> list[Markup]:
    names = tunable(context.focus)
    first, *second = tuning.varied(context)
    others = or_none("Nothing else", {key: name for key, name in names.items() if key != first})
    targets = {key: plain_name(key) for key in TARGETS}
    return [
        choice("Vary", names, first, partial(tuning.vary, 0)),
        choice("and", others, second[0] if second else None, partial(tuning.vary, 1)),
        choice("For the best", targets, context.screen.target, tuning.aim_for),
        button("Auto-tune", tuning.auto_tune(), kind="primary"),
    ]


def sweep(context: Context) -> Content:
    titles = parameter_titles(context.focus)
    started = tuning.current_sweep(context)
    if started is None or started.card != context.focus.id:
        return Content(
            "Auto-tune tries many settings, and scores each on cells whose labels it hid. "
            "Choose what to vary, and press it. Your picture stays until you apply a result."
        )
    plot = plot_of(context, ask_for("tuning"), on_click=with_blank(tuning.apply_candidate))
    tried = context.need(started.search)
    best = tried.candidates[tried.best]
    winners = [f"{titles[name]} = {value_text(best[name])}" for name in best if tried.matters[name]]
    words: list[Markup] = [html.Strong(f"Best: {', '.join(winners)}. ")] if winners else []
    for name in best:
        if not tried.matters[name]:
            words.append(html.Strong(f"{titles[name]} makes no clear difference. "))
    final = tried.final[started.target]
    reading = f"not defined ({final})" if isinstance(final, str) else f"{final:.2f}"
    unseen = f"{len(tried.unseen):,} cells that the search never saw"
    words.append(f"{TARGETS[started.target]} is {reading} on {unseen}. ")
    if winners:
        words.append(button("Apply the best", tuning.apply_best(), kind="primary"))
    summary = html.P(words, className="summary")  # type: ignore[arg-type]
    return captioned(plot, summary)
