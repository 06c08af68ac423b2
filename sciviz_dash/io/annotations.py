"""What a column's name and values say about it: a class label, an id, or another annotation."""

import re

import numpy as np
import pandas as pd

MAX_CLASSES = 500
_AT_A_GLANCE = 2000
# In `obs.attrs`, the column that the file or the user says holds the classes.
STATED_LABEL = "sciviz_label"

_PREFIX = (
    r"((true|known|given|author|authors|manual|predicted|pred|final|major|minor|broad|coarse|fine|"
    r"main|bulk|original|orig|active|assigned|gated|cell|my|new|seurat|azimuth|singler|sub)_?)*"
)
_SUFFIX = r"s?(_?(ids?|names?|labels?|no|num|number|code|key)|_(l|level_?)?\d+|_(fine|coarse))?"


def _named(words: str) -> re.Pattern[str]:
    return re.compile(f"{_PREFIX}({words}){_SUFFIX}")


# Best first. Names match whole, so that genes such as CLU, ID2 and TIMELESS never do.
_LABELS = [
    _named("label|lab|class|classe|target|truth|ground_?truth|outcome|response"),
    _named("cell_?type|annotation|annot|cell_ontology_class|population|pop|lineage|subset|gate"),
    _named("type|identity|(?<!orig_)ident|category|group|state|phenotype|species|cell_?line"),
    re.compile(
        r"(\w+_)?(meta_?|sub_?)?(cluster(s|ing)?|leiden|louvain|kmeans|phenograph|flowsom|snn_res)"
        r"(_?(ids?|names?|labels?|no|number)|(_?(res|r|k)?_?\d+)+)?"
    ),
    _named(
        "condition|treatment|stim|stimulation|genotype|disease|diagnosis|status|stage|phase|"
        "cycle|cycle_phase|day|hour|week|time|time_?point|dose|tissue|organ|region|perturbation"
    ),
    _named(
        "sample|batch|donor|patient|subject|individual|mouse|animal|replicate|experiment|"
        "data_?set|library|plate|lane|run|file|orig_ident|sex|gender|age"
    ),
]
_ID = re.compile(
    r"|unnamed_\d+|id|index|idx|name|row|row_?(names?|id|number)|obs(_?(names?|id))?|level_0|"
    r"index_level_\d|(cell|event|spot|object)s?(_?(ids?|names?|index|no|number|barcodes?))?|"
    r"barcodes?(_?id)?"
)
_MEASURE = re.compile(
    r"(log1p_)?(n_?(counts?|genes?|features?|umis?|reads)|num(ber)?_(of_)?(genes|umis?|reads)|"
    r"total_(counts?|umis?|reads|features)|(pct|percent|percentage|frac|fraction)_\w+|"
    r"(lib|library)_?size|size_?factors?|\w*pseudotime|(s|g2_?m|doublet|scrublet)_scores?|"
    r"(is_|predicted_)?doublets?|mito_(ratio|frac|pct|percent)|well)(_\w+)?"
)
_RESOLUTION = re.compile(r"(\w+_)?((snn_)?res(olution)?|leiden|louvain)_?r?\d+(_\d+)?")
# How a cell was handled, which says nothing about what it is.
_BOOKKEEPING = re.compile(
    r"(\w+_)?(wells?|wind|barcodes?|bc\d*|index|fov|tile|genome|chemistry|outlier|qc)(_\w+)?"
)


def plain(name: object) -> str:
    """A column name without case or punctuation: "Cell Type" and "cell.type" give "cell_type"."""
    return re.sub(r"[\W_]+", "_", str(name).lower()).strip("_")


def label_rank(name: object) -> int | None:
    """How strongly a name announces classes (0 is strongest), or None if it does not."""
    key = plain(name)
    return next((rank for rank, words in enumerate(_LABELS) if words.fullmatch(key)), None)


def is_compound(name: object) -> bool:
    """Whether a name announces classes only as a prefix run into a short word, as genes may."""
    return bool(re.fullmatch(f"{_PREFIX}(?<=.)(pop|lab|run|age|sex|day|gate)s?", plain(name)))


def is_class_name(name: object) -> bool:
    """Whether a name announces classes. Not so "sample", which in some tables names each row."""
    return label_rank(name) not in (None, len(_LABELS) - 1)


def is_sample_name(name: object) -> bool:
    """Whether a column of this name says which sample, file or donor a row is from."""
    return label_rank(name) == len(_LABELS) - 1


def is_id_name(name: object) -> bool:
    """Whether a column of this name identifies cells. A column with no name does."""
    return bool(_ID.fullmatch(plain(name)))


def is_annotation_name(name: object) -> bool:
    """Whether a column of this name describes cells, rather than measuring a gene or marker."""
    qualified = re.search(r"_(id|label|batch|group|type)$", plain(name))  # "chip id"
    return bool(qualified) or is_id_name(name) or _is_measure(name) or label_rank(name) is not None


def label_columns(obs: pd.DataFrame) -> list[str]:
    """The columns that can serve as classes, best first."""
    return [name for name, _ in _ranked(obs)]


def guess_label(obs: pd.DataFrame) -> str | None:
    """The column that most likely holds the classes, or None if none looks like it."""
    return next((name for name, likely in _ranked(obs) if likely), None)


def oversized_columns(obs: pd.DataFrame) -> dict[str, int]:
    """The columns that would be labels but for having too many classes, with how many."""
    sizes = {}
    for name, column in obs.items():
        named = label_rank(name) is not None
        # Many different numbers under an unknown name are a measurement.
        if named or not (pd.api.types.is_numeric_dtype(column) or is_id_name(name)):
            sizes[str(name)] = count_classes(column, named=named)
    return {name: size for name, size in sizes.items() if size > MAX_CLASSES}


def _is_measure(name: object) -> bool:
    return bool(_MEASURE.fullmatch(plain(name)))


def _ranked(obs: pd.DataFrame) -> list[tuple[str, bool]]:
    """The usable columns in order, each with whether it is likely to be meant as a label."""
    candidates = []
    for place, (name, column) in enumerate(obs.items()):
        rank = label_rank(name)
        numeric = pd.api.types.is_numeric_dtype(column)
        if rank is None and re.search(r"cell_?type|annot|label|cluster", plain(name)):
            rank = None if numeric else 2
        n_classes = count_classes(column, named=rank is not None)
        if name == obs.attrs.get(STATED_LABEL) and column.nunique() <= MAX_CLASSES:
            candidates.append(((False, False, -1.0, False, 0), str(name), True))
        elif 0 < n_classes <= MAX_CLASSES:
            likely = rank is not None or not (_is_measure(name) or (numeric and obs.shape[1] > 1))
            # Text under an unknown name beats a batch or a donor, which are seldom the question.
            order = rank if rank is not None else len(_LABELS) - 1.5
            if rank is None and _BOOKKEEPING.fullmatch(plain(name)):
                likely = False
            # Of the resolutions that were tried, the last was kept, unless a column says which.
            tried = obs.shape[1] - place if _RESOLUTION.fullmatch(plain(name)) else 0
            merit = (not likely, n_classes == 1, order, bool(tried) or numeric, tried)
            candidates.append((merit, str(name), likely))
    return [(name, likely) for _, name, likely in sorted(candidates, key=lambda item: item[0])]


def count_classes(column: pd.Series, *, named: bool) -> int:
    """The number of classes in a column, or 0 if it holds ids or continuous values."""
    is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    # The first few cells are enough to show that a column is continuous.
    if is_number and (_is_measure(column.name) or _is_continuous(column.iloc[:_AT_A_GLANCE])):
        return 0
    n_values, distinct = _tally(column)
    if distinct.empty:
        return 0
    repeats = n_values / len(distinct)
    if is_number and (
        _is_continuous(distinct) or (repeats < 5 and not (named and _are_whole(distinct)))
    ):
        return 0
    enough = (repeats > 1 or n_values <= 10) if named else repeats >= 2
    return len(distinct) if enough else 0


def _tally(column: pd.Series) -> tuple[int, pd.Series]:
    """Count the values that are not missing, and list the distinct ones."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        # A missing value's code is -1, which is the spare place at the end.
        occurs = np.zeros(len(column.cat.categories) + 1, dtype=bool)
        occurs[codes] = True
        return int(np.count_nonzero(codes >= 0)), pd.Series(column.cat.categories[occurs[:-1]])
    return column.count(), pd.Series(column.unique()).dropna()


def _are_whole(numbers: pd.Series) -> bool:
    return bool((numbers == numbers.round()).all())


def _is_continuous(numbers: pd.Series) -> bool:
    return (
        len(numbers) > MAX_CLASSES
        and not _are_whole(numbers.dropna())
        and numbers.nunique() > MAX_CLASSES
    )
