"""A sample sheet: a table with one row for each sample, joined to that sample's cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import is_class_name, is_sample_name, plain
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.formats import DATA_EXTENSIONS
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.tidy import set_aside, unique
from sciviz_dash.ordering import by_name

MAX_SAMPLES = 10_000
# With more rows than a sample has lanes, a table is about its cells.
_MOST_ROWS_A_SAMPLE = 32
# What a sheet may leave on, or take off, a file's name.
_EXTENSIONS = rf"(\.({DATA_EXTENSIONS}|h5|hdf5|txt|zip|tar|tgz|gz|bz2|xz))+$"
_ROW_NUMBER = -1


@dataclass(frozen=True)
class _Groups:
    """One way to divide the cells: by an annotation, or by where each came from."""

    column: str | None
    names: list[str]
    codes: np.ndarray
    origin: str = "the file names"


@dataclass(frozen=True)
class Match:
    """How a sheet's rows pair with groups of cells.

    `rows` has the sheet's row for each of the groups, or -1. `key` is the column of names. The
    columns in `of_runs` differ between the rows of one sample, and are not in `sheet`.
    """

    sheet: pd.DataFrame
    key: int
    groups: _Groups
    rows: np.ndarray
    of_runs: tuple[int, ...] = ()


def match_sheet(grid: Grid, adata: AnnData) -> Match | None:
    """How the table names the samples, or None if it is not a sheet of these samples."""
    sheet = _fields(grid, adata)
    if sheet is None:
        return None
    if aggregated := _match_aggregation(grid, sheet, adata):
        return aggregated
    by_key = {key: _row_for_each(sheet, key, grid, adata) for key in sheet}
    matches = [
        Match(table, key, groups, rows, tuple(sheet.columns.difference(table.columns)))
        for groups in _groupings(adata)
        for key, table in by_key.items()
        if table is not None
        and _could_name(grid.columns[key], table[key], groups)
        and ((rows := _locate(groups.names, list(table[key]))) >= 0).any()
    ]

    def merit(match: Match) -> tuple[int, bool, bool]:
        heading = grid.columns[match.key]
        same_heading = plain(heading) == plain(match.groups.column)
        return len(set(match.rows) - {-1}), same_heading, is_sample_name(heading)

    def convincing(match: Match) -> bool:
        """Whether a match is more than chance.

        A few short names match by chance, unless the headings say that they are meant to.
        """
        n_matched, same_heading, of_samples = merit(match)
        meant = same_heading or (of_samples and is_sample_name(match.groups.column or "file"))
        whole_file = match.groups.column is None and len(match.groups.names) == 1
        return meant or whole_file or n_matched > max(1, min(len(sheet), len(match.rows)) / 2)

    return max(filter(convincing, matches), key=merit, default=None)


def add_sheet(grid: Grid, match: Match, adata: AnnData) -> str:
    """Put the sheet's columns into `.obs`, and return a note on what matched and what did not."""
    reading = Reading()
    table = grid.whole().take(match.sheet.index.to_numpy())
    wanted = [i for i in match.sheet if i != match.key and _says_something(grid, match.sheet, i)]
    if not wanted:
        raise ReadError(f"{grid.name} names the samples, but has no other column.")
    headings = pd.Index([grid.columns[i] or f"column {i + 1}" for i in wanted])
    row_of_cell = np.append(match.rows, -1)[match.groups.codes]
    added = []
    for name, i in zip(unique(headings, "column name", reading), wanted, strict=True):
        values = grid.annotation(_with_gaps(table.column(i), match.sheet[i]))
        if len(lacking := _samples_without(values, match)):
            reading.note(f"It gives no “{name}” for {listed(lacking, 4)}.")
        column = _for_cells(values, row_of_cell, adata)
        added.append(_put(adata, name, column, reading))
    about = adata.uns.setdefault("sciviz", {})
    about["sample_columns"] = list(dict.fromkeys([*about.get("sample_columns", ()), *added]))
    about["sheet_columns"] = added
    return " ".join([*_account(grid, match, added), *reading.notes])


def looks_like_sheet(grid: Grid, adata: AnnData) -> bool:
    """Whether a table that matches nothing was still meant to list samples rather than cells."""
    few_rows = 2 * len(grid.first_rows) <= adata.n_obs
    return few_rows and is_sample_name(grid.columns[0])


def mismatch(grid: Grid, adata: AnnData) -> ReadError:
    """Why a table cannot be a sheet of these samples."""
    key = next((i for i, name in enumerate(grid.columns) if is_sample_name(name)), 0)
    names = pd.Series(text(grid.first_rows.column(key)).to_pylist())
    known = [groups for groups in _groupings(adata) if is_sample_name(groups.column or "file")]
    repeated = list(names[names.duplicated() & (names != "")].unique())
    if repeated and any((_locate(groups.names, repeated) >= 0).any() for groups in known):
        return ReadError(
            f"{grid.name} has rows that disagree about {listed(repeated)}. "
            "A sample sheet has one row for each sample."
        )
    ours = f"the data has {listed(known[0].names, 3)}" if known else "the data has no samples"
    return ReadError(
        f"No column of {grid.name} names the samples. It has {listed(names, 3)}, while {ours}."
    )


def _fields(grid: Grid, adata: AnnData) -> pd.DataFrame | None:
    """The distinct rows as text, unless there are too many for samples."""
    n_rows = 0
    for batch in grid.batches():
        n_rows += len(batch)
        if n_rows > MAX_SAMPLES or n_rows >= adata.n_obs:
            return None
    columns = [text(column).to_pandas() for column in grid.whole().columns]
    fields = pd.concat(columns, axis=1, ignore_index=True)
    return fields.mask(fields.isin(conventions.NOT_GIVEN), "").drop_duplicates()


def _row_for_each(sheet: pd.DataFrame, key: int, grid: Grid, adata: AnnData) -> pd.DataFrame | None:
    """Give the sheet one row for each name in a column, or None if its rows disagree.

    A sequencing facility lists a sample once for each lane, with other file names every time.
    """
    named = sheet[sheet[key] != ""]
    sizes = named[key].value_counts()
    if named[key].is_unique:
        return sheet
    is_of_cells = sizes.max() > _MOST_ROWS_A_SAMPLE or 2 * len(sheet) > adata.n_obs
    if is_of_cells or not is_sample_name(grid.columns[key]):
        return None
    n_values = named.mask(named == "").groupby(key).nunique()
    differing = n_values.columns[n_values.max() > 1]
    for column in differing:
        heading = grid.columns[column]
        in_every_sample = (n_values.loc[sizes.index[sizes > 1], column] > 1).all()
        by_design = in_every_sample and (sizes > 1).sum() > 1 and not is_class_name(heading)
        if not (by_design or re.fullmatch(conventions.OF_A_RUN, plain(heading))):
            return None
    # What is written only on a sample's first row holds for the sample.
    agreed = named.drop(columns=differing)
    fullest = (agreed != "").sum(axis=1).groupby(agreed[key], sort=False).idxmax()
    return agreed.loc[fullest]


def _match_aggregation(grid: Grid, sheet: pd.DataFrame, adata: AnnData) -> Match | None:
    """Match Cell Ranger's aggregation.csv, whose row N has the barcodes that end in -N."""
    headings = [plain(heading) for heading in grid.columns]
    paths = [i for i, name in enumerate(headings) if name in conventions.AGGREGATED_FILES]
    if not paths:
        return None
    endings = adata.obs_names.str.extract(r"[ACGT]-(\d+)$", expand=False)
    codes, numbers = pd.factorize(endings.astype(float), sort=True)
    if (codes < 0).any() or len(numbers) < 2 or not np.isin(numbers - 1, range(len(sheet))).all():
        return None
    rows = np.asarray(numbers, int) - 1
    groups = _Groups(None, list(sheet[0].iloc[rows]), codes, "the barcodes' endings")
    numbered = sheet.drop(columns=paths)
    numbered[_ROW_NUMBER] = sheet[0]
    return Match(numbered, _ROW_NUMBER, groups, rows)


def _groupings(adata: AnnData) -> Iterator[_Groups]:
    for name, column in adata.obs.items():
        codes, values = pd.factorize(column)
        if len(values) <= min(MAX_SAMPLES, adata.n_obs / 2):
            yield _Groups(str(name), [str(value) for value in values], codes)
    about = adata.uns.get("sciviz", {})
    if paths := list(about.get("sample_paths", ())):
        codes = np.repeat(range(len(paths)), about["sample_sizes"])
        yield _Groups(None, paths, codes)


def _could_name(heading: str, fields: pd.Series, groups: _Groups) -> bool:
    names = fields[fields != ""]
    if re.match("cell(?!_?(type|line))|barcode|event|spot", plain(heading)):
        return False
    if not names.str.fullmatch(r"[-+\d.,]+").all():
        return True
    # Numbers match any numbered thing, so the headings have to agree as well.
    of_files = groups.column in (None, "sample") and is_sample_name(heading)
    return of_files or _subject(heading) == _subject(groups.column)


def _subject(heading: str | None) -> str:
    return re.sub(r"_?(id|no|number|name)$", "", plain(heading))


def _loosely(name: str) -> str:
    """Spell a name without extension, letter case, punctuation or the zeros that pad a number."""
    name = re.sub(_EXTENSIONS, "", name.strip(), flags=re.IGNORECASE)
    name = re.sub(conventions.STANDARD_NAMES, "", name) or name
    name = re.sub(r"^(\d+)\.0+$", r"\1", name)
    # A sign is part of a name: "CD4+" and "CD4-" are different samples.
    words = re.findall(r"[^\W\d_]+|\d+|\+|-$", name.casefold())
    return " ".join(word.lstrip("0") or "0" for word in words)


def _file_name(name: str) -> str:
    return _loosely(re.split(r"[/\\]", name)[-1])


_SPELLINGS: list[Callable[[str], str]] = [str.strip, _loosely, _file_name]


def _locate(names: list[str], keys: list[str]) -> np.ndarray:
    """Each name's place among the keys, or -1. The plainest spelling that is unambiguous wins."""
    located = np.full(len(names), -1)
    for spell in _SPELLINGS:
        ours = pd.Series(map(spell, names))
        theirs = pd.Series(range(len(keys)), list(map(spell, keys)))
        usable = ~theirs.index.duplicated(keep=False) & (theirs.index != "") & ~theirs.isin(located)
        places = theirs[usable].reindex(ours, fill_value=-1).to_numpy()
        # "Ctrl" and "ctrl" are one sample, but two files of one name are not.
        ambiguous = ours.duplicated(keep=False) & (spell is _file_name)
        located = np.where((located < 0) & ~ambiguous, places, located)
    return located if (located >= 0).any() else _within(names, keys)


def _within(names: list[str], keys: list[str]) -> np.ndarray:
    """Match "GSM1" to "GSM1_liver", and "ctrl/a" to "study/ctrl/a", where each has one partner."""
    unmatched = np.full(len(names), -1)
    if len(names) * len(keys) > 1_000_000:
        return unmatched
    ours = [f" {_loosely(name)} " for name in names]
    theirs = [f" {_loosely(key)} " for key in keys]
    # A lone letter or number is part of too many names to mean anything.
    telling = [bool(re.search(r"[^\W\d]", key)) and len(key) > 4 for key in theirs]
    inside = np.array([[key in name for key in theirs] for name in ours]) & np.array(telling)
    inside &= (inside.sum(axis=0) == 1) & (inside.sum(axis=1, keepdims=True) == 1)
    if 2 * inside.sum() <= max(2, min(len(names), len(keys))):
        return unmatched
    return np.where(inside.any(axis=1), inside.argmax(axis=1), -1)


def _says_something(grid: Grid, sheet: pd.DataFrame, place: int) -> bool:
    row_numbers = not grid.columns[place] and place == 0 and sheet[place].str.isdigit().all()
    return (sheet[place] != "").any() and not row_numbers


def _with_gaps(column: pa.ChunkedArray, fields: pd.Series) -> pa.ChunkedArray:
    """Blank a column wherever its text says that there is no value."""
    rows = np.arange(len(fields))
    return column.take(pa.array(rows, mask=(fields == "").to_numpy()))


def _samples_without(values: pd.Series, match: Match) -> np.ndarray:
    lacking = np.append(values.isna().to_numpy(), False)[match.rows]
    return np.array(match.groups.names, object)[lacking]


def _for_cells(column: pd.Series, rows: np.ndarray, adata: AnnData) -> pd.Series:
    if column.dtype == object:
        column = column.astype(pd.CategoricalDtype(by_name(set(column) - {""})))
    if pd.api.types.is_integer_dtype(column) and (rows < 0).any():
        column = column.astype("Int64")  # so that batch 1 does not become 1.0
    column = column.reindex(rows).set_axis(adata.obs_names)
    return column.cat.remove_unused_categories() if column.dtype == "category" else column


def _put(adata: AnnData, name: str, column: pd.Series, reading: Reading) -> str:
    """Put one of the sheet's columns into `.obs`, and return its name there.

    The sheet has the last word, and a column that it contradicts stays under another name.
    """
    obs = adata.obs
    if name in obs:
        stated = column.notna()
        if obs[name][stated].astype(str).equals(column[stated].astype(str)):
            return name
        if name == "sample":  # ties each cell to its file
            return _put(adata, "sheet_sample", column, reading)
        if obs[name].dtype == "category" and column.dtype == "category":
            column = _in_order_of(obs[name].dtype, column)
        reading.note(f"The data's own “{name}” differs, and is now “{set_aside(obs, name)}”.")
    obs[name] = column
    return name


def _in_order_of(levels: pd.CategoricalDtype, column: pd.Series) -> pd.Series:
    """Keep the data's order of levels where a sheet only moves samples between them."""
    if column.cat.ordered or not column.cat.categories.isin(levels.categories).all():
        return column
    ordered = column.cat.set_categories(levels.categories, levels.ordered)
    return ordered.cat.remove_unused_categories()


def _account(grid: Grid, match: Match, added: list[str]) -> Iterator[str]:
    names = np.array(match.groups.names, object)
    matched = match.rows >= 0
    ours = f"“{match.groups.column}”" if match.groups.column else match.groups.origin
    yield (
        f"Read {grid.name} as a sample sheet, with {listed(added)}. "
        f"Matched {matched.sum():,} of {counted(len(names), 'sample')} in {ours}."
    )
    if not matched.all():
        yield f"It has no row for {listed(names[~matched])}."
    if match.of_runs:
        headings = listed(grid.columns[i] for i in match.of_runs)
        yield f"A sample has several rows, which differ in {headings}. That is left out."
    keys = match.sheet[match.key].to_numpy()
    if len(unused := np.delete(keys, match.rows[matched])):
        yield f"{counted(len(unused), 'row')} matched no sample: {listed(unused)}."
