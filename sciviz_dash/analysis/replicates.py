"""What a study's design lets its cells prove. A thousand cells of one donor are one replicate."""

from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
import pandas as pd
from scipy.special import bdtr, comb

from sciviz_dash.dataset.study import Study
from sciviz_dash.dataset.traits import following

FEWEST_DONORS = 3
# A class is confined to some samples if it is this many times rarer in the others.
_RARER = 10
_LEVEL = 0.001


class Doubt(Enum):
    """Why a study cannot tell whether classes of whole samples differ."""

    NO_DONORS = "no donors are known"
    ONE_EACH = "may be batch, not biology"
    FOLLOWS_BATCH = "the classes follow the batches"
    TOO_FEW = "too few donors"
    CELLS_HELD_OUT = "cells are not replicates"
    LACKS_POWER = "too few donors or cells"


@dataclass(frozen=True)
class Origin:
    """The one batch, or the few samples, that nearly all of a class's cells come from."""

    words: str  # such as "batch A" or "2 of 8 samples"
    is_batch: bool = False


@dataclass(frozen=True)
class Replication:
    """What limits the claims that a study's design allows about its classes.

    `confined` has the origin of each class that has a narrow one, by its code.
    `confounders` are the traits of the donors, such as sex, that follow the classes.
    """

    doubt: Doubt | None = None
    confined: dict[int, Origin] = field(default_factory=dict)
    confounders: list[str] = field(default_factory=list)


def within(study: Study, rows: np.ndarray) -> Study:
    """The study as some of its cells see it."""
    present, samples = np.unique(study.samples[rows], return_inverse=True)
    table = study.table.iloc[present]
    return replace(study, samples=samples, table=table, sheet=study.sheet.reindex(table.index))


def donors_to_hold_out(study: Study, y: np.ndarray) -> np.ndarray | None:
    """Each cell's donor, unless under two classes could be learnt without one of their donors."""
    by_batch = study.replicates == "batches" and not study.is_of_samples(y)
    donors = study.codes("batch" if by_batch else "donor")
    return donors if np.count_nonzero(_groups_by_class(donors, y) > 1) > 1 else None


def assess(study: Study, y: np.ndarray, held_out: np.ndarray | None) -> Replication:
    """Find what the study's design leaves in doubt about these classes.

    `held_out` has the groups that are hidden whole; None means random cells.
    """
    if not study.is_of_samples(y):
        return Replication(confined=confined_classes(study, y))
    donors = study.codes("donor") if held_out is None else held_out
    n_donors = _groups_by_class(donors, y)
    labelled = y >= 0
    class_of_sample = pd.Series(y[labelled]).groupby(study.samples[labelled]).first()
    class_of_sample.index = study.table.index[class_of_sample.index]
    if n_donors.max() == 0:
        return Replication(Doubt.NO_DONORS)
    if n_donors.max() == 1:
        return Replication(Doubt.ONE_EACH)
    if study.follows_batch(class_of_sample):
        return Replication(Doubt.FOLLOWS_BATCH)
    if np.count_nonzero(n_donors >= FEWEST_DONORS) < 2:
        return Replication(Doubt.TOO_FEW)
    if held_out is None or _splits_a_sample(study, held_out):
        return Replication(Doubt.CELLS_HELD_OUT)
    few = np.flatnonzero((n_donors > 0) & (n_donors < FEWEST_DONORS)).tolist()
    return Replication(
        confined=dict.fromkeys(few, Origin(f"under {FEWEST_DONORS} donors")),
        confounders=following(study.traits, class_of_sample),
    )


def confined_classes(study: Study, y: np.ndarray) -> dict[int, Origin]:
    """The classes that are all but absent outside one batch, or outside half the samples or fewer.

    One that many donors of a single condition share is that condition's, and is not confined.
    """
    labelled = y >= 0
    if len(study.table) < 2 or not labelled.any():
        return {}
    counts = np.zeros((len(study.table), y.max() + 1))
    np.add.at(counts, (study.samples[labelled], y[labelled]), 1)
    sizes = pd.Series(counts.sum(axis=1), study.table.index)
    confined = {}
    for code, cells in pd.DataFrame(counts, study.table.index).items():
        if origin := _origin_of(cells, sizes, study.table):
            confined[code] = origin
    return confined


def share_samples(study: Study, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two masks of cells lie in the same samples. If not, samples are the replicates."""
    sides = [
        np.bincount(study.samples[side], minlength=len(study.table)) for side in (first, second)
    ]
    both = (sides[0] > 0) & (sides[1] > 0)
    return all(cells[both].sum() >= 0.9 * cells.sum() for cells in sides)


def _origin_of(cells: pd.Series, sizes: pd.Series, table: pd.DataFrame) -> Origin | None:
    def homes(fact: str) -> pd.Index | None:
        return _homes(cells.groupby(table[fact]).sum(), sizes.groupby(table[fact]).sum())

    batches = homes("batch")
    if batches is not None and len(batches) == 1:
        return Origin(f"batch {batches[0]}", is_batch=True)
    if (conditions := homes("condition")) is not None:
        theirs = table["condition"].isin(conditions)
        if table["donor"][theirs].nunique() >= FEWEST_DONORS:
            cells = cells[theirs]
            sizes = sizes[theirs]
    samples = _homes(cells, sizes)
    if samples is None:
        return None
    if len(samples) == 1:
        return Origin(f"sample {samples[0]}")
    return Origin(f"{len(samples)} of {len(table)} samples")


def _homes(cells: pd.Series, sizes: pd.Series) -> pd.Index | None:
    """The fewest groups, up to half of all, outside which a class is rarer than chance allows."""
    sizes = sizes[sizes > 0]
    cells = cells[sizes.index]
    order = (cells / sizes).sort_values(ascending=False).index[: len(sizes) // 2]
    inside = cells[order].cumsum().to_numpy()
    outside = cells.sum() - inside
    room_outside = 1 - sizes[order].cumsum().to_numpy() / sizes.sum()
    rarer = _RARER * outside * (1 - room_outside) < inside * room_outside
    nearly_all = _RARER * outside < cells.sum()
    # Any so many groups might have been the homes, so the level is shared among those choices.
    n_choices = comb(len(sizes), np.arange(1, len(order) + 1))
    sure = bdtr(outside, int(cells.sum()), room_outside) < _LEVEL / n_choices
    fits = np.flatnonzero(rarer & nearly_all & sure)
    return order[: fits[0] + 1] if len(fits) else None


def _groups_by_class(groups: np.ndarray, y: np.ndarray) -> np.ndarray:
    known = (groups >= 0) & (y >= 0)
    n_classes = max(y.max() + 1, 1)
    pairs = np.unique(groups[known] * np.int64(n_classes) + y[known])
    return np.bincount(pairs % n_classes, minlength=n_classes)


def _splits_a_sample(study: Study, groups: np.ndarray) -> bool:
    """Whether hiding these groups puts cells of one sample on both sides of the test.

    If no samples are known, none is split.
    """
    known = study.design.sample or study.design.donor
    return bool(known) and _groups_by_class(groups, study.samples).max() > 1
