"""Gates: their outlines on a plot of two features, and their shares in each sample."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sciviz_dash.basis.gates import entered_gate, gate_on_screen
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import INK, Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.spec import Action, Line, Text, short
from sciviz_dash.dataset.gates import colours_by_title, titles
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries import gating
from sciviz_dash.queries.data import (
    dataset,
)
from sciviz_dash.queries.results import Ready

# Gives what dragging a gate's outline does, and one of its corners. It takes the gate's id, and
# whether the plot has the gate's two features the other way round.
Drags = Callable[[int, bool], tuple[Action, Action]]


class GateShares(Subject):
    """Each gate as a proportion of its parent, in each sample."""

    exhibit: str = "gates"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        gates = scene.basis.gates
        if not gates:
            raise UserError(
                "To make a gate, draw around cells on a plot of two features, and name them."
            )
        own, parents = scene.need(gating.counts_by_sample(gating.all_cells(scene.data), gates))
        study = scene.need(dataset(scene.basis.source)).study
        shades = colours_by_title(gates)
        conditions = {name: at for at, name in enumerate(study.values("condition"))}
        order = study.table["condition"].map(conditions).sort_values(kind="stable").index
        shares = (own / parents.where(parents > 0))[order]
        chart = charts.shares_side_by_side(shares, shades, study.table["condition"][order])
        legend = Groups("Gate", np.arange(len(gates)), tuple(shades), tuple(shades.values()))
        return Exhibit(
            "Gates", "Each gate as a proportion of its parent, in each sample.", chart, legend
        )


def shares_of_parents(scene: Scene) -> dict[int, float]:
    """Give each gate's share over all the samples, by its id; none until they are counted."""
    counts = scene.get(gating.counts_by_sample(gating.all_cells(scene.data), scene.basis.gates))
    if not isinstance(counts, Ready):
        return {}
    own, parents = counts.value
    shares = own.sum(axis=1) / np.maximum(parents.sum(axis=1), 1)
    return {key: shares[title] for key, title in titles(scene.basis.gates).items()}


def outlines(
    scene: Scene, axis_names: list[str], offsets: np.ndarray, drags: Drags | None
) -> tuple[list[Line], list[Text]]:
    """Draw the entered gate and those directly within it, once for each copy of a split plot."""
    gates = scene.basis.gates
    entered = entered_gate(scene.basis)
    on_screen = gate_on_screen(scene.basis) or entered
    parents = [gate.id if gate else None for gate in (entered, on_screen)]
    shown = [gate for gate in gates if gate.id in parents or gate.parent in parents]
    shares = shares_of_parents(scene) if shown else {}
    lines = []
    names = []
    for gate in shown:
        corners = gate.outline.on(axis_names) if gate.outline else None
        if gate.outline is None or corners is None:
            continue
        fits = scene.get(gating.still_fits(gating.all_cells(scene.data), gate))
        if isinstance(fits, Ready) and not fits.value:
            continue
        swapped = tuple(axis_names) != gate.outline.features
        move, pull = drags(gate.id, swapped) if drags else (None, None)
        closed = np.vstack([corners, corners[:1]])
        edge = Line(closed, INK, 1.5, gate.name, on_top=True, on_drag=move)
        lines += [replace(edge, positions=closed + offset) for offset in offsets]
        if pull:
            dots = corners[gate.outline.handle_places]
            lines += [Line(dots + offset, INK, 0, dots=6, on_drag=pull) for offset in offsets]
        if len(offsets) == 1 and gate.id not in parents:
            share = f" {shares[gate.id]:.1%}" if shares else ""
            x = (corners[:, 0].min() + corners[:, 0].max()) / 2
            words = short(gate.name) + share
            names.append(
                Text(x, corners[:, 1].min(), words, INK, 11, above=True, shift=(0, 9), backed=True)
            )
    return lines, names
