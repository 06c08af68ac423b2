"""A file that is put together from pieces, and hashed while the rest are on their way."""

import hashlib
import shutil
import threading
from pathlib import Path
from typing import IO

from sciviz_dash.errors import UserError

_AT_ONCE = 2**20


class Incoming:
    """A file that is being uploaded. Its pieces may come in any order, and more than once."""

    def __init__(self, path: Path, name: str, size: int) -> None:
        self.path = path
        self.name = name
        self.size = size
        self._lock = threading.Lock()
        self._hash = hashlib.sha256()
        self._hashed = 0
        self._whole = False
        # Where each piece that has not been hashed yet starts and ends.
        self._ends: dict[int, int] = {}
        path.touch()

    def write(self, offset: int, piece: IO[bytes]) -> str | None:
        """Write one piece, and return the file's SHA-256 once it is whole."""
        with self._lock, self.path.open("rb+") as file:
            # What has been hashed must stay as it is, or the digest would name other content.
            if self._whole or offset < self._hashed:
                return None
            file.seek(offset)
            shutil.copyfileobj(piece, file, _AT_ONCE)
            if file.tell() > self.size:
                raise UserError(f"{self.name} grew while it was being uploaded. Please try again.")
            self._ends[offset] = file.tell()
            while self._hashed in self._ends:
                self._hash_up_to(self._ends.pop(self._hashed), file)
            self._whole = self._hashed == self.size
            return self._hash.hexdigest() if self._whole else None

    def _hash_up_to(self, end: int, file: IO[bytes]) -> None:
        file.seek(self._hashed)
        for start in range(self._hashed, end, _AT_ONCE):
            self._hash.update(file.read(min(_AT_ONCE, end - start)))
        self._hashed = end
