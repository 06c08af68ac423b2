"""What the reader of a shared file can colour the cells by: labels, columns and some genes."""

from collections.abc import Iterator
from itertools import chain, zip_longest

import numpy as np

from sciviz_dash.basis.looks import BY_DENSITY, BY_LABELS, Colouring
from sciviz_dash.charts import colours, raster
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.starter_markers import species_by_case, starter_markers
from sciviz_dash.exhibits.cells import SKETCHED
from sciviz_dash.exhibits.changes import all_changes
from sciviz_dash.exhibits.colourings import class_groups, groups_for
from sciviz_dash.exhibits.loadings import chosen_markers
from sciviz_dash.exports.share.holdings import ticked_features, whole_panel
from sciviz_dash.exports.share.parcel import Parcel
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.queries.cell_types import feature_columns, profiles
from sciviz_dash.queries.data import drawn_rows, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session.context import Context

_FOR_EACH_GROUP = 50
_COMPONENTS = 5
_MOST_SUGGESTED = 1000
# No more values than this are read, since no more would fit.
_MOST_VALUES = 40_000_000
# With Plotly, the script and the cards' words, the file then stays under 30 MB.
_MOST_PACKED_BYTES = 22_500_000


def colourings(parcel: Parcel) -> Json:
    """Describe every colouring, the labels first, and say which one the file opens with.

    Genes fill whatever room the rest has left, so this comes last. Any others are `crowded_out`.
    """
    context = parcel.context
    shown = context.state.colouring
    described = {BY_LABELS: _described(parcel, class_groups(context), "labels")}
    for name in parcel.holdings.columns:
        colouring = Colouring(kind="column", name=name)
        described[colouring] = _described(parcel, _by_column(parcel, colouring), "column")
    # These belong to no column, and go in only while they are on screen.
    if shown.kind not in ("labels", "column", "feature") and shown != BY_DENSITY:
        groups = outcome(lambda: groups_for(context, shown, context.views[context.focus.id]))
        if isinstance(groups, Ready):
            described[shown] = _described(parcel, groups.value, "column")
    wanted = _wanted_genes(parcel)
    suggested = [name for name in _suggested_genes(parcel) if name not in wanted]
    room = min(_MOST_SUGGESTED, _MOST_VALUES // len(parcel.rows))
    crowded_out = len(suggested[room:])
    familiar = [name for name in _textbook_markers(context) if name not in wanted]
    candidates = list(dict.fromkeys([*suggested, *familiar]))[:room]
    for name, values in _values(parcel, [*wanted, *candidates]):
        if name in wanted or parcel.arrays.size < _MOST_PACKED_BYTES:
            gene = Colouring(kind="feature", name=name)
            shades = colours.by_values(name, values)
            described[gene] = _inked(parcel, shades, "gene") | _legend(shades)
        elif name in suggested:
            crowded_out += 1
    return {
        "colourings": list(described.values()),
        "colouring": list(described).index(shown) if shown in described else 0,
        "crowded_out": crowded_out,
    }


def _by_column(parcel: Parcel, colouring: Colouring) -> Groups:
    context = parcel.context
    if labels := parcel.labels_named(colouring.name):
        return colours.by_labels(labels, context.need(features(context.data)).rows)
    return groups_for(context, colouring, context.views[context.focus.id])


def _described(parcel: Parcel, groups: Groups, kind: str) -> Json:
    """Give a colouring's inks for the cells that are drawn, and its legend for all the cells."""
    return _inked(parcel, groups.at(parcel.rows), kind) | _legend(groups)


def _inked(parcel: Parcel, drawn: Groups, kind: str) -> Json:
    inks = raster.inks(drawn, parcel.opacity, parcel.arrays)
    return {"title": drawn.title, "kind": kind, "inks": inks}


def _legend(groups: Groups) -> Json:
    if groups.span:
        return {"ramp": groups.colours, "ends": [f"{end:.3g}" for end in groups.span]}
    sizes = np.bincount(groups.codes + 1).tolist()
    entries = [
        {"code": at, "name": groups.name(at), "colour": groups.colour(at), "size": sizes[at + 1]}
        for at in sorted(groups.order(), key=lambda code: (code < 0, code))
    ]
    return {"entries": entries}


def _wanted_genes(parcel: Parcel) -> list[str]:
    """List the genes that the user added, or that the cards are coloured by."""
    state = parcel.context.state
    shown = [state.colouring, *(card.colouring for card in state.cards)]
    return [*parcel.holdings.genes, *(own.name for own in shown if own and own.kind == "feature")]


def _suggested_genes(parcel: Parcel) -> list[str]:
    """List a whole panel, or else markers and changed genes, with the best of every list first."""
    context = parcel.context
    names = context.need(features(context.data)).expression.names
    lists = [list(context.state.plotted_genes)]
    for card in context.state.cards:
        fitted = context.get(picture(context.views[card.id]))
        if card.entry.offers(Elbow) and isinstance(fitted, Ready):
            lists.append(chosen_markers(context, card))
    if labels := context.state.labels:
        markers = context.get(profiles(context.data, labels.packed))
        for ranked in markers.value.ranked if isinstance(markers, Ready) else ():
            lists.append(list(names[ranked[:_FOR_EACH_GROUP]]))
    else:
        lists += _along_components(context)
    changes = outcome(lambda: all_changes(context)) if parcel.holdings.contrast else None
    for own in changes.value.tested.values() if isinstance(changes, Ready) else ():
        changed = own.tests[own.tests["changed"]].sort_values("p_value")
        lists.append(list(changed.index))
    ticked = ticked_features(context)
    in_turn = [name for name in chain(*zip_longest(*lists)) if name in ticked]
    return list(dict.fromkeys([*in_turn, *whole_panel(context)]))


def _textbook_markers(context: Context) -> list[str]:
    """List the starter list's genes that the data has: a reader searches for these first."""
    names = context.need(features(context.data)).expression.names
    listed = starter_markers(species_by_case(names)).values()
    words = tuple(word for rank in zip_longest(*listed) for word in rank if word)
    columns = context.need(feature_columns(context.data, words))
    ticked = ticked_features(context)
    return [name for name in names[columns[columns >= 0]] if name in ticked]


def _along_components(context: Context) -> list[list[str]]:
    """List the genes at each end of the leading components, which stand in for markers."""
    used = context.need(features(context.data))
    rows = context.need(drawn_rows(context.data, None, SKETCHED))
    components = used.spaces.reduced[rows, :_COMPONENTS]
    values = matrices.dense(used.spaces.named[rows])
    weights = values.T @ (components - components.mean(axis=0))
    order = np.argsort(np.hstack([weights, -weights]), axis=0)[:_FOR_EACH_GROUP]
    return [list(used.names[end]) for end in order.T]


def _values(parcel: Parcel, genes: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    """Give each gene's values in the drawn cells. One reading does for all: each costs a pass."""
    expression = parcel.context.need(features(parcel.context.data)).expression
    column_of = {name: expression.names.get_loc(name) for name in genes if name in expression.names}
    if not column_of:
        return
    columns = np.sort(list(column_of.values()))
    values = matrices.dense(expression.values[:, columns][parcel.rows])
    for name, column in column_of.items():
        yield name, values[:, np.searchsorted(columns, column)]
