"""The order of a factor's levels. The first is the reference, so it must outlive a merge."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import pandas as pd

from sciviz_dash.ordering import by_name


def joint_levels(kinds: Sequence[pd.CategoricalDtype]) -> pd.CategoricalDtype:
    """Put the levels of several samples in an order that agrees with each sample's own.

    Names settle what the samples leave open. The order of the files says nothing.
    """
    orders = [list(kind.categories) for kind in kinds]
    all_levels = by_name({level for order in orders for level in order})
    stated = [
        order
        for kind, order in zip(kinds, orders, strict=True)
        if kind.ordered or order not in (by_name(order), sorted(order))
    ]
    sorter: TopologicalSorter[Any] = TopologicalSorter(dict.fromkeys(all_levels, ()))
    for order in stated:
        for earlier, later in pairwise(order):
            sorter.add(later, earlier)
    try:
        sorter.prepare()
    except CycleError:
        return pd.CategoricalDtype(all_levels)
    steps = []
    while sorter.is_active():
        steps.append(by_name(sorter.get_ready()))
        sorter.done(*steps[-1])
    levels = [level for step in steps for level in step]
    # Levels that no sample compares come last, so that none becomes the reference by chance.
    compared = {level for order in stated if len(order) > 1 for level in order}
    levels.sort(key=lambda level: level not in compared)
    is_settled = len(steps) == len(levels)
    return pd.CategoricalDtype(levels, is_settled and any(kind.ordered for kind in kinds))
