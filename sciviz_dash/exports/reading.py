"""`sciviz_dash.read`: data files, or the data and labels within a saved workspace."""

import os
import sys
from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anndata import AnnData

from sciviz_dash import io
from sciviz_dash.errors import UserError
from sciviz_dash.exports import tables
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.views import Source
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session import archive, finding
from sciviz_dash.session.document import Document
from sciviz_dash.session.restoring import restored
from sciviz_dash.session.succession import on_files
from sciviz_dash.session.uploads import Uploads


@wraps(io.read, assigned=("__doc__",))
def read(path_or_paths: str | os.PathLike[str] | Sequence[Any], **options: Any) -> AnnData:
    given = [path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else path_or_paths
    paths = [Path(path) for path in given]
    if len(paths) != 1 or not archive.is_workspace(paths[0]):
        return io.read(paths, **options)
    if options:
        raise io.ReadError("A saved workspace is read as it was saved, so it takes no options.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        uploads = Uploads(Path(folder), quota=sys.maxsize, in_use=set)
        solver = Solver(uploads.locate)
        try:
            state, _ = restored(solver, _with_its_data(paths[0], solver, uploads), uploads)
        except UserError as error:
            raise io.ReadError(str(error)) from error
        adata = solver.need(dataset(state.source)).adata
    return tables.with_columns(adata, state, tables.own_labels(state, adata.obs_names))


def _with_its_data(path: Path, solver: Solver, uploads: Uploads) -> Document:
    """Read a workspace, and find any data that it was saved without."""
    document = archive.read(path, uploads)
    state = document.state
    if lost := uploads.lost(state.files):
        [saved_in] = uploads.places.borrow({path: ()})
        seeking = finding.lookalikes(Source(), uploads, None, finding.sought(lost), saved_in)
        state = on_files(state, solver.need(seeking))
        uploads.pass_on_cell_ids(document.state.source.files[0], state.source.files[0])
    if lost := uploads.lost(state.files):
        raise UserError(f"{path.name} was saved without {lost[0].name}. Put that file beside it.")
    return document.but(state=state)
