"""A second launch hands over to the server that is already running on the same storage folder.

The two talk through that folder, so that a browser never has to name a path.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from sciviz_dash.errors import UserError
from sciviz_dash.session.disk import atomically, plain_name, private_folder


def storage_folder(chosen: Path | None) -> Path:
    default = os.environ.get("SCIVIZ_STORAGE") or user_data_path("sciviz-dash", appauthor=False)
    return Path(chosen or default)


def computed_folder(storage: Path | None) -> Path:
    """Give the folder for what is computed from large files, which the page and Python share."""
    return storage_folder(storage).resolve() / "computed"


class Launches:
    def __init__(self, storage: Path) -> None:
        self._folder = storage / "launches"

    def claim(self) -> bool:
        """Become the running server, unless there is one. The system frees a dead one's claim."""
        private_folder(self._folder, ".")
        self._lock = FileLock(self._folder / "running.lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        (self._folder / "address").unlink(missing_ok=True)
        return True

    def announce(self, url: str) -> None:
        with atomically(self._folder / "address") as temporary:
            temporary.write_text(url, "utf-8")

    def address(self) -> str | None:
        """Give the address of the running server, once it is listening."""
        path = self._folder / "address"
        return path.read_text("utf-8") if path.exists() else None

    def ticket_for(self, paths: Sequence[Path]) -> str:
        ticket = token_hex(16)
        listed = json.dumps([str(path.resolve()) for path in paths])
        (self._folder / f"{ticket}.json").write_text(listed, "utf-8")
        return ticket

    def paths_of(self, ticket: str) -> list[Path]:
        try:
            return list(map(Path, json.loads(self._ticket(ticket).read_text("utf-8"))))
        except FileNotFoundError as error:
            raise UserError("This link has been used. Launch again, or drop the file.") from error

    def spend(self, ticket: str) -> None:
        self._ticket(ticket).unlink(missing_ok=True)

    def _ticket(self, ticket: str) -> Path:
        return self._folder / f"{plain_name(ticket)}.json"
