"""A large file's excerpt, which gives something to preview before all of the file is read."""

import logging
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import is_a_parsers
from sciviz_dash.io.excerpt import read_excerpt
from sciviz_dash.io.patchy import PatchyFile
from sciviz_dash.queries.previews import runs_to_preview
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import File, Source
from sciviz_dash.records import Record
from sciviz_dash.session.uploads import Uploads

_MOST_BYTES = 2**27


class Excerpt(Record):
    """Some cells of a dropped file that has `n_cells`, as a small file of the same name."""

    file: File
    n_cells: int


class Excerpts:
    """Fetches the excerpts of one user's files. Only the latest drop has one under way."""

    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads
        self._lock = threading.Lock()
        self._fetching: dict[str, PatchyFile] = {}

    def advance(
        self, batch: str, name: str, size: int, parts: IO[bytes]
    ) -> Excerpt | list[tuple[int, int]]:
        """Take the `parts` that the last call asked for, and give the excerpt or ask for more.

        Nothing is asked for if there will be no excerpt. A file past a limit is refused.
        """
        if not name.lower().endswith(".h5ad"):
            return []
        with self._lock:
            content = self._fetching.get(batch) or PatchyFile(size)
            self._fetching = {}
            try:
                content.fill(parts)
                return self._stored(name, content) or []
            except UserError:
                raise
            except Exception as error:
                wanted = content.wanted()
                if not (wanted or is_a_parsers(error)):
                    logging.getLogger(__name__).exception("Unexpected failure in an excerpt")
                # With no part missing, the file is old or damaged. Reading all of it will tell.
                if content.held > _MOST_BYTES or not wanted:
                    return []
                self._fetching = {batch: content}
                return wanted

    def of_whole(self, name: str, path: Path) -> Excerpt | None:
        """Give the excerpt of a file that is all here, if it lends itself to one."""
        try:
            return self._stored(name, path) if name.lower().endswith(".h5ad") else None
        except Exception as error:
            if is_a_parsers(error):
                return None  # Its layout is an older one.
            raise

    def _stored(self, name: str, content: PatchyFile | Path) -> Excerpt | None:
        excerpted = read_excerpt(name, content, runs_to_preview)
        if excerpted is None:
            return None
        adata, n_cells = excerpted
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            path = Path(scratch, "excerpt.h5ad")
            adata.write_h5ad(path)
            with path.open("rb") as written:
                file = self._uploads.add(name, path.stat().st_size, written)
        return Excerpt(file=file, n_cells=n_cells)


@query("data", shelf=None)
def excerpt_of(solver: Solving, source: Source, excerpts: Excerpts) -> Excerpt | None:
    """Read a few runs of cells from data that is one file, which takes no pass over its counts."""
    [first, *others] = source.all_files
    path = solver.locate(first)
    return None if others or path.is_dir() else excerpts.of_whole(first.name, path)
