"""What `sciviz-dash embed`, `compare` and `share` do, once their arguments are parsed."""

import json
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from sciviz_dash.api.comparing import Comparison, require_a_question
from sciviz_dash.api.driver import Progress
from sciviz_dash.api.opening import open
from sciviz_dash.api.work import Work
from sciviz_dash.basis.cards import new_card
from sciviz_dash.dataset.design import ROLES
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.views import ReadOptions
from sciviz_dash.session.command import Command
from sciviz_dash.steps.recipe import Recipe


def embed(options: Namespace, progress: Progress) -> list[str]:
    """Write an embedding, and return sentences on all that was guessed, done and left out."""
    out = options.out
    if out.suffix.lower() not in (".csv", ".h5ad"):
        raise UserError("The output must end in .csv or .h5ad.")
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent}.")
    # A mistake in these should not wait for the files to be read.
    parameters = {name: value for name, value in options.set if name != "turned"}
    entry = new_card(options.method).with_values(parameters).entry
    work = _opened(options, progress)
    if work.labels.name is None and entry.uses_labels:
        raise UserError(f"{entry.name} needs labels. Name their column with --label.")
    if options.similarity:
        join = {name: value for name, value in options.read if name == "join"}
        work.attach("similarity", options.similarity, **join)
    work.set_cards(options.method)
    settings = {"dimensions": options.dimensions, "seed": options.seed, **dict(options.set)}
    work.embed(options.method, as_published=options.as_published, **settings)
    paragraph = work.methods()
    progress(0.95, "Writing")
    if out.suffix.lower() == ".h5ad":
        work.write_h5ad(out)
    else:
        work.export("cells", out)
    return [*_remarks(work, paragraph), paragraph, f"Wrote {out}."]


def compare(options: Namespace, progress: Progress) -> list[str]:
    """Write a comparison's tables and report, and return sentences on what was found."""
    out = options.out
    if out.is_file() or not out.parent.is_dir():
        raise UserError(f"The output must be a folder, or the name of a new one, but it is {out}.")
    if any(out.resolve().is_relative_to(path.resolve()) for path in options.files):
        raise UserError(f"{out} is among the inputs, and would be read as data the next time.")
    work = _opened(options, progress)
    try:
        said = _prepare(work, options)
        if not (options.conditions or options.test):
            require_a_question(work._driver.context)
        comparison = work.compare(
            options.conditions,
            test=options.test,
            covariates=options.allow_for,
            between=options.between,
        )
    except UserError as error:
        # How the files were read is the likeliest reason.
        raise UserError(" ".join([str(error), *_remarks(work, str(error))])) from error
    progress(0.9, "Writing")
    if work.figure.panels.empty:  # A saved work may have a figure of its own.
        _make_figure(work, comparison)
    out.mkdir(exist_ok=True)
    tables = ["samples", "cells", "abundance", *(["changes"] if comparison.has_features else [])]
    for name in tables:
        work.export(name, out / f"{name}.csv")
    work.report(out / "report.html")

    first, second = comparison.conditions
    is_pair = comparison.title == f"{second} against {first}"
    subject = f"From {first} to {second}" if is_pair else comparison.title
    counts = [f"{comparison.abundance['changed'].sum()} of {len(comparison.abundance)} proportions"]
    if comparison.has_features:
        counts.append(
            f"{comparison.features['changed'].sum():,} of {len(comparison.features):,} features"
        )
    written = ", ".join(f"{name}.csv" for name in tables)
    return [
        *dict.fromkeys([*_remarks(work), *said, *comparison.notes]),
        f"{subject}, these change: {' and '.join(counts)}.",
        f"Wrote {written} and report.html in {out}.",
    ]


def share(options: Namespace, progress: Progress) -> list[str]:
    """Write a page that can be explored offline, and return sentences on what it holds."""
    out = options.out
    if out.suffix.lower() != ".html":
        raise UserError("The output must end in .html.")
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent}.")
    work = _opened(options, progress)
    work.share(
        out,
        columns=options.column,
        genes=options.gene,
        compare=not options.no_compare,
        cell_ids=options.cell_ids,
        sample_names=options.sample_names,
    )
    return [*_remarks(work), work.messages[-1], f"Wrote {out}."]


def _prepare(work: Work, options: Namespace) -> list[str]:
    """Take the steps that were asked for, and say how the clusters were named."""
    columns = {role: getattr(options, role) for role in ROLES}
    work.set_design(**{role: name or None for role, name in columns.items() if name is not None})
    if options.suggested_limits:
        work.apply_suggested_limits()
    if options.remove_doublets:
        work.remove_doublets()
    if options.resolution is not None or (options.markers and not _has_classes(work)):
        # A correction is not used while the labels are of whole samples.
        work.use_labels(None)
        work.cluster(options.resolution)
    if not options.markers:
        return []
    n_earlier = len(work.messages)
    work.suggest_names(options.markers)
    work.accept_names()
    return [*work.messages[n_earlier:], f"The groups are {listed(work.classes.index, 30)}."]


def _has_classes(work: Work) -> bool:
    return work._driver.state.compared == "classes"


def _make_figure(work: Work, comparison: Comparison) -> None:
    """Give the report its charts. Its picture never sees the labels."""
    work.set_cards("quick_umap")
    if _has_classes(work):
        work.figure.add("class_picture", "quick_umap")
        work.figure.add("class_markers")
    if len(comparison.abundance):
        work.figure.add("shares")
    if comparison.has_features:
        work.figure.add("changes")


def _opened(options: Namespace, progress: Progress) -> Work:
    reading = _parsed(options.read, ReadOptions())
    label = options.label or reading.pop("label", None)
    return open(
        options.files,
        label_table=options.label_table,
        sample_sheet=options.sheet,
        label=label,
        steps=_parsed(options.step, Recipe()),
        quiet=True,
        progress=progress,
        scheduler=options.scheduler,
        **reading,
    )


def _remarks(work: Work, said: str = "") -> list[str]:
    """List the work's notes, and its open questions with the options that answer them."""
    remarks = work.notes
    for notice in work._driver.questions():
        ways = [f"{words} ({flag})" for words, own in notice.answers if (flag := _flag(own))]
        remarks.append(" ".join([notice.text, *(f"{way}." for way in ways)]))
    return [remark for remark in remarks if remark not in said]


def _flag(answer: Command) -> str | None:
    match json.loads(answer.json):
        case ["override_guess", name, value]:
            return f"--step {name}={value}"
        case ["correct_batches", column]:
            return f"--step integrate={column or ''}"
    return None


def _parsed(given: Iterable[tuple[str, str]], defaults: object) -> dict[str, Any]:
    """Split the values of those settings that hold lists."""
    return {
        name: value.split(",") if isinstance(getattr(defaults, name, None), tuple) else value
        for name, value in given
    }
