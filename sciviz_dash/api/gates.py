"""Selecting cells, looking closer at some, and gates."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import Cells
from sciviz_dash.api.part import Part
from sciviz_dash.dataset.gates import Outline
from sciviz_dash.dataset.matrices import dense
from sciviz_dash.errors import UserError
from sciviz_dash.exports import comparisons
from sciviz_dash.queries.data import features, selected
from sciviz_dash.queries.gating import all_cells, inside
from sciviz_dash.queries.large import gene_index
from sciviz_dash.records import pack, unpack_mask
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import data, gating, selecting
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import State
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn

Range = tuple[float | None, float | None]


class Gates(Part):
    @property
    def selection(self) -> pd.Index:
        """The ids of the selected cells, such as those of a lasso that was drawn on the page."""
        context = self._driver.context
        chosen = context.need(selected(context.data, context.state.selection))
        return arguments.cell_ids(context)[slice(0) if chosen is None else chosen]

    def select(self, cells: Cells | None) -> None:
        """Light cells in every picture.

        Parameters
        ----------
        cells
            Their ids, or a mask. None clears the selection.
        """
        self._driver.do(selecting.clear_selection(), partial(_select, cells=cells))

    def re_embed(self, *classes: str, cells: Cells | None = None) -> None:
        """Carry on with some of the cells, whose variable genes and PCs are found afresh.

        Parameters
        ----------
        *classes
            The classes to keep. One class alone is then labelled by condition, or else clustered.
        cells
            Instead of classes: the cells' ids, or a mask.
        """
        if bool(classes) == (cells is not None):
            raise UserError("Name the classes to re-embed, or else give cells=.")
        ids = tuple(
            arguments.class_id(self._driver.state, name) for name in arguments.several(classes)
        )
        choose = selecting.select_classes(None, ids) if ids else partial(_select, cells=cells)
        self._driver.do(selecting.clear_selection(), choose, data.re_embed())

    def use_all_cells(self) -> None:
        """Go back to all cells, from re-embedded ones or from within a gate."""
        self._driver.do(data.use_all_cells())

    @property
    def gates(self) -> pd.DataFrame:
        """A row for each gate and sample: its cells, those in its parent, and its share of them."""
        return self._with_plots(comparisons.gates(self._driver.context), ask_for("gates"))

    def gate(
        self,
        name: str,
        x: str | None = None,
        y: str | None = None,
        *,
        corners: Iterable[Sequence[float]] | None = None,
        x_range: Range | None = None,
        y_range: Range | None = None,
        cells: Cells | None = None,
        among: Cells | None = None,
        within: str | None = None,
        colour: str | None = None,
    ) -> None:
        """Make a gate: a named population, which leaves the labels as they are.

        Parameters
        ----------
        name
            The name of a gate with the same parent draws that one afresh.
        x, y
            Two features. Their values are those after the steps, as `values` gives them.
        corners
            A polygon, as pairs of x and y.
        x_range, y_range
            Instead, a box: the least and the most of each feature. None leaves a side open.
        cells
            Instead of two features: the cells' ids, or a mask.
        among
            The cells that were looked at, if not all. Its share leaves the others out.
        within
            The parent gate. By default it is the cells on screen.
        colour
            As Matplotlib takes it. By default it is one that no gate or class has.
        """
        ways = [corners is not None, bool(x_range or y_range), cells is not None]
        if sum(ways) != 1 or (cells is None) != bool(x and y):
            raise UserError(
                "A gate needs two features with either corners= or x_range= and y_range=, "
                "or else only cells=."
            )

        def draw(turn: Turn) -> State:
            outline = None
            if cells is None:
                outline = _outline(turn, (str(x), str(y)), corners, (x_range, y_range))
                held = turn.need(inside(all_cells(turn.data), outline))
            else:
                held = pack(arguments.cell_mask(turn, cells))
            if not unpack_mask(held).any():
                raise UserError(f"“{name}” would hold no cell.{_extent(turn, outline)}")
            parent = None if within is None else arguments.gate(turn.state, within).id
            shade = None if colour is None else arguments.colour(colour)
            unseen = None
            if among is not None:
                unseen = pack(~arguments.cell_mask(turn, among) & ~unpack_mask(held))
            return gating.with_new_gate(turn, str(name), held, outline, parent, shade, unseen)

        self._driver.do(draw)

    def values(self, *names: str) -> pd.DataFrame:
        """Give features' values after the steps: what colours a picture, and what gates divide.

        Parameters
        ----------
        *names
            Symbols or ids, in any letter case.

        Returns
        -------
        A row for each cell in use, and a column for each feature.
        """
        context = self._driver.context
        prepared = context.need(features(context.data))
        wanted = [*dict.fromkeys(map(prepared.find, arguments.several(names)))]
        expression = prepared.expression
        values = dense(expression.values[:, expression.names.get_indexer(wanted)])
        return pd.DataFrame(values, arguments.cell_ids(context), wanted, copy=True)

    def index_genes(self) -> None:
        """Make single genes of a large file quick to read, as the page does in the background.

        The index lasts until the file changes. Data that is in memory needs none.
        """
        context = self._driver.context
        context.need(gene_index(context.data))

    def enter_gate(self, name: str) -> None:
        """Carry on with the cells of a gate, until `use_all_cells`.

        Parameters
        ----------
        name
            The gate, as `gates` names it.
        """
        self._driver.do(gating.enter_gate(arguments.gate(self._driver.state, name).id))

    def rename_gate(self, name: str, new_name: str) -> None:
        """Give a gate another name.

        Parameters
        ----------
        name
            The gate, as `gates` names it.
        new_name
            One that no other gate of its parent has.
        """
        gate = arguments.gate(self._driver.state, name)
        self._driver.do(gating.rename_gate(gate.id, str(new_name)))

    def delete_gate(self, name: str) -> None:
        """Delete a gate, and those within it.

        Parameters
        ----------
        name
            The gate, as `gates` names it.
        """
        self._driver.do(gating.delete_gate(arguments.gate(self._driver.state, name).id))

    def use_gates_as_labels(self) -> None:
        """Make a class of each innermost gate, of the rest of each parent, and of each overlap."""
        self._driver.do(gating.use_gates_as_labels())


def _select(turn: Turn, cells: Cells | None) -> Command | None:
    if cells is not None:
        selecting.select(turn, arguments.cell_mask(turn, cells))
    return None


def _outline(
    context: Context,
    names: tuple[str, str],
    corners: Iterable[Sequence[float]] | None,
    ranges: tuple[Range | None, Range | None],
) -> Outline:
    prepared = context.need(features(all_cells(context.data)))
    across, up = map(prepared.find, names)
    try:
        if corners is None:
            points = np.column_stack([prepared.values_of(across), prepared.values_of(up)])
            return Outline.of_box((across, up), [*map(_with_infinities, ranges)], points)
        return Outline(features=(across, up), corners=np.array(list(corners), float).tolist())
    except (TypeError, ValueError) as error:
        raise UserError(
            "Corners are three or more pairs of finite numbers, and a range is (least, most)."
        ) from error


def _with_infinities(span: Range | None) -> tuple[float, float]:
    least, most = span or (None, None)
    return -np.inf if least is None else least, np.inf if most is None else most


def _extent(context: Context, outline: Outline | None) -> str:
    """Say where the cells lie, since a gate in an instrument's units misses them all."""
    prepared = context.need(features(all_cells(context.data)))
    plotted = {name: prepared.values_of(name) for name in (outline.features if outline else ())}
    spans = [
        f"{name} runs from {values.min():.3g} to {values.max():.3g}"
        for name, values in plotted.items()
    ]
    return f" After the steps, {' and '.join(spans)}." if spans else ""
