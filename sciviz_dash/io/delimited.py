"""CSV, TSV and other delimited text, parsed by Arrow in blocks."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sciviz_dash.io import limits, numbers
from sciviz_dash.io.errors import ReadError, counted, listed
from sciviz_dash.io.grid import Grid, text
from sciviz_dash.io.header import find_header
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.text import LONGEST_LINE, checked_lines, find_delimiter, normalised, split

_BLOCK = 1 << 22


def read_delimited(
    name: str,
    open_file: Callable[[], TextIO],
    reading: Reading,
    *,
    from_sheet: bool = False,
    labels: bool = False,
) -> Grid:
    """Open delimited text as a grid, finding its delimiter, header and decimal mark.

    Text `from_sheet` has tabs and decimal points. Of one column of `labels`, blanks are kept.
    """
    with open_file() as file:
        head = dict(_head(file, name))
    if not head:
        raise ReadError(f"{name} is empty.")
    lines = list(head.values())
    places = list(head)
    if re.match(r"\s*(<[!?a-zA-Z]|\{\s*\"|version https://git-lfs)", lines[0]):
        raise ReadError(
            f"{name} is not a data table: it starts with {listed([lines[0].strip()])}. "
            "If it was downloaded, this may be the web page or pointer rather than the file."
        )
    delimiter = "\t" if from_sheet else find_delimiter(lines)
    reading.format = reading.format or {"\t": "TSV", ",": "CSV", ";": "CSV"}.get(delimiter, "Text")
    header = find_header([split(line, delimiter) for line in lines])
    limits.check_columns(name, header.width)
    if header.titles:
        titles = [line.strip(f"\n {delimiter}") for line in lines[: header.titles]]
        reading.note(
            f"Skipped {counted(header.titles, 'line')} above the table: {listed(titles, 2)}."
        )
    names = header.names or [""] * header.width
    skip = places[header.titles] + (header.names is not None)
    # Every block costs something per column, so wide tables get more than a few rows at a time.
    size = min(max(_BLOCK, 200 * len(lines[-1])), LONGEST_LINE // 2)
    body = _Body(name, open_file, reading, delimiter, names, skip, size, labels and len(names) == 1)
    first = next(body.batches(), None)
    if first is None:
        raise ReadError(f"{name} has a header but no rows of values below it.")
    columns = first[:2000].select(range(0, len(names), max(1, len(names) // 100))).columns
    ask = not (from_sheet or labels or delimiter == ",")
    decimal = numbers.choose_decimal(columns, name, reading, ask=ask)
    batches = (lambda: iter([first])) if body.is_single_block else body.batches
    return Grid(name, names, first, batches, decimal, has_header=header.names is not None)


def _head(file: TextIO, name: str) -> Iterator[tuple[int, str]]:
    """The first lines that hold something, with their positions."""
    count = 0
    size = 0
    comments = 0
    for place, line in enumerate(checked_lines(file, name)):
        if _is_blank(line):
            continue
        # Comments can run to many lines, so do not count among the first lines.
        if line.startswith("#") and comments < 1000 and len(line) < 1 << 20:
            comments += 1
        else:
            count += 1
            size += len(line)
        yield place, line
        if count >= 50 or (count >= 6 and size > 1 << 18):
            return


def _is_blank(line: str) -> bool:
    return not line.strip(' \t\n,;|"\x1a\u00a0')


@dataclass
class _Body:
    """The rows below the header, every field as text."""

    name: str
    open_file: Callable[[], TextIO]
    reading: Reading
    delimiter: str
    names: list[str]
    skip: int
    size: int
    keep_blanks: bool
    is_single_block: bool = False
    bad: Any = None  # the row that stopped the parser

    def batches(self) -> Iterator[pa.RecordBatch]:
        keys = [str(i) for i in range(len(self.names))]
        parse = pa.csv.ParseOptions(
            delimiter=self.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=not self.keep_blanks,
            invalid_row_handler=self._odd_row,
        )
        convert = pa.csv.ConvertOptions(
            column_types=dict.fromkeys(keys, pa.string()),
            check_utf8=False,
            null_values=[""],
            strings_can_be_null=True,
        )
        for block in self._blocks():
            data = block.encode()
            read = pa.csv.ReadOptions(
                column_names=keys, block_size=len(data) + 1, use_threads=False
            )
            try:
                table = pa.csv.read_csv(pa.py_buffer(data), read, parse, convert)
            except pa.ArrowInvalid as error:
                raise self._ragged() if self.bad else error from None
            for batch in table.to_batches():
                if len(batch := batch if self.keep_blanks else self._data_rows(batch)):
                    yield batch

    def _blocks(self) -> Iterator[str]:
        """Yield the text in blocks of whole rows. A line break inside quotes does not end a row."""
        with self.open_file() as file:
            for _ in islice(file, self.skip):
                pass
            block = file.read(self.size)
            self.is_single_block = len(block) < self.size
            while block := block + file.readline(LONGEST_LINE):
                if '"' in block and block.count('"') % 2:
                    block = self._close_quote(block, file)
                if self.delimiter == " ":
                    block = re.sub("  +", " ", f"\n{block}\n").replace("\n ", "\n")
                    block = block.replace(" \n", "\n")
                elif '"' in block and ' "' in block:
                    block = block.replace(f'{self.delimiter} "', f'{self.delimiter}"')
                yield normalised(block)
                block = file.read(self.size)

    def _close_quote(self, block: str, file: TextIO) -> str:
        for line in islice(checked_lines(file, self.name), 100):
            block += line
            if line.count('"') % 2:
                return block
        opening = re.search(rf'(^|[\n{self.delimiter}])"[^"\n{self.delimiter}][^"]*\Z', block)
        if opening:
            raise ReadError(
                f"In {self.name}, the quote at {listed(opening[0][1:].splitlines()[:1])} "
                "is never closed. The file may be truncated."
            )
        return block

    def _odd_row(self, row: Any) -> str:
        line = row.text.strip()
        if _is_blank(line):
            return "skip"
        if line.startswith("#") or (row.actual_columns == 1 and " " in line and len(line) < 200):
            self._skipped([line])
            return "skip"
        self.bad = row
        return "error"

    def _ragged(self) -> ReadError:
        start = self.bad.text[:200]
        with self.open_file() as file:
            lines = enumerate(checked_lines(file, self.name), 1)
            line_numbers = (i for i, line in lines if line.rstrip("\n") == self.bad.text)
            number = next(line_numbers, None)
        return ReadError(
            f"In {self.name}, {f'line {number:,}' if number else 'a line'} "
            f"({listed([start])}) has {counted(self.bad.actual_columns, 'field')} where the table "
            f"has {len(self.names):,}. The file may be truncated, or the line may need correcting."
        )

    def _data_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Drop the rows that are empty, only a remark, or the header again."""
        first = text(batch.column(0))
        blank = np.arange(len(batch))
        header = np.arange(len(batch) if any(self.names) else 0)
        for i, heading in enumerate(self.names):
            if i:
                blank = _holding(batch.column(i), blank, "")
            header = _holding(batch.column(i), header, heading)
            if not len(blank) and not len(header):
                return batch
        lone = dict(zip(blank, first.take(blank).to_pylist(), strict=True))
        # A lone id is a cell without values; a lone sentence is a remark.
        remarks = [i for i, field in lone.items() if len(self.names) > 1 and _is_remark(field)]
        if remarks:
            self._skipped([lone[i] for i in remarks])
        if len(header):
            self.reading.note("Skipped the header where it is repeated inside the table.")
        keep = np.ones(len(batch), bool)
        keep[[*(i for i, field in lone.items() if not field), *remarks, *header]] = False
        return batch.filter(keep)

    def _skipped(self, lines: list[str]) -> None:
        if len(self.reading.notes) < 20:
            self.reading.note(f"Skipped text that is not a row of the table: {listed(lines, 3)}.")
        else:
            self.reading.note("Skipped further text that is not part of the table.")


def _is_remark(field: str) -> bool:
    return field.startswith("#") or field.count(" ") > 1 or ": " in field


def _holding(column: pa.Array, rows: np.ndarray, value: str) -> np.ndarray:
    """Those of the rows in which the column has this value."""
    if not len(rows):
        return rows
    fields = column if len(rows) == len(column) else column.take(rows)
    return rows[np.asarray(pa.compute.equal(text(fields), value))]
