"""Assemble a matrix from blocks of rows, keeping it sparse where that pays."""

from typing import Any

import numpy as np
from scipy import sparse

from sciviz_dash.io import limits

_SMALL = 1_000_000
_SPARSE_BELOW = 0.3


class Blocks:
    """Collects dense blocks, each stored in the smallest form that loses nothing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.blocks: list[Any] = []
        self.size = 0
        self.filled = 0
        self.bytes = 0

    def add(self, block: np.ndarray) -> None:
        filled = block != 0
        count = int(np.count_nonzero(filled))
        self.size += block.size
        self.filled += count
        if count < _SPARSE_BELOW * block.size:
            rows, columns = np.nonzero(filled)
            data = narrow(block[rows, columns])
            self.blocks.append(sparse.csr_matrix((data, (rows, columns)), shape=block.shape))
            self.bytes += data.nbytes + 4 * count
        else:
            self.blocks.append(narrow(block))
            self.bytes += self.blocks[-1].nbytes
        # Joining the blocks takes as much again.
        limits.check_memory(self.name, self.bytes)

    def join(self, *, transpose: bool = False) -> Any:
        blocks = self.blocks
        self.blocks = []
        if self.size > _SMALL and self.filled < _SPARSE_BELOW * self.size:
            matrix = sparse.vstack([sparse.csr_matrix(block) for block in blocks], format="csr")
            del blocks
            return matrix.T.tocsr() if transpose else matrix
        shape = (sum(block.shape[0] for block in blocks), blocks[0].shape[1])
        dtype = np.result_type(*{block.dtype for block in blocks})
        limits.check_memory(self.name, self.size * dtype.itemsize)
        matrix = np.empty(shape, dtype, order="F" if transpose else "C")
        end = len(matrix)
        while blocks:  # each block is freed as soon as it is copied
            block = blocks.pop()
            matrix[end - block.shape[0] : end] = (
                block.toarray() if sparse.issparse(block) else block
            )
            end -= block.shape[0]
        return matrix.T if transpose else matrix


def narrow(values: np.ndarray) -> np.ndarray:
    """Convert to float32 if that changes no value, as with counts."""
    with np.errstate(over="ignore"):
        for part in values[:10], values:  # the first few usually decide
            smaller = part.astype(np.float32, copy=False)
            if not ((smaller == part) | np.isnan(smaller)).all():
                return values
    return smaller
