"""Choosing, finding and editing classes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import Cells, WhichCard
from sciviz_dash.api.part import Part
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.dataset.labels import (
    UNLABELLED,
    Clustering,
    checked_name,
    from_codes,
    unused_name,
)
from sciviz_dash.dataset.study import as_text
from sciviz_dash.errors import UserError
from sciviz_dash.ordering import unless_arranged
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.records import pack
from sciviz_dash.session import edits, opening
from sciviz_dash.session.commands import cell_types, labels
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import State
from sciviz_dash.session.turn import Turn

# Rounding on another machine may move a few cells between clusters.
_SIZES_MAY_DIFFER = 0.03


class Classes(Part):
    @property
    def labels(self) -> pd.Series:
        """The class of each cell in use, by its id. A cell with no class has NaN."""
        context = self._driver.context
        ids = arguments.cell_ids(context)
        own = context.state.labels
        if own is None:
            return pd.Series(pd.Categorical([None] * len(ids)), ids)
        rows = context.need(features(context.data)).rows
        return pd.Series(own.as_categorical()[rows].remove_unused_categories(), ids, name=own.name)

    def use_labels(self, name: str | None) -> None:
        """Turn to other labels.

        Parameters
        ----------
        name
            A column of the data, labels that were made in this work, or None for no labels.
        """
        context = self._driver.context
        own = [made.name for made in context.state.own_labels]
        # Scripts of release 0.3 know the labels that were drawn by hand under another name.
        if name == "My classes" and name not in own and "My labels" in own:
            name = "My labels"
        if name in own:
            self._driver.do(labels.use_own_labels(str(name)))
            return
        if name is not None:
            columns = context.need(dataset(context.state.source)).adata.obs.columns
            name = arguments.one_of(name, [*own, *columns], "column")
        self._driver.do(labels.use_column(name))

    def set_labels(
        self,
        classes: pd.Series | Mapping[str, Cells],
        name: str | None = None,
        *,
        clustered: bool = False,
    ) -> None:
        """Use labels that were made elsewhere. The data's own columns stay as they are.

        Parameters
        ----------
        classes
            A Series of classes by cell id, or each class's name with its cells.
        name
            What to call the labels. By default it is the name of the Series.
        clustered
            Whether they were clustered or drawn from these features. Such labels always pass a
            held-out test, so they are judged by the valleys between them.
        """
        title = name or getattr(classes, "name", None) or "My labels"

        def use(turn: Turn) -> State:
            names, codes = _as_codes(turn, classes)
            data_set = turn.need(dataset(turn.state.source))
            made = from_codes(unused_name(str(title), list(data_set.adata.obs)), names, codes)
            made = made.but(edited=True, derived=clustered)
            return turn.state.with_labels(opening.in_study(made, data_set)).but(colouring=BY_LABELS)

        self._driver.do(use)

    def cluster(
        self,
        resolution: float | None = None,
        *,
        n_clusters: int | None = None,
        on: WhichCard | None = None,
        expect: Sequence[int] | None = None,
    ) -> pd.Series:
        """Cluster the cells in use, and make the clusters the labels.

        Parameters
        ----------
        resolution
            Of Leiden clustering: higher gives more clusters. The default is 0.8.
        n_clusters
            Use k-means instead, with this many clusters.
        on
            A card whose picture to cluster, in place of the features.
        expect
            The sizes that the clusters had before. Clearly different ones are refused, so that
            a script which is run elsewhere cannot give its names to other cells.

        Returns
        -------
        The new `labels`.
        """
        if resolution is not None and n_clusters is not None:
            raise UserError("Give a resolution for Leiden or n_clusters for k-means, not both.")
        settings = Clustering(algorithm="leiden" if n_clusters is None else "kmeans")
        for name, value in ("resolution", resolution), ("n_clusters", n_clusters):
            settings = settings if value is None else settings.with_entry(name, value)
        card_id = None if on is None else arguments.card(self._driver.state, on).id
        self._driver.do(
            lambda turn: turn.show(clustering=settings, cluster_on=card_id),
            labels.find_clusters(None),
            partial(_compare_sizes, expected=expect),
        )
        return self.labels

    def rename(self, names: Mapping[Any, str]) -> None:
        """Name classes. Those that get one name are merged.

        Parameters
        ----------
        names
            The new name of each class, by its present one.
        """
        state = self._driver.state
        offers = [
            (arguments.class_id(state, old), str(old), checked_name(str(new)))
            for old, new in _mapping(names, "each class's new name").items()
        ]
        renamed = {old for _, old, new in offers if old != new}
        if any(new in renamed for _, _, new in offers):
            # One by one, a class would merge with another that has yet to give up its name.
            self._driver.do(cell_types.accept_names(tuple(offers)))
        else:
            self._driver.do(*(labels.rename_class(key, new) for key, _, new in offers))

    def split(self, name: str) -> None:
        """Cluster the cells of one class, and put its parts in its place.

        Parameters
        ----------
        name
            The class.
        """
        self._driver.do(cell_types.split_class(arguments.class_id(self._driver.state, name)))

    def name_cells(self, cells: Cells, name: str) -> None:
        """Move cells to a class, as naming a lasso does.

        Parameters
        ----------
        cells
            Their ids, or a mask such as `picture.iloc[:, 0] > 2`.
        name
            The class, which is made if it is new.
        """

        def move(turn: Turn) -> State:
            selected = turn.state.but(selection=pack(arguments.cell_mask(turn, cells)))
            return edits.with_selection_named(turn, selected, str(name))

        self._driver.do(move)

    def unlabel(self, *names: str) -> None:
        """Take the class away from the cells of some classes.

        Parameters
        ----------
        *names
            The classes.
        """
        ids = [arguments.class_id(self._driver.state, name) for name in arguments.several(names)]
        self._driver.do(*map(labels.unlabel_class, ids))

    def hide(self, *names: str) -> None:
        """Leave these classes out of the pictures and tests, and show all others.

        Parameters
        ----------
        *names
            The classes. With none, all are shown.
        """
        ids = [arguments.class_id(self._driver.state, name) for name in arguments.several(names)]
        self._driver.do(labels.show_all_classes(), *(labels.show_class(key, False) for key in ids))

    def recolour(self, colours: Mapping[Any, str]) -> None:
        """Change the colours of classes.

        Parameters
        ----------
        colours
            By the name of each class, a colour as Matplotlib takes it, such as "#1b9e77" or "red".
        """
        state = self._driver.state
        commands = [
            labels.recolour_class(arguments.class_id(state, name), arguments.colour(colour))
            for name, colour in _mapping(colours, "each class's colour").items()
        ]
        self._driver.do(*commands)

    def reorder(self, names: Iterable[str]) -> None:
        """Put classes first in the legends and tables.

        Parameters
        ----------
        names
            The classes, in their new order. Any others follow.
        """
        state = self._driver.state
        ids = [arguments.class_id(state, name) for name in arguments.several(names)]
        to_the_top = -len(state.required_labels().classes)
        self._driver.do(*(labels.move_class(key, to_the_top) for key in reversed(ids)))

    def mark_as_clustered(self, clustered: bool = True) -> None:
        """Say whether the labels came from clustering these features, which changes their test.

        Parameters
        ----------
        clustered
            False says that they did not.
        """
        self._driver.do(labels.mark_as_clustered(bool(clustered)))

    def predict_labels(self) -> pd.Series:
        """Give each cell without a class that of its neighbours.

        Returns
        -------
        The new `labels`.
        """
        self._driver.do(labels.predict_labels())
        return self.labels


def _compare_sizes(turn: Turn, expected: Sequence[int] | None) -> None:
    if expected is None or (sizes := sizes_in_use(turn)) == list(expected):
        return
    words = f"The clusters have {sizes} cells, where {list(expected)} were expected."
    if len(sizes) != len(expected) or not np.allclose(sizes, expected, _SIZES_MAY_DIFFER, atol=2):
        raise UserError(f"{words} Any names that they had before may not fit them.")
    turn.tell(words)


def sizes_in_use(context: Context) -> list[int]:
    """Count the cells in use of each class that has any."""
    codes = context.need(class_codes(context.data, context.state.packed_labels))
    return np.unique(codes[codes >= 0], return_counts=True)[1].tolist()


def _mapping(given: Any, what: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | pd.Series):
        raise UserError(f"Give a dict of {what}, by its present name.")
    return dict(given)


def _as_codes(context: Context, classes: Any) -> tuple[list[str], np.ndarray]:
    """Give the names of the classes, and the code of each cell of the file."""
    codes = np.full(context.need(dataset(context.state.source)).adata.n_obs, UNLABELLED)
    if isinstance(classes, pd.Series):
        values = classes.astype("category").cat
        if not isinstance(classes.dtype, pd.CategoricalDtype):
            values = values.reorder_categories(unless_arranged(list(values.categories))).cat
        codes[arguments.rows_of(context, classes.index)] = values.codes
        return [as_text(name) for name in values.categories], codes
    if not isinstance(classes, Mapping):
        raise UserError("Give a Series of classes by cell id, or a dict of each class's cells.")
    for code, (name, cells) in enumerate(classes.items()):
        mask = arguments.cell_mask(context, cells)
        if (codes[mask] != UNLABELLED).any():
            raise UserError(f"Some cells of “{name}” are in another class too.")
        codes[mask] = code
    return [checked_name(str(name)) for name in classes], codes
