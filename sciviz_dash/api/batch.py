"""What `sciviz-dash embed` and `sciviz-dash compare` do, once their arguments are parsed."""

import json
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from sciviz_dash.api.driver import Progress
from sciviz_dash.api.opening import open
from sciviz_dash.api.work import Work
from sciviz_dash.basis.cards import new_card
from sciviz_dash.errors import UserError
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
    entry = new_card(options.method).with_values(dict(options.set)).entry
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
        **reading,
    )


def _remarks(work: Work, said: str = "") -> list[str]:
    """List the work's notes, and its open questions with the options that answer them."""
    remarks = [note for note in work.notes if note not in said]
    for notice in work._driver.questions():
        ways = [f"{words} ({flag})" for words, own in notice.answers if (flag := _flag(own))]
        remarks.append(" ".join([notice.text, *(f"{way}." for way in ways)]))
    return remarks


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
