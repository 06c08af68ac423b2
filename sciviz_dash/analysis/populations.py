"""The groups of cells that a comparison is made within: classes, or gates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Populations:
    """By name, the rows of each one's cells.

    Classes share out all the cells between them. Gates may overlap, and each has `parents` to be
    a share of.
    """

    members: dict[str, np.ndarray]
    parents: dict[str, np.ndarray] | None = None

    @classmethod
    def of_classes(cls, y: np.ndarray, classes: Sequence[str]) -> "Populations":
        rows = pd.Series(y).groupby(y).indices
        return cls({name: rows[code] for code, name in enumerate(classes) if code in rows})

    def are_apart(self, first: str, second: str) -> bool:
        """Whether two have no cell in common."""
        if self.parents is None:
            return first != second
        return not np.isin(self.members[first], self.members[second]).any()

    def compete(self, first: str, second: str) -> bool:
        """Whether two are separate shares of one whole, so that a rise in one lowers the other."""
        one_whole = not self.parents or np.array_equal(self.parents[first], self.parents[second])
        return one_whole and self.are_apart(first, second)
