"""Opening, resuming and deleting pieces of work, and lessons."""

from collections.abc import Sequence
from datetime import datetime

from sciviz_dash.errors import UserError
from sciviz_dash.io.gene_sets import is_gmt
from sciviz_dash.queries.data import dataset, doubted_kind, table_role
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.results import Failed
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session import archive, opening
from sciviz_dash.session.autosave import SavedWork
from sciviz_dash.session.carrying import carry_over, open_saved
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.cell_types import taken_as_guide
from sciviz_dash.session.commands.data import attach, override_guess
from sciviz_dash.session.commands.pathways import take_gene_sets
from sciviz_dash.session.document import FORMAT, Document
from sciviz_dash.session.restoring import restored
from sciviz_dash.session.screen import Drawer
from sciviz_dash.session.state import State
from sciviz_dash.session.study_name import LONGEST_NAME, first_name, one_line
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command
from sciviz_dash.session.uploads import Uploads
from sciviz_dash.steps.kinds import Kind


@query("data", shelf=None)
def _work_inside(solver: Solving, source: Source, uploads: Uploads) -> tuple[File, Document] | None:
    """Read the saved workspace that a source is, or that it has beside data. None for only data."""
    files = source.files
    # One that lies in a folder of samples is skipped, like any other file that is not data.
    outermost = min((len(file.folder) for file in files), default=0)
    named = [file for file in files if file.name.endswith(archive.SUFFIX)]
    is_one_folder = outermost > 0 and len({file.folder[0] for file in files}) == 1
    candidates = files if len(files) == 1 else () if is_one_folder else named
    if len(candidates) == 1 and archive.is_workspace(path := solver.locate(candidates[0])):
        return candidates[0], archive.read(path, uploads)
    return None


def open_data(
    turn: Turn, source: Source, label: str | None = None, steps: opening.Steps | None = None
) -> None:
    """Turn to a saved workspace, or start work on data. A label or step not given is guessed."""
    if inside := turn.need(_work_inside(source, turn.workspace.uploads)):
        if label or steps or source != Source(files=source.files):
            raise UserError("A saved workspace opens as it was saved, so it takes no options.")
        saved_in, document = inside
        beside = [file for file in source.files if file != saved_in]
        open_saved(turn, document.as_copy(), saved_in, beside)
        return
    turn.opening = source
    reading = turn.get(dataset(source))
    if isinstance(reading, Failed) and reading.choices:
        turn.tab.unclear_drop = turn.order.number
    turn.need_or_ask(dataset(source), lambda *answer: open_source(source.read_with(*answer)))
    state = opening.first_state(turn, source, label, steps)
    if turn.workspace.prepares_ahead:
        opening.prepare_comparison(turn, state)
    other = turn.need(doubted_kind(source, state.recipe.matrix, state.recipe.modality))
    turn.open(Document(state=state))
    if other and not opening.is_given(steps, "kind"):
        _ask_if_transformed(turn, state.recipe.kind, other)


def _ask_if_transformed(turn: Turn, guess: Kind, other: Kind) -> None:
    taken = "so" if guess == "plain" else "raw"
    words = "Were these values already transformed, as a gating program's channel values are? "
    words += f"The file does not show it. For now they are taken as {taken}."
    answers = tuple(
        (
            "Yes, use them as they are" if kind == "plain" else "No, they are raw",
            override_guess("kind", kind),
        )
        for kind in (guess, other)
    )
    turn.tab.notify(Notice(words, "question", answers))


@command("nothing", "Opening")
def open_source(turn: Turn, source: Source) -> Command | None:
    """Open an example, or files in the way that an answer says. What waited for that follows."""
    open_data(turn, source)
    held = turn.tab.held_files
    turn.tab.held_files = ()
    return open_files(held) if held and source.files else None


@command("nothing", "Opening")
def open_files(turn: Turn, files: tuple[File, ...]) -> Command | None:
    return take_files(turn, files)


def take_files(turn: Turn, files: tuple[File, ...]) -> Command | None:
    """Open dropped files. A label table or a sample sheet joins the data that is open already."""
    if _is_behind_a_question(turn):
        turn.tab.held_files += files
        turn.tab.notify(Notice(f"{files[0].name} waits for your answer above.", "question"))
        return None
    turn.tab.held_files = ()
    if any(is_gmt(file.name) for file in files):
        return _open_with_gene_sets(turn, files)
    dropped = Source(files=files)
    is_work = turn.need(_work_inside(dropped, turn.workspace.uploads))
    can_join = not (is_work or turn.workspace.uploads.lost(turn.state.source.all_files))
    if can_join and taken_as_guide(turn, files, open_source(dropped)):
        return None
    if can_join and _describe_open_data(turn, files):
        return attach("label_table", (), files)
    open_data(turn, dropped)
    return None


def _open_with_gene_sets(turn: Turn, files: tuple[File, ...]) -> Command | None:
    """Take the GMT files of a drop. Those that come with data wait until it is open."""
    gene_sets = tuple(file for file in files if is_gmt(file.name))
    others = tuple(file for file in files if file not in gene_sets)
    if others and not _describe_open_data(turn, others):
        turn.tab.held_files = gene_sets
        return open_source(Source(files=others))
    take_gene_sets(turn, gene_sets)
    return attach("label_table", (), others) if others else None


def _describe_open_data(turn: Turn, files: tuple[File, ...]) -> bool:
    """Tell whether the files are a label table or a sample sheet of the open data, or both."""
    source = turn.state.source
    are_few = bool(source.files) and len(files) <= 2
    return are_few and all(turn.need(table_role(source, file)) for file in files)


@command("nothing")
def lose_upload(turn: Turn, reason: str) -> None:
    """Report an upload that did not arrive. This fails, as that drop would have."""
    raise UserError(reason)


def _is_behind_a_question(turn: Turn) -> bool:
    """Whether files dropped earlier cannot open until the user answers a question, yet unseen."""
    unseen = [notice for notice in turn.tab.notices if notice.at > turn.order.seen_at]
    refused = {notice.refused_order for notice in unseen if notice.refused_order}
    return turn.tab.unclear_drop in refused


@command("nothing", "Opening")
def open_link(turn: Turn, text: str) -> None:
    turn.open(Document.from_link(text).as_copy(scratch=True))


@command("nothing", "Opening")
def welcome_back(turn: Turn) -> None:
    """Check the work that was found on disk, and say what was found."""
    workspace = turn.workspace
    damaged = [work for work in workspace.autosave.works() if work.document is None]
    for work in damaged[:3]:
        saved = f"{datetime.fromtimestamp(work.saved_at):%d %b %Y, %H:%M}"
        words = f"Your work on {work.title}, saved {saved}, is damaged or from a newer SciViz Dash."
        turn.tab.notify(Notice(f"{words} It is listed under Save."))
    if workspace.uploads.lost(turn.state.files):
        return  # The page says so for as long as it lasts.
    if turn.state.files or not turn.state.scratch:
        turn.opening = turn.state.source
        document = Document(state=turn.state, saved_format=workspace.first_format)
        workspace.history.state, changes = restored(turn, document, workspace.uploads)
        workspace.first_format = FORMAT
        turn.warn_of(changes)
    if not turn.state.scratch:
        turn.tell(f"Your work on {turn.state.title} is back as you left it.")


@command("nothing", "Opening")
def resume(turn: Turn, key: str) -> None:
    take_up(turn, stored_work(turn, key))


def stored_work(turn: Turn, key: str) -> SavedWork:
    for work in turn.workspace.autosave.works():
        if work.key == key and work.document:
            return work
    raise UserError("That work is no longer stored.")


def take_up(
    turn: Turn, work: SavedWork, offered: Sequence[File] = (), *, changed_too: bool = False
) -> None:
    """Go on with stored work, on any of the `offered` files that take the place of its own."""
    assert work.document
    autosave = turn.workspace.autosave
    document = autosave.to_go_on_with(work)
    out_of_lesson = document.but(screen=document.screen.but(lesson=None))
    carry_over(turn, out_of_lesson, offered, changed_too=changed_too)
    if turn.workspace.history.state.id == document.state.id:
        autosave.take_up(work, document)


@command("work")
def name_study(turn: Turn, typed: str) -> State:
    """Give the study a name. An empty one brings back the name that it opened with."""
    name = one_line(typed)
    if len(name) > LONGEST_NAME:
        raise UserError(f"That name is too long. Shorten it to {LONGEST_NAME} characters.")
    source = turn.state.source
    return turn.state.but(name=name or first_name(source, turn.need(dataset(source))))


@command("nothing", "Deleting")
def delete_work(turn: Turn, key: str) -> None:
    workspace = turn.workspace
    if key == workspace.history.state.id:
        workspace.history.commit(opening.first_state(turn, opening.OPENING_EXAMPLE))
    for tab in workspace.tabs.values():
        if tab.lesson and tab.lesson.state.id == key:
            tab.lesson.state = tab.lesson.state.but(scratch=True)
    workspace.erase(key)


@command("nothing", "Opening")
def start_lesson(turn: Turn, key: str, step: int) -> None:
    _start_lesson(turn, key, step)


@command("nothing", "Opening")
def turn_lesson(turn: Turn, by: int) -> None:
    """Move some steps on or back in the lesson.

    It counts from the step that earlier orders have reached, so that quick clicks all count.
    """
    screen = turn.tab.screen
    lesson = turn.workspace.options.lessons.get(screen.lesson or "")
    if screen.lesson and lesson and 0 <= screen.step + by < len(lesson.steps):
        _start_lesson(turn, screen.lesson, screen.step + by)


def _start_lesson(turn: Turn, key: str, step: int) -> None:
    lesson = turn.workspace.options.lessons.get(key)
    if lesson is None or not 0 <= step < len(lesson.steps):
        raise UserError("That lesson is not on this server.")
    turn.open(lesson.document(turn, key, step))


@command("work")
def make_lesson_move(turn: Turn, key: str, step: int) -> State:
    return turn.workspace.options.lessons[key].steps[step].moved(turn, turn.state)


@command("nothing")
def end_lesson(turn: Turn, then_open: Drawer | None) -> None:
    turn.leave_lesson()
    turn.show(lesson=None, task="explore", enlarged=False, detail="rs", drawer=then_open)


@command("nothing")
def undo(turn: Turn) -> None:
    turn.workspace.history_of(turn.tab).undo()


@command("nothing")
def redo(turn: Turn) -> None:
    turn.workspace.history_of(turn.tab).redo()
