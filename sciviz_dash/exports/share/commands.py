"""The commands that choose what a shared file holds, and that write one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sciviz_dash.errors import UserError
from sciviz_dash.exports.exporting import deliver
from sciviz_dash.exports.share.holdings import genes_named, holdings_of
from sciviz_dash.exports.share.lesson import write_lesson
from sciviz_dash.exports.share.work import write_work
from sciviz_dash.io.errors import listed
from sciviz_dash.io.marker_columns import split_genes
from sciviz_dash.session.context import Context
from sciviz_dash.session.lessons import Lesson
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command


@command("work")
def share_column(turn: Turn, name: str, wanted: bool) -> None:
    wish = turn.screen.share
    others = [own for own in holdings_of(turn, wish).columns if own != name]
    turn.show(share=wish.but(columns=[*others, name] if wanted else others))


@command("work")
def share_part(
    turn: Turn, part: Literal["compare", "cell_ids", "sample_names"], wanted: bool
) -> None:
    turn.show(share=turn.screen.share.with_entry(part, wanted))


@command("work")
def share_genes(turn: Turn, text: str) -> None:
    """Add the genes that a text names, in the place of any that were added before."""
    genes, unknown = genes_named(turn, split_genes(text))
    turn.show(share=turn.screen.share.but(genes=genes))
    if unknown:
        turn.tab.notify(Notice(f"Not in this data, so left out: {listed(unknown)}.", "question"))


@command("work", "Writing the file to share")
def export_shared(turn: Turn) -> None:
    deliver(turn, " shared.html", write_work, turn.screen.share)


@command("work", "Writing the lesson to share")
def export_lesson(turn: Turn, key: str) -> None:
    lesson = turn.workspace.options.lessons.get(key)
    if lesson is None:
        raise UserError("That lesson is not on this server.")
    # A file's name cannot have a question mark on Windows.
    stem = lesson.title.rstrip("?")
    deliver(turn, " (lesson).html", _write_lesson, _Listed(key, lesson), stem=stem)


@dataclass(frozen=True)
class _Listed:
    """A lesson that is known by its key, since the arguments of a job must be hashable."""

    key: str
    lesson: Lesson = field(compare=False)


def _write_lesson(context: Context, path: Path, own: _Listed) -> list[str]:
    return write_lesson(context.results, path, own.lesson)
