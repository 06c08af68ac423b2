"""The order of a factor's levels. The first is the reference, so it must outlive a merge."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import pandas as pd
from natsort import natsorted


def joint_levels(kinds: Sequence[pd.CategoricalDtype]) -> pd.CategoricalDtype:
    """Put the levels of several samples in an order that agrees with each sample's own.

    Names settle what the samples leave open. The order of the files says nothing.
    """
    orders = [list(kind.categories) for kind in kinds]
    by_name = natsorted({level for order in orders for level in order})
    stated = [
        order
        for kind, order in zip(kinds, orders, strict=True)
        if kind.ordered or order not in (natsorted(order), sorted(order))
    ]
    sorter: TopologicalSorter[Any] = TopologicalSorter(dict.fromkeys(by_name, ()))
    for order in stated:
        for earlier, later in pairwise(order):
            sorter.add(later, earlier)
    try:
        sorter.prepare()
    except CycleError:
        return pd.CategoricalDtype(by_name)
    steps = []
    while sorter.is_active():
        steps.append(natsorted(sorter.get_ready()))
        sorter.done(*steps[-1])
    levels = [level for step in steps for level in step]
    # Levels that no sample compares come last, so that none becomes the reference by chance.
    compared = {level for order in stated if len(order) > 1 for level in order}
    levels.sort(key=lambda level: level not in compared)
    is_settled = len(steps) == len(levels)
    return pd.CategoricalDtype(levels, is_settled and any(kind.ordered for kind in kinds))
