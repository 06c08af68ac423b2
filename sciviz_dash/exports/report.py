"""One HTML file for a colleague without the app: the figure, tables, verdicts and methods."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date
from functools import partial
from html import escape
from pathlib import Path

import pandas as pd

from sciviz_dash import __version__
from sciviz_dash.analysis import comparison, shares
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT
from sciviz_dash.analysis.pathways import caution as pathway_caution
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.basis.marker_panel import MarkerPanel, PanelWish, marker_panel
from sciviz_dash.basis.response import all_responses, summary, verdict
from sciviz_dash.charts.study import effect_text, effect_title, p_text
from sciviz_dash.exhibits.pathways import OfPathway, PathwaysByClass, all_pathways
from sciviz_dash.exhibits.shares import OfComparison
from sciviz_dash.exhibits.subject import OfCard
from sciviz_dash.exports import comparisons, pathways, reports, response, tables
from sciviz_dash.exports import marker_panel as panel_exports
from sciviz_dash.exports.figure import all_exhibits, print_figure
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import class_codes
from sciviz_dash.queries.pathways import GeneSets
from sciviz_dash.queries.results import Failed, Ready, outcome
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.subfigure import Subfigure

_CHANGES_LISTED = 20
_PATHWAYS_LISTED = 100
_STYLE = """
body { max-width: 58rem; margin: 2rem auto; padding: 0 1rem; color: #1d2430; background: #fff;
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin-top: 2.2rem; border-bottom: 1px solid #dfe3ea }
h3 { margin-bottom: .2rem; font-size: 1rem } h3 + p { margin-top: 0 }
figure { margin: 0 } img { max-width: 100% } small, figcaption { color: #5a6474 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .6rem 0 }
th, td { padding: .15rem 1.2rem .15rem 0; text-align: left; border-bottom: 1px solid #eef0f4 }
"""
# Even a mistake in escaping could then fetch nothing and run nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# A card, in the context that it is shown in, by its name in the report.
Pictures = dict[str, tuple[Context, Card]]


def write_report(context: Context, path: Path) -> None:
    """Write the report of a piece of work. The context must wait for its results."""
    pictures = _pictures(context)
    tested = _comparisons(context)
    compared = [alike[0] for alike in tested]
    sections = {
        "Figure": _figure(context),
        "Samples": _for_each_panel(context, _samples),
        context.state.noun.capitalize().plural: _for_each_panel(context, _classes),
        "Gates": _for_each_panel(context, _gates),
        "Marker panels": _marker_panels(context),
        "Comparison": "".join(map(_comparison, tested, _panels_of(context, compared))),
        "Response": "".join(map(_responses, compared)) if response.is_wanted(context) else "",
        "Can the pictures be trusted?": "".join(
            _verdict(name, *at) for name, at in pictures.items()
        ),
        "Methods": _methods(pictures, [then for alike in tested for then in alike]),
    }
    title = escape(context.state.title)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>",
        f"<small>Made with SciViz Dash {__version__} on {date.today():%d %B %Y}.</small>",
        *(f"<h2>{heading}</h2>{body}" for heading, body in sections.items() if body),
        "</html>",
    ]
    path.write_text("\n".join(parts), "utf-8")


def _pictures(context: Context) -> Pictures:
    """List the pictures behind the figure's panels; or if there are none, the cards."""
    pictures: Pictures = {}
    seen = set()
    for position, subfigure in enumerate(context.state.subfigures):
        _, subject = subfigure.staged(context)
        if not isinstance(subject, OfCard):
            continue
        then = _context_of(context, subfigure)
        view = then.state.view(subject.card)
        if (view, then.state.labels) not in seen:
            seen.add((view, then.state.labels))
            letter = context.state.sheet.letter(position)
            pictures[f"{view.title} (panel {letter})"] = (then, subject.card)
    return pictures or {
        f"{context.views[card.id].title} (card {number})": (context, card)
        for number, card in enumerate(context.state.cards, 1)
    }


def _comparisons(context: Context) -> list[list[Context]]:
    """List the comparisons that the figure shows; or else one of its cells.

    Each has a context for every choice of gene sets that was tested in it.
    """
    panels = list(_panel_contexts(context).values())
    own_will_do = not panels or any(then.data == context.data for then in panels)
    shown = [
        # Only a panel of pathways has gene sets of its own.
        then
        if isinstance(subfigure.subject, OfPathway | PathwaysByClass)
        else _with_sets(then, context)
        for then, subfigure in zip(panels, context.state.subfigures, strict=True)
        if isinstance(subfigure.subject, OfComparison)
    ]
    distinct: dict[object, dict[GeneSets, Context]] = {}
    for then in shown or [context if own_will_do else _with_sets(panels[0], context)]:
        if isinstance(outcome(partial(study_settings.contrast, then)), Ready):
            alike = distinct.setdefault((then.data, study_settings.question(then)), {})
            alike[then.state.pathways] = then
    return [list(alike.values()) for alike in distinct.values()]


def _with_sets(then: Context, now: Context) -> Context:
    return replace(then, state=then.state.but(pathways=now.state.pathways))


def _figure(context: Context) -> str:
    if not context.state.subfigures:
        return ""
    sheet = context.state.sheet
    captions = [
        f"<b>{sheet.letter(position)}, {escape(exhibit.title)}.</b> {escape(exhibit.caption)}"
        for position, exhibit in enumerate(all_exhibits(context))
    ]
    made = print_figure(context, "png", 300)
    source = f"data:image/png;base64,{base64.b64encode(made.content).decode()}"
    image = f'<img alt="The figure" style="width:{1.35 * made.width:.0f}mm" src="{source}">'
    return f"<figure>{image}<figcaption>{' '.join(captions)}</figcaption></figure>"


def _for_each_panel(context: Context, write: Callable[[Context], str]) -> str:
    """Write a table of the panels' own cells and labels: once, or under their letters."""
    letters: dict[str, list[str]] = {}
    for letter, then in _panel_contexts(context).items():
        letters.setdefault(write(then), []).append(letter)
    if len(letters) < 2:
        return next(iter(letters)) if letters else write(context)
    return "".join(_titled(_named(own)) + table for table, own in letters.items() if table)


def _panel_contexts(context: Context) -> dict[str, Context]:
    """Give the context of each panel, by its letter."""
    return {
        context.state.sheet.letter(position): _context_of(context, subfigure)
        for position, subfigure in enumerate(context.state.subfigures)
    }


def _context_of(context: Context, subfigure: Subfigure) -> Context:
    """Put the work on a panel's basis."""
    scene, _ = subfigure.staged(context)
    return Context(context.state.but(**dict(scene.basis)), Screen(), context.results)


def _panels_of(context: Context, compared: list[Context]) -> list[str]:
    """Say whose cells each comparison is of, unless all panels have the same."""
    panels = _panel_contexts(context)
    letters = [[at for at in panels if panels[at].data == one.data] for one in compared]
    return [_named(own) if len(own) < len(panels) else "" for own in letters]


def _named(letters: list[str]) -> str:
    return f"The cells of panel{'s' * (len(letters) > 1)} {', '.join(letters)}"


def _samples(context: Context) -> str:
    return _table(comparisons.samples(context).rename_axis("sample").reset_index())


def _classes(context: Context) -> str:
    labels = context.state.labels
    if labels is None:
        return ""
    codes = pd.Series(context.need(class_codes(context.data, labels.packed)))
    counts = codes.value_counts().sort_index()
    names = [labels.classes[code] if code >= 0 else "Unlabelled" for code in counts.index]
    shares = [f"{count / len(codes):.1%}" for count in counts]
    return _table(
        pd.DataFrame(
            {labels.noun: names, "cells in use": [f"{n:,}" for n in counts], "proportion": shares}
        )
    )


def _gates(context: Context) -> str:
    if not context.state.gates:
        return ""
    _, make = tables.TABLES["gates"]
    table = make(context).rename(columns={"share of parent": "proportion of parent"})
    return _table(table.round(4).reset_index())


def _marker_panels(context: Context) -> str:
    """Write out the panels that the figure shows, and the work's own."""

    def written(panel: MarkerPanel) -> str:
        table = panel.table().drop(columns="held_out")
        for name in ("purity", "yield", "unsorted"):
            table[name] = table[name].map("{:.0%}".format, na_action="ignore")
        table = table.rename(columns={"class": "cell type", "unsorted": "purity before sorting"})
        return _titled(", ".join(panel.types), panel_exports.paragraph(panel)) + _table(table)

    staged = (subfigure.staged(context) for subfigure in context.state.subfigures)
    panels = [marker_panel(scene, own) for scene, own in staged if isinstance(own, PanelWish)]
    panels += filter(None, [panel_exports.of_work(context)])
    return "".join(dict.fromkeys(map(written, panels)))


def _comparison(alike: list[Context], whose: str) -> str:
    """Write a comparison once, and then each test of pathways in it."""
    context = alike[0]
    contrast = study_settings.contrast(context)
    title = ". ".join(filter(None, [contrast.heading, whose]))
    direction = (
        f"Each effect is {contrast.direction}. Donors, not cells, are the replicates, and a change "
        f"needs an adjusted p under {SIGNIFICANT}."
    )
    parts = [_titled(title, f"Testing {contrast.in_words}.", direction, *contrast.notes)]
    asked = study_settings.question(context)
    parts.append(_or_reason(lambda: _table(proportions_table(context))))
    parts.append(_or_reason(lambda: _changes(context, asked)))
    with_sets = [then for then in alike if then.state.pathways]
    for number, then in enumerate(with_sets, 1):
        given = then.state.pathways
        heading = f"Pathways, test {number}" if len(with_sets) > 1 else "Pathways"
        pasted = [f"The pasted list is {', '.join(given.genes)}."] if given.genes else []
        parts.append(_titled(f"{heading}: {given.title}", *pasted))
        parts.append(_or_reason(partial(_pathways, then)))
    return "".join(parts)


def _responses(context: Context) -> str:
    def written() -> str:
        found = all_responses(context)
        rows = [
            {
                context.state.compared_noun: name,
                "score": f"{own.separation.score:.2f}",
                "adjusted p": p_text(own.p_adjusted),
                "verdict": f"{verdict(own, found.noun)}.",
                f"{found.noun}s of the signature": ", ".join(own.features.index),
            }
            for name, own in found.tested.items()
        ]
        about = _paragraph([response.paragraph(context)])
        return _paragraph([summary(context)]) + _table(pd.DataFrame(rows)) + about

    return _or_reason(written)


def proportions_table(context: Context) -> pd.DataFrame:
    """Write out the test of each group's proportion, as text."""
    asked = study_settings.question(context)
    first, second = study_settings.contrast(context).conditions
    tests = context.need(studies.abundance(context.data, asked)).tests
    if tests.empty:
        return pd.DataFrame()
    share = "mean % of parent gate" if asked.gates else "mean % of cells"
    table = {
        context.state.compared_noun: tests.index,
        f"{share} in {first}": tests["share_first"].map("{:.1%}".format),
        f"{share} in {second}": tests["share_second"].map("{:.1%}".format),
        "p": tests["p_value"].map(p_text),
        "adjusted p": tests["p_adjusted"].map(p_text),
        "changed": [
            "yes" if test["changed"] else shares.caution(test) or "no"
            for _, test in tests.iterrows()
        ],
    }
    return pd.DataFrame(table)


def genes_table(tests: pd.DataFrame, contrast: Contrast, *, of_counts: bool) -> pd.DataFrame:
    """Write out some features' effects and tests, as text."""
    effects = [effect_text(effect, contrast) for effect in tests["effect"]]
    table = {
        "gene" if of_counts else "marker": tests.index,
        effect_title(contrast, of_counts=of_counts): effects,
        "adjusted p": tests["p_adjusted"].map(p_text),
    }
    return pd.DataFrame(table)


def _changes(context: Context, asked: studies.Question) -> str:
    changes = context.need(studies.changes(context.data, asked))
    contrast = study_settings.contrast(context)
    kind = "gene" if changes.of_counts else "marker"
    parts = []
    for name, own in changes.tested.items():
        changed = own.tests[own.tests["changed"]].sort_values("p_value")
        words = comparison.summary(own.tests, f"{kind}s", name, contrast)
        if len(changed) > _CHANGES_LISTED:
            words += f" These are the top {_CHANGES_LISTED}."
        table = genes_table(changed[:_CHANGES_LISTED], contrast, of_counts=changes.of_counts)
        parts += [_titled(name, words), _table(table)]
    parts += [_titled(name, "Not tested.", reason) for name, reason in changes.skipped.items()]
    return "".join(parts)


def pathways_table(context: Context) -> pd.DataFrame:
    """Write out the top tests of pathways, as text."""
    found = all_pathways(context)
    # Those that change come first, and the rest show how near any came.
    listed = found.tests[: max(_CHANGES_LISTED, found.tests["changed"].sum())][:_PATHWAYS_LISTED]
    table = listed[["class", "pathway", "direction", "comparing"]].assign(genes=listed["n_genes"])
    table["adjusted p"] = listed["p_adjusted"].map(p_text)
    table["changed"] = [
        "yes" if test["changed"] else pathway_caution(test) or "no" for _, test in listed.iterrows()
    ]
    return table.rename(columns={"class": context.state.compared_noun})


def _pathways(context: Context) -> str:
    found = all_pathways(context)
    table = pathways_table(context)
    surest = f"These are the top {len(table)} tests." if len(table) < len(found.tests) else ""
    return _paragraph(filter(None, [found.summary, surest])) + _table(table)


def _verdict(name: str, context: Context, card: Card) -> str:
    if context.state.labels is None:
        return ""
    return _titled(name) + _or_reason(lambda: _paragraph([judgement(context, card).text]))


def _methods(pictures: Pictures, compared: list[Context]) -> str:
    def of_picture(context: Context, card: Card) -> str:
        view = context.state.view(card)
        return _paragraph([reports.methods_paragraph(context, context.state, view)])

    parts = [_titled(name) + _or_reason(partial(of_picture, *at)) for name, at in pictures.items()]
    of_tests = [*map(comparisons.paragraph, compared), *map(pathways.paragraph, compared)]
    paragraphs = dict.fromkeys(filter(None, of_tests))
    return "".join([*parts, *(_titled("Comparison", words) for words in paragraphs)])


def _or_reason(write: Callable[[], str]) -> str:
    result = outcome(write)
    if isinstance(result, Ready):
        return result.value
    assert isinstance(result, Failed)
    return _paragraph([result.message])


def _titled(title: str, *sentences: str) -> str:
    return f"<h3>{escape(title)}</h3>{_paragraph(sentences) if sentences else ''}"


def _paragraph(sentences: Iterable[str]) -> str:
    return f"<p>{escape(' '.join(sentences))}</p>"


def _table(table: pd.DataFrame) -> str:
    texts = table.astype(str).where(table.notna(), "")
    filled = texts.loc[:, (texts != "").any()]
    return "" if filled.empty else str(filled.to_html(index=False, border=0, justify="left"))
