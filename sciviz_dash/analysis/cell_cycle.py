"""Cyclical LDA and angular pseudotime, as in the HSS-LDA paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.dataset.gene_sets import cell_cycle_genes
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.errors import UserError

_FEWEST_GENES = 3


@dataclass(frozen=True)
class CellCycle:
    """`angle` runs from 0 to 360 degrees, plus 360 a division; `genes_found` is by phase."""

    scores: pd.DataFrame
    phase: np.ndarray
    coordinates: np.ndarray
    angle: np.ndarray
    genes_found: list[int]


def cell_cycle(
    expression: Block,
    gene_sets: Mapping[str, Sequence[str]] | None = None,
    divisions: np.ndarray | None = None,
) -> CellCycle:
    """`gene_sets` name the phases in the order of the cycle, from its start."""
    from sciviz_dash.methods.hsslda import LDA

    gene_sets = gene_sets or cell_cycle_genes()
    if len(gene_sets) < 3:
        raise UserError("A cycle needs gene sets for at least three phases.")
    names = expression.names.str.upper()
    ids = expression.ids.str.upper()
    wanted = [[gene.upper() for gene in genes] for genes in gene_sets.values()]
    members = np.column_stack([names.isin(genes) | ids.isin(genes) for genes in wanted])
    found = members.sum(axis=0)
    if found.min() < _FEWEST_GENES:
        raise UserError(
            f"Too few genes of phase {list(gene_sets)[found.argmin()]} are in this file "
            f"({found.min()}). Add your own gene sets, with the names that the file uses."
        )
    levels = np.asarray(expression.values @ (members / found).astype(np.float32))
    scores = (levels - levels.mean(axis=0)) / np.maximum(levels.std(axis=0), 1e-12)
    # A deeply sequenced or highly cycling cell is high in every set; the phase is in the contrast.
    scores -= scores.mean(axis=1, keepdims=True)
    phase = scores.argmax(axis=1)
    coordinates = LDA().fit_transform(scores[:, :-1], phase)

    direction = np.exp(1j * np.arctan2(coordinates[:, 1], coordinates[:, 0]))
    expected = np.exp(2j * np.pi * phase / len(gene_sets))
    if abs(np.vdot(expected, direction.conj())) > abs(np.vdot(expected, direction)):
        direction = direction.conj()
    start = direction[np.argmax(scores[:, 0] + scores[:, -1])]
    angle = np.degrees(np.angle(direction / start)) % 360
    if divisions is not None:
        angle = angle + 360 * divisions
    table = pd.DataFrame(scores, columns=list(gene_sets))
    return CellCycle(table, phase, coordinates, angle, found.tolist())


def trend(angle: np.ndarray, values: np.ndarray, degrees: int = 15) -> pd.Series:
    """The mean value in each step of pseudotime, indexed by the step's middle."""
    return pd.Series(values).groupby((angle // degrees + 0.5) * degrees).mean()
