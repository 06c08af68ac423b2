"""R's saved objects as arrays and frames. `rdata` parses the file; nothing in it is ever run."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sciviz_dash.io import limits
from sciviz_dash.io.errors import ReadError
from sciviz_dash.io.matrices import narrow
from sciviz_dash.io.sources import PlainFile

_LATIN_1 = 1 << 2


class RValue:
    """One object. Asking for a slot or an entry that it lacks gives an empty one, as NULL is."""

    def __init__(self, parsed: Any = None) -> None:
        while parsed is not None and parsed.referenced_object is not None:
            parsed = parsed.referenced_object
        self.parsed = parsed
        self.type = parsed.info.type.name if parsed is not None else "NILVALUE"

    def __bool__(self) -> bool:
        # An empty slot holds a special symbol.
        return self.type not in ("NILVALUE", "NIL", "SYM")

    def slot(self, name: str) -> "RValue":
        """A slot of an S4 object, or an attribute of any other."""
        slots = RValue(self.parsed.attributes) if self else RValue()
        return slots.entries().get(name, RValue())

    def entries(self) -> dict[str, "RValue"]:
        """The named items of a list, pair list or environment, or a Bioconductor list or frame."""
        if self.type == "LIST":
            return dict(self._pairs())
        if self.type == "ENV":
            lists = [self.parsed.value.frame, *(self.parsed.value.hash_table.value or ())]
            return {name: value for pairs in lists for name, value in RValue(pairs)._pairs()}
        if self.type == "S4":
            return (self.slot("listData") or self.slot(".xData")).entries()
        if self.type != "VEC":
            return {}
        names = self.slot("names").strings() or [""] * len(self.parsed.value)
        entries: dict[str, RValue] = {}
        for place, (name, item) in enumerate(zip(names, self.parsed.value, strict=True), 1):
            entries[name if name and name not in entries else f"{name or ''}{place}"] = RValue(item)
        return entries

    def entry(self, name: str) -> "RValue":
        return self.entries().get(name, RValue())

    @property
    def classes(self) -> list[Any]:
        return self.slot("class").strings()

    def strings(self) -> list[Any]:
        """The items of a character vector, with None for NA."""
        return [_text(item) for item in self.parsed.value] if self.type == "STR" else []

    def column(self) -> Any:
        """A vector or factor as an array for a frame, or None if this is neither."""
        if self.type == "STR":
            return np.array(self.strings(), object)
        if self.classes == ["Rle"] and (runs := self.slot("values").column()) is not None:
            return runs.repeat(self.slot("lengths").parsed.value)
        if self.type not in ("INT", "REAL", "LGL"):
            return None
        values = self.parsed.value
        gaps = np.ma.getmaskarray(values)
        if "factor" in self.classes:
            codes, levels = pd.factorize(np.array(self.slot("levels").strings(), object))
            of_cells = np.append(-1, codes)[np.ma.filled(values, 0)]
            return pd.Categorical.from_codes(of_cells, levels, "ordered" in self.classes)
        if not gaps.any():
            return np.asarray(values)
        nullable = pd.arrays.BooleanArray if self.type == "LGL" else pd.arrays.IntegerArray
        return nullable(values.data, gaps)

    def frame(self) -> pd.DataFrame:
        """A data.frame or DataFrame, without the columns that hold lists or matrices."""
        names = (self.slot("row.names") or self.slot("rownames")).strings()
        columns = {
            name: column
            for name, value in self.entries().items()
            if (column := value.column()) is not None and np.prod(value.shape[1:], dtype=int) == 1
        }
        return pd.DataFrame(columns, index=names or None)

    @property
    def shape(self) -> tuple[int, ...]:
        size = self.slot("Dim") or self.slot("dim")
        return tuple(map(int, size.parsed.value)) if size else ()

    @property
    def is_matrix(self) -> bool:
        in_memory = self.type in ("INT", "REAL", "LGL") or self.slot("x") or self.slot("i")
        return len(self.shape) == 2 and bool(in_memory)

    def names(self, axis: int) -> list[Any]:
        """The names of a matrix's rows (axis 0) or columns (axis 1)."""
        both = self.slot("Dimnames") or self.slot("dimnames")
        return RValue(both.parsed.value[axis]).strings() if both else []

    def matrix(self) -> Any:
        """A base matrix or one of the Matrix package, as R has it: genes are usually its rows."""
        if self.type != "S4":
            return _numbers(self).reshape(self.shape, order="F")
        i, j, p = (slot.parsed.value if slot else None for slot in map(self.slot, "ijp"))
        values = _numbers(self.slot("x")) if self.slot("x") else np.ones(len(i), np.float32)  # type: ignore[arg-type]
        if i is None and j is None:
            return values.reshape(self.shape, order="F")
        if p is None:
            return sparse.csc_matrix((values, (i, j)), self.shape)
        layout, indices = (sparse.csc_matrix, i) if j is None else (sparse.csr_matrix, j)
        matrix = layout((values, indices, p), self.shape)
        matrix.check_format(full_check=True)
        return matrix

    def _pairs(self) -> Iterator[tuple[str, "RValue"]]:
        link = self
        while link.type == "LIST":
            first, rest = link.parsed.value
            if link.parsed.tag is not None:
                yield _text(RValue(link.parsed.tag).parsed.value), RValue(first)
            link = RValue(rest)


def saved_objects(source: PlainFile) -> dict[str, RValue]:
    """The one object of an .rds file, or each of an .rda file's by its name."""
    from sciviz_dash.io.r_parser import parse

    # The file, the parser's copy of it, and the arrays.
    limits.check_memory(source.name, 3 * source.path.stat().st_size)
    content = source.path.read_bytes()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about tags on parts that are not needed
        try:
            top = RValue(parse(content))
        except NotImplementedError as error:
            raise ReadError(
                f"{source.name} is damaged, or holds a kind of R object that cannot be read. In R, "
                "save just the data again: for Seurat, saveRDS(DietSeurat(x), file)."
            ) from error
    return top.entries() if content.startswith(b"RD") else {source.stem: top}


def _text(item: Any) -> Any:
    encoding = "latin-1" if item.info.gp & _LATIN_1 else "utf-8"
    return None if item.value is None else item.value.decode(encoding, "replace")


def _numbers(vector: RValue) -> np.ndarray:
    return narrow(np.ma.filled(vector.parsed.value.astype(float, copy=False), np.nan))
