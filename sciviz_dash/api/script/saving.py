"""Writing a script to a folder of the user's, from where it can find its files."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from sciviz_dash.api.files import LocalFiles
from sciviz_dash.api.script.writing import script_of
from sciviz_dash.errors import UserError
from sciviz_dash.queries.views import File
from sciviz_dash.session.context import Context
from sciviz_dash.session.disk import atomically, digest_of, plain_name
from sciviz_dash.session.places import is_named_as


def save_script(
    context: Context, files: LocalFiles, path: Path, tell: Callable[[str], None]
) -> None:
    """Write the script and its table. Data that is in no file of the user's is copied beside it."""
    copies = path.with_name(f"{path.stem} files")
    folders = {}
    for file in context.state.files:
        folder = _folder_of(file, files.users_path(file)) or _copied(file, files, copies)
        folders[file.digest] = _seen_from(path.parent, folder)
    table = path.with_name(f"{path.stem} drawn cells.csv")
    script = script_of(context, table.name, folders)
    for target, text in (path, script.text), (table, script.table):
        if text:
            with atomically(target) as temporary:
                temporary.write_bytes(text.encode())
    if script.table:
        tell(f"The cells that were chosen by hand are in {table}.")
    if any(not _folder_of(file, files.users_path(file)) for file in context.state.files):
        tell(f"The data that is in no file of yours was copied to {copies}.")
    for sentence in script.shortfalls:
        tell(sentence)


def _folder_of(file: File, path: Path | None) -> Path | None:
    """Give the folder within which a file of the user's has the folders and name of its record."""
    return path.parents[len(file.folder)] if path and is_named_as(path, file) else None


def _copied(file: File, files: LocalFiles, copies: Path) -> Path:
    """Copy a file out of the work, and give the folder that it is to be named from."""
    parts = (*file.folder, file.name)
    if any(part != plain_name(part, 255) for part in parts):
        raise UserError(f"“{'/'.join(parts)}” cannot be a file's name. Save the work instead.")
    # Two tables from memory have the same name.
    folder = copies / file.digest[:8] if _is_taken(copies.joinpath(*parts), file) else copies
    target = folder.joinpath(*parts)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(files.locate(file), target)
    return folder


def _is_taken(path: Path, file: File) -> bool:
    return path.exists() and digest_of(path, afresh=True) != file.digest


def _seen_from(start: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(folder.resolve(), start.resolve())).as_posix()
    except ValueError:  # On Windows they may be on different drives.
        return folder.as_posix()
