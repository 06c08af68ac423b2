"""Which of a panel's markers tell a cell's state, and not its lineage (Nowicka et al. 2019).

Clusters that use a state marker part stimulated cells from resting ones of the same type, and so
turn a response into a new population.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from sciviz_dash.io.annotations import plain

# As in pSTAT5, p-Erk and pp38, but not pDC or a pMHC multimer.
_PHOSPHO = re.compile(r"(?<![A-Za-z])pp?[-_. ]?(?!DC|MHC)[A-Z\d]")
_STATE = (
    # Signalling
    r"phospho\w*|(pp?_?)?(stat_?\d[ab]?|erk\d*|akt|s6|p38|creb|nf_?[kκ]b|i[kκ]b[aα]?|mapkapk_?2)",
    r"pp?_?(zap_?70|syk|slp_?76|plc[gγ]\d?|btk|lat|shp_?2|src|lck|mek|jnk|4e_?bp1|rb|tyr)",
    # Cytokines, but not their receptors
    r"(ifn_?[abgαβγ]?|ifn_?gamma|tnf_?(a|α|alpha)?|il_?\d+[abf]?|gm_?csf|mip_?1_?[abαβ])(?!_r)",
    # Activation, division and death
    r"cd(69|107a?|137|154|40l)|4_?1bb|ox_?40|ki_?67|cyclin\w*|c_?parp|c?_?caspase\w*|cleaved",
)
_LINEAGE = (
    r"cd(2|3e?|4|7|8[ab]?|11[bc]|14|15|16|19|20|33|34|45(r[ao])?|56|66[ab]?|117|123|235a?b?)",
    r"tcr\w*|foxp3|ig[dm]|hla_?dr|epcam|b220|nk1_?1|ly_?6[cg]|f4_?80|ter_?119",
)
_FEWEST_LINEAGE = 2
_N_CLUSTERS = 12
_FEWEST_CELLS = 30
# A state marker moves both ends of a population by this many of its standard deviations.
_SHIFT = 1.25


def state_markers(values: pd.DataFrame, conditions: np.ndarray) -> list[str]:
    """Pick the state markers among the columns of some cells' transformed values.

    A well-known name settles a marker's role. Any other is of state if the conditions shift it in
    cells of one lineage. `conditions` has a code for each cell, or −1.
    """
    names = values.columns
    is_phospho = np.array([bool(_PHOSPHO.search(name)) for name in names], dtype=bool)
    is_lineage = _are_named(names, _LINEAGE)
    is_state = is_phospho | _are_named(names, _STATE)
    undecided = names[~is_state & ~is_lineage]
    known = conditions >= 0
    if len(undecided) and len(np.unique(conditions[known])) > 1 and known.sum() > 2 * _FEWEST_CELLS:
        cells = values[known]
        seeds = names[is_lineage & ~is_state]
        if len(seeds) <= _FEWEST_LINEAGE:
            seeds = seeds.union(_steadiest(cells[undecided], conditions[known]))
        kmeans = KMeans(_N_CLUSTERS, n_init=1, random_state=0)
        lineages = kmeans.fit_predict(cells[seeds].to_numpy(float))
        is_state |= names.isin(
            undecided[_shifts(cells[undecided], lineages, conditions[known]) > _SHIFT]
        )
    return list(names[is_state]) if (~is_state).sum() >= _FEWEST_LINEAGE else []


def _are_named(names: pd.Index, patterns: Sequence[str]) -> np.ndarray:
    """Mark the names that hold one of these words, beside any metal or dye."""
    words = re.compile(f"(?<![^_])({'|'.join(patterns)})(?![^_])")
    return np.array([bool(words.search(plain(name))) for name in names], dtype=bool)


def _steadiest(values: pd.DataFrame, conditions: np.ndarray) -> pd.Index:
    """Give the half of the markers whose distributions differ least between the conditions."""
    ranks = values.rank(pct=True).groupby(conditions).mean()
    return (ranks.max() - ranks.min()).nsmallest(-(-values.shape[1] // 2)).index


def _shifts(values: pd.DataFrame, lineages: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """Give each marker's largest shift between conditions within a lineage, in its spreads.

    Both ends of the distribution must move. A subset that only becomes commoner moves one at most.
    """
    # Mass cytometry's unstained cells are all at zero, which is no reason to trust a small shift.
    least_spread = 0.25 * values.std().to_numpy() + 1e-9
    largest = np.zeros(values.shape[1])
    for lineage in np.unique(lineages):
        own = lineages == lineage
        groups = [cells for _, cells in values[own].groupby(conditions[own])]
        ends = [
            np.quantile(cells, [0.16, 0.84], axis=0)
            for cells in groups
            if len(cells) >= _FEWEST_CELLS
        ]
        if len(ends) > 1:
            low, high = np.swapaxes(ends, 0, 1)
            moved = np.minimum(low[:, None] - low, high[:, None] - high)
            spread = ((high - low)[:, None] + (high - low)) / 4
            largest = np.maximum(
                largest, (moved / np.maximum(spread, least_spread)).max(axis=(0, 1))
            )
    return largest
