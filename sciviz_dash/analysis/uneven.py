"""Testing a second factor whose groups are unequally noisy, or barely replicated.

One variance for all groups lets the noisiest group's chance differences pass for an interaction.
"""

import numpy as np
from scipy import stats

from sciviz_dash.analysis.model import Model

# A replicate that the model fits all but exactly shows nothing of its own noise.
_FITTED_EXACTLY = 0.1
_MOST_FROM_THOSE = 0.2


def p_values(levels: np.ndarray, model: Model, f: np.ndarray, prior_df: np.ndarray) -> np.ndarray:
    """Judge each feature's F with a variance for each group (Brunner, Dette and Munk 1997).

    `levels` is features × replicates. `prior_df` is what each feature borrows from the others.
    A test that rests on single donors gets a p-value of 1.
    """
    assert model.groups is not None
    members = np.eye(model.groups.max() + 1)[model.groups]
    # The design's last directions are those that the tested terms add.
    directions = np.linalg.qr(model.with_donors())[0]
    tested = directions[:, -model.n_tested :] @ directions[:, -model.n_tested :].T
    left = np.eye(len(members)) - directions @ directions.T
    unreplicated = np.diag(left) < _FITTED_EXACTLY
    if np.diag(tested)[unreplicated].sum() > _MOST_FROM_THOSE * model.n_tested:
        return np.ones(len(levels))

    explained = np.square(levels @ tested).sum(axis=1) / model.n_tested
    squares = (levels @ left) ** 2 @ members
    df = np.diag(left) @ members
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = squares.sum(axis=1, keepdims=True) / df.sum()
        # A few classes' shares rise and fall together, so what they lend each other is kept small.
        f = np.minimum(f, explained / pooled[:, 0])
        prior_df = np.minimum(prior_df, df.sum() / 4)
        # A group without replicates can only be taken for a usual one.
        variances = np.where(df > 1e-6, squares / df / pooled, 1)
        parts = variances * (np.diag(tested) @ members)
        expected = parts.sum(axis=1)
        overlap = members.T @ tested**2 @ members
        df_tested = expected**2 / ((variances @ overlap) * variances).sum(axis=1)
        df_left = expected**2 / (parts**2 / np.maximum(df, 1)).sum(axis=1)
        return np.asarray(stats.f.sf(f * model.n_tested / expected, df_tested, df_left + prior_df))
