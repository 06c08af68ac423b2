"""What goes into a workspace file. Large data is left where it lies, unless it is asked for."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from sciviz_dash.dataset.dataset import ids_as_text
from sciviz_dash.io.errors import listed
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session import archive
from sciviz_dash.session.context import Context
from sciviz_dash.session.disk import in_bytes
from sciviz_dash.session.document import Document
from sciviz_dash.session.restoring import intact
from sciviz_dash.session.state import State
from sciviz_dash.session.uploads import Uploads

# This much is copied in a few seconds.
MOST_COPIED_UNASKED = 2 * 10**9


def left_out(state: State, uploads: Uploads, *, with_data: bool | None) -> list[File]:
    """List the files to save the work without. A store is a folder, so it never goes in."""
    stamped = [file for file in state.files if file.is_stamped]
    if with_data is None:
        with_data = bytes_of(stamped) <= MOST_COPIED_UNASKED
    if with_data:
        return [file for file in stamped if uploads.locate(file).is_dir()]
    return list(dict.fromkeys([*stamped, *uploads.lost(state.files)]))


def bytes_of(files: Iterable[File]) -> int:
    """Add up the sizes of the stamped files."""
    return sum(file.size or 0 for file in files)


def names_and_size(files: Sequence[File]) -> str:
    size = bytes_of(files)
    return listed((file.name for file in files), 2) + (f" ({in_bytes(size)})" if size else "")


def about_left_out(files: Sequence[File]) -> str:
    return f"Your labels, gates and figure are saved, without the data in {names_and_size(files)}."


def saved_work(
    context: Context, uploads: Uploads, without: Sequence[File]
) -> Callable[[], Iterable[bytes]]:
    """Check the work's other files, and give a function that streams it as one."""
    state = context.state
    files = tuple(file for file in state.files if file not in without)
    context.need(intact(Source(), files))
    paths = {file.digest: uploads.locate(file) for file in files}
    document = Document(state=state, screen=context.screen)
    return partial(archive.pieces, document, cell_ids(context, uploads), paths)


def cell_ids(context: Context, uploads: Uploads) -> bytes:
    """Give the ids of the work's cells as they were kept, so that its data may be lost."""
    state = context.state
    files = state.source.files
    kept = uploads.cell_ids(files[0], state.cell_ids) if files and state.cell_ids else None
    return kept or ids_as_text(context.need(dataset(state.source)).adata.obs_names)
