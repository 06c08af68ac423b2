"""A lesson as a shared file, so that a class needs no set-up."""

from functools import partial
from pathlib import Path

import numpy as np

from sciviz_dash.basis.judgement import judgement
from sciviz_dash.charts.plotly_json import Json
from sciviz_dash.exports import cell_types
from sciviz_dash.exports.share.arrays import PackedArrays
from sciviz_dash.exports.share.cards import Focus, with_drawn_cards
from sciviz_dash.exports.share.compare import compare
from sciviz_dash.exports.share.explore import explore
from sciviz_dash.exports.share.holdings import holdings_of
from sciviz_dash.exports.share.page import write_page
from sciviz_dash.exports.share.parcel import Parcel
from sciviz_dash.exports.share.tiles import exhibit_tile, or_reason, table, tile
from sciviz_dash.io.errors import counted
from sciviz_dash.methods.parameters import Slider
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.results import Ready, outcome
from sciviz_dash.session import suggesting
from sciviz_dash.session.context import Context
from sciviz_dash.session.lessons import Lesson, LessonStep
from sciviz_dash.session.share_wish import ShareWish
from sciviz_dash.session.subjects import ask_for

# Lessons run on the examples, which hold nobody's details.
_EVERYTHING = ShareWish(cell_ids=True, sample_names=True)
# The exhibit of each of Explore's details, where its id is not the detail's own key.
_EXHIBITS = {
    "rs": "rs_plot",
    "scores": "all_scores",
    "map": "class_map",
    "markers": "class_markers",
    "phases": "phase_one",
    "graphs": "graph",
    "cycle": "cell_cycle",
}
_MEASURES = ("min_counts", "min_genes", "max_mito", "max_doublet")


def write_lesson(results: Results, path: Path, lesson: Lesson) -> list[str]:
    """Write the file, and say what it came to. The results must wait."""
    arrays = PackedArrays()
    views = []
    for number, step in enumerate(lesson.steps):
        document = lesson.document(results, "shared", number)
        views.append(_step(Context(document.state, document.screen, results), step, arrays))
    content = {"title": lesson.title, "views": views}
    size = write_page(path, content, arrays)
    return [f"The shared lesson is {size / 1e6:.1f} MB."]


def _step(context: Context, step: LessonStep, arrays: PackedArrays) -> Json:
    """Describe a step. A move that no slider can make is stored as a second view, `moved`."""
    focus = _focus(context, step)
    described = _view(context, step, focus, arrays)
    described["lesson"] = {"text": step.text, "move": step.move and step.move.text}
    after = step.moved(context.results, context.state)
    if after != context.state and not ("explore" in described and focus.slider):
        moved = Context(after, context.screen, context.results)
        described["moved"] = _view(moved, step, focus, arrays)
    return described


def _view(context: Context, step: LessonStep, focus: Focus, arrays: PackedArrays) -> Json:
    parcel = Parcel(context, holdings_of(context, _EVERYTHING), arrays)
    facts = {"facts": counted(parcel.n_cells, "cell")}
    if step.view == "compare" and parcel.holdings.contrast:
        return facts | compare(parcel, parcel.holdings.contrast)
    makers = []
    if step.view == "samples":
        makers = [partial(exhibit_tile, parcel, ask_for("quality", measure=at)) for at in _MEASURES]
    elif step.view == "types":
        beneath = ask_for("class_quality" if step.tab == "class_quality" else "class_markers")
        makers = [
            partial(_groups, parcel),
            partial(exhibit_tile, parcel, ask_for("class_picture")),
            partial(exhibit_tile, parcel, beneath),
        ]
    # What this work has no result for is left out, as on the page.
    tiles = [made.value for made in map(outcome, makers) if isinstance(made, Ready)]
    if tiles:
        return facts | {"tiles": tiles}
    return facts | {"explore": explore(parcel.of(with_drawn_cards(context)[0]), focus)}


def _groups(parcel: Parcel) -> Json:
    """List the groups with their top markers, and with any names that are suggested."""
    context = parcel.context
    groups = cell_types.classes(context)
    texts = groups[["cells", "top markers"]].rename_axis("name")
    if suggesting.origin_of(context.state):
        suggested = cell_types.suggestions(context)
        names = suggested["suggestion"] + " (" + suggested["markers"] + ")"
        texts = texts.assign(**{"suggested name": names.where(suggested["sure"], "")})
    listing = table(texts.reset_index(), lambda row: {"colour": groups["colour"].iloc[row]})
    return tile(parcel, context.state.noun.capitalize().plural) | {"table": listing}


def _focus(context: Context, step: LessonStep) -> Focus:
    card = context.focus
    details = partial(_details, step)
    if step.move and len(step.move.to) == 1 and not card.entry.slow:
        [name] = step.move.to
        parameter = card.entry.parameter(name)
        if isinstance(parameter, Slider):
            invited = step.moved(context.results, context.state).card(card.id).values[name]
            return Focus(card.id, details, parameter, float(np.asarray(invited)))
    return Focus(card.id, details)


def _details(step: LessonStep, parcel: Parcel) -> Json | None:
    """Describe what a step opens beside its card, if it opens anything."""
    if step.tab == "rs" and not step.enlarged:
        return None

    def described() -> Json:
        if step.tab != "verdict":
            return exhibit_tile(parcel, ask_for(_EXHIBITS.get(step.tab, step.tab)))
        judged = judgement(parcel.context, parcel.context.focus)
        return tile(parcel, "Evidence", f"{judged.figures}.", judged.words)

    return or_reason(parcel, "Details", described)
