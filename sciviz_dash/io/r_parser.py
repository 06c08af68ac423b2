"""`rdata`'s parser, taught to pass over the parts of an object that it does not know.

Seurat objects keep functions, environments and raw bytes beside their data. None of that is needed,
but the data lies behind it. The layout is that of serialize.c in R's source.
"""

import struct
from typing import Any

from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, RObjectType
from rdata.parser._ascii import ParserASCII
from rdata.parser._binary import ParserBinary
from rdata.parser._parser import Parser
from rdata.parser._xdr import ParserXDR

_WEAK_REFERENCE, _RAW = 23, 24
_PERSISTENT, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 247, 248, 250, 252
_UNKNOWN = {_WEAK_REFERENCE, _RAW, _PERSISTENT, _PACKAGE, _BASE_NAMESPACE, _UNBOUND}
_HAS_ATTRIBUTES = 1 << 9
# Within byte code.
_CODE, _REPEAT, _FIRST_OF_REPEATS = 21, 243, 244
_CALLS = (2, 6)
_CALLS_WITH_ATTRIBUTES = (239, 240)
_BIG_ENDIAN = struct.Struct(">i")


class _Tolerant(Parser):
    _put_back: int | None = None

    def parse_int(self) -> int:
        number, self._put_back = self._put_back, None
        return self._next_int() if number is None else number

    def _next_int(self) -> int:
        return super().parse_int()

    def _skip_bytes(self, length: int) -> None:
        self.parse_string(length)

    def parse_R_object(self, reference_list: Any = None, *_: Any, **__: Any) -> RObject:
        references = [] if reference_list is None else reference_list
        flags = self.parse_int()
        kind = flags & 0xFF
        if kind not in _UNKNOWN:
            self._put_back = flags
            return super().parse_R_object(references)
        info = RObjectInfo(RObjectType.NILVALUE, False, False, False, 0, 0)
        nothing = RObject(info, None, None)
        if kind == _RAW:
            self._skip_bytes(self.parse_int())
        if kind in (_PERSISTENT, _PACKAGE):
            self.parse_int()
            self._parse_vector_value(references)
        if kind in (_PERSISTENT, _PACKAGE, _WEAK_REFERENCE):
            references.append(nothing)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(references)
        return nothing

    def _parse_bytecode(self, reference_list: Any, *_: Any) -> Any:  # type: ignore[override]
        self.parse_int()  # how many calls are repeated
        self._skip_code(reference_list)

    def _skip_code(self, references: list[RObject]) -> None:
        self.parse_R_object(references)
        for _ in range(self.parse_int()):
            self._skip_constant(references)

    def _skip_constant(self, references: list[RObject]) -> None:
        kind = self.parse_int()
        if kind == _FIRST_OF_REPEATS:
            self.parse_int()
            kind = self.parse_int()
        if kind == _CODE:
            self._skip_code(references)
        elif kind == _REPEAT:
            self.parse_int()
        elif kind in (*_CALLS, *_CALLS_WITH_ATTRIBUTES):
            if kind in _CALLS_WITH_ATTRIBUTES:
                self.parse_R_object(references)
            self.parse_R_object(references)  # the tag
            self._skip_constant(references)
            self._skip_constant(references)
        else:
            self.parse_R_object(references)


class _Portable(_Tolerant, ParserXDR):
    def _next_int(self) -> int:
        """Read an integer quickly: every name takes two, and `rdata` makes an array for each."""
        return int(_BIG_ENDIAN.unpack(self.file.read(4))[0])


class _Native(_Tolerant, ParserBinary):
    pass


class _Text(_Tolerant, ParserASCII):
    def _skip_bytes(self, length: int) -> None:
        for _ in range(length):
            self._readline()


_LAYOUTS: dict[bytes, type[_Portable | _Native | _Text]] = {
    b"X": _Portable,
    b"B": _Native,
    b"A": _Text,
}


def parse(content: bytes) -> RObject:
    """Parse an unpacked .rds or .rda file."""
    # An .rda file has a line of its own before the one that names the layout.
    start = content.find(b"\n") + 1 if content.startswith(b"RD") else 0
    layout = _LAYOUTS.get(content[start : start + 1])
    end_of_line = content.find(b"\n", start)
    if layout is None or end_of_line < 0:
        raise EOFError("The file does not go on to name its layout.")
    body = memoryview(content)[end_of_line + 1 :]
    parser = layout(body, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return parser.parse_all().object
