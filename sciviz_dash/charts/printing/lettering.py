"""Fonts for whatever scripts the names are in, and the room that words take."""

import logging
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from sciviz_dash.charts.spec import Cut

# Journals ask for one of the first two. The third has their widths, and the last is always there.
_USUAL = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")
LEADING = 1.2
# Many fonts have no bold, which Matplotlib would tell the terminal at every print.
logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)


def families(texts: Iterable[str]) -> tuple[list[str], list[str]]:
    """The list of fonts for Matplotlib to fall back through, and the texts that none can draw."""
    texts = list(dict.fromkeys(texts))
    installed = {font.name for font in fontManager.ttflist}
    chosen = [name for name in _USUAL if name in installed]
    missing = {sign for text in texts for sign in text if sign.isprintable()}
    for name in chosen:
        missing -= _signs(name)
    for name in _other_fonts() if missing else ():
        if missing and missing & _signs(name):
            chosen.append(name)
            missing -= _signs(name)
    return chosen, [text for text in texts if missing.intersection(text)]


@cache
def _other_fonts() -> list[str]:
    """List the system's fonts, plain sans-serif first. Matplotlib looks only at its first run."""
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        # Fonts of coloured emoji have no outlines, and are refused.
        with suppress(RuntimeError, OSError):
            fontManager.addfont(path)
    own = matplotlib.get_data_path()
    names = {font.name for font in fontManager.ttflist if not font.fname.startswith(own)}
    # "Last resort" fonts have a box for every sign.
    usable = [name for name in names if "lastresort" not in name.lower().replace(" ", "")]
    plain = ("Sans", "Hei", "Gothic", "PingFang", "Arial")
    return sorted(usable, key=lambda n: (not any(w in n for w in plain), "Mono" in n, n))


@lru_cache(maxsize=8)
def _signs(family: str) -> set[str]:
    font = font_manager.get_font(fontManager.findfont(FontProperties(family=[family])))
    return set(map(chr, font.get_charmap()))


def whole(words: str) -> str:
    return words.whole if isinstance(words, Cut) else words


def width(words: str, size: float, *, bold: bool = False) -> float:
    """Measure the longest line of some words, in points."""
    fonts = tuple(matplotlib.rcParams["font.family"])
    return size * max(_ems(line, fonts, bold) for line in words.split("\n"))


def height(words: str, size: float) -> float:
    return LEADING * size * (words.count("\n") + 1) if words else 0


def wrap(words: str, size: float, room: float) -> str:
    """Wrap words onto as many lines as it takes. A word too long for a line is broken."""
    return "\n".join(
        line
        for paragraph in words.split("\n")
        for line in _lines(paragraph, lambda text: width(text, size) <= room)
    )


def _lines(paragraph: str, fits: Callable[[str], bool]) -> list[str]:
    lines: list[str] = []
    for word in paragraph.split(" "):
        if lines and fits(f"{lines[-1]} {word}"):
            lines[-1] += f" {word}"
        elif fits(word):
            lines.append(word)
        else:
            lines.append("")
            for sign in word:
                if not fits(lines[-1] + sign):
                    lines.append("")
                lines[-1] += sign
    return lines


def _ems(line: str, fonts: tuple[str, ...], bold: bool) -> float:
    """Measure a line in ems.

    It goes word by word, since laying out text is slow and words recur.
    """
    words = line.split(" ")
    return sum(_word_ems(word, fonts, bold) for word in words) + 0.3 * (len(words) - 1)


@lru_cache(maxsize=8192)
def _word_ems(word: str, fonts: tuple[str, ...], bold: bool) -> float:
    weight: Any = "bold" if bold else "normal"
    font = FontProperties(family=list(fonts), weight=weight, size=1)
    return text_to_path.get_text_width_height_descent(word, font, False)[0] if word else 0
