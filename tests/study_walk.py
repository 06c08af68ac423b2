"""A user who works on a study at random, and a plain model of all that they typed or drew.

The rule, checked after every action: it stays, unless they changed it or were told.
"""

import json
import random
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from plotly.io.json import to_json_plotly

from sciviz_dash.dataset.gates import populations
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.gating import all_cells
from sciviz_dash.queries.pictures import picture
from sciviz_dash.records import unpack_mask
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, figure, gating, labels, navigation, study, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.registry import Registry
from sciviz_dash.web.explore import gates
from sciviz_dash.web.explore.plots import card_chart
from tests import data

NAMES = ("Alpha", "Beta", "Gamma", "Delta")
GATE_NAMES = ("P+", "Q+", "R+")
DONORS = ("d0", "d1", "d2", "d3")
# Under these names, the first two donors look like lanes of one.
TUBES = ("a_L001", "a_L002", "b_L001", "c_L001")
AXES = ("MS4A1", "GENE10")
# The cards of two features, of ssPCA, of HSS-LDA, and of a chain that draws on HSS-LDA.
PLANE, WEIGHTED, SOURCE, CHAINED = 3, 0, 2, 1
REFUSALS = ("at least 3 cells", "nothing to draw", "Select some cells", "the same value in all")


class Refused(Exception):
    pass


@dataclass
class DrawnGate:
    """It holds the cells within its `corners`. One that the app made holds its `cells`, and
    knows nothing of those that were `absent` from its parent then.
    """

    name: str
    parent: int | None
    corners: np.ndarray | None = None
    cells: np.ndarray | None = None
    absent: np.ndarray | bool = False


@dataclass
class Work:
    names: np.ndarray
    gates: dict = field(default_factory=dict)
    facts: dict = field(default_factory=dict)
    limits: dict = field(default_factory=dict)
    suggested: set = field(default_factory=set)
    corrected: bool = False
    unticked: set = field(default_factory=set)
    weight: float | None = None
    panels: list = field(default_factory=list)


def within(points, corners):
    """By counting the edges that a ray from each point crosses."""
    x, y = points.T
    inside = np.zeros(len(points), dtype=bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if y0 != y1:
            inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return inside


def controls(markup):
    """The properties of everything in a piece of the page."""
    properties = []
    json.loads(to_json_plotly(markup), object_hook=lambda own: properties.append(own) or own)
    return properties


def filled(command, value):
    return Command(command.json.replace('{"blank":true}', json.dumps(value)))


class StudyWalk:
    def __init__(self, seed, user, folder):
        self.random, self.user, self.folder = random.Random(seed), user, folder
        adata = data.counts(216, 120)
        adata.obs["condition"] = (
            adata.obs["donor"].isin(DONORS[2:]).map({False: "ctrl", True: "stim"})
        )
        adata.obs["tube"] = adata.obs["donor"].cat.rename_categories(TUBES)
        adata.layers["again"] = adata.X.copy()
        values = adata.X.toarray()
        self.donors = adata.obs["donor"].to_numpy()
        self.measures = {"min_counts": values.sum(axis=1), "min_genes": (values > 0).sum(axis=1)}
        self.points = np.log1p(1e4 * adata[:, AXES].X.toarray() / values.sum(axis=1, keepdims=True))

        user.upload(data.saved(adata, folder / "study.h5ad"))
        user.do(cards.set_method(PLANE, "features"), labels.choose_clustering("kmeans"))
        user.do(cards.set_parameter(PLANE, "x", AXES[0]), cards.set_parameter(PLANE, "y", AXES[1]))
        user.do(cards.set_method(CHAINED, "kernel_pca"), cards.chain(CHAINED, "hsslda"))
        user.do(navigation.go_to("samples"))
        self.work = Work(np.full(len(values), "", dtype=object))
        self.earlier = {user.state: deepcopy(self.work)}
        self.done = []

    def take_a_step(self, weights=None):
        weights = weights or WEIGHTS
        [action] = self.random.choices(list(weights), list(weights.values()))
        self.done.append(action)
        put_by = self.labels_put_by()
        try:
            getattr(self, action)()
        except Refused:
            self.done[-1] += " (refused)"
        try:
            self.check()
            if action not in ("undo", "redo"):
                kept = {own.name: own for own in self.user.state.own_labels}
                assert all(kept.get(own.name) == own for own in put_by), "other labels changed"
        except AssertionError as error:
            raise AssertionError(f"{error}, after {', '.join(self.done[-6:])}") from error
        self.earlier[self.user.state] = deepcopy(self.work)

    def do(self, command):
        before = self.user.state
        problems = self.user.attempt(command).problems
        if problems and "came back with no label" in problems[0]:
            # This only offers to fill them in.
            self.user.do(navigation.dismiss())
        elif problems:
            assert any(words in problems[0] for words in REFUSALS), problems
            assert self.user.state == before
            raise Refused

    def assert_told(self, *words):
        assert all(word in self.user.notice for word in words), f"not told of {words}"

    # What the app has.

    def mask_of(self, data_input):
        return np.isin(range(len(self.points)), self.user.context.need(features(data_input)).rows)

    @property
    def on_screen(self):
        return self.mask_of(self.user.state.data)

    @property
    def in_use(self):
        return self.mask_of(all_cells(self.user.state.data))

    @property
    def data_set(self):
        return self.user.context.need(dataset(self.user.state.source))

    @property
    def standing_in(self):
        """Whether the app has put other labels on cells that are all of one class."""
        return self.user.state.labels_aside and not self.user.state.labels.edited

    def labels_put_by(self):
        state = self.user.state
        active = {own.name for own in (state.labels, state.labels_aside) if own}
        return [own for own in state.own_labels if own.edited and own.name not in active]

    def fact(self, fact, donor):
        column = getattr(self.data_set.design, fact)
        return column and self.data_set.adata.obs[column][self.donors == donor].iloc[0]

    def chart(self):
        context = self.user.context
        drawn = context.need(picture(context.views[PLANE]))
        return card_chart(context, context.state.card(PLANE), drawn)

    def control(self, wanted):
        """Find a control on the page, once it is drawn."""
        shown = controls(list(self.user.settle().regions.values()))
        return next(filter(wanted, shown), None)

    # The rule.

    def population(self, gate_id):
        if gate_id is None:
            return self.in_use
        gate = self.work.gates[gate_id]
        cells = gate.cells if gate.corners is None else within(self.points, gate.corners)
        return cells & self.population(gate.parent)

    def check(self):
        state, work = self.user.state, self.work
        types = state.labels_aside if self.standing_in else state.labels
        assert types, "the labels are off"
        names = np.array(types.as_categorical(), dtype=object)
        assert all((names == work.names)[work.names != ""]), "a typed name is lost"

        drawn = {key: gate.name for key, gate in work.gates.items()}
        assert {gate.id: gate.name for gate in state.gates} == drawn, "a gate came or went"
        for key, cells in populations(state.gates).items():
            held = unpack_mask(cells) & self.in_use
            assert np.array_equal(held, self.population(key)), "a gate holds other cells"

        for (fact, donor), text in work.facts.items():
            assert self.fact(fact, donor) == text, "a typed fact is lost"
        for name, limit in work.limits.items():
            assert getattr(state.recipe, name) == limit, "a limit is lost"
            assert self.measures[name][self.in_use].min() >= limit, "a limit does nothing"
        assert set(state.recipe.suggested_limits) == work.suggested, "a suggested limit is lost"
        assert bool(state.recipe.integrate) == work.corrected, "the correction came or went"
        assert set(state.recipe.unticked) == work.unticked, "a tick is lost"
        assert work.weight in (None, state.card(WEIGHTED).values["lam"]), "λ is lost"
        assert [panel.title for panel in state.subfigures] == work.panels, "a panel is lost"
        [link] = state.card(CHAINED).links
        assert link.settings == state.card(SOURCE).settings, "the chain has old markers"

    # Classes.

    def a_class(self):
        shown = np.array(self.user.names, dtype=object)[self.on_screen]
        names = sorted({name for name in shown if isinstance(name, str)})
        if not names:  # A limit left these cells out when the others were clustered.
            raise Refused
        return self.random.choice(names)

    def rename(self):
        if self.user.state.labels.of_samples:
            return
        old, new = self.a_class(), self.random.choice(NAMES)
        before = np.array(self.user.names, dtype=object)
        self.do(labels.rename_class(self.user.class_id(old), new))
        if old != new:
            # To name a cluster that stood in is to take up those clusters.
            self.work.names[before != self.work.names] = ""
            self.work.names[before == old] = new

    def hide(self):
        if self.user.state.labels.hidden:
            self.do(labels.show_all_classes())
        else:
            self.do(labels.show_class(self.user.class_id(self.a_class()), False))

    def re_embed(self):
        self.user.select(self.a_class())
        self.do(data_commands.re_embed())

    def cluster(self):
        self.do(labels.find_clusters(self.random.choice([2, 3])))
        if self.user.state.data.cells is None:
            self.work.names[:] = ""
        self.work.names[self.on_screen] = ""

    def go_back(self):
        self.do(data_commands.use_all_cells())

    def compare_all_cells_together(self):
        self.do(navigation.go_to("compare"))
        option = self.control(lambda own: own.get("children") == "All cells together")
        self.do(navigation.go_to("samples"))
        if option:
            self.do(Command(option["value"]))

    # Gates.

    def a_gate(self):
        drawn = [key for key, gate in self.work.gates.items() if gate.corners is not None]
        if not drawn:
            raise Refused
        return self.random.choice(drawn)

    def draw_gate(self):
        if len(self.work.gates) > 7:
            return self.delete_gate()
        left, bottom = (self.random.choice([-1, self.random.uniform(-1, 5)]) for _ in AXES)
        corners = np.array([(left, bottom), (9, bottom), (9, 9), (left, 9)], dtype=float)
        name, shown = self.random.choice(GATE_NAMES), self.on_screen
        before = self.user.state.gates
        self.do(filled(self.chart().on_lasso, corners.tolist()))
        self.do(labels.name_selection(name))

        changed = [gate for gate in self.user.state.gates if gate not in before]
        for gate in changed:
            if gate.outline is None:
                self.assert_told(gate.name)
                cells, absent = unpack_mask(gate.inside), ~self.population(gate.parent)
                self.work.gates[gate.id] = DrawnGate(gate.name, gate.parent, None, cells, absent)
                continue
            if gate.id in self.work.gates:
                self.assert_told(name)
            self.work.gates[gate.id] = DrawnGate(name, gate.parent, corners)
            assert np.array_equal(self.population(gate.parent), shown), "it takes in other cells"

    def move_gate(self):
        key, by = self.a_gate(), [self.random.uniform(-0.5, 0.5) for _ in AXES]
        self.do(gating.move_gate(key, False, by))
        self.work.gates[key].corners += by

    def drag_corner(self):
        key, corner = self.a_gate(), self.random.randrange(4)
        by = [self.random.uniform(-1, 1) for _ in AXES]
        self.do(gating.move_corner(key, False, (corner, *by)))
        self.work.gates[key].corners[corner] += by

    def enter_gate(self):
        key = self.a_gate()
        self.do(gating.enter_gate(key))
        assert not (self.on_screen & ~self.population(key)).any()

    def leave_gates(self):
        """Press the gate that is lit, until none is."""
        for _ in range(len(self.work.gates) + 1):
            tree = controls(gates.tree(self.user.context))
            lit = [own for own in tree if own.get("aria-pressed") == "true"]
            if not lit:
                return
            self.do(Command(lit[0]["data-command"]))
        raise AssertionError("a gate cannot be left")

    def delete_gate(self):
        key = self.a_gate()
        self.do(gating.delete_gate(key))
        del self.work.gates[key]
        remaining = {gate.id for gate in self.user.state.gates}
        for other, gate in list(self.work.gates.items()):
            if other not in remaining:
                self.assert_told(gate.name)
                del self.work.gates[other]
            else:
                assert gate.parent != key, "a gate outlives its parent, with more cells"

    def try_gates_as_labels(self):
        types = self.user.state.labels
        if not self.work.gates or self.user.state.labels_aside or types.hidden:
            return
        self.do(gating.use_gates_as_labels())
        made = np.array(self.user.names, dtype=object)
        for key, gate in self.work.gates.items():
            inner = [
                self.population(at) | child.absent
                for at, child in self.work.gates.items()
                if child.parent == key
            ]
            rest = self.population(key) & ~np.any(inner, axis=0)
            assert all(gate.name in str(name) for name in made[rest]), "a gate has no class"
        self.do(works.undo())

    # Samples and steps.

    def type_fact(self):
        fact, donor = self.random.choice(["condition", "batch"]), self.random.choice(DONORS)
        samples = self.data_set.study
        sample = samples.table.index[samples.samples[self.donors == donor][0]]
        text = self.random.choice(["one", "two", "three"])
        self.do(study.set_fact(fact, sample, text))
        self.work.facts[fact, donor] = text

    def drop_sheet(self):
        sheet = pd.DataFrame({"donor": self.random.sample(DONORS, self.random.choice([3, 4]))})
        for fact in self.random.sample(["condition", "batch"], self.random.choice([1, 2])):
            sheet[fact] = self.random.sample(["one", "one", "four", "four", "five"], len(sheet))
        if len(sheet) == 4 and self.random.random() < 0.3:
            sheet["sample"] = self.random.sample("stuv", 4)
        self.do(works.open_files(self.user.stored(data.saved(sheet, self.folder / "sheet.csv"))))
        stated = sheet.set_index("donor").filter(["condition", "batch"]).unstack()
        for cell, text in stated.items():
            typed = self.work.facts.pop(cell, text)
            assert self.fact(*cell) == text, "the sheet is ignored"
            if typed != text:
                self.assert_told("replaced what you typed")

    def remove_sheet(self):
        self.do(data_commands.detach("sample_sheet"))

    def set_limit(self):
        name = self.random.choice(list(self.measures))
        limit = int(np.quantile(self.measures[name], self.random.choice([0, 0.1, 0.4])))
        self.do(study.set_limit(name, str(limit)))
        self.work.limits[name] = limit
        self.work.suggested.discard(name)

    def apply_suggested_limits(self):
        self.do(study.apply_suggested_limits())
        self.work.suggested |= {"min_counts", "min_genes", "max_mito"} - set(self.work.limits)

    def remove_doublets(self):
        before = self.in_use
        self.do(study.remove_doublets())
        self.work.suggested.add("max_doublet")
        assert not (self.in_use & ~before).any(), "cells came back"

    def correct_batches(self):
        before = self.in_use
        self.do(study.correct_batches(None if self.work.corrected else "donor"))
        self.work.corrected = not self.work.corrected
        assert np.array_equal(self.in_use, before), "a correction changed the cells"

    def say_that_lanes_are_donors(self):
        """Name the samples after their tubes, answer the question that raises, and go back."""
        start = self.user.state
        self.do(study.set_role("sample", "tube"))
        self.do(study.set_role("donor", None))
        assert self.data_set.study.table["donor"].nunique() == 3
        self.do(study.accept_other_donors())
        assert self.data_set.study.table["donor"].nunique() == 4, "the answer is ignored"
        self.check()
        while self.user.state != start:
            self.do(works.undo())

    def remove_limits(self):
        self.do(study.remove_limits())
        self.work.limits.clear()
        self.work.suggested.clear()

    def tick(self):
        name = f"GENE{self.random.randrange(40, 44)}"
        self.do(data_commands.tick_feature(name, name in self.work.unticked))
        self.work.unticked ^= {name}

    def change_input(self):
        other = "layers/again" if self.user.state.recipe.matrix == "X" else "X"
        self.do(data_commands.override_guess("matrix", other))

    def try_another_kind(self):
        # Limits go on working for log values, whose counts are in a layer, but not for plain ones.
        kind = self.random.choice(["logged", "plain"])
        self.do(data_commands.override_guess("kind", kind))
        recipe = self.user.state.recipe
        assert set(recipe.unticked) == self.work.unticked, "a tick is lost"
        if any(getattr(recipe, name) != limit for name, limit in self.work.limits.items()):
            self.assert_told("Fewest")
        self.do(data_commands.override_guess("kind", "counts"))

    # Cards and the figure.

    def set_weight(self):
        weight = self.random.randrange(1, 9) / 10
        if weight != self.user.state.card(WEIGHTED).values["lam"]:
            self.do(cards.set_parameter(WEIGHTED, "lam", weight))
            self.work.weight = weight

    def switch_as_published(self):
        self.do(cards.use_published_methods(not self.user.state.as_published))

    def pin_marker(self):
        self.do(cards.mark_feature(SOURCE, self.random.choice(AXES), "pinned"))

    def replace_and_restore_card(self):
        self.do(cards.set_method(SOURCE, "pca"))
        self.do(cards.set_method(SOURCE, "hsslda"))

    def press_add_to_figure(self):
        self.do(navigation.go_to("explore"))
        button = self.control(lambda own: own.get("aria-label") == "Add to figure")
        self.do(navigation.go_to("samples"))
        self.do(Command(button["data-command"]))

    def add_panel(self):
        if len(self.work.panels) > 2:
            self.do(figure.remove_subfigure(self.user.state.subfigures[0].id))
            del self.work.panels[0]
        self.press_add_to_figure()
        self.work.panels.append(f"Panel of step {len(self.done)}")
        newest = self.user.state.subfigures[-1]
        self.do(figure.set_subfigure(newest.id, "title", self.work.panels[-1]))

    def add_panel_in_a_lesson(self):
        self.do(works.start_lesson("6-noise", 0))
        self.press_add_to_figure()
        lesson = self.user.state.id
        self.do(works.end_lesson(None))
        self.assert_told("under Save")
        [kept] = [work for work in self.user.workspace.autosave.works() if work.key == lesson]
        assert len(kept.document.state.subfigures) == 1
        self.do(navigation.go_to("samples"))

    # Time.

    def undo(self):
        self._travel(works.undo(), self.user.workspace.history.past)

    def redo(self):
        self._travel(works.redo(), self.user.workspace.history.future)

    def _travel(self, command, states):
        """Go to the nearest state that an action ended in, if there is one."""
        if any(state in self.earlier for state in states):
            self.do(command)
            while self.user.state not in self.earlier:
                self.do(command)
            self.work = deepcopy(self.earlier[self.user.state])

    def restart(self):
        old = self.user.registry
        old.close()
        self.user.registry = Registry(old.options.folder, runtime=old.runtime)
        self.user.reload()


WEIGHTS = {
    **{"rename": 5, "hide": 1.5, "re_embed": 2, "cluster": 2, "go_back": 4},
    **{"draw_gate": 6, "move_gate": 1, "drag_corner": 1, "enter_gate": 3, "leave_gates": 2},
    **{"delete_gate": 1, "try_gates_as_labels": 1, "compare_all_cells_together": 0.4},
    **{"type_fact": 3, "drop_sheet": 2, "remove_sheet": 0.5, "set_limit": 4, "remove_limits": 1},
    **{"apply_suggested_limits": 1.5, "remove_doublets": 1, "correct_batches": 1.5},
    **{"say_that_lanes_are_donors": 1, "tick": 1, "change_input": 1, "try_another_kind": 1},
    **{"set_weight": 1, "switch_as_published": 1, "pin_marker": 1, "replace_and_restore_card": 1},
    **{"add_panel": 0.5, "add_panel_in_a_lesson": 0.2, "undo": 2, "redo": 1, "restart": 0.7},
}
