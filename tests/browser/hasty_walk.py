"""A user who types, draws and drops files at random, and seldom waits for the page.

The rule, checked whenever they do wait: what they typed or drew stays, unless they changed it or
were told. Each value is used once, so a mangled or misplaced one cannot pass for another.
"""

import random
from itertools import count

import pandas as pd
from selenium.webdriver import ActionChains, Keys

from sciviz_dash.queries.data import dataset
from sciviz_dash.session.commands import cards, study
from tests import data

DONORS = ("d0", "d1", "d2", "d3")
LIMIT = "Mitochondrial %, at most"
WEIGHT = "Label weight w, typed"
# A later order clears a message, so each is noted as it appears.
_NOTE_MESSAGES = """window.told = new Set();
const toasts = document.querySelector(".toasts");
new MutationObserver(() => {
  for (const toast of toasts.querySelectorAll(".notice")) told.add(toast.textContent);
}).observe(toasts, { childList: true, subtree: true, characterData: true })"""
_BOXES = """return [...document.querySelectorAll(".box")]
    .filter((box) => box.checkVisibility({ visibilityProperty: true }))
    .map((box) => [box.textContent, box.querySelector("input").value])"""


class HastyWalk:
    """`expected` has, for the name of each data file, what should stand in each box."""

    def __init__(self, seed, page, other_tab, folder):
        self.random = random.Random(seed)
        self.page = page
        self.other_tab = other_tab
        self.folder = folder
        self.numbers = count(11)
        self.expected = {}
        self.done = []
        page.js(_NOTE_MESSAGES)
        page.drop(self.new_data())
        self.begin_work()

    def walk(self, rounds):
        """Each round has every action once, in any order."""
        actions = [self.type_facts, self.type_limit, self.type_names, self.type_weight]
        actions += [self.draw_gate, self.type_beside_another_tab, self.type_as_a_sheet_arrives]
        actions += [self.type_as_new_data_arrives, self.cancel_an_upload, self.reload]
        for _ in range(rounds):
            for action in self.random.sample(actions, len(actions)):
                self.done.append(action.__name__)
                action()
                if self.random.random() < 0.3:
                    self.check()
        self.check()

    # The work, as the server has it and as it should be.

    def stored(self):
        """What stands in the boxes of each piece of work, open or put away."""
        saved = [work.document.state for work in self.other_tab.workspace.autosave.works()]
        states = {state.title: state for state in [*saved, self.other_tab.state]}
        return {title: self.entries_of(state) for title, state in states.items()}

    def entries_of(self, state):
        samples = self.other_tab.context.need(dataset(state.source)).study.table.fillna("")
        entries = {
            f"{fact.capitalize()} of {donor}": samples[fact][donor]
            for fact in ("condition", "batch")
            for donor in DONORS
        }
        entries |= {f"class {at}": name for at, name in enumerate(state.labels.classes)}
        entries["gates"] = [gate.name for gate in state.gates]
        return entries | {LIMIT: state.recipe.max_mito, WEIGHT: state.cards[1].values["w"]}

    def begin_work(self):
        """Take the newly opened data as the one to work on."""
        self.title = self.other_tab.state.title
        self.mine = self.expected[self.title] = self.entries_of(self.other_tab.state)

    def check(self):
        self.page.settle()
        assert self.stored() == self.expected, f"after {', '.join(self.done[-5:])}"
        for name, text in self.page.js(_BOXES):
            if name in self.mine and text:
                assert type(self.mine[name])(text) == self.mine[name], f"{name} shows {text}"

    def was_told(self, *phrases):
        messages = " ".join(self.page.js("return [...told]"))
        return any(phrase in messages for phrase in phrases)

    # Hands.

    def go_to(self, view):
        self.page.until(lambda: self.page.button(view, "#views").click() or True)
        self.page.until(lambda: self.page.text('#views [aria-pressed="true"]') == view)

    def enter(self, name):
        """Put the keyboard in a box, with its text selected."""
        self.page.until(lambda: self.page.input(name).send_keys(Keys.CONTROL, "a") or True)

    def keys(self, text):
        chain = ActionChains(self.page.driver, duration=0)
        for key in text:
            chain.send_keys(key).pause(self.random.uniform(0, 0.12))
        chain.perform()

    def fill(self, name, text):
        self.enter(name)
        self.keys(text + self.random.choice([Keys.ENTER, Keys.TAB]))

    def word(self):
        return f"word {next(self.numbers)}"

    def new_data(self):
        number = next(self.numbers)
        return data.saved(data.counts(120, 60, number), self.folder / f"study {number}.h5ad")

    def new_sheet(self):
        """Write a sheet, and return its path and what it puts in the boxes."""
        conditions = [self.word()] * 2 + [self.word()] * 2
        sheet = pd.DataFrame({"donor": DONORS, "condition": conditions})
        path = data.saved(sheet, self.folder / f"sheet {next(self.numbers)}.csv")
        return path, dict(zip("Condition of " + sheet["donor"], conditions, strict=True))

    def begin_a_batch(self):
        """Type the first key of a donor's batch, and return the box's name and the whole text."""
        name = f"Batch of {self.random.choice(DONORS)}"
        text = self.word()
        self.enter(name)
        self.keys(text[0])
        self.page.js("told.clear()")
        return name, text

    # Actions. Each begins while the page is still being redrawn for the one before.

    def type_facts(self):
        self.go_to("Samples")
        for donor in self.random.sample(DONORS, 3):
            name = f"{self.random.choice(['Condition', 'Batch'])} of {donor}"
            self.mine[name] = self.word()
            self.fill(name, self.mine[name])

    def type_limit(self):
        self.go_to("Samples")
        self.mine[LIMIT] = self.random.randrange(40, 90) + 0.5
        self.fill(LIMIT, str(self.mine[LIMIT]).replace(".", self.random.choice(".,")))

    def type_names(self):
        self.go_to("Cell types")
        for key in self.random.sample(["class 0", "class 1", "class 2"], 2):
            name = f"Name of {self.mine[key]}"
            self.mine[key] = self.word()
            self.fill(name, self.mine[key])

    def type_weight(self):
        self.go_to("Explore")
        self.mine[WEIGHT] = self.random.randrange(1, 95) / 100
        self.fill(WEIGHT, str(self.mine[WEIGHT]))

    def draw_gate(self):
        """The name is typed while the selection's own markers and colours are still arriving."""
        self.go_to("Explore")
        self.other_tab.reload().do(cards.set_method(0, "features"))
        self.page.until(lambda: self.page.chosen("Method of card 1") == "Two features")
        right, top = self.page.settle().points(0).max(axis=0)
        left = self.random.uniform(0.1, 0.3) * right
        corners = [(left, 0.98 * top), (0.98 * right, 0.98 * top), (right, -0.1), (left, -0.1)]
        self.page.begin_lasso("plot-0", corners)
        self.mine["gates"].append(self.word())
        self.page.one(".selecting .box input")
        self.enter("Name the selection")
        self.keys(self.mine["gates"][-1] + Keys.ENTER)

    def type_beside_another_tab(self):
        """Its change redraws the very table that is being typed in."""
        self.go_to("Samples")
        self.page.until(lambda: not self.page.js("return sciviz.exchange.outbox.length"))
        name, text = self.begin_a_batch()
        donor = self.random.choice(DONORS)
        self.mine[f"Condition of {donor}"] = condition = self.word()
        self.other_tab.reload().do(study.set_fact("condition", donor, condition))
        self.page.js("dispatchEvent(new Event('focus'))")
        self.keys(text[1:] + Keys.ENTER)
        self.mine[name] = text

    def type_as_a_sheet_arrives(self):
        self.go_to("Samples")
        sheet, conditions = self.new_sheet()
        with self.page.uploads_held():
            self.page.begin_drop(sheet)
            name, text = self.begin_a_batch()
        self.keys(text[1:] + Keys.ENTER)
        self.mine |= conditions | {name: text}
        self.page.until(lambda: self.was_told("Matched 4 of 4"), 60)

    def type_as_new_data_arrives(self):
        """Its sheet is dropped behind it. What is typed meanwhile is meant for the earlier data."""
        sheet, conditions = self.new_sheet()
        arriving = self.new_data()
        earlier = self.mine
        with self.page.uploads_held():
            self.page.begin_drop(arriving).begin_drop(sheet)
            self.type_facts()
            name, text = self.begin_a_batch()
        self.keys(text[1:] + Keys.ENTER)
        self.page.settle()
        if not self.was_told("was not done", "was not entered"):
            earlier[name] = text
        self.begin_work()
        assert self.title == arriving.stem
        self.mine |= conditions | {f"Batch of {donor}": "" for donor in DONORS}
        self.check()

    def cancel_an_upload(self):
        """The sheet behind it must not join the data that is open."""
        with self.page.uploads_held():
            self.page.begin_drop(self.new_data()).begin_drop(self.new_sheet()[0])
            self.type_limit()
            self.page.js("told.clear()")
            self.page.button("Cancel", ".uploading").click()
        self.page.until(lambda: self.was_told("was not added"), 60)

    def reload(self):
        """Straight after Enter, and so perhaps before the server has heard of it."""
        self.type_weight()
        self.page.visit(self.page.driver.current_url).js(_NOTE_MESSAGES)
