"""Design a panel, in the Cell types view."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape

import pandas as pd

from sciviz_dash.api import arguments
from sciviz_dash.api.part import Part
from sciviz_dash.basis.marker_panel import PanelWish, marker_panel
from sciviz_dash.errors import UserError
from sciviz_dash.exports.marker_panel import paragraph
from sciviz_dash.session.commands import marker_panel as commands
from sciviz_dash.session.commands.cell_types import features_among
from sciviz_dash.session.shown import panel_wish
from sciviz_dash.session.state import State
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn


@dataclass
class DesignedPanel:
    """A panel of `markers`, and how well it sorts cells that took no part in choosing it.

    Attributes
    ----------
    table
        class; by: "panel", or "gate" in one more row for a single type;
        markers, which for a single type end in + if it is high in them and in - if it is low;
        purity: the share of the sorted cells that are of the class;
        yield: the share of the class that is sorted; unsorted: its share of all the cells;
        held_out: "donors" or "cells".
    gate
        For a single type, the best gate's two markers, each with its least and most value.
    notes
        A sentence on each thing that bears on the figures.
    methods
        A paragraph for a paper.
    """

    markers: list[str]
    table: pd.DataFrame = field(repr=False)
    gate: dict[str, tuple[float, float]] | None
    notes: list[str]
    methods: str = field(repr=False)

    def _repr_html_(self) -> str:
        return (self.table._repr_html_() or "") + f"<p>{escape(' '.join(self.notes))}</p>"


class MarkerPanels(Part):
    def design_panel(
        self, *types: str | Iterable[str], n_markers: int = 4, among: str | Iterable[str] = "all"
    ) -> DesignedPanel:
        """Find the few markers that tell some types from all other cells, by HSS-LDA.

        Parameters
        ----------
        *types
            One class, or several. The work keeps the choice, for its figure and its exports.
            Those with fewer than 10 cells are left out, and named in the `notes`.
        n_markers
            How many markers the panel has.
        among
            "all" features; "surface" for the file's antibodies, or else for known surface
            proteins; or a list of features.

        Returns
        -------
        A `DesignedPanel`, with its `markers` and a `table` of held-out purity and yield.
        """
        names = dict.fromkeys(arguments.several(types))
        if not names:
            raise UserError("Name the type, or the types, that the panel is to pick out.")

        def choose(turn: Turn) -> State:
            if isinstance(among, str):
                allowed: object = arguments.one_of(among, ("all", "surface"), "set of markers")
            elif not (allowed := features_among(turn, arguments.several(among))):
                raise UserError("The list of markers to choose among is empty.")
            ids = [arguments.class_id(turn.state, name) for name in names]
            wish = PanelWish().but(types=ids, among=allowed).with_entry("n_markers", n_markers)
            marker_panel(turn, wish)  # So that a wish which cannot be met changes nothing.
            return commands.with_wish(turn, wish)

        self._driver.do(choose)
        context = self._driver.context
        panel = marker_panel(context, panel_wish(context))
        gate = panel.design.gate
        plots = map(ask_for, ("panel_sizes", "panel_gate" if gate else "panel_types"))
        return DesignedPanel(
            markers=list(panel.markers),
            table=self._with_plots(panel.table(), *plots),
            gate=dict(zip(gate.markers, gate.spans, strict=True)) if gate else None,
            notes=panel.notes,
            methods=paragraph(panel),
        )

    def gate_panel(self, name: str | None = None) -> None:
        """Make a real gate of the best two-marker gate that `design_panel` last found.

        Parameters
        ----------
        name
            By default it is named after its type.
        """
        if self._driver.state.marker_panel is None:
            raise UserError("Design a panel for one type first.")
        self._driver.do(commands.gate_panel(None if name is None else str(name)))
