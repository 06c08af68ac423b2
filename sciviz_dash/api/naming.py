"""The Cell types view: what helps to name the classes."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import Cells
from sciviz_dash.api.files import OneOrMore
from sciviz_dash.api.part import Part
from sciviz_dash.errors import UserError
from sciviz_dash.exports import cell_types as tables_of_types
from sciviz_dash.exports import tables
from sciviz_dash.io.marker_columns import Role
from sciviz_dash.queries import findings
from sciviz_dash.queries.cell_types import marker_filters, marker_table
from sciviz_dash.queries.views import MarkerFile, Source, StarterList
from sciviz_dash.records import pack
from sciviz_dash.session import suggesting
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cell_types, data, labels
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn


class Naming(Part):
    @property
    def classes(self) -> pd.DataFrame:
        """A row for each class that has cells in use: their number, its colour and top markers.

        With counts of genes, it also has their median counts, genes and mitochondrial share.
        """
        table = tables_of_types.classes(self._driver.context)
        return self._with_plots(table, ask_for("class_markers"))

    def support(self) -> pd.DataFrame:
        """Test whether each class stands apart from its neighbours, in all the features.

        Returns
        -------
        A row for each class that has cells in use: its `support` in a few words, and `why`.
        """
        return tables_of_types.support(self._driver.context)

    def markers(self, of: str | Cells | None = None, versus: str | None = None) -> pd.DataFrame:
        """Find the features that mark a class or some cells.

        Parameters
        ----------
        of
            A class's name; or cells, by their ids or as a mask. With None, every class in turn.
        versus
            A class to compare with, in place of all the other cells.

        Returns
        -------
        A row for each feature, by falling `effect` (Cohen's d). There is an `adjusted_p` only for
        whole classes that were not made from the features, and that share their samples.
        For every class, there is a row for each marker of each, with its `feature` and `rank`.
        """
        context = self._driver.context
        if of is None:
            if versus is not None:
                raise UserError(f"Name the class or the cells to compare with “{versus}”.")
            return tables_of_types.all_markers(context)
        state = context.state
        if np.isscalar(of):
            own = state.required_labels()
            cells = own.codes == own.code_of(arguments.class_id(state, of))
        else:
            cells = arguments.cell_mask(context, of)
        screen = context.screen.but(
            versus=None if versus is None else arguments.class_id(state, versus)
        )
        selected = Context(state.but(selection=pack(cells)), screen, context.results)
        return tables.markers(selected).copy()

    def plot_genes(self, genes: Iterable[str] = ()) -> None:
        """Choose the genes of the dot plot.

        Parameters
        ----------
        genes
            Their symbols or ids. With none, each class's top markers are back.
        """
        self._driver.do(cell_types.plot_genes(", ".join(arguments.several(genes))))

    def suggest_names(
        self,
        guide: OneOrMore | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        **only: str,
    ) -> pd.DataFrame:
        """Match the classes with lists of markers, or with a labelled data set.

        Parameters
        ----------
        guide
            A path, a DataFrame, an AnnData, or a dict such as `{"B cell": ["MS4A1", "CD79A"]}`.
            None keeps the last, or else takes the starter list of human and mouse markers.
        columns
            By its heading, the role of any column of a table that was misread, such as "types",
            "markers" or "unused".
        **only
            The `species` or `tissue` whose rows to use, in a table that covers several; or the
            `label` column of a data set.

        Returns
        -------
        A row for each class: the `suggestion`, whether it is `sure`, its `markers` that the class
        shows, those `missing`, and any `rivals` that fit as well.
        """
        steps = [] if guide is None else [cell_types.suggest_from_files(self._driver.files(guide))]
        if guide is None and suggesting.origin_of(self._driver.state) is None:
            steps = [cell_types.suggest_from_starter_list()]
        choices = [partial(_narrow_guide, role=role, value=value) for role, value in only.items()]
        roles = [partial(_set_role, heading=h, role=role) for h, role in (columns or {}).items()]
        self._driver.do(*steps, *roles, *choices)
        context = self._driver.context
        table = tables_of_types.suggestions(context)
        self._driver.tell(suggesting.summary(context))
        return table

    def accept_names(self) -> None:
        """Give the numbered classes the suggested names that are sure, as Accept all does."""

        def accept(turn: Turn) -> Command:
            if unsettled := suggesting.unsettled(turn):
                raise UserError(
                    f"The list covers more than one {' and '.join(unsettled)}. Choose yours first, "
                    f"with suggest_names({unsettled[0]}=…)."
                )
            if not (offers := suggesting.sure_offers(turn)):
                turn.tell("No numbered cluster clearly fits a type, so none was named.")
            return cell_types.accept_all(offers)

        self._driver.do(accept)

    def cell_cycle(self, *, divisions: str | None = None, as_labels: bool = False) -> pd.DataFrame:
        """Score the phases of the cell cycle, and place each cell along it.

        Parameters
        ----------
        divisions
            A column that counts each cell's divisions, if there is one.
        as_labels
            Whether to make each cell's phase its class.

        Returns
        -------
        A row for each cell in use: a score for each phase, and its `pseudotime`.
        """
        name = divisions and arguments.column_name(self._driver.context, divisions)

        def score(turn: Turn) -> Command | None:
            turn.need(findings.cell_cycle(turn.data, turn.state.gene_sets, name))
            turn.show(detail="cycle")
            return labels.use_phases_as_labels() if as_labels else None

        self._driver.do(data.set_divisions(name), score)
        context = self._driver.context
        cycle = context.need(findings.cell_cycle(context.data, context.state.gene_sets, name))
        return cycle.scores.assign(pseudotime=cycle.angle).set_axis(arguments.cell_ids(context))


def _own_guide(turn: Turn) -> MarkerFile | Source:
    origin = suggesting.required_origin(turn.state)
    if isinstance(origin, StarterList):
        raise UserError("The starter list has nothing to choose. Its species follows the data.")
    return origin


def _set_role(turn: Turn, heading: str, role: str) -> Command:
    origin = _own_guide(turn)
    if isinstance(origin, Source):
        raise UserError("That guide is a data set. Choose its column of classes with label=.")
    headings = list(turn.need(marker_table(turn.data, origin)).headings)
    place = headings.index(arguments.one_of(heading, headings, "column"))
    return cell_types.set_marker_role(place, arguments.one_of(role, get_args(Role), "role"))


def _narrow_guide(turn: Turn, role: str, value: str) -> Command:
    origin = _own_guide(turn)
    if isinstance(origin, Source):
        arguments.one_of(role, ["label"], "choice")
        return cell_types.suggest_from_reference(origin.read_with("label", value))
    filters = turn.need(marker_filters(turn.data, origin))
    known = arguments.one_of(role, filters, "choice")
    return cell_types.choose_marker_rows(
        known, arguments.one_of(value, filters[known].values, role)
    )
