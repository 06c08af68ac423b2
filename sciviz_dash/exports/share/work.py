"""A piece of work as a shared file: Explore, Compare, and a page on what the file is."""

from datetime import date
from functools import partial
from pathlib import Path

from sciviz_dash import __version__
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.dataset.nouns import Noun
from sciviz_dash.exports import comparisons, pathways, reports
from sciviz_dash.exports.share.arrays import STEPS_ACROSS, PackedArrays
from sciviz_dash.exports.share.cards import with_drawn_cards
from sciviz_dash.exports.share.compare import compare
from sciviz_dash.exports.share.explore import explore
from sciviz_dash.exports.share.holdings import holdings_of
from sciviz_dash.exports.share.page import write_page
from sciviz_dash.exports.share.parcel import Parcel, about_subset
from sciviz_dash.exports.share.tiles import or_reason, tile
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.queries.views import View
from sciviz_dash.session.context import Context
from sciviz_dash.session.share_wish import ShareWish


def write_work(context: Context, path: Path, wish: ShareWish) -> list[str]:
    """Write the file, and say what it came to. The context must wait for its results."""
    context, undrawn = with_drawn_cards(context)
    parcel = Parcel(context, holdings_of(context, wish), PackedArrays())
    contrast = parcel.holdings.contrast
    compared = [{"name": "Compare", **compare(parcel, contrast)}] if contrast else []
    parcel.arrays.reserve_for({"views": compared})
    cards = explore(parcel)
    noun = context.state.recipe.noun
    genes = noun.counted(sum(own["kind"] == "gene" for own in cards["colourings"]))
    views: list[Json] = [{"name": "Explore", "explore": cards}, *compared]
    unlisted = _about_unlisted(noun, cards["crowded_out"])
    views.append({"name": "About", "tiles": _about(parcel, genes, unlisted), "prose": True})
    cells = counted(parcel.n_cells, "cell")
    if len(parcel.rows) < parcel.n_cells:
        cells = f"{len(parcel.rows):,} of {cells}"
    content = {"title": context.state.title, "views": [view | {"facts": cells} for view in views]}
    size = write_page(path, content, parcel.arrays)
    held = parcel.holdings.all_columns
    columns = counted(len(held), "column") + (f" ({listed(held)})" if held else "")
    said = [f"The file is {size / 1e6:.1f} MB, with {cells}, {genes} and {columns}."]
    if unlisted:
        said.append(unlisted)
    if undrawn:
        said.append(f"Left out for want of a picture: {listed(undrawn)}.")
    return said


def _about_unlisted(noun: Noun, n_genes: int) -> str:
    if not n_genes:
        return ""
    return f"To keep the file small, {noun.counted(n_genes)} of lower rank stayed out."


def _about(parcel: Parcel, genes: str, unlisted: str) -> list[Json]:
    context = parcel.context
    holdings = parcel.holdings
    columns = holdings.all_columns
    colours = f"{listed(columns, len(columns))}, or by {genes}" if columns else genes
    today = date.today()
    tiles = [
        tile(
            parcel,
            "This file",
            f"Made with SciViz Dash {__version__} on {today.day} {today:%B %Y}. "
            "It needs no server, and sends nothing anywhere.",
            f"The cells can be coloured by {colours}.",
            unlisted,
            about_subset(parcel.n_cells),
            "Moving a slider blends pictures that were worked out in advance. Only the sender's "
            "settings were tested, so verdicts and scores are hidden until the slider is back.",
            f"The cells' places are rounded to about one part in {STEPS_ACROSS:,} of a plot.",
        )
    ]

    def methods(view: View) -> Json:
        paragraph = reports.methods_paragraph(context, context.state, view)
        return tile(parcel, f"Methods: {view.title}", paragraph)

    for view in context.views.values():
        tiles.append(or_reason(parcel, view.title, partial(methods, view)))
    if holdings.contrast:
        paragraphs = filter(None, [comparisons.paragraph(context), pathways.paragraph(context)])
        tiles.append(tile(parcel, "Methods: the comparison", *paragraphs))
    return tiles
