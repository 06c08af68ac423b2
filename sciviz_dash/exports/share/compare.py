"""Compare in a shared file: the report's tables and the page's charts, a group at a time."""

from functools import partial

import pandas as pd

from sciviz_dash.analysis import comparison
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.basis.response import summary
from sciviz_dash.charts.pathways import readable
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.exhibits.changes import ChangesInClass, all_changes, compared_classes
from sciviz_dash.exhibits.pathways import all_pathways
from sciviz_dash.exhibits.shares import SharesByDonor, abundance, compared_colours
from sciviz_dash.exports import report, response
from sciviz_dash.exports.share.parcel import Parcel
from sciviz_dash.exports.share.tiles import PIXELS, exhibit_tile, or_reason, table, tile
from sciviz_dash.queries.results import Failed, Ready, outcome, value_of
from sciviz_dash.session import questions
from sciviz_dash.session.subjects import ask_for

_GENES_LISTED = 50


def compare(parcel: Parcel, contrast: Contrast) -> Json:
    """Describe the view's tiles. One with an `of` is shown only while that group is `chosen`."""
    context = parcel.context
    tiles = [or_reason(parcel, contrast.heading, partial(_overview, parcel, contrast))]
    shares = outcome(lambda: abundance(context))
    are_several = isinstance(shares, Ready) and not shares.value.tests.empty
    proportions = _proportions(parcel) if are_several else []
    # The chosen group's tiles come next, so that a click in the table changes what is in sight.
    tiles += proportions[:1]
    changes = outcome(lambda: all_changes(context))
    chosen = None
    if isinstance(changes, Ready) and changes.value.tested:
        chosen = ChangesInClass().class_name(context)
        for name in (*changes.value.tested, *changes.value.skipped):
            tiles += [own | {"of": name} for own in _changes(parcel, contrast, name)]
    tiles += proportions[1:]
    if context.state.pathways:
        tiles.append(or_reason(parcel, "Pathways", partial(_pathways, parcel)))
    if response.is_wanted(context):
        tiles.append(or_reason(parcel, "Response", partial(_response, parcel)))
    return {"tiles": tiles, "chosen": chosen}


def _overview(parcel: Parcel, contrast: Contrast) -> Json:
    context = parcel.context
    shares = abundance(context)
    names = list(shares.shares.index)
    texts = report.proportions_table(context)
    if texts.empty:
        texts = pd.DataFrame({"cells": names})
    # A group whose proportion could not be tested still has its genes.
    texts = texts.set_index(texts.columns[0]).reindex(names).reset_index()
    texts = texts.drop(columns="p", errors="ignore")
    texts = texts.rename(columns={"changed": "proportion changed"})
    plural = context.state.recipe.noun.plural
    words = f"Testing {contrast.in_words}."
    cautions = [*contrast.notes, *questions.uncounted(context)]
    changes = outcome(lambda: all_changes(context))
    if isinstance(changes, Ready) and changes.value.tested:
        counts = {name: own.tests["changed"].sum() for name, own in changes.value.tested.items()}
        texts[f"{plural} changed"] = [
            f"{counts[name]:,}" if name in counts else "not tested" for name in names
        ]
        words += f" Click a row to see its {plural}." if len(names) > 1 else ""
    else:
        why = changes.message if isinstance(changes, Failed) else ""
        why = why or next(iter(value_of(changes).skipped.values()), "")
        cautions.append(f"No {plural} were tested. {why}")
    colours = compared_colours(context)
    changed = [] if shares.tests.empty else shares.tests.index[shares.tests["changed"]]

    def marks(row: int) -> Json:
        name = names[row]
        return {"group": name, "colour": colours[name], "strong": name in changed}

    overview = tile(parcel, contrast.heading, words, cautions=cautions)
    return overview | {"table": table(texts, marks)}


def _proportions(parcel: Parcel) -> list[Json]:
    pages = SharesByDonor().draw(parcel.context, PIXELS).pages
    tiles = [
        exhibit_tile(parcel, ask_for("shares", page=page), on_click="group", of_samples=True)
        for page in range(1, max(len(pages), 1) + 1)
    ]
    # Its axis names every sample.
    if parcel.holdings.sample_names:
        tiles.append(exhibit_tile(parcel, ask_for("composition"), on_click="group"))
    return tiles


def _changes(parcel: Parcel, contrast: Contrast, name: str) -> list[Json]:
    context = parcel.context
    changes = all_changes(context)
    if name not in changes.tested:
        return [tile(parcel, name, "Not tested.", changes.skipped[name])]
    class_name = name if name in compared_classes(context).values() else None
    request = ask_for("changes", class_name=class_name, feature=None)
    chart = exhibit_tile(parcel, request, on_click="gene", of_samples=not changes.of_counts)
    tests = changes.tested[name].tests.sort_values(["changed", "p_value"], ascending=[False, True])
    listed = tests[:_GENES_LISTED]
    texts = report.genes_table(listed, contrast, of_counts=changes.of_counts)
    texts[""] = [comparison.caution(test) for _, test in listed.iterrows()]

    def marks(row: int) -> Json:
        return {"gene": listed.index[row], "strong": bool(listed["changed"].iloc[row])}

    title = f"Top {context.state.recipe.noun.plural}: {name}"
    cut = f"The first {len(listed)} of {len(tests):,}." if len(listed) < len(tests) else ""
    genes = tile(parcel, title, f"Each effect is {contrast.direction}. {cut}".strip())
    return [chart, genes | {"table": table(texts, marks)}]


def _pathways(parcel: Parcel) -> Json:
    tested = all_pathways(parcel.context)
    texts = report.pathways_table(parcel.context)
    texts["pathway"] = texts["pathway"].map(readable)

    def marks(row: int) -> Json:
        return {"strong": bool(tested.tests["changed"].iloc[row])}

    return tile(parcel, "Pathways", tested.summary) | {"table": table(texts, marks)}


def _response(parcel: Parcel) -> Json:
    ranking = exhibit_tile(parcel, ask_for("response"), on_click="group")
    return ranking | {"words": [parcel.said(summary(parcel.context))]}
