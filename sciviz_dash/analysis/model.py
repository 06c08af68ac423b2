"""The linear model of some replicates. Worker processes use it, so this module imports little."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

# edgeR fits a term for each donor, so its time grows with the cube of their number.
MOST_PAIRS_FOR_EDGER = 20


@dataclass(frozen=True)
class Model:
    """The linear model that a comparison fits to each feature.

    `terms` is replicates × terms, with those that are tested last. `sides` is replicates × tested
    terms: a term is positive if a feature is higher where this is 1 than where it is −1.
    `conditions` has each replicate's code. In a paired design `donors` has too, and the terms have
    no intercept. `groups` has the codes of a second factor. Where the question has several terms,
    `comparing` says what each compares.
    """

    terms: np.ndarray
    sides: np.ndarray
    conditions: np.ndarray
    donors: np.ndarray | None = None
    groups: np.ndarray | None = None
    comparing: tuple[str, ...] = ()

    @property
    def n_tested(self) -> int:
        return int(self.sides.shape[1])

    @property
    def has_many_pairs(self) -> bool:
        return self.donors is not None and self.donors.max() >= MOST_PAIRS_FOR_EDGER

    @property
    def weights(self) -> np.ndarray:
        """Each replicate's weight in the least-squares effects, as tested terms × replicates."""
        return np.linalg.pinv(self.with_donors())[-self.n_tested :]

    @property
    def is_absorbed(self) -> np.ndarray:
        """Mark the unpaired replicates that the model would fit exactly, whatever their values."""
        leverage = np.einsum("ij,ji->i", self.terms, np.linalg.pinv(self.terms))
        return np.asarray(leverage > 1 - 1e-8)

    @property
    def spans(self) -> np.ndarray:
        """How far apart each tested term's two sides lie, in units of its effect."""
        tested = self.terms[:, -self.n_tested :]
        upper, lower = (np.average(tested, 0, self.sides == side) for side in (1, -1))
        return np.asarray(upper - lower)

    def with_donors(self) -> np.ndarray:
        """The design matrix, with a term for each donor if they are paired."""
        if self.donors is None:
            return self.terms
        donors = np.eye(self.donors.max() + 1)[self.donors]
        donors[:, 0] = 1
        return np.column_stack([donors, self.terms])

    def without_donors(self, rows: np.ndarray) -> np.ndarray:
        """Values by replicate as independent differences within donors, from which those cancel."""
        if self.donors is None:
            return rows
        within = sparse.block_diag([linalg.helmert(size) for size in np.bincount(self.donors)])
        return np.asarray(within @ rows[np.argsort(self.donors, kind="stable")])


def independent_columns(matrix: np.ndarray) -> np.ndarray:
    """A mask of the columns that are no combination of those before them."""
    basis = np.zeros((len(matrix), 0))
    independent = np.zeros(matrix.shape[1], dtype=bool)
    for at, column in enumerate(matrix.T):
        residual = column - basis @ (column @ basis)
        if (length := np.linalg.norm(residual)) > 1e-7 * (np.linalg.norm(column) + 1e-3):
            independent[at] = True
            basis = np.column_stack([basis, residual / length])
    return independent
