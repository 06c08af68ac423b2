"""Named lists that are written as text or code rather than as a table."""

import re

Row = list[str]

OUTLINE_HEADINGS = ("Type", "Its markers", "Its negative markers")
# In Garnett's files, ">" starts a type, and a line for each sort of fact follows.
_GARNETT_TYPE = re.compile(r"^>(.+)\n((?:(?!>).*\n)*)", re.MULTILINE)
_GARNETT_FACT = r"(?mi)^\s*{}\s*:(.*)"
# As in JSON, Python and R: a name, then a list in brackets.
_BRACKETED = re.compile(
    r"""(?:(["'`])([^"'`\n]+)\1|(?<![\w.])([\w.]+))\s*[:=]\s*(?:c?\(|\[)([^()\[\]]*)[)\]]"""
)
# As in notes and YAML: a name and a colon, then a list on that line or under it.
_AFTER_COLON = re.compile(r"^([^:\t\n]+):(?!//)([^:\n]*\n(?:\s*-[^:\n]*\n)*)", re.MULTILINE)


def outline_as_rows(text: str) -> list[Row]:
    """Turn an outline into a table with a row for each list. Other text gives no rows."""
    text = re.sub(r"(?m)^\s*((#|//).*)?\n|[ \t]#\s.*", "", text + "\n")
    if text.startswith(">"):
        return [
            [*OUTLINE_HEADINGS],
            *(_garnett_row(*entry) for entry in _GARNETT_TYPE.findall(text)),
        ]
    if ": " not in text and ":[" not in text and ":\n" not in text and "=" not in text:
        return []
    for pattern in _BRACKETED, _AFTER_COLON:
        entries = list(pattern.finditer(text))
        # A table may have the odd colon or bracket too.
        if sum(len(entry[0]) for entry in entries) > 0.7 * len(" ".join(text.split())):
            return [[*OUTLINE_HEADINGS[:2]], *map(_row, entries)]
    return []


def _garnett_row(name: str, facts: str) -> Row:
    sorts = ("expressed", "not expressed")
    return [name.strip(), *(",".join(re.findall(_GARNETT_FACT.format(s), facts)) for s in sorts)]


def _row(entry: re.Match[str]) -> Row:
    *names, items = entry.groups()
    name = next(filter(None, reversed(names)))
    return [name.strip(" -*\"'"), re.sub(r"(?m)^\s*-", ",", items).strip()]
