"""What a study is called until its user names it."""

import re
from collections.abc import Sequence

from sciviz_dash.dataset.dataset import Dataset
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.io.conventions import STANDARD_NAMES
from sciviz_dash.io.sources import stem
from sciviz_dash.queries.views import File, Source

LONGEST_NAME = 200
_TENX_PART = r"(?i)[_. -]*(matrix\.mtx|(barcodes|features|genes)\.tsv)(\.gz)?$"
_TABLE = r"(?i)\.(csv|tsv|txt|xlsx?)(\.gz)?$"
# Words that many samples' names share, and that say nothing about their study.
_EMPTY_WORD = r"(?i)\d+|.|samples?|specimen|tube|donor|patient|mouse|rep|export|counts?|data"


def first_name(source: Source, loaded: Dataset) -> str | None:
    """Give a name that only the opened data can supply, or None if its files' names serve."""
    n_files_read = len(loaded.adata.uns.get("sciviz", {}).get("sample_paths", ()))
    own_title = loaded.adata.uns.get("title")
    if n_files_read == 1 and isinstance(own_title, str) and own_title.strip():
        return one_line(own_title)[:LONGEST_NAME]
    n_samples = len(loaded.study.table) if n_files_read > 1 else 1
    if n_samples > 1 and not _named_by(source.files):
        return f"Study of {n_samples} samples"
    return None


def name_from_files(source: Source) -> str:
    """Name a study after its example, its one file or folder, or what its files' names share."""
    if not source.files:
        example = EXAMPLES.get(source.sample or "")
        return example.title if example else "Unknown example"
    if name := _named_by(source.files):
        return name
    n_matrices = sum("matrix.mtx" in file.name for file in source.files)
    if n_matrices == 1:
        return "10x matrix"
    return stem(source.files[0].name) if len(source.files) == 1 else "Unnamed study"


def one_line(text: str) -> str:
    """Put text on one line, without the characters that cannot be shown."""
    return " ".join("".join(own if own.isprintable() else " " for own in text).split())


def _named_by(files: Sequence[File]) -> str:
    """Give the name that the files have in common, which is empty if they have none."""
    # A table beside other files only describes them.
    of_cells = [
        file
        for file in files
        if re.search(_TENX_PART, file.name) or not re.search(_TABLE, file.name)
    ]
    names = list(dict.fromkeys(map(_outermost_name, of_cells or files)))
    if len(names) == 1:
        return names[0]
    first, *others = (re.split(r"[_. -]+", name) for name in names)
    shared = [word for word in first if all(word in words for words in others)]
    return " ".join(word for word in shared if word and not re.fullmatch(_EMPTY_WORD, word))


def _outermost_name(file: File) -> str:
    """Give the first name on a file's path that a person chose, rather than a pipeline."""
    own = re.sub(_TENX_PART, "", file.name)
    parts = (*file.folder, stem(own) if own == file.name else own)
    return next(filter(None, (re.sub(STANDARD_NAMES, "", part) for part in parts)), "")
