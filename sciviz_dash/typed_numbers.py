"""Reading a number that a person typed, with the decimal mark of any country."""

import math
import re

from sciviz_dash.errors import UserError

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
# One mark between the groups of three digits, and perhaps another before the decimals.
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[.,'’ ])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?"
)


def parse_number(
    typed: str, *, whole: bool = False, least: float = -math.inf, most: float = math.inf
) -> float | None:
    """Read a typed number, or give None for text that is no number.

    "7,5" is 7.5, and "1 500" is 1500. "1,500" is 1500 if the setting is a count (`whole`).
    Otherwise it is whichever of 1.5 and 1500 lies from `least` to `most`, and if both do, a
    `UserError` asks which was meant. The caller still checks that the number is allowed.
    """
    text = " ".join(typed.lower().replace("−", "-").split())
    with_decimals = float(text.replace(",", ".")) if _PLAIN.fullmatch(text) else None
    grouped = _GROUPED.fullmatch(text)
    if grouped is None:
        return with_decimals
    with_thousands = float(text.replace(grouped["mark"], "").replace(",", "."))
    if with_decimals is None or whole:
        return with_thousands
    # The page writes its own decimals with a point, so a point is never in doubt.
    if grouped["mark"] == "." or not least <= with_thousands <= most:
        return with_decimals
    if not least <= with_decimals <= most:
        return with_thousands
    raise UserError(
        f"“{text}” could mean {with_decimals:g} or {with_thousands:g}. Type the one that you mean."
    )
