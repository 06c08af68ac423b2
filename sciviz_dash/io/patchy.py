"""A file of which only some parts are here. Reading it shows which parts to fetch next."""

import io
import os
from typing import IO, Any

_BLOCK = 2**15
# What is read next often lies just after what was missed. One round's misses share this much.
_BLOCKS_AHEAD = 64
_MOST_BLOCKS_A_ROUND = 512


class PatchyFile(io.RawIOBase):
    """A file of which only some parts have arrived.

    A read of a part that is not here raises OSError, and that part is then `wanted`.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._blocks: dict[int, bytes] = {}
        self._missed: list[range] = []
        self._position = 0

    @property
    def held(self) -> int:
        """About how many bytes are here."""
        return _BLOCK * len(self._blocks)

    def wanted(self) -> list[tuple[int, int]]:
        """The start and end of each part to `fill` in."""
        ahead = _BLOCKS_AHEAD // max(len(self._missed), 1)
        numbers = {n for missed in self._missed for n in range(missed.start, missed.stop + ahead)}
        n_blocks = -(-self.size // _BLOCK)
        lacking = sorted(n for n in numbers - self._blocks.keys() if n < n_blocks)
        parts: list[tuple[int, int]] = []
        for number in lacking[:_MOST_BLOCKS_A_ROUND]:
            adjoins = parts and parts[-1][1] == _BLOCK * number
            start = parts.pop()[0] if adjoins else _BLOCK * number
            parts.append((start, min(_BLOCK * (number + 1), self.size)))
        return parts

    def fill(self, content: IO[bytes]) -> None:
        """Take in the `wanted` parts, which `content` has one after another."""
        for start, end in self.wanted():
            part = content.read(end - start)
            if len(part) < end - start:
                raise EOFError
            for at in range(0, len(part), _BLOCK):
                self._blocks[(start + at) // _BLOCK] = part[at : at + _BLOCK]
        self._missed = []

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}
        self._position = origins[whence] + offset
        return self._position

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        length = max(0, min(len(buffer), self.size - self._position))
        first, skipped = divmod(self._position, _BLOCK)
        numbers = range(first, (self._position + length - 1) // _BLOCK + 1)
        if any(number not in self._blocks for number in numbers):
            self._missed.append(numbers)
            raise OSError("This part of the file is not here yet.")
        around = b"".join(self._blocks[number] for number in numbers)
        memoryview(buffer)[:length] = around[skipped : skipped + length]
        self._position += length
        return length
