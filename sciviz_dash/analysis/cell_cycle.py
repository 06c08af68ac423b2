"""Cyclical LDA and angular pseudotime, as in the HSS-LDA paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sciviz_dash.analysis.pseudotime import smooth
from sciviz_dash.dataset.gene_sets import cell_cycle_genes
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.errors import UserError
from sciviz_dash.methods.algebra import product
from sciviz_dash.methods.checks import loaded
from sciviz_dash.metrics.classes import uniform_subset

_FEWEST_GENES = 3
_HEATMAP_CELLS = 50_000


@dataclass(frozen=True)
class CellCycle:
    """Each cell's phase scores, its phase, and its place round the cycle.

    `angle` runs from 0 to 360 degrees, plus 360 a division; `genes_found` is by phase. `members`
    has a row for each feature of the expression, and says which phases' sets hold it.
    """

    scores: pd.DataFrame
    phase: np.ndarray
    coordinates: np.ndarray
    angle: np.ndarray
    genes_found: list[int]
    members: np.ndarray


def cell_cycle(
    expression: Block,
    gene_sets: Mapping[str, Sequence[str]] | None = None,
    divisions: np.ndarray | None = None,
) -> CellCycle:
    """Score the phases of the cell cycle, and place each cell along it.

    Parameters
    ----------
    expression
        The `expression` that `preprocess` gives.
    gene_sets
        The genes of each phase, in the order of the cycle, in place of the built-in ones.
    divisions
        How often each cell has divided.

    Returns
    -------
    Each cell's `scores`, its `phase`, and its `angle` in degrees, plus 360 for each division.
    """
    from sciviz_dash.methods.hsslda import LDA

    gene_sets = gene_sets or cell_cycle_genes()
    if len(gene_sets) < 3:
        raise UserError("A cycle needs gene sets for at least three phases.")
    names = expression.names.str.upper()
    ids = expression.ids.str.upper()
    wanted = [[gene.upper() for gene in genes] for genes in gene_sets.values()]
    members = np.column_stack([names.isin(genes) | ids.isin(genes) for genes in wanted])
    n_genes = members.sum(axis=0)
    if n_genes.min() < _FEWEST_GENES:
        raise UserError(
            f"Too few genes of phase {list(gene_sets)[n_genes.argmin()]} are in this file "
            f"({n_genes.min()}). Add your own gene sets, with the names that the file uses."
        )
    in_cycle = members.sum(axis=1) > 0
    levels = product(expression.columns(in_cycle).values, (members / n_genes)[in_cycle])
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
    return CellCycle(table, phase, coordinates, angle, n_genes.tolist(), members)


def trend(angle: np.ndarray, values: np.ndarray) -> pd.Series:
    """The values as a smooth curve, indexed by pseudotime. It is NaN far from every cell."""
    angle = np.asarray(angle, float)
    values = np.asarray(values, float)
    known = np.isfinite(angle) & np.isfinite(values)
    if not known.any():
        raise UserError("No cell has both a pseudotime and a value.")
    return smooth(angle[known], values[known, None])[0].rename(None)


def phase_correlations(cycle: CellCycle) -> pd.DataFrame:
    """Pearson's r between the phases' scores. In cycling cells, adjacent phases agree most."""
    return cycle.scores.corr()


def gene_heatmap(expression: Block, cycle: CellCycle, most_genes: int = 40) -> pd.DataFrame:
    """Genes × pseudotime, each smoothed and scaled from 0 to 1, in the order of their peaks.

    Phases take turns to add their clearest gene. `attrs["caption"]` says how many of how many.
    """
    placed = np.flatnonzero(np.isfinite(cycle.angle))
    rows = placed[uniform_subset(len(placed), _HEATMAP_CELLS)]
    in_cycle = cycle.members.sum(axis=1) > 0
    genes = expression.columns(in_cycle)
    genes = replace(genes, values=loaded(genes.values[rows]))
    curves = smooth(cycle.angle[rows], genes.values)

    variances = genes.moments[1]
    varying = np.flatnonzero(variances > 1e-12)
    clarity = curves.var()[varying] / variances[varying]
    phases = cycle.members[in_cycle].argmax(axis=1)[varying]
    turns = clarity.groupby(phases).rank(ascending=False)
    shown = curves[varying[np.lexsort((-clarity, turns))[:most_genes]]]

    # With divisions, a gene may peak in any turn: what orders it is the place within the turn.
    shown = shown[(shown.idxmax() % 360).sort_values(kind="stable").index]
    scaled = (shown - shown.min()) / (shown.max() - shown.min())
    heatmap = scaled.T.set_axis(genes.names[shown.columns].rename("Gene"))
    caption = f"{len(heatmap):,} of the {in_cycle.sum():,} cell-cycle genes in this file"
    if len(rows) < len(placed):
        caption += f", from {len(rows):,} of its {len(placed):,} cells"
    heatmap.attrs["caption"] = caption
    return heatmap
