"""What preprocessing gives: the spaces that the methods see, and the steps fitted on the way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.errors import UserError
from sciviz_dash.lazy import lazy
from sciviz_dash.methods.on_disk.joining import SideBySide
from sciviz_dash.methods.on_disk.matrix import OnDisk
from sciviz_dash.steps.base import Step, StepData
from sciviz_dash.steps.recipe import Recipe


@dataclass(frozen=True)
class Spaces:
    """The same cells three times: by `named` features for loadings, and `reduced` for distances.

    `wide` has the columns of `reduced` and then fainter components, for telling classes apart.
    """

    named: Matrix
    reduced: np.ndarray
    wide: np.ndarray

    @classmethod
    def of(cls, data: StepData) -> "Spaces":
        named = data.block.values
        reduced = matrices.dense(named) if data.reduced is None else data.reduced
        if data.faint is None or not data.faint.size:
            return cls(named, reduced, reduced)
        # For an atlas, a copy would take hundreds of megabytes.
        if data.wide is not None and np.array_equal(data.wide[:, : reduced.shape[1]], reduced):
            return cls(named, reduced, data.wide)
        return cls(named, reduced, _widened(reduced, [data.faint]))

    @property
    def faint(self) -> np.ndarray:
        """The columns of `wide` that `reduced` lacks."""
        return self.wide[:, self.reduced.shape[1] :]


@dataclass(frozen=True)
class FittedSteps:
    """One modality's steps, which can be repeated on another file.

    `chosen` has the features in use, with their means as its values.
    """

    recipe: Recipe
    steps: list[Step]
    chosen: Block


@dataclass(frozen=True)
class Features:
    """A file's values after the steps, with an account of what was done and left out.

    `rows` are the file's cells that remain; every matrix here has one row for each.
    `expression` holds every feature after normalising, for colours and markers.
    `axis_name` is what the reduced space's axes are called, such as "PCs".
    """

    rows: np.ndarray
    expression: Block
    spaces: Spaces
    names: pd.Index
    steps: list[str]
    left_out: list[str]
    axis_name: str
    parts: list[FittedSteps]
    balance: list[float]
    corrections: tuple[Step, ...] = ()
    correction_notes: tuple[str, ...] = ()
    uncorrected: Matrix | None = None

    @property
    def measured(self) -> Matrix:
        """The named features as they were before any correction."""
        return self.spaces.named if self.uncorrected is None else self.uncorrected

    @property
    def space_name(self) -> str:
        """The reduced space in words, such as "30 PCs" or "30 corrected PCs"."""
        axes = f"corrected {self.axis_name}" if self.corrections else self.axis_name
        return f"{self.spaces.reduced.shape[1]} {axes}"

    @property
    def chosen_names(self) -> pd.Index:
        """The first modality's features in use. Unlike `names`, these are never components."""
        return self.parts[0].chosen.names

    def values_of(self, name: str) -> np.ndarray:
        column = self.expression.names.get_loc(self.find(name))
        return matrices.dense(self.expression.values[:, column]).ravel()

    def find(self, text: str) -> str:
        """The feature with this symbol or id, in any letter case."""
        text = text.strip()
        ids = self.expression.ids
        if text in self.expression.names:
            return text
        close = self.search(text, 3)
        if close and text.lower() in (
            close[0].lower(),
            *ids[self.expression.names == close[0]].str.lower(),
        ):
            return close[0]
        suggestion = f" Did you mean {', '.join(close)}?" if close else ""
        raise UserError(f"There is no feature “{text}”.{suggestion}")

    def search(self, text: str, limit: int = 8) -> list[str]:
        """Features whose symbol or id holds the text: exact matches first, then prefixes."""
        text = text.strip().lower()
        ranked = [
            (text not in (symbol, identifier), not symbol.startswith(text), len(symbol), name)
            for symbol, identifier, name in self._searchable
            if text in symbol or text in identifier
        ]
        return [entry[-1] for entry in sorted(ranked)[:limit]]

    @lazy
    def _searchable(self) -> list[tuple[str, str, str]]:
        names = self.expression.names
        return list(zip(names.str.lower(), self.expression.ids.str.lower(), names, strict=True))


def join(spaces: list[Spaces], balance: list[float]) -> Spaces:
    if len(spaces) == 1:
        return spaces[0]
    weighted = [space.reduced * weight for space, weight in zip(spaces, balance, strict=True)]
    reduced = np.hstack(weighted)
    wide = _widened(reduced, [space.faint for space in spaces])
    return Spaces(side_by_side([space.named for space in spaces]), reduced, wide)


def _widened(reduced: np.ndarray, faint: list[np.ndarray]) -> np.ndarray:
    """Put the faint columns after the reduced ones. Without any, no copy is made."""
    return np.hstack([reduced, *faint]) if any(columns.size for columns in faint) else reduced


def side_by_side(blocks: list[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if any(isinstance(block, OnDisk) for block in blocks):
        return SideBySide(blocks)
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
    return np.hstack(blocks)
