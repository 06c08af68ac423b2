"""Starting or resuming a piece of work. Nothing on screen changes until the new work is sound."""

from collections.abc import Callable
from pathlib import Path
from secrets import token_hex
from shutil import make_archive
from tempfile import TemporaryDirectory

from sciviz_dash.dataset import labels as labelling
from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.io import ReadError
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.methods.run import Run
from sciviz_dash.records import unpack
from sciviz_dash.steps.recipe import suggest
from sciviz_dash.workspace import archive
from sciviz_dash.workspace.document import Document
from sciviz_dash.workspace.pipeline import Pipeline
from sciviz_dash.workspace.state import Screen, State
from sciviz_dash.workspace.storage import Storage
from sciviz_dash.workspace.views import File, Source
from sciviz_dash.workspace.workspace import Finish, Notice, Workspace


def first_state(pipeline: Pipeline, source: Source, run: Run) -> State:
    """The default cards on a source, with its labels and steps guessed."""
    if source.sample and source.sample not in SAMPLES:
        raise ValueError(f"There is no sample “{source.sample}”.")
    adata = pipeline.adata(source, run)
    column = guess_label(adata.obs)
    labels = labelling.from_column(adata, column) if column else None
    return State(source=source, recipe=suggest(adata), labels=labels, scratch=bool(source.sample))


def load_source(workspace: Workspace, source: Source, run: Run) -> Document:
    """New work on a sample or on data files, or the work inside a saved workspace."""
    paths = [workspace.storage.locate(file) for file in source.files]
    if len(paths) == 1 and archive.is_workspace(paths[0]):
        return as_copy(archive.read(paths[0], workspace.storage))
    screen = Screen(presenting=workspace.screen.presenting)
    return Document(state=first_state(workspace.findings, source, run), screen=screen)


def open_source(workspace: Workspace, source: Source) -> None:
    open_document(workspace, lambda run: load_source(workspace, source, run), source)


def open_document(
    workspace: Workspace, load: Callable[[Run], Document], source: Source | None = None
) -> None:
    def prepare(run: Run) -> Finish:
        try:
            document = load(run)
        except ReadError as error:
            notice = Notice(
                str(error),
                "question" if error.choices else "error",
                source=source,
                choices=error.choices,
            )
            return lambda: setattr(workspace, "notice", notice)
        require_sound(workspace.findings, document.state, run)

        def finish() -> None:
            workspace.commit(document.state)
            focus = min(document.screen.focus, len(document.state.cards) - 1)
            workspace.show(**{**document.screen.__dict__, "focus": focus})
            workspace.storage.prune(workspace.files_in_use)

        return finish

    workspace.attempt("Opening", prepare)


def revise(workspace: Workspace, title: str, change: Callable[[State, Run], State]) -> None:
    """Change the data or its steps, keeping the current work if that leads nowhere."""
    before = workspace.state

    def prepare(run: Run) -> Finish:
        after = change(before, run)
        require_sound(workspace.findings, after, run)
        changed = {name: value for name, value in after if value != getattr(before, name)}

        def finish() -> None:
            # Edits made in the meantime stay, unless they were to the very same things.
            now = workspace.state
            if now.id != before.id or any(getattr(now, n) != getattr(before, n) for n in changed):
                raise ValueError(f"{title} was overtaken by your later changes. Please try again.")
            workspace.commit(now.but(**changed))

        return finish

    workspace.attempt(title, prepare)


def require_sound(pipeline: Pipeline, state: State, run: Run) -> None:
    """Raise unless the state matches its data and has features to draw."""
    if not state.source.files and state.source.sample not in SAMPLES:
        raise ValueError("This work names no data that this version has.")
    n_cells = pipeline.adata(state.source, run).n_obs
    label_sets = [labels for labels in (state.labels, *state.own_labels) if labels]
    masks = [state.subset, state.selection, *(labels.packed for labels in label_sets)]
    masks += [mask for card in state.cards for mask in (card.fitted, card.searched)]
    if any(mask and len(unpack(mask)) != n_cells for mask in masks) or any(
        not labels.codes.max() < len(labels.classes) == len(labels.colours) for labels in label_sets
    ):
        raise ValueError("This work's labels and selections do not match its cells.")
    pipeline.features(state.data, run)
    if state.guest:
        pipeline.projected(state.data, state.guest, run)


def as_copy(document: Document, *, scratch: bool = False) -> Document:
    """Under a new id, so that it cannot overwrite later changes to the same work."""
    return document.but(state=document.state.but(id=token_hex(8), scratch=scratch))


def store_path(storage: Storage, path: Path) -> File:
    """Copy in a file that the person who started the server named. A folder goes in as a zip."""
    with TemporaryDirectory() as scratch:
        if path.is_dir():
            path = Path(make_archive(str(Path(scratch, path.resolve().name)), "zip", path))
        with path.open("rb") as content:
            return storage.add(path.name, path.stat().st_size, content)
