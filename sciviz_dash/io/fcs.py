"""FCS files. FlowIO parses the keywords; NumPy reads the events, whatever their width."""

import re
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from sciviz_dash.io import conventions, intensities, limits, roles
from sciviz_dash.io.channels import event_records, has_metals
from sciviz_dash.io.channels import markers as marker_channels
from sciviz_dash.io.cytometry import SETTINGS, linear_values, scale
from sciviz_dash.io.errors import ReadError, listed
from sciviz_dash.io.matrices import narrow
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile
from sciviz_dash.io.tidy import assemble, unique

_FLOAT_BITS = {"F": 32, "D": 64}
_COMPENSATED = re.compile(conventions.COMPENSATED)


def read_fcs(source: PlainFile, reading: Reading) -> AnnData:
    import flowio

    with source.path.open("rb") as file:
        fcs = flowio.FlowData(file, only_text=True, use_header_offsets=True, nextdata_offset=0)
    # An empty value doubles the delimiter, which glues its keyword to the next one.
    text = {re.split(r"[/|\\\f*!]", key)[-1]: value.strip() for key, value in fcs.text.items()}
    reading.format = f"FCS {fcs.version}"
    if fcs.event_count <= 0:
        raise ReadError(f"{source.name} has no events: nothing was acquired into it.")
    if int(text.get("nextdata") or 0):
        reading.note("The file holds several data sets, of which only the first is read.")
    limits.check_shape(source.name, fcs.event_count, fcs.channel_count)

    def keyword(letter: str, default: str = "") -> list[str]:
        return [text.get(f"p{n + 1}{letter}") or default for n in range(fcs.channel_count)]

    # From version 3.2, each channel may have a type of its own.
    kinds = [kind.upper() for kind in keyword("datatype", text["datatype"])]
    if text.get("mode", "L").upper() != "L" or not set(kinds) <= {"I", "F", "D"}:
        raise ReadError(f"{source.name} holds histograms or text. Export it as list-mode FCS 3.")
    bits = [_FLOAT_BITS.get(kind) or int(b) for kind, b in zip(kinds, keyword("b"), strict=True)]
    ranges = np.array(keyword("r"), float)
    events = _bytes(source, fcs.header, text, fcs.event_count, bits, reading)
    values = _decode(events, kinds, bits, ranges, _byte_order(text["byteord"], source.name))

    channels = [name or f"P{n + 1}" for n, name in enumerate(keyword("n"))]
    markers = [marker or channel for marker, channel in zip(keyword("s"), channels, strict=True)]
    names = unique(pd.Index(markers), "channel name", reading)
    decades, offset = np.array([pair.split(",") for pair in keyword("e", "0,0")], float).T
    if "I" not in kinds:
        # Floats should be linear; converters often leave the old $PnE on values that already are.
        decades = np.where((ranges <= 4096) & (values.max(axis=0) <= ranges), decades, 0)
    gain = np.array(keyword("g", "1"), float)
    clock = np.array([channel.lower() == "time" for channel in channels])
    of_mass = re.search(conventions.MASS_CYTOMETERS, text.get("cyt", ""), re.IGNORECASE)
    settings = {
        "mass": has_metals(channels) or bool(of_mass),
        "names": names.to_numpy(),
        "decades": decades,
        "offset": np.where(offset > 0, offset, 1),  # the standard reads "4,0" as "4,1"
        "range": ranges,
        "gain": np.where((gain > 0) & ~clock, gain, 1),
        **_spillover(text, channels, names, reading),
    }
    obs = pd.DataFrame(index=pd.RangeIndex(len(values)))
    var = pd.DataFrame({"channel": channels}, index=names)
    added = sorted(roles.added_channels(list(names)))
    if added and reading.follows("cytometry channels"):
        for i in added:
            whole = np.array_equal(values[:, i], values[:, i].round())
            obs[names[i]] = values[:, i].astype(int if whole else values.dtype)
        reading.note(f"Read as annotations of the cells: {listed(obs.columns)}.")
        values = np.delete(values, added, axis=1)
        var = var.drop(obs.columns)
    adata = assemble(values, obs, var, uns={SETTINGS: {"0": settings}})
    by_values = reading.follows("values decide the steps")
    if by_values and "spillover" in settings and _is_compensated(adata, reading):
        adata.uns[SETTINGS]["0"]["compensated"] = True
        reading.note("The values are compensated already, so the stored matrix is not applied.")
    return adata


def _is_compensated(adata: AnnData, reading: Reading) -> bool:
    """Tell whether the stored matrix has been applied, which no standard keyword records."""
    settings = adata.uns[SETTINGS]["0"]
    at = adata.var_names.get_indexer(settings["spillover_names"])
    events = linear_values(adata[intensities.some_events(adata.n_obs)], compensate=False)
    mixed = events[:, at[at >= 0]]
    # Compensation comes before any transform, and makes no sense after one.
    small = np.nanmax(mixed, axis=0) <= intensities.LARGEST_TRANSFORMED
    transformed = small.mean() > 0.5 or scale(adata) == "transformed"
    spillover = settings["spillover"][np.ix_(at >= 0, at >= 0)]
    if transformed or intensities.spill_is_gone(mixed, spillover):
        return True
    if not reading.follows("marked compensation"):
        return False
    marked = adata.var["channel"].iloc[at[at >= 0]].map(_COMPENSATED.search).notna()
    return marked.mean() > 0.5 or intensities.was_unmixed(mixed, spillover)


def _bytes(
    source: PlainFile,
    header: dict[str, Any],
    text: dict[str, str],
    n_events: int,
    bits: list[int],
    reading: Reading,
) -> np.ndarray:
    """The DATA segment as events × bytes."""
    if any(width % 8 or not 0 < width <= 64 for width in bits):
        raise ReadError(f"{source.name} packs its values in part bytes. Export it as FCS 3.")
    size = n_events * sum(bits) // 8
    # The offsets are stated twice, and instruments get either wrong: trust the pair that fits.
    stated = [
        (int(text.get("begindata") or 0), int(text.get("enddata") or 0)),
        (header["data_start"], header["data_stop"]),
    ]
    excess = {start: stop + 1 - start - size for start, stop in stated if start}
    start = min(excess, key=lambda start: abs(excess[start]))
    if excess[start] < -1 or start + size > source.path.stat().st_size:
        raise ReadError(
            f"{source.name} is truncated: it announces {n_events:,} events but holds fewer. "
            "Copy or export it again."
        )
    if excess[start]:
        reading.note(
            f"The file's data offsets are off by {abs(excess[start]):,}, "
            f"so its stated number of events, {n_events:,}, was read."
        )
    limits.check_memory(source.name, size + 8 * n_events * len(bits))
    return np.fromfile(source.path, np.uint8, size, offset=start).reshape(n_events, -1)


def _byte_order(stated: str, name: str) -> str:
    order = [int(place) for place in stated.split(",")]
    if order not in (sorted(order), sorted(order, reverse=True)):
        raise ReadError(f"{name} has the obsolete byte order {stated}. Export it as FCS 3.")
    return "<" if order[0] == 1 else ">"


def _decode(
    events: np.ndarray, kinds: list[str], bits: list[int], ranges: np.ndarray, order: str
) -> np.ndarray:
    if set(kinds) in ({"F"}, {"D"}):
        floats = events.view(f"{order}f{bits[0] // 8}")
        return (
            floats
            if floats.dtype.isnative
            else floats.byteswap(inplace=True).view(floats.dtype.char)
        )
    values = np.empty((len(events), len(bits)), np.float32 if max(bits) <= 24 else np.float64)
    for channel, field in enumerate(np.split(events, np.cumsum(bits)[:-1] // 8, axis=1)):
        if kinds[channel] != "I":
            values[:, channel] = field.copy().view(f"{order}f{field.shape[1]}")[:, 0]
            continue
        padded = np.zeros((len(events), 8), np.uint8)
        padded[:, : field.shape[1]] = field if order == "<" else field[:, ::-1]
        # Bits above the channel's range are the instrument's own, says the standard.
        used = min(64, (int(ranges[channel]) - 1).bit_length()) if ranges[channel] > 1 else 64
        values[:, channel] = padded.view("<u8")[:, 0] & np.uint64(2**used - 1)
    return narrow(values)


def _spillover(
    text: dict[str, str], channels: list[str], names: pd.Index, reading: Reading
) -> dict[str, np.ndarray]:
    """The stored matrix, unless it changes nothing. It reads: n, n channels, n × n numbers."""
    stored = text.get("spillover") or text.get("spill") or text.get("comp")
    if not stored or stored == "0":
        return {}
    size, *fields = (field.strip() for field in stored.split(","))
    try:
        n = int(size)
        matrix = np.array(fields[-n * n :], float).reshape(n, n)
        listed_channels = fields[: -n * n]
        if not listed_channels and reading.follows("cytometry channels"):
            matrix = _as_spillover(matrix)
            listed_channels = _mixed_channels(channels, n)
        if np.array_equal(matrix, np.eye(n)):
            return {}
        at = [channels.index(f) if f in channels else int(f) - 1 for f in listed_channels]
        if len(set(at)) == n == np.linalg.matrix_rank(matrix):
            return {"spillover": matrix, "spillover_names": names[at].to_numpy()}
    except (ValueError, IndexError):
        pass
    reading.note(
        f"The stored compensation, {listed([stored])}, does not fit the channels and is not used."
    )
    return {}


def _as_spillover(matrix: np.ndarray) -> np.ndarray:
    """Turn a $COMP matrix into fractions of spill.

    Instruments fill $COMP with fractions or percentages, of the spill or of its inverse.
    """
    if np.abs(matrix).max() > 10:
        matrix = matrix / 100
    if not matrix.diagonal().any():
        matrix = matrix + np.eye(len(matrix))
    return np.linalg.inv(matrix) if matrix.sum() < matrix.trace() else matrix


def _mixed_channels(channels: list[str], n: int) -> list[str]:
    """Name the n channels that a $COMP matrix is for, or none if that is unclear.

    $COMP names no channels: it is for all of them, or for those of fluorescence.
    """
    names = np.array(channels)
    clock = np.char.lower(names) == "time"
    options = [names, names[~event_records(channels)], names[marker_channels(channels, channels)]]
    return next((list(option) for option in (*options, names[~clock]) if len(option) == n), [])
