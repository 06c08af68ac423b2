"""What preprocessing gives: the spaces that the methods see, and the steps fitted on the way."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.steps.recipe import Recipe


@dataclass(frozen=True)
class Spaces:
    """The same cells twice: by named features for loadings, and reduced for distances."""

    named: Matrix
    reduced: np.ndarray


@dataclass(frozen=True)
class Part:
    """One modality's fitted steps, which can be repeated on another file."""

    recipe: Recipe
    chosen: Block
    mean: np.ndarray
    factor: np.ndarray
    ceiling: np.ndarray
    pcs: Any = None
    kept_pcs: Any = None

    def weighted(self, values: Matrix) -> Matrix:
        """Scaled but not centred, so that sparse stays sparse; the methods centre."""
        if not sparse.issparse(values):
            return np.minimum(values, self.ceiling) * self.factor
        data = np.minimum(values.data, self.ceiling[values.indices])
        data *= self.factor[values.indices]
        return matrices.with_values(values, data)

    def spaces(self, named: Matrix, scores: np.ndarray | None = None) -> Spaces:
        if self.pcs is None:
            return Spaces(named, matrices.dense(named))
        scores = self.pcs.transform(named) if scores is None else scores
        reduced = np.ascontiguousarray(scores[:, self.kept_pcs], dtype=np.float32)
        return Spaces(reduced if self.recipe.kind == "peaks" else named, reduced)

    @property
    def names(self) -> pd.Index:
        if self.recipe.kind == "peaks" and self.pcs is not None:
            return pd.Index([f"LSI {axis + 1}" for axis in np.flatnonzero(self.kept_pcs)])
        return self.chosen.names


@dataclass(frozen=True)
class Features:
    """`rows` are the file's cells that remain; every matrix here has one row for each.

    `expression` holds every feature after normalising, for colours and markers.
    """

    rows: np.ndarray
    expression: Block
    spaces: Spaces
    names: pd.Index
    steps: list[str]
    left_out: list[str]
    parts: list[Part]
    balance: list[float]

    @property
    def space_name(self) -> str:
        width = self.spaces.reduced.shape[1]
        if all(part.pcs is None for part in self.parts):
            return f"{width} features"
        return f"{width} {'LSI components' if self.parts[0].recipe.kind == 'peaks' else 'PCs'}"

    @property
    def untrimmed(self) -> np.ndarray | None:
        """All the PCs found, where fewer were kept: a weak difference may lie in the others."""
        [part, *others] = self.parts
        trimmed = part.pcs is not None and part.recipe.kind != "peaks" and not part.kept_pcs.all()
        return part.pcs.scores if trimmed and not others else None

    def values_of(self, name: str) -> np.ndarray:
        column = self.expression.names.get_loc(self.find(name))
        return matrices.dense(self.expression.values[:, column]).ravel()

    def find(self, text: str) -> str:
        """The feature with this symbol or id, in any letter case."""
        text, ids = text.strip(), self.expression.ids
        if text in self.expression.names:
            return text
        close = self.search(text, 3)
        if close and text.lower() in (
            close[0].lower(),
            *ids[self.expression.names == close[0]].str.lower(),
        ):
            return close[0]
        suggestion = f" Did you mean {', '.join(close)}?" if close else ""
        raise ValueError(f"There is no feature “{text}”.{suggestion}")

    def search(self, text: str, limit: int = 8) -> list[str]:
        """Features whose symbol or id holds the text: exact matches first, then prefixes."""
        text = text.strip().lower()
        ranked = [
            (text not in (symbol, identifier), not symbol.startswith(text), len(symbol), name)
            for symbol, identifier, name in self._searchable
            if text in symbol or text in identifier
        ]
        return [entry[-1] for entry in sorted(ranked)[:limit]]

    @cached_property
    def _searchable(self) -> list[tuple[str, str, str]]:
        names, ids = self.expression.names, self.expression.ids
        return list(zip(names.str.lower(), ids.str.lower(), names, strict=True))


def join(spaces: list[Spaces], balance: list[float]) -> Spaces:
    if len(spaces) == 1:
        return spaces[0]
    reduced = [space.reduced * weight for space, weight in zip(spaces, balance, strict=True)]
    return Spaces(side_by_side([space.named for space in spaces]), np.hstack(reduced))


def side_by_side(blocks: list[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
    return np.hstack(blocks)
