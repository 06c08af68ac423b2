"""Files that are used where they lie: those named at launch, the library, and those that moved."""

from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session import finding
from sciviz_dash.session.autosave import SavedWork
from sciviz_dash.session.carrying import carry_over
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import works
from sciviz_dash.session.document import Document
from sciviz_dash.session.launches import Launches
from sciviz_dash.session.library import Library
from sciviz_dash.session.tab import Notice
from sciviz_dash.session.turn import Turn, command

_LONGEST_SEARCH = 100


@command("nothing", "Opening")
def open_launched(turn: Turn, ticket: str | None) -> None:
    """Open the files named at this launch, or at a later one. Earlier work on them is resumed."""
    workspace = turn.workspace
    launches = Launches(workspace.options.folder)
    paths = launches.paths_of(ticket) if ticket else workspace.options.paths
    are_temporary = workspace.options.paths_are_temporary and not ticket
    source = turn.need(finding.launched(Source(), workspace.uploads, tuple(paths), are_temporary))
    if earlier := _work_on(turn, source.files):
        works.take_up(turn, earlier, source.files)
    else:
        works.open_data(turn, source)
        turn.tab.notices = [notice for notice in turn.tab.notices if notice.tone != "info"]
        _offer_to_carry_over(turn, source.files)
    if ticket:
        launches.spend(ticket)


@command("screen")
def browse_library(turn: Turn, folder: str) -> None:
    turn.show(drawer="library", library=turn.screen.library.but(folder=folder, search=""))


@command("screen")
def search_library(turn: Turn, text: str) -> None:
    turn.show(library=turn.screen.library.but(search=text[:_LONGEST_SEARCH]))


@command("screen")
def tick_in_library(turn: Turn, names: tuple[str, ...], ticked: bool) -> None:
    others = [name for name in turn.screen.library.ticked if name not in names]
    turn.show(library=turn.screen.library.but(ticked=[*others, *names] if ticked else others))


@command("screen")
def open_ticked(turn: Turn) -> Command:
    """Open what is ticked by now, which a quick hand may not yet have seen drawn."""
    return open_from_library(tuple(sorted(turn.screen.library.ticked)))


@command("nothing", "Opening")
def open_from_library(turn: Turn, names: tuple[str, ...]) -> Command:
    """Take entries of the library as if they were dropped, unless the open work has lost them."""
    uploads = turn.workspace.uploads
    files = turn.need(finding.chosen(Source(), uploads, _library(turn), names))
    turn.show(drawer=None, library=turn.tab.screen.library.but(ticked=(), search=""))
    lost = {file.likeness for file in uploads.lost(turn.state.files)}
    if lost.intersection(file.likeness for file in files):
        return carry_stored_work_over(turn.state.id, files)
    return open_chosen(files)


@command("nothing", "Opening")
def open_chosen(turn: Turn, files: tuple[File, ...]) -> Command | None:
    """Open files as a drop does, and point to any earlier work on them."""
    before = turn.workspace.history.state
    then = works.take_files(turn, files)
    if turn.workspace.history.state.id == before.id:
        return then
    earlier = _work_on(turn, files)
    if earlier and earlier.document and earlier.document.state.handiwork:
        words = f"You have earlier work on this data: {earlier.title}."
        answer = ("Go on with that work", carry_stored_work_over(earlier.key, files))
        turn.tab.notify(Notice(words, "question", (answer,)))
    else:
        _offer_to_carry_over(turn, files)
    return then


@command("nothing", "Opening")
def carry_stored_work_over(turn: Turn, key: str, files: tuple[File, ...]) -> None:
    works.take_up(turn, works.stored_work(turn, key), files, changed_too=True)


@command("work", "Opening")
def carry_over_to(turn: Turn, files: tuple[File, ...]) -> None:
    """Put the open work on other files, matching the cells by id."""
    carry_over(
        turn, Document(state=turn.state, screen=turn.screen.as_saved()), files, changed_too=True
    )


@command("work", "Opening")
def use_changed_files(turn: Turn) -> Command | None:
    """Carry the work over to what now lies where its lost files did."""
    uploads = turn.workspace.uploads
    lost = uploads.lost(turn.state.files)
    library = turn.workspace.options.library
    files = turn.need(finding.as_they_are_now(Source(), uploads, library, finding.sought(lost)))
    if lost and not files:
        raise UserError(f"Nothing is left where {listed(file.name for file in lost)} used to be.")
    return carry_over_to(files) if files else None


@command("work", "Searching")
def find_in_library(turn: Turn) -> Command | None:
    """Look all through the library for the lost files, under any name."""
    uploads = turn.workspace.uploads
    lost = finding.sought(uploads.lost(turn.state.files))
    files = turn.need(finding.lookalikes(Source(), uploads, _library(turn), lost, None))
    if files:
        return carry_over_to(files)
    if lost:
        turn.show(drawer="library")
        words = (
            "No file in the library looks the same. If it holds another version, open that one, "
            "and you can then carry your work over."
        )
        turn.tab.notify(Notice(words, "question"))
    return None


def _library(turn: Turn) -> Library:
    if turn.workspace.options.library is None:
        raise UserError("This server has no library. Launch it with --library FOLDER.")
    return turn.workspace.options.library


def _work_on(turn: Turn, files: tuple[File, ...]) -> SavedWork | None:
    """Find the latest work on data that looks the same as these files."""
    likenesses = sorted(file.likeness for file in files)
    for work in turn.workspace.autosave.works():
        own = work.document.state.source.files if work.document else ()
        # Small files may have been renamed on purpose, to give their samples other names.
        is_the_same = own == files or turn.workspace.uploads.lost(own) or _any_stamped(own)
        if sorted(file.likeness for file in own) == likenesses and is_the_same:
            return work
    return None


def _any_stamped(files: tuple[File, ...]) -> bool:
    return any(file.is_stamped for file in files)


def _work_on_namesakes(turn: Turn, files: tuple[File, ...]) -> SavedWork | None:
    """Find work that these files may be a new version for: it has their names, or is stranded."""
    names = {file.name for file in files}
    is_stranded = bool(turn.workspace.uploads.lost(turn.state.source.files))
    for work in turn.workspace.autosave.works():
        if work.document and (state := work.document.state).handiwork:
            is_namesake = names.intersection(file.name for file in state.source.files)
            if is_namesake or (is_stranded and state.id == turn.state.id):
                return work
    return None


def _offer_to_carry_over(turn: Turn, files: tuple[File, ...]) -> None:
    work = _work_on_namesakes(turn, files)
    if work and work.document and turn.workspace.history.state.source.files == files:
        made = " and ".join(work.document.state.handiwork)
        words = (
            f"You made {made} on {work.title}, which may be an earlier version of this data. "
            "They can be matched to these cells by id."
        )
        answer = ("Carry my work over", carry_stored_work_over(work.key, files))
        turn.tab.notify(Notice(words, "question", (answer,)))
