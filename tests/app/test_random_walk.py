"""Hundreds of random actions, against a plain model of which cell has which name.

Two tabs act without waiting for each other, over a network that drops and repeats requests,
on a server that restarts. The model hears only what a page would: that an action is done, or a
message that it is not. A second walk, in `study_walk.py`, covers all else that a user makes.
"""

import random
from dataclasses import dataclass, field, replace

import pytest

from sciviz_dash.queries.data import column
from sciviz_dash.session.commands import labels, navigation, selecting, works
from sciviz_dash.session.commands.cards import remove_card, set_method
from sciviz_dash.session.commands.data import set_step
from sciviz_dash.session.registry import Registry
from sciviz_dash.web.exchange import exchange
from tests import data
from tests.study_walk import StudyWalk
from tests.user import User

NAMES = ["Alpha", "Beta", "Gamma", "Delta", "Epsilon", "Zeta"]
EXPECTED = ("Another tab changed", "Select some cells first", "merged or replaced", "before it")


@dataclass(frozen=True)
class Cells:
    names: tuple
    selected: frozenset = frozenset()
    filtered: bool = False


@dataclass
class Model:
    now: Cells
    past: list = field(default_factory=list)
    future: list = field(default_factory=list)

    def change(self, **changes):
        if (after := replace(self.now, **changes)) != self.now:
            self.past = [*self.past, self.now][-100:]
            self.now, self.future = after, []

    def name(self, cells, name, **others):
        names = tuple(name if at in cells else old for at, old in enumerate(self.now.names))
        self.change(names=names, **others)

    def step(self, source, target):
        if source:
            target.append(self.now)
            self.now = source.pop()


class Walk:
    def __init__(self, seed, user, donors):
        self.random, self.donors = random.Random(seed), donors
        self.tabs = [user, User(user.registry)]
        self.model = Model(Cells(tuple(user.names)))
        self.done = self.refused = 0

    def deliver(self, tab, command, **others):
        """True if the tab is told that it was done."""
        tab.give(command, **others)
        fate = self.random.random()
        repeat = tab.request()
        if fate < 0.25:  # The reply is lost, and the server may stop before the page tries again.
            while exchange(tab.registry.inbox(tab.name), repeat)["waiting"]:
                pass
        restart = fate < 0.03 and not tab.tab.lesson
        if restart:
            self.restart()
        problems = tab.finish().problems
        if fate > 0.85:  # A copy of the request arrives late.
            exchange(tab.registry.inbox(tab.name), repeat)
        for problem in problems:
            assert any(words in problem for words in (*EXPECTED, "server stopped")), problem
        self.done += not problems
        self.refused += bool(problems)
        return not problems, restart

    def act(self, tab, command, effect, **others):
        done, restarted = self.deliver(tab, command, **others)
        if done:
            effect()
        if restarted:
            self.model.past, self.model.future = [], []

    def restart(self):
        old = self.tabs[0].registry
        old.close()
        new = Registry(old.options.folder, runtime=old.runtime)
        for tab in self.tabs:
            tab.registry = new

    def a_class(self, tab):
        name = self.random.choice(sorted(set(self.model.now.names)))
        cells = frozenset(at for at, own in enumerate(self.model.now.names) if own == name)
        return tab.class_id(name), cells

    def select_class(self, tab):
        class_id, cells = self.a_class(tab)
        command = selecting.select_classes(None, (class_id,))
        self.act(tab, command, lambda: self.model.change(selected=cells))

    def subtract_donor(self, tab):
        code = self.random.randrange(4)
        left = frozenset(at for at in self.model.now.selected if self.donors.codes[at] != code)
        command = selecting.select_classes("donor", (self.donors.ids[code],))
        self.act(tab, command, lambda: self.model.change(selected=left), combine="subtract")

    def name_selection(self, tab):
        """The name must go to what this tab last showed, whatever the other has done since."""
        name, meant = self.random.choice(NAMES), tab.selection_shown

        def effect():
            assert meant == self.model.now.selected
            self.model.name(meant, name, selected=frozenset())

        self.act(tab, labels.name_selection(name), effect)

    def rename(self, tab):
        (class_id, cells), name = self.a_class(tab), self.random.choice(NAMES)
        self.act(tab, labels.rename_class(class_id, name), lambda: self.model.name(cells, name))

    def filter(self, tab):
        on = not self.model.now.filtered
        command = set_step("min_counts", "200" if on else "0")
        self.act(tab, command, lambda: self.model.change(filtered=on))

    def undo(self, tab):
        self.act(tab, works.undo(), lambda: self.model.step(self.model.past, self.model.future))

    def redo(self, tab):
        self.act(tab, works.redo(), lambda: self.model.step(self.model.future, self.model.past))

    def lesson(self, tab):
        tab.do(works.start_lesson("6-noise", 0))
        ids = tab.state.labels.ids
        for command in [works.undo(), labels.rename_class(ids[0], "Alpha"), works.undo()]:
            if self.random.random() < 0.7:
                self.deliver(tab, command)
        own = tab.workspace.history.state.id
        tab.do(self.random.choice([works.end_lesson(None), works.resume(own)]))

    def reload(self, tab):
        tab.reload().do(navigation.dismiss())

    def take_a_step(self):
        tab = self.tabs[self.random.random() < 0.35]
        actions = [self.select_class, self.subtract_donor, self.name_selection, self.rename]
        actions += [self.filter, self.undo, self.redo, self.lesson, self.reload]
        [action] = self.random.choices(actions, [5, 3, 5, 2, 0.5, 3, 1.5, 0.7, 0.7])
        action(tab)
        tab.selection_shown = self.model.now.selected
        assert tuple(tab.names) == self.model.now.names, action.__name__


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_random_walk_agrees_with_a_plain_model(user, tmp_path, seed):
    user.upload(data.saved(data.counts(120), tmp_path / "counts.h5ad"))
    user.do(remove_card(1), remove_card(2), remove_card(3), set_method(0, "pca"))
    walk = Walk(seed, user, user.context.need(column(user.state.source, "donor")))
    walk.restart()
    for tab in walk.tabs:
        tab.finish().selection_shown = frozenset()
    for _ in range(300):
        walk.take_a_step()
    assert walk.done > 200 and walk.refused > 5
    walk.restart()
    assert tuple(user.finish().names) == walk.model.now.names


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_what_a_user_typed_or_drew_stays_unless_they_changed_it_or_were_told(user, tmp_path, seed):
    walk = StudyWalk(seed, user, tmp_path)
    for _ in range(150):
        walk.take_a_step()
    assert sum(action.endswith("(refused)") for action in walk.done) < 40
    user.registry.close()
