"""What a cytometer's channels are, going by their names: markers, or something else."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.roles import added_channels

_METAL = re.compile(conventions.METAL)
_EVENT_RECORD = re.compile(conventions.EVENT_RECORDS)
_TECHNICAL = re.compile("|".join(conventions.TECHNICAL_STAINS.values()))
_DYE = re.compile(rf"(?<![^_])({conventions.DYES})(_a)?(?![^_])")
_GREEK = str.maketrans(conventions.GREEK)


@dataclass(frozen=True)
class _Channel:
    """A channel's name, taken apart.

    `target` is the marker without its metal or dye, and is empty if none is named.
    """

    detector: str
    target: str
    part: str | None  # of the pulse
    compensated: bool


def event_records(names: Iterable[str]) -> np.ndarray:
    """Which channels hold time, scatter or the shape of the pulse, rather than a stain."""
    return np.array([bool(_EVENT_RECORD.fullmatch(plain(name))) for name in names], dtype=bool)


def has_metals(names: Iterable[str]) -> bool:
    tagged = [bool(_METAL.search(name)) for name in names]
    return sum(tagged) > min(2, len(tagged) / 2)


def has_scatter(names: Iterable[str]) -> bool:
    return any(re.fullmatch(conventions.SCATTER, plain(name)) for name in names)


def has_dyes(names: Sequence[str]) -> bool:
    """Whether most names end as a flow cytometer's do, in the part of the pulse: "FITC-A"."""
    return sum(bool(re.search(r"(?<!HLA)-[AH]( ::.*)?$", name)) for name in names) > len(names) / 2


def is_panel(names: Sequence[str]) -> bool:
    """Whether these are antibodies or detectors, among which "DNA2" is not the gene."""
    antibodies = sum(bool(re.search(r"(?i)\bCD\d", name)) for name in names)
    return has_scatter(names) or has_metals(names) or has_dyes(names) or antibodies > len(names) / 4


def markers(names: Sequence[str], detectors: Sequence[str]) -> np.ndarray:
    """Which channels measure the biology. `detectors` are the instrument's names for them."""
    stains = ~(event_records(names) | event_records(detectors))
    stains[list(added_channels(names))] = False
    channels = {i: _parsed(names[i], detectors[i]) for i in np.flatnonzero(stains).tolist()}
    # Where hardly any channel is given a marker, a channel without one is not known to be empty.
    named = sum(bool(channel.target) for channel in channels.values()) >= 3
    parts = [channel.part for channel in channels.values()]
    main_part = "height" if parts.count("height") > parts.count("area") else "area"
    present = {(c.detector, c.part, c.compensated) for c in channels.values()}
    for i, channel in channels.items():
        stains[i] = not (
            _TECHNICAL.fullmatch(channel.target or channel.detector)
            or (named and _is_empty(channel))
            or channel.part == "width"
            or _is_twin(channel, main_part, present)
        )
    return stains


def marker_key(name: str, detector: str = "") -> str:
    """One spelling for all the ways to write a marker: "HLA-DR", "hladr" and "174Yb_HLA_DR"."""
    target = _parsed(name, detector or name).target
    if not target:
        return plain(name)
    undyed = _DYE.sub("", target).strip("_")
    target = undyed if len(undyed) > 1 else target
    key = target.translate(_GREEK).replace("_", "")
    return conventions.MARKER_SYNONYMS.get(key, key)


def _parsed(name: str, detector: str) -> _Channel:
    if "::" in name:  # as FlowJo heads a column
        detector, name = (text.strip() for text in name.split("::", 1))
    unnamed = name in (detector, "")
    bare, n_marks = re.subn(conventions.COMPENSATED, "", detector)
    stem, _, ending = plain(bare).rpartition("_")
    parts = conventions.PULSE_PARTS.items()
    part = next((part for part, words in parts if stem and re.fullmatch(words, ending)), None)
    target = plain(_METAL.sub("", name))
    if unnamed and re.fullmatch(conventions.DETECTOR, plain(bare)) and not _names_marker(bare):
        target = ""
    elif part and not unnamed:
        # "CD3 FITC" in the channel FITC-A is CD3.
        target = re.sub(rf"^{stem}_(?!{ending}$)|_{stem}(_{ending})?$", "", target)
    return _Channel(stem if part else plain(bare), target, part, n_marks > 0)


def _names_marker(detector: str) -> bool:
    """Whether a channel's own name holds its marker, as some instruments write: "CD4 FITC-A"."""
    return bool(re.search(r"(?i)(?<![a-z])(CD\d|HLA)|\S \S+-[AHW]$", detector))


def _is_empty(channel: _Channel) -> bool:
    return not channel.target and not re.fullmatch(conventions.REPORTERS, channel.detector)


def _is_twin(channel: _Channel, main_part: str, present: set[tuple[str, str | None, bool]]) -> bool:
    """Whether the file has the same signal again: compensated, or as the pulse's usual part."""
    better = {(channel.detector, channel.part, True)}
    if channel.part:
        better |= {(channel.detector, main_part, mark) for mark in (channel.compensated, True)}
    return bool(better & present - {(channel.detector, channel.part, channel.compensated)})
