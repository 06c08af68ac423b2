"""The design matrix of a comparison, or the columns that clash in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sciviz_dash.analysis.model import Model, independent_columns
from sciviz_dash.errors import UserError


@dataclass(frozen=True)
class Effect:
    """The terms of one column, each replicates × terms.

    `asked` are those that the question is about, and `sides` has the two sides of each.
    """

    asked: np.ndarray
    sides: np.ndarray
    others: np.ndarray

    @classmethod
    def of_levels(cls, values: pd.Series, compared: Sequence[str]) -> "Effect":
        """Set each of the `compared` levels that is present against the first that is."""
        reference, *asked = [level for level in compared if (values == level).any()]
        others = [level for level in values.unique() if level not in compared]
        column = values.to_numpy(object)[:, None]
        is_asked = (column == np.array(asked, dtype=object)).astype(float)
        is_other = (column == np.array(others, dtype=object)).astype(float)
        return cls(is_asked, is_asked - (column == reference), is_other)

    @classmethod
    def of_slope(cls, places: pd.Series, groups: pd.Series) -> "Effect":
        """Make one term of the places along a scale, whose sides lie about each group's middle."""
        centred = (places - places.groupby(groups).transform("mean")).to_numpy(float)[:, None]
        return cls(centred, np.sign(centred.round(12)), centred[:, :0])

    def between(self, groups: "Effect") -> "Effect":
        """Ask instead whether this effect differs between groups: their interaction."""
        others = [
            *(self.asked, self.others, groups.asked, groups.others),
            _products(self.others, np.hstack([groups.asked, groups.others])),
            _products(self.asked, groups.others),
        ]
        asked = _products(self.asked, groups.asked)
        return Effect(asked, _products(self.sides, groups.sides), np.hstack(others))


class Clash(Exception):
    """An effect cannot be told from these covariates; or, with none, cannot be estimated at all."""

    def __init__(self, covariates: list[str]) -> None:
        super().__init__(covariates)
        self.covariates = covariates


def model_of(
    effect: Effect, covariates: pd.DataFrame, conditions: pd.Series, donors: pd.Series | None
) -> Model:
    """Make the model that tests an effect. Other terms that add nothing are left out."""
    donor_codes = None if donors is None else pd.factorize(donors)[0]
    n_tested = effect.asked.shape[1]

    def allowing_for(names: Sequence[str]) -> Model | None:
        allowed = [_terms(covariates[name]) for name in names]
        terms = np.column_stack([np.ones(len(conditions)), *allowed, effect.others, effect.asked])
        whole = Model(terms, effect.sides, pd.factorize(conditions)[0], donor_codes)
        needed = independent_columns(whole.without_donors(terms))
        if not (n_tested and needed[-n_tested:].all()):
            return None
        return Model(terms[:, needed], whole.sides, whole.conditions, donor_codes)

    names = list(covariates)
    model = allowing_for(names)
    if model is None:
        # What is left are the columns that the clash cannot do without.
        for name in covariates:
            fewer = [other for other in names if other != name]
            names = fewer if allowing_for(fewer) is None else names
        raise Clash(names)
    if np.subtract(*model.with_donors().shape) < 1:
        advice = f" Stop allowing for {' or '.join(names)}." if names else ""
        raise UserError(
            f"This asks too much of {len(conditions)} samples: none is left over to measure how "
            f"much donors differ.{advice}"
        )
    return model


def _terms(covariate: pd.Series) -> np.ndarray:
    """Give a number as one term, scaled to keep fits stable; and text as one for each value."""
    if pd.api.types.is_numeric_dtype(covariate):
        return ((covariate - covariate.mean()) / (covariate.std() or 1)).to_numpy(float)
    return pd.get_dummies(covariate, dtype=float).to_numpy()


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)
