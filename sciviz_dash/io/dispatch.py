"""`read`: hand each sample to the reader for its content, and merge the results."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from anndata import AnnData

from sciviz_dash.io.annotations import STATED_LABEL, guess_label
from sciviz_dash.io.companions import add_table, role_of
from sciviz_dash.io.errors import NoMeasurements, ReadError, explained, listed
from sciviz_dash.io.folders import add_folder_columns
from sciviz_dash.io.formats import FORMATS, UNREAD, read_contents, refusal
from sciviz_dash.io.label_table import add_label_table
from sciviz_dash.io.merge import merge
from sciviz_dash.io.modalities import mark_modalities
from sciviz_dash.io.reading import Computed, Reading
from sciviz_dash.io.releases import RELEASES
from sciviz_dash.io.roles import PANEL
from sciviz_dash.io.sample_files import TABLES, SampleFiles
from sciviz_dash.io.samples import find_samples, sample_names
from sciviz_dash.io.sizing import are_large
from sciviz_dash.io.sources import PathLike, opened
from sciviz_dash.io.tidy import tidy


def read(
    path_or_paths: PathLike | Sequence[PathLike],
    *,
    features_in: str | None = None,
    genome: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    annotations: Sequence[str] = (),
    features: Sequence[str] = (),
    join: str | None = None,
    conventions: str | None = None,
    object: str | None = None,
    label: str | None = None,
    computed: Computed | None = None,
) -> AnnData:
    """Read a file, a folder or several of them: cells in rows, values as stored.

    Parameters
    ----------
    path_or_paths
        Several samples are merged, and named in ``obs["sample"]``. A label table or a sample
        sheet among them is joined to their cells.
    features_in
        "rows" or "columns", for a table. By default the names on each decide.
    genome, sheet, object
        Which to read, of a 10x file, a workbook or an R file that has several. R objects of
        different cells are otherwise merged as samples.
    label
        The column of classes, in place of the guess.
    decimal
        The decimal mark of a text table, "." or ",".
    annotations, features
        Table columns that go to ``.obs``, or to ``X``, whatever they look like.
    join
        "position" allows a label table that has no matching cell ids to be joined in order.
    conventions
        "0.2" reads files as that release did. "basic" takes every matrix for a sample and every
        channel for a feature, as they are named.
    computed
        The dashboard gives this, to leave large matrices on disk. Without it all are loaded.

    Returns
    -------
    AnnData whose ``uns["sciviz"]`` has the "format", "notes" on all that was guessed or skipped,
    the "options" used and the "choices" for each.

    Raises
    ------
    ReadError
        With a message for the user and, if an option would settle it, its ``choices``.
    """
    paths = [path_or_paths] if isinstance(path_or_paths, str | os.PathLike) else path_or_paths
    asked = {"features_in": features_in, "genome": genome, "sheet": sheet, "decimal": decimal}
    asked |= {"conventions": conventions, "object": object}
    reading = Reading({**asked, "join": join}, annotations, features)
    if conventions:
        reading.choose("conventions", RELEASES[::-1], None)
    with opened(list(paths), reading) as sources:
        files = find_samples(sources, reading)
        if computed and not are_large(files.samples):
            computed = None
        readings = {own: Reading(asked, annotations, features, computed) for own in files.samples}
        parts = _read_data(readings, files.skipped)
        with_data = {sample.file for sample in parts}
        certain = [file for file in files.samples if file not in with_data]
        tables = [t for t in (*certain, *files.tables) if not _add_to_own_sample(t, parts, reading)]
        adata = _as_one(parts, readings, reading)
        skipped = [*files.skipped, *_add_tables(tables, certain, adata, reading)]
    if reading.follows("modalities"):
        mark_modalities(adata, reading)
    _name_label(adata, label)
    if skipped:
        reading.note(f"Skipped other files: {listed(sample.path for sample in skipped)}.")
    adata.uns["sciviz"] |= reading.record()
    return adata


def _read_data(
    readings: dict[SampleFiles, Reading], skipped: list[SampleFiles]
) -> dict[SampleFiles, AnnData]:
    """Read every sample, but for those that turn out to be label tables or sample sheets."""
    parts: dict[SampleFiles, AnnData] = {}
    refusals = []
    for sample, reading in readings.items():
        try:
            parts |= _read_file(sample, reading)
        except NoMeasurements as error:
            refusals.append(error)
    if not parts:
        unread = [file for file in skipped if file.kind in UNREAD]
        raise refusal(unread[0]) if unread else refusals[0]
    largest = max(parts.values(), key=lambda part: part.n_obs * part.n_vars)
    return {
        sample: part
        for sample, part in parts.items()
        if sample.kind not in (*TABLES, "rds")
        or sample.member
        or not _only_describes(part, largest)
    }


def _only_describes(table: AnnData, data: AnnData) -> bool:
    """Whether a table that was read as data only describes the cells or samples of `data`.

    Numbers under a heading such as "No." or "BMI" pass for a few features.
    """
    if table.var_names.isin(data.var_names).any():
        return False
    few_features = 2 * table.n_vars <= data.n_vars
    few_rows = 2 * table.n_obs <= data.n_obs and table.n_vars <= PANEL
    return few_rows or (few_features and guess_label(table.obs) is not None)


def _as_one(
    parts: dict[SampleFiles, AnnData], readings: dict[SampleFiles, Reading], reading: Reading
) -> AnnData:
    """The samples merged, with a record of where each came from."""
    by_folders = reading.follows("pipeline folders")
    named = list(parts) if by_folders else [*readings, *(s for s in parts if s.member)]
    names = dict(zip(named, sample_names(named, reading), strict=True))
    reading.include({names[sample]: readings[sample.file] for sample in parts})
    places = [sample.telling_place(reading) for sample in parts]
    sizes = [part.n_obs for part in parts.values()]
    if len(parts) == 1:
        (adata,) = parts.values()
    else:
        by_name = {names[sample]: part for sample, part in parts.items()}
        with explained(listed(by_name), "one data set"):
            adata = tidy(merge(by_name, reading), listed(by_name), reading)
    columns = add_folder_columns(adata, places, sizes, reading) if by_folders else []
    adata.uns["sciviz"] = {
        "sample_paths": ["/".join(place) for place in places],
        "sample_sizes": sizes,
        "sample_columns": columns,
    }
    return adata


def _add_to_own_sample(
    table: SampleFiles, parts: dict[SampleFiles, AnnData], reading: Reading
) -> bool:
    """Join a label table that lies in one sample's folder, or starts with that sample's name."""
    if not reading.follows("companion tables") or len(parts) == 1:
        return False
    path = "/".join(table.telling_place(reading)).lower()
    starts = {sample: "/".join(sample.telling_place(reading)).lower() for sample in parts}
    named = [s for s, start in starts.items() if re.match(re.escape(start) + "[/_. -]", path)]
    beside = [s for s in parts if table.source.folder and table.source.folder == s.source.folder]
    owners = [parts[sample] for sample in named or beside]
    with suppress(ReadError):
        if len(owners) == 1 and role_of(table.source, owners[0]) == "label_table":
            add_label_table(table.source, owners[0], reading)
            return True
    return False


def _name_label(adata: AnnData, asked: str | None) -> None:
    """Record which column holds the labels: the one asked for, or else an export's own.

    An export names the labels that its user had on screen.
    """
    if asked is not None and asked not in adata.obs:
        raise ReadError(f"There is no column “{asked}”, only {listed(adata.obs.columns)}.")
    if (name := asked or str(adata.uns.get("sciviz_labels", ""))) in adata.obs:
        adata.obs.attrs[STATED_LABEL] = name


def _add_tables(
    waiting: list[SampleFiles], certain: list[SampleFiles], adata: AnnData, reading: Reading
) -> list[SampleFiles]:
    """Join the tables, and return those that were only found nearby and do not fit."""
    # Twice, since a sheet may name the samples that only a label table gives.
    for last_try in False, True:
        failed = []
        for table in waiting:
            try:
                if table in certain or role_of(table.source, adata):
                    add_table(table.source, adata, reading)
                else:
                    failed.append(table)
            except ReadError as error:
                if last_try and table in certain and (table.source.named or error.choices):
                    raise
                if last_try:
                    reading.note(f"{table.path} is not used. {error}")
                else:
                    failed.append(table)
        waiting = failed
    return waiting


def _read_file(file: SampleFiles, reading: Reading) -> dict[SampleFiles, AnnData]:
    """Read each sample that a file holds."""
    name = file.source.name
    description = FORMATS[file.kind].description if file.kind in FORMATS else "a file"
    samples = {}
    with explained(name, description):
        for member, adata in read_contents(file, reading).items():
            adata.uns.pop("sciviz", None)  # from an earlier export
            samples[replace(file, member=member)] = tidy(adata, name, reading)
    return samples
