"""What is tested, and each class's share of the cells in the conditions."""

from dash import html

from sciviz_dash.analysis.comparison import Changes
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.shares import Abundance, caution
from sciviz_dash.basis import study_settings
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.spec import short
from sciviz_dash.dataset.gates import are_gates
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.changes import OfClass
from sciviz_dash.exhibits.shares import abundance, compared_colours
from sciviz_dash.exports.exporting import export_table
from sciviz_dash.io.errors import listed
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import column, dataset
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.queries.views import Source
from sciviz_dash.session import cleaning, questions
from sciviz_dash.session.command import Command, with_blank
from sciviz_dash.session.commands.labels import compare_within, use_column, use_own_labels
from sciviz_dash.session.commands.navigation import go_to, toggle_drawer
from sciviz_dash.session.commands.study import choose_class
from sciviz_dash.session.commands.works import open_source
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for, subject_for
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    command_menu,
    field,
    hint,
    link,
    row,
    swatch,
    table,
    toggle,
)
from sciviz_dash.web.label_menu import labels_in_use
from sciviz_dash.web.study import question
from sciviz_dash.web.tiles import Content, Plot, captioned, plot_of


def overview(context: Context, shown_class: str | None = None) -> Content:
    """List each class with the change in its share, and how many of its features change.

    The class whose genes are shown is marked, unless the other tiles have another `shown_class`.
    """
    contrast = outcome(lambda: study_settings.contrast(context))
    if isinstance(contrast, Failed):
        ways_on = row(
            button("Go to Samples", go_to("samples"), kind="primary"),
            button("Open a simulated study", open_source(Source(sample="study"))),
        )
        about = hint(
            "Compare finds which cell types grow or shrink between conditions, and which of their "
            "genes change. Donors, not cells, are the replicates."
        )
        if question.has_ways_out(context):
            return Content(
                question.model_row(context), body=block("obstacle", html.P(contrast.message))
            )
        return Content(body=block("obstacle", html.P(contrast.message), about, ways_on))
    testing = study_settings.contrast(context)
    asked = study_settings.question(context)
    shares = abundance(context)
    changes = context.get(studies.changes(context.data, asked))
    ready = changes.value if isinstance(changes, Ready) else None
    chosen = shown_class or (chosen_subject(context).class_name(context) if ready else None)
    colours = compared_colours(context)
    rows = [
        [
            toggle([swatch(colours[name]), name], choose_class(name), name == chosen, kind="entry"),
            *_share_cells(shares, name, testing),
            _count_changed(ready, name) if ready else "",
        ]
        for name in shares.shares.index
    ]
    changed = "Markers changed" if ready and not ready.of_counts else "Genes changed"
    share = "% of parent gate" if asked.gates else "Mean % of cells"
    if testing.test == "any":
        share += ", highest and lowest"
    body = table(
        [context.state.compared_noun.capitalize(), share, "Adjusted p of the %", changed],
        rows,
        [*map(choose_class, shares.shares.index)],
    )
    notes = [*testing.notes, *questions.uncounted(context)]
    summary = hint(
        f"Testing {testing.in_words}. Bold marks a clear change. Click a row for details."
    )
    cautions = [hint(note, "caution") for note in notes]
    caption = block(
        "words",
        question.model_row(context),
        summary,
        *cautions,
        _state_markers(context),
        _classes(context),
    )
    return Content(caption, body=body)


def chosen_subject(context: Context) -> OfClass:
    """Give the class and the feature that the view is about."""
    subject = subject_for(context, ask_for("changes"))
    assert isinstance(subject, OfClass)
    return subject


def several_classes(context: Context) -> None:
    study_settings.contrast(context)
    if abundance(context).tests.empty:
        raise UserError("The cells are not divided, so they have no proportions.")


def download(context: Context) -> list[Markup]:
    return [link("CSV", export_table("abundance"), "Download the proportions and their tests")]


def stacked(context: Context) -> Content:
    plot = plot_of(context, ask_for("composition"), on_click=with_blank(choose_class))
    return Content(plots=[plot])


def by_donor(context: Context) -> Content:
    plot = plot_of(context, ask_for("shares"), on_click=with_blank(choose_class))
    contrast = study_settings.contrast(context)
    # The menus of a pair are its key.
    return captioned(plot, key_of(plot) if contrast.test != "pair" or contrast.between else None)


def key_of(plot: Plot) -> Markup:
    """Name a plot's colours in a line beneath it."""
    legend = plot.exhibit.legend
    if legend is None:
        return None
    entries = zip(legend.names, legend.colours, strict=True)
    return block("key-row", *(html.Span([swatch(colour), name]) for name, colour in entries))


def _state_markers(context: Context) -> Markup:
    """Warn if clusters were made with markers that respond, as older work's may have been."""
    state = context.state
    if not (state.compared == "classes" and state.required_labels().clustering):
        return None
    suggested = cleaning.suggested_roles(context, state)
    in_clusters = [name for name in suggested if name not in state.recipe.state_markers]
    if not in_clusters:
        return None
    words = (
        f"The clusters were made with {listed(in_clusters, 3)}, which may change on activation, "
        "so responding cells can look like a new population. To cluster without them, see "
    )
    return html.P([words, link("Marker roles", toggle_drawer("review"))], className="hint caution")


def _classes(context: Context) -> Markup:
    """Make a menu of the labels that vary within samples."""
    state = context.state
    entries: dict[Command | None, str] = {compare_within("all"): "All cells together"}
    if state.gates:
        entries[compare_within("gates")] = "Gates"
    for name in context.need(dataset(state.source)).label_columns:
        if not context.need(column(state.source, name)).of_samples:
            entries[use_column(name)] = name
    entries |= {
        use_own_labels(own.name): own.name
        for own in state.own_labels
        if not (own.of_samples or are_gates(own))
    }
    current = (
        labels_in_use(context) if state.compared == "classes" else compare_within(state.compared)
    )
    return field("Divide cells by", command_menu("Divide cells by", entries, current))


def _share_cells(shares: Abundance, name: str, contrast: Contrast) -> list[Markup]:
    if name not in shares.tests.index:
        return ["", ""]
    test = shares.tests.loc[name]
    change: str | list[html.Div] = f"{test['share_first']:.1%} → {test['share_second']:.1%}"
    if contrast.test == "any":
        means = shares.shares.loc[name].groupby(contrast.replicates["condition"]).mean()
        change = [
            html.Div([f"{means[end]:.1%} ", html.Small(f"in {short(end, 12)}", title=end)])
            for end in (means.idxmax(), means.idxmin())
        ]
    p = charts.p_text(test["p_adjusted"])
    if test["changed"]:
        return [html.Strong(change), html.Strong(p)]
    return [change, with_caution(p, caution(test))]


def with_caution(p: str, words: str) -> Markup:
    """Put a p-value above any reason not to take it for a change."""
    return [p, html.Small(words, className="reason")] if words else p


def _n_changed(changes: Changes, name: str) -> int:
    return int(changes.tested[name].tests["changed"].sum())


def _count_changed(changes: Changes, name: str) -> Markup:
    if name not in changes.tested:
        return html.Small("not tested", title=changes.skipped.get(name))
    count = _n_changed(changes, name)
    return html.Strong(f"{count:,}") if count else "0"
