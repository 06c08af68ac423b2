"""The settings behind a card's menu, and the appearance of all plots."""

from functools import partial

from dash import html

from sciviz_dash.basis.cards import Card
from sciviz_dash.methods import catalogue
from sciviz_dash.methods.extras import Loadings, RawWeights
from sciviz_dash.queries.data import column, dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards
from sciviz_dash.session.commands.selecting import set_style
from sciviz_dash.session.context import Context
from sciviz_dash.web import controls
from sciviz_dash.web.controls import Markup, choice, column_names, options, section, tick
from sciviz_dash.web.explore.colourings import colouring_names
from sciviz_dash.web.explore.parameters import control

_AXES_OFFERED = 12

_MOST_FACETS = 16


def settings(context: Context) -> Markup:
    card = context.focus
    entry = card.entry
    folded = [
        controls.block("", control(context, card, parameter), html.Small(parameter.help))
        for parameter in entry.in_use(card.values)
        if parameter.folded
    ]
    about = html.P([html.Strong(f"{entry.name}. "), entry.summary])
    return [
        section("Method", about, *folded, _raw_weights(context, card)),
        _plot(context, card),
        _fit(context, card) if entry.estimator else None,
        _chain(context, card) if entry.takes_start else None,
        controls.row(
            controls.button("Duplicate", cards.duplicate_card(card.id)),
            controls.button("Reset", cards.set_method(card.id, card.method)),
            controls.button("Remove", cards.remove_card(card.id)),
        ),
    ]


def _raw_weights(context: Context, card: Card) -> Markup:
    fitted = context.get(picture(context.views[card.id]))
    if not (card.entry.offers(RawWeights) and isinstance(fitted, Ready)):
        return None
    raw = fitted.value.extra(RawWeights)
    return controls.hint(f"On the paper's scale, γ = {raw.gamma:.3g} and β = {raw.beta:.3g}.")


def _plot(context: Context, card: Card) -> Markup:
    parts: list[Markup] = []
    if card.method != "features":
        parts.append(tick("Three dimensions", len(card.axes) == 3, partial(cards.set_3d, card.id)))
    if card.entry.faces_any_way:
        turned = partial(cards.set_card, card.id, "turned")
        parts.append(tick("Turn to match the other cards", card.turned, turned))
    if card.entry.offers(Loadings):
        count = min(len(context.need(features(context.data)).names), _AXES_OFFERED)
        names = {number: f"Component {number + 1}" for number in range(max(count, 3))}
        for axis, component in enumerate(card.axes):
            choose = partial(cards.set_axis, card.id, axis)
            parts.append(choice(f"{'XYZ'[axis]} axis", names, component, choose))
        arrows = partial(cards.set_card, card.id, "arrows")
        parts.append(tick("Loadings as arrows", card.arrows, arrows))
    if context.state.labels:
        path = partial(cards.set_card, card.id, "path")
        parts.append(tick("Join the groups' centres in order", card.path, path))
    recolour = partial(cards.colour_card, card.id)
    general, columns = colouring_names(context, card.colouring)
    entries = {recolour(None): "The same as all plots", **options(general, recolour)}
    groups = {"Annotations": options(columns, recolour)}
    title = "Colour this card by"
    chooser = controls.command_menu(title, entries, recolour(card.colouring), groups)
    by_feature = partial(cards.colour_card_by_feature, card.id)
    typed = controls.text_box(
        f"{title} a feature", None, by_feature, f"…or type a {context.state.recipe.noun}"
    )
    return section("Plot", *parts, controls.field(title, chooser), typed)


def _fit(context: Context, card: Card) -> Markup:
    state = context.state
    entries: dict[Command | None, str] = {cards.fit_on_all(card.id): "All cells"}
    if card.fitted:
        entries[None] = card.fitted_name[:1].upper() + card.fitted_name[1:]
    if state.labels:
        entries[cards.fit_on_balanced(card.id)] = f"Equal numbers from each {state.noun}"
    if state.selection:
        entries[cards.fit_on_selection(card.id)] = "The selected cells"
    groups = {}
    for name in _small_columns(context):
        labels = context.need(column(state.source, name))
        classes = dict(zip(labels.ids, labels.classes, strict=True))
        groups[f"Only one {name}"] = options(classes, partial(cards.fit_on_class, card.id, name))
    current = None if card.fitted else cards.fit_on_all(card.id)
    chooser = controls.command_menu("Fit on", entries, current, groups)
    reseed = partial(cards.set_card, card.id, "seed")
    return section(
        "Fit",
        controls.field("Fit on", chooser, "The other cells are then placed without their labels."),
        controls.number("Seed", card.seed, reseed, "Change it to see how much is down to chance."),
    )


def _chain(context: Context, card: Card) -> Markup:
    linear = {key: m.name for key, m in catalogue.available().items() if m.offers(Loadings)}
    first = card.links[0] if card.links else None
    help = "Run another method first, with the settings that its own card has."
    source = first.method if first else None
    chain = partial(cards.chain, card.id)
    parts = [choice("Components from", controls.or_none("None", linear), source, chain, help)]
    if first:
        uses = {"input": "The input", "start": "The starting layout"}
        use = partial(cards.set_card, card.id, "links_as")
        parts.append(choice("Use them as", uses, card.links_as, use))
    if first and card.links_as == "input":
        limit = partial(cards.set_chained_components, card.id)
        parts.append(controls.number("At most", first.components, limit))
        if first.entry.uses_labels:
            names = column_names(
                context.need(dataset(context.state.source)).label_columns, "Nothing"
            )
            join = partial(cards.chain_column, card.id)
            parts.append(choice("Join the discriminants of", names, card.links[-1].column, join))
    return section("Chain", *parts)


def appearance(context: Context) -> Markup:
    style = context.state.style
    sizes = [step / 10 for step in range(3, 31)]
    opacities = [step / 20 for step in range(1, 21)]
    return [
        controls.slider("Point size", sizes, style.size, partial(set_style, "size")),
        controls.slider("Opacity", opacities, style.opacity, partial(set_style, "opacity")),
        tick("Names on the pictures", style.names, partial(set_style, "names")),
        choice(
            "A plot for each",
            column_names(_small_columns(context), "All cells in one plot"),
            style.split_by,
            partial(set_style, "split_by"),
            f"A copy of the plot for each value of a column, up to {_MOST_FACETS}.",
        ),
    ]


def _small_columns(context: Context) -> list[str]:
    source = context.state.source
    names = context.need(dataset(source)).label_columns
    return [name for name in names if len(context.need(column(source, name)).ids) <= _MOST_FACETS]
