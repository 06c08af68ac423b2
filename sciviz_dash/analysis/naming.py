"""Names for classes, from lists of each cell type's markers.

A name is suggested only if its markers are highest in the class, more of them are raised there
than chance would have it, and every rival list fits clearly worse. A list may lack the
class's own type, so a name that only fits best is offered as the closest, and not as sure.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import betainc

from sciviz_dash.analysis.markers import Profiles
from sciviz_dash.dataset.matrices import Block
from sciviz_dash.steps.projection import match_features

# At a stricter level a list of one gene, such as MS4A1, could never name a class.
_LEVEL = 0.1
_LEAST_FIT = 0.4
# Not much over half, since a broad list such as "monocytes" has the markers of several classes.
_MOSTLY = 0.55
_CLEAR_FIT = 0.65
_LEAD = 0.2
_FROM_A_REFERENCE = 20
# A class all but lacks a marker below this level.
_ABSENT = 0.25
_BETTER_FIT = 0.15
_OWN_MARKERS = 20
_SIGNS = {"+": 1, "-": -1, "−": -1, "–": -1}


@dataclass(frozen=True)
class MarkerList:
    """Columns of the expression, each with its sign: −1 for a marker that the type lacks.

    `also_high` has other columns that the type is known to have much of. `kind_of` names a
    broader type, which is no rival of this one.
    """

    name: str
    columns: np.ndarray
    signs: np.ndarray
    also_high: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    kind_of: str = ""


@dataclass(frozen=True)
class Suggestion:
    """A name for a class, with the markers that speak for it and against it.

    `agreeing` are those of the `n_markers` that the class shows, the clearest first. With `rivals`,
    which fit about as well, this is no suggestion, and only says why there is none. If it is only
    the `closest`, the class differs from the type: by the markers that are `missing`, or by
    `unexplained` ones of its own. Those that are missing are either `lacking` in the class, or
    `unwanted` by the type.
    """

    name: str
    agreeing: tuple[str, ...]
    n_markers: int
    rivals: tuple[str, ...]
    closest: bool = False
    missing: tuple[str, ...] = ()
    unexplained: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    unwanted: tuple[str, ...] = ()

    @property
    def is_sure(self) -> bool:
        return not (self.rivals or self.closest)


def find_features(expression: Block, words: Sequence[str]) -> np.ndarray:
    """Each word's column, by name or id and however it is spelled; or −1."""
    wanted = pd.Index(words, dtype=object)
    return match_features(Block(None, wanted, wanted), expression)


def find_signed(expression: Block, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Columns and signs, for words that may end in one, as "CD8-" does."""
    # A feature's own name may end in a dash.
    signed = np.array([word[-1] in _SIGNS and word not in expression.names for word in words], bool)
    bare = [word[:-1] if sign else word for word, sign in zip(words, signed, strict=True)]
    signs = np.where(signed, [_SIGNS.get(word[-1], 1) for word in words], 1)
    return find_features(expression, bare), signs


def located(expression: Block, lists: Mapping[str, Sequence[str]]) -> list[MarkerList]:
    """The lists that have a marker among the features, without their other markers."""
    words = list(dict.fromkeys(word for listed in lists.values() for word in listed))
    places = {word: place for place, word in enumerate(words)}
    columns, signs = find_signed(expression, words)
    usable = []
    for name, listed in lists.items():
        own = np.array([places[word] for word in listed if columns[places[word]] >= 0], int)
        own = own[np.sort(np.unique(columns[own], return_index=True)[1])]
        if (signs[own] > 0).any():
            usable.append(MarkerList(name, columns[own], signs[own]))
    return usable


def lists_of_reference(
    reference: Profiles, classes: Sequence[str], columns: np.ndarray, *, of_panel: bool
) -> list[MarkerList]:
    """Each class's best markers. `columns` has each feature's column in the open data, or −1."""
    lists = []
    levels = reference.levels(np.arange(len(columns)))
    for row, code in enumerate(reference.codes):
        ranked = reference.ranked[row]
        high = ranked[(columns[ranked] >= 0) & (levels[row, ranked] > 0.6)][:_FROM_A_REFERENCE]
        # In a panel, what a type lacks says as much as what it has.
        lacks = of_panel & (columns >= 0) & (reference.effect[row] < 0) & (levels[row] < 0.25)
        low = np.flatnonzero(lacks)
        if len(high):
            signs = np.repeat([1, -1], [len(high), len(low)])
            also_high = columns[(levels[row] > 0.5) & (columns >= 0)]
            listed = columns[np.append(high, low)]
            lists.append(MarkerList(classes[code], listed, signs, also_high))
    return lists


def suggest_names(
    profiles: Profiles, names: pd.Index, lists: Sequence[MarkerList], *, of_panel: bool = False
) -> dict[int, Suggestion]:
    """Suggest a name, by class code, for each class that some list fits."""
    # A gene that marks no class has a highest class only by chance.
    telling = profiles.effect.max(axis=0) > 0
    levels = profiles.levels(np.arange(len(names))) * telling
    n_measured = int(np.count_nonzero(profiles.detected.max(axis=0) >= 0.05))
    suggestions = {}
    for row, code in enumerate(profiles.codes.tolist()):
        own = _Class(levels[row], profiles.effect[row], n_measured)
        fitting = [listed for listed in lists if own.agreement(listed).mean() >= _LEAST_FIT]
        if of_panel:
            # A panel has too few markers to beat chance, and each was chosen to be decisive.
            fitting = [listed for listed in fitting if own.agreement(listed).min() > 0.5]
        else:
            level = _LEVEL / len(lists) / len(profiles.codes)
            fitting = [listed for listed in fitting if own.chance_of(listed) < level]
        if not fitting:
            continue
        best = max(fitting, key=lambda listed: min(own.lead(listed, other) for other in fitting))
        agreement = own.agreement(best)
        # Markers that are high in other classes and not in this one speak against the name.
        if agreement[telling[best.columns]].mean() < (_CLEAR_FIT if of_panel else _MOSTLY):
            continue
        alike = [other for other in fitting if other is not best and own.rivals(other, best)]
        # The narrower name says more, but is not sure while the broader one fits better.
        is_narrowed = len(alike) == 1 and alike[0].kind_of == best.name
        if is_narrowed:
            best = alike.pop()
            agreement = own.agreement(best)
        rivals = [other.name for other in alike if other.name != best.kind_of]
        order = np.lexsort((-own.effect[best.columns], -best.signs))
        written = names[best.columns] + np.where(best.signs < 0, "−", "")
        agreeing = [written[at] for at in order if agreement[at] > 0.5]
        suggestion = Suggestion(
            best.name, tuple(agreeing), len(agreement), tuple(rivals), is_narrowed
        )
        marks = profiles.ranked[row]
        if not of_panel and (doubt := _doubt(levels, row, marks, best, telling[best.columns])):
            missing, unexplained = tuple(written[doubt.missing]), tuple(names[doubt.unexplained])
            suggestion = replace(suggestion, closest=True, missing=missing, unexplained=unexplained)
            markers = names[best.columns][doubt.missing]
            is_wanted = best.signs[doubt.missing] > 0
            lacking, unwanted = tuple(markers[is_wanted]), tuple(markers[~is_wanted])
            suggestion = replace(suggestion, lacking=lacking, unwanted=unwanted)
        suggestions[code] = suggestion
    return suggestions


@dataclass(frozen=True)
class _Doubt:
    """The signs that a class is only a relative of a type.

    `missing` are places in the list, and `unexplained` are columns of the expression.
    """

    missing: np.ndarray
    unexplained: np.ndarray


def _doubt(
    levels: np.ndarray, row: int, own_markers: np.ndarray, listed: MarkerList, telling: np.ndarray
) -> _Doubt | None:
    """Look for signs that a class is only a relative of the type that fits it best.

    `levels` is classes × features, and `telling` masks the listed markers that mark any class.
    """
    of_list = levels[:, listed.columns]
    agreement = np.where(listed.signs > 0, of_list, 1 - of_list)
    fits = agreement[:, telling].mean(axis=1)
    lacks = (agreement[:, telling] < _ABSENT).mean(axis=1)
    # Of a broad list, such as "monocytes", every class lacks some. That says nothing.
    another_has_all = ((fits >= max(0.5, fits[row])) & (lacks <= lacks[row] / 3)).any()
    # Unless it is the first, which is the one that defines the type.
    lacks_first = agreement[row, telling][0] < _ABSENT
    is_incomplete = lacks_first or (lacks[row] > 0.1 and another_has_all)

    # The class that is most like the type does not share what marks this one.
    truest = int(fits.argmax())
    top = own_markers[:_OWN_MARKERS]
    unshared = top[levels[truest, top] < 0.35]
    is_second = fits[truest] - fits[row] >= _BETTER_FIT
    is_apart = is_second and len(unshared) > len(top) / 3

    # What marks this class is not what the list names.
    n_listed = np.isin(own_markers[:50], listed.columns).sum()
    n_expected = min(10, int(np.sum(telling & (listed.signs > 0))))
    is_beside = n_listed < n_expected / 3 and (is_second or lacks[row] > 0)
    if not (is_incomplete or is_apart or is_beside):
        return None
    weakest = np.argsort(agreement[row], kind="stable")
    missing = weakest[(telling & (agreement[row] <= 0.5))[weakest]]
    strangers = unshared if is_apart else top
    return _Doubt(missing, strangers[~np.isin(strangers, listed.columns)])


class _Class:
    """One class's `level` of each feature, from 0 in the lowest class to 1 in the highest."""

    def __init__(self, level: np.ndarray, effect: np.ndarray, n_measured: int) -> None:
        self.level = level
        self.effect = effect
        # The share of the measured genes that are raised at least as much.
        self._place = np.ones(len(effect))
        raised = np.flatnonzero(effect > 0)
        self._place[raised] = stats.rankdata(-effect[raised], "max") / max(n_measured, len(raised))

    def agreement(self, listed: MarkerList) -> np.ndarray:
        level = self.level[listed.columns]
        return np.where(listed.signs > 0, level, 1 - level)

    def chance_of(self, listed: MarkerList) -> float:
        """The chance that as many random genes would rank as well as a list's.

        It is the least of their order statistics' p-values.
        """
        places = np.sort(self._place[listed.columns[listed.signs > 0]])
        n = len(places)
        order = np.arange(1, n + 1)
        return float(n * betainc(order, n - order + 1, places).min())

    def lead(self, first: MarkerList, second: MarkerList) -> float:
        """How much better the first list fits than the second, on markers that only one has.

        So "CD8 T" can beat "T", and can lose to it.
        """
        ahead = self._fit(first, _unshared(first, second))
        return ahead - self._fit(second, _unshared(second, first))

    def rivals(self, other: MarkerList, best: MarkerList) -> bool:
        """Whether the other list fits nearly as well, or has more than `best` explains.

        The class may then hold both types.
        """
        unexplained = _unshared(other, best) & ~np.isin(other.columns, best.also_high)
        return self.lead(best, other) < _LEAD or self._fit(other, unexplained) >= _CLEAR_FIT

    def _fit(self, listed: MarkerList, some: np.ndarray) -> float:
        return float(self.agreement(listed)[some].mean()) if some.any() else 0.5


def _unshared(listed: MarkerList, other: MarkerList) -> np.ndarray:
    return ~np.isin((listed.columns + 1) * listed.signs, (other.columns + 1) * other.signs)
