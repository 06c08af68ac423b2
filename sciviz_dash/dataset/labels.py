"""A class for each cell, and the edits that users make to it. Every edit returns a new value."""

import hashlib
import re
from collections.abc import Sequence
from itertools import count
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from pydantic import Field

from sciviz_dash.dataset.design import recognise
from sciviz_dash.dataset.nouns import Noun, noun_of_labels
from sciviz_dash.dataset.study import as_text
from sciviz_dash.errors import UserError
from sciviz_dash.io.annotations import MAX_CLASSES, count_classes
from sciviz_dash.io.reading import was_read_with
from sciviz_dash.ordering import by_name, unless_arranged
from sciviz_dash.records import Record, pack, unpack

UNLABELLED = -1
# Okabe and Ito's and Paul Tol's colour-blind-safe schemes, then darker and lighter relatives.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933"),
    *("#882255", "#44aa99", "#aa4499", "#117733", "#ddcc77", "#cc6677", "#6699cc", "#663333"),
    *("#225555", "#ee8866", "#bbcc33", "#555555"),
)
# Plasma, without its palest end: for classes that have an order.
_IN_ORDER = ("#2a2a9c", "#7e03a8", "#b52f8c", "#de5f65", "#f89540", "#e9c21f")


class Clustering(Record):
    algorithm: Literal["leiden", "kmeans"] = "leiden"
    resolution: float = Field(default=0.8, gt=0, le=10)
    n_clusters: int = Field(default=8, ge=2, le=100)


class Labels(Record):
    """A class for each cell, with the classes' names, ids and colours.

    `derived` labels were clustered or drawn from the features, so they predict themselves. A class
    keeps its entry in `ids` through every edit, while its name and its code may change. `column`
    names the file's column while the labels still equal it. `confidence` is a packed percentage for
    each predicted cell. Labels `of_samples`, such as a condition, give all the cells of a sample
    one class.

    `clustering` made all of the classes, so they can be found again. `sub_clustering` made only
    some, and the others may bear the user's names. A `note` says if that was done on a subset.
    """

    name: str
    classes: tuple[str, ...]
    ids: tuple[str, ...]
    colours: tuple[Annotated[str, Field(pattern="^#[0-9a-f]{6}$")], ...]
    packed: bytes
    derived: bool = False
    of_samples: bool = False
    clustering: Clustering | None = None
    sub_clustering: Clustering | None = None
    column: str | None = None
    edited: bool = False
    hidden: tuple[int, ...] = ()
    confidence: bytes | None = None
    note: str = ""

    @property
    def codes(self) -> np.ndarray:
        """Each cell's position in `classes`, or UNLABELLED."""
        return unpack(self.packed)

    @property
    def noun(self) -> Noun:
        """What the screen calls one class, such as "cluster" or "cell type"."""
        return noun_of_labels(self.name, self.classes, of_samples=self.of_samples)

    @property
    def coloured_in_order(self) -> bool:
        return self.colours == ordered_palette(len(self.colours))

    def code_of(self, class_id: str | None) -> int:
        if class_id is None:
            return UNLABELLED
        if class_id not in self.ids:
            raise UserError("That group was merged or replaced meanwhile, so nothing was changed.")
        return self.ids.index(class_id)

    def as_categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, self.classes)

    def with_class(self, name: str, cells: np.ndarray) -> "Labels":
        """The cells of a mask moved to the named class, which is made if it is new."""
        members = self.codes[cells]
        labels = self
        if members.min() >= 0 and np.array_equal(np.isin(self.codes, members), cells):
            # Naming whole classes draws no new boundary, so it is only a merge.
            for code in np.unique(members):
                labels = labels.renamed(self.ids[code], name)
            return labels
        name = checked_name(name)
        if name not in self.classes:
            labels = self.but(
                classes=(*self.classes, name),
                ids=(*self.ids, *new_ids(self.packed + pack(cells) + name.encode(), 1)),
                colours=(*self.colours, *spare_colours(self.colours, 1)),
            )
        return labels.but(derived=True, of_samples=False)._moved(cells, labels.classes.index(name))

    def renamed(self, class_id: str, name: str) -> "Labels":
        """One class under a new name. Taking another class's name merges it into that class."""
        code = self.code_of(class_id)
        name = checked_name(name)
        if name == self.classes[code]:
            return self
        if name in self.classes:
            return self._moved(self.codes == code, self.classes.index(name))
        classes = (*self.classes[:code], name, *self.classes[code + 1 :])
        return self.but(classes=classes, column=None)

    def recoloured(self, class_id: str, colour: str) -> "Labels":
        colours = list(self.colours)
        colours[self.code_of(class_id)] = colour.lower()
        return self.with_entry("colours", colours)

    def with_class_moved(self, class_id: str, places: int) -> "Labels":
        """One class that many places later in the order."""
        order = list(range(len(self.classes)))
        code = self.code_of(class_id)
        order.insert(max(code + places, 0), order.pop(code))
        moved = self._in_order(np.array(order), self.codes).but(column=self.column)
        # Colours that stand for the order stay with it.
        return moved.but(colours=self.colours) if self.coloured_in_order else moved

    def with_codes(self, codes: np.ndarray) -> "Labels":
        """New codes for the same classes; a class left with no cell goes."""
        kept = np.flatnonzero(np.bincount(codes[codes >= 0], minlength=len(self.classes)))
        if len(kept) > MAX_CLASSES:
            raise UserError(f"There can be at most {MAX_CLASSES} {self.noun.plural}.")
        return self._in_order(kept, codes)

    def _in_order(self, kept: np.ndarray, codes: np.ndarray) -> "Labels":
        """Only the classes with these codes, numbered afresh."""
        renumber = np.full(len(self.classes) + 1, UNLABELLED)
        renumber[kept] = np.arange(len(kept))
        return self.but(
            classes=tuple(self.classes[code] for code in kept),
            ids=tuple(self.ids[code] for code in kept),
            colours=tuple(self.colours[code] for code in kept),
            hidden=tuple(int(renumber[code]) for code in self.hidden if code in kept),
            packed=pack(renumber[codes]),
            column=None,
        )

    def _moved(self, cells: np.ndarray, target: int) -> "Labels":
        """Move the cells of a mask to the class with the `target` code.

        Cells that were in view stay in view, even if they join a hidden class.
        """
        were_hidden = np.isin(self.codes[cells], self.hidden).all()
        hidden = [code for code in self.hidden if code != target or were_hidden]
        return self.but(hidden=hidden).with_codes(np.where(cells, target, self.codes))


def new_ids(origin: bytes, n_classes: int) -> tuple[str, ...]:
    """Ids from what made the classes: alike after a restart, and unlike another clustering's."""
    stem = hashlib.sha256(origin).hexdigest()[:10]
    return tuple(f"{stem}-{number}" for number in range(n_classes))


def palette(n: int) -> tuple[str, ...]:
    """n distinct colours; past the palette, hues a golden angle apart."""
    from colorsys import hls_to_rgb

    extra = (
        hls_to_rgb(step * 0.618034 % 1, 0.35 + 0.12 * (step % 3), 0.6)
        for step in range(max(0, n - len(PALETTE)))
    )
    hexes = ("#" + "".join(f"{round(255 * part):02x}" for part in rgb) for rgb in extra)
    return (*PALETTE, *hexes)[:n]


def spare_colours(taken: Sequence[str], n: int) -> tuple[str, ...]:
    """Choose the first n colours of the palette that are not taken."""
    return tuple(colour for colour in palette(len(taken) + n) if colour not in taken)[:n]


def ordered_palette(n: int) -> tuple[str, ...]:
    return ramp(_IN_ORDER, n)


def ramp(stops: Sequence[str], n_shades: int) -> tuple[str, ...]:
    """Evenly spaced colours from the first stop to the last."""
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    places = np.linspace(0, len(stops) - 1, n_shades)
    shades = np.array([np.interp(places, range(len(stops)), channel) for channel in channels])
    return tuple("#" + bytes(shade).hex() for shade in shades.T.round().astype(np.uint8))


def from_codes(
    name: str, classes: Sequence[str], codes: np.ndarray, colours: Sequence[str] = ()
) -> Labels:
    """Make labels from each cell's class code. `colours` are used if there are enough of them."""
    n_classes = len(classes)
    labels = Labels(
        name=name,
        classes=tuple(classes),
        ids=new_ids(pack(codes) + name.encode(), n_classes),
        colours=tuple(colours[:n_classes]) if len(colours) >= n_classes else palette(n_classes),
        packed=b"",
    )
    return labels.with_codes(codes)


def from_column(adata: AnnData, column: str) -> Labels:
    """An annotation column as labels, in the file's class order and colours where it has them.

    An order that is merely alphabetical is nobody's choice, so it gives way to that of counting.
    """
    if column not in adata.obs:
        known = ", ".join(map(str, adata.obs.columns)) or "none"
        raise UserError(f"There is no column “{column}”. The annotation columns are: {known}.")
    values = adata.obs[column]
    if not isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype("category")
        values = values.cat.reorder_categories(by_name(values.cat.categories))
    if values.nunique() > MAX_CLASSES:
        raise UserError(
            f"“{column}” has {values.nunique():,} different values; labels can have {MAX_CLASSES}."
        )
    colours = _stored_colours(adata, column)
    if not values.cat.ordered and was_read_with(adata, "classes as people count"):
        stored = values.cat.categories
        values = values.cat.reorder_categories(unless_arranged(list(stored)))
        if len(colours) >= len(stored):
            colours = tuple(colours[at] for at in stored.get_indexer(values.cat.categories))
    classes = [as_text(value) for value in values.cat.categories]
    codes = values.cat.codes.to_numpy()
    if not colours and _is_ordered(column, classes, values.cat.ordered):
        colours = ordered_palette(len(classes))
    labels = from_codes(column, classes, codes, colours)
    marked = column in adata.uns.get("sciviz_derived_labels", ())
    return labels.but(column=column, derived=marked or _is_clustering(adata.obs, column))


def unused_name(wanted: str, taken: Sequence[str], joint: str = " ") -> str:
    candidates = (wanted if number == 1 else f"{wanted}{joint}{number}" for number in count(1))
    return next(name for name in candidates if name not in taken)


_CLUSTER_COLUMN = re.compile(r"leiden|louvain|k-?means|seurat_clusters|_snn_res", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*?)(\d+(?:\.\d+)?)(\D*)")
_QUANTITY = re.compile(
    r"(?<![a-z])(time\w*|days?|weeks?|months?|hours?|hrs?|min|[hd]p[if]|age|dose|stage|passage|grade"
    r"|divisions?|generation|[nuµm]M|[nuµm]g)(?![a-z])| h$",
    re.IGNORECASE,
)


def _is_clustering(obs: pd.DataFrame, column: str) -> bool:
    """Whether a column holds clusters.

    Its name may say so, or it may only rename or merge the clusters of a column whose name does.
    """
    if _CLUSTER_COLUMN.search(column):
        return True
    # Clusters may well follow donors or batches, which were known before any clustering.
    if obs[column].nunique() < 2 or column in recognise(obs).model_dump().values():
        return False
    for name in filter(_CLUSTER_COLUMN.search, map(str, obs)):
        pairs = obs[[name, column]].dropna(subset=column).drop_duplicates()
        if pairs[name].is_unique and count_classes(obs[name], named=True):
            return True
    return False


def _is_ordered(column: str, classes: Sequence[str], declared: bool) -> bool:
    """Whether the classes lie on a scale.

    Times, doses and stages are; clusters and donors are not, though they too are numbered.
    """
    if len(classes) < 3 or _CLUSTER_COLUMN.search(column):
        return False
    if declared:
        return True
    matches = [_NUMBERED.fullmatch(name) for name in classes]
    parts = [match.groups() for match in matches if match]
    numbers = [float(number) for _, number, _ in parts]
    words = {f"{before} {after}" for before, _, after in parts}
    if len(parts) < len(classes) or len(words) > 1 or numbers != sorted(numbers):
        return False
    return bool(_QUANTITY.search(f"{column} {words.pop()}"))


def _stored_colours(adata: AnnData, column: str) -> tuple[str, ...]:
    stored = [str(colour) for colour in np.ravel(adata.uns.get(f"{column}_colors", []))]
    if not stored:
        return ()
    from matplotlib.colors import is_color_like, to_hex

    return tuple(map(to_hex, stored)) if all(map(is_color_like, stored)) else ()


def checked_name(name: str) -> str:
    if not name.strip():
        raise UserError("Type a name first.")
    return name.strip()
