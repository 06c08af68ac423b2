"""The values that a response is looked for in: counts, log values of genes, or markers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import Block, Matrix
from sciviz_dash.errors import UserError
from sciviz_dash.steps.counts import counts_of
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.recipe import Recipe

Scale = Literal["counts", "genes", "markers"]


@dataclass(frozen=True)
class Values:
    """A `block` of features, and its row for each cell in use. Genes are on a linear scale."""

    block: Block
    rows: np.ndarray
    scale: Scale

    @classmethod
    def of(cls, adata: AnnData, recipe: Recipe, used: Features) -> "Values":
        """Take the raw counts if the file has any, and else the values after the steps."""
        if counts := counts_of(adata, recipe.matrix, recipe.modality, recipe.kind):
            return cls(counts, used.rows, "counts")
        if recipe.kind in ("scaled", "peaks"):
            raise UserError(
                "These values were rescaled, and the file holds no counts in another layer. "
                "Open the raw counts or the log values to see which cells respond."
            )
        expression = used.expression
        block = expression.columns(~expression.names.isin(recipe.unticked))
        rows = np.arange(len(used.rows))
        if not recipe.of_genes:
            return cls(block, rows, "markers")
        is_logged = recipe.kind == "logged" or recipe.log
        linear = matrices.unlogged(block.values) if is_logged else block.values
        return cls(Block(linear, block.names, block.ids), rows, "genes")

    def of_class(self, cells: np.ndarray, samples: np.ndarray) -> "ClassValues":
        """Take some of the cells in use. `samples` has each one's sample."""
        own = self.block.values[self.rows[cells]]
        if self.scale != "counts":
            return ClassValues(own, self.scale, np.ones(len(cells)), np.ones(len(cells)))
        depths = np.maximum(matrices.total_counts(own), 1)
        of_samples = pd.Series(depths).groupby(samples).median().to_numpy()
        common = np.quantile(of_samples, 0.25, method="lower")
        kept = np.minimum(common / of_samples, 1)[samples]
        return ClassValues(own, self.scale, kept, common / (kept * depths))


@dataclass(frozen=True)
class ClassValues:
    """One class's cells, each with the share of its counts that is `kept`, and then its `factors`.

    A shallow cell has more zeros, which no scaling undoes. So the counts of deeper samples are
    thinned at random, to the depth of the lower quarter of the samples.
    """

    values: Matrix
    scale: Scale
    kept: np.ndarray
    factors: np.ndarray

    def for_axis(self, columns: np.ndarray) -> np.ndarray:
        """Give some columns as HSS-LDA takes them: markers as they are, and genes as logs."""
        values = matrices.dense(self.values[:, columns])
        if self.scale == "markers":
            return values
        if self.scale == "counts":
            values = np.random.default_rng(0).binomial(
                np.rint(values).astype(int), self.kept[:, None]
            )
        return np.log1p(np.maximum(values, 0) * self.factors[:, None]).astype(np.float32)
