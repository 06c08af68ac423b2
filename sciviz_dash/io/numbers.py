"""Numbers as people and programs write them, parsed a whole block of text at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sciviz_dash.io.reading import Reading

_MISSING = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "--", ".", "?"])
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_EITHER = r"^[+−-]?[1-9]\d{0,2}[.,]\d{3}$"
# What may separate thousands, for each decimal mark.
_GROUPING = {".": "[, '’\u202f]", ",": "[. '’\u202f]"}


def parse(fields: pa.Array, decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The fields as floats, NaN where they are not numbers, and which of those are words."""
    if not pa.types.is_string(fields.type):
        return _floats(fields), np.zeros(len(fields), bool)
    if decimal == ".":
        try:
            # A failing cast is slow, so a few fields go first.
            _floats(fields[:: max(1, len(fields) // 200)])
            return _floats(fields), np.zeros(len(fields), bool)
        except pa.ArrowInvalid:
            pass
    # Each distinct spelling is looked at once.
    coded = fields.fill_null("").dictionary_encode()
    text = pc.utf8_lower(pc.utf8_trim_whitespace(_in_ascii_digits(coded.dictionary)))
    text = pc.replace_substring(text, "−", "-")
    group = _GROUPING[decimal]
    grouped = _matches(text, rf"^[+-]?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d*)?$")
    if grouped.any():
        text = pc.if_else(grouped, pc.replace_substring_regex(text, group, ""), text)
    missing = np.asarray(pc.is_in(text, _MISSING))
    text = pc.replace_substring(text, decimal, ".")
    number = _matches(text, _NUMBER)
    codes = coded.indices.to_numpy()
    return _floats(pc.if_else(number, text, None))[codes], (~number & ~missing)[codes]


def choose_decimal(columns: list[pa.Array], name: str, reading: Reading, *, ask: bool) -> str:
    """Choose the decimal mark from a few columns. "1,234" alone could be read either way.

    Without `ask`, such a comma separates thousands.
    """
    text = pc.utf8_trim_whitespace(_in_ascii_digits(pa.concat_arrays(columns).unique()))
    text = text.filter(_matches(text, r"^[+−-]?[\d.,' \x{202f}]*\d([eE][+-]?\d+)?$"))
    either = _matches(text, _EITHER)
    points = (_matches(text, r"^[^.]*\.\d+([eE].*)?$") & ~either).sum()
    commas = (_matches(text, r"^[^,]*,\d+([eE].*)?$") & ~either).sum()
    guess: str | None = "," if commas > points else "."
    question = ""
    if ask and either.any() and not points and not commas:
        # A point is doubted only beside plain whole numbers, as in a column of counts.
        mixed = any(
            _matches(c, _EITHER).any() and _matches(c, r"^[1-9]\d*$").any() for c in columns
        )
        if mixed or (either & _matches(text, ",")).any():
            guess = None
            example = text.filter(either)[0]
            question = f"In {name}, “{example}” may have a decimal mark or a thousands separator."
    decimal = reading.choose("decimal", [".", ","], guess, question)
    if decimal == ",":
        reading.note("Commas in numbers are read as decimal marks.")
    return decimal


def _in_ascii_digits(text: pa.Array) -> pa.Array:
    """Turn the full-width digits and signs of East Asian keyboards into plain ones."""
    wide = _matches(text, r"[\x{ff0b}-\x{ff19}]")
    return pc.if_else(wide, pc.utf8_normalize(text, "NFKC"), text) if wide.any() else text


def _floats(fields: pa.Array) -> np.ndarray:
    return fields.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _matches(text: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(text, pattern).fill_null(False), dtype=bool)
