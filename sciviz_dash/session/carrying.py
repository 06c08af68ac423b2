"""Opening stored work whose files may have moved or changed, so that none of it is lost."""

from collections.abc import Sequence

from sciviz_dash.io.cell_ids import counts_rows
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session import finding, restoring
from sciviz_dash.session.document import Document
from sciviz_dash.session.state import State
from sciviz_dash.session.succession import on_files
from sciviz_dash.session.turn import Turn
from sciviz_dash.session.uploads import Uploads


def open_saved(turn: Turn, document: Document, saved_in: File, beside: Sequence[File]) -> None:
    """Open the work in a workspace file, on the data given `beside` it or wherever its own is."""
    workspace = turn.workspace
    lost = workspace.uploads.lost(document.state.files)
    # A lone file's folder only says that it lay apart from the workspace file.
    offered = [beside[0].but(folder=())] if len(beside) == 1 else beside
    if lost and not beside:
        library = workspace.options.library
        seeking = (workspace.uploads, library, finding.sought(lost), saved_in)
        offered = turn.need(finding.lookalikes(Source(), *seeking))
    carry_over(turn, document, offered, changed_too=bool(beside))


def carry_over(
    turn: Turn, document: Document, offered: Sequence[File], *, changed_too: bool = False
) -> None:
    """Open work on the offered files, in place of those of its own that they succeed.

    Unless the data looks the same, this opens a copy, and the work as it was stays stored.
    """
    uploads = turn.workspace.uploads
    before = document.state
    state = on_files(before, offered, changed_too=changed_too)
    if before.source.files:
        uploads.pass_on_cell_ids(before.source.files[0], state.source.files[0])
    if uploads.lost(state.files):
        turn.open(document.but(state=state), checked=False)
        return
    if {file.digest for file in state.files} == {file.digest for file in before.files}:
        turn.open(document.but(state=state))
        return
    turn.opening = state.source
    carried, about_cells = turn.need(_on_its_new_files(state.source, state, uploads))
    ids = turn.need(dataset(state.source)).adata.obs_names
    earlier = {file.likeness for file in before.files}
    is_alike = carried == state and all(file.likeness in earlier for file in state.files)
    opened = document.but(state=carried)
    turn.open(opened if is_alike else opened.as_copy())

    names = listed(dict.fromkeys(file.name for file in state.files if file not in before.files), 3)
    words = [f"Your work is now on {names}"]
    if is_alike:
        words[0] += ", which looks the same as before but was moved, copied or written to."
    else:
        words[0] += ", which may differ from the data that it was made on."
    if about_cells:
        words.append(about_cells)
    elif counts_rows(ids) and not is_alike:
        words.append("Its cells have no ids, so check that they are still in the same order.")
    else:
        words.append("It has the same cells, so your labels, gates and figure are all kept.")
    words.append("Results are computed afresh.")
    stored = (work.document.state.id for work in turn.workspace.autosave.works() if work.document)
    if not is_alike and before.id in stored:
        words.append("The work as it was stays under Save.")
    turn.warn_of([" ".join(words)])


@query("data", shelf=None, after=dataset)
def _on_its_new_files(
    solver: Solving, source: Source, state: State, uploads: Uploads
) -> tuple[State, str | None]:
    """Fit work to data that may have other cells or annotations, and say how the cells differ."""
    solver.run.progress(0, "Matching the cells")
    if state.cell_ids in (None, solver.need(dataset(source)).cell_ids):
        return restoring.with_labels_read_again(solver, state), None
    return restoring.on_the_cells_now_read(
        solver,
        state,
        uploads,
        "Your work cannot be carried over, since too few of its cells can be found by id in that "
        "data. Nothing was changed.",
    )
