"""A tab without a browser. It keeps to the page's half of the exchange."""

import json
import runpy
import shutil
import time
from contextlib import chdir
from itertools import count
from pathlib import Path
from secrets import token_hex

from plotly.io.json import to_json_plotly

from sciviz_dash.api.script.download import export_script
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session.command import Order
from sciviz_dash.session.commands import data, selecting, works
from sciviz_dash.session.context import Context
from sciviz_dash.web.exchange import Request, exchange

# The page's own pause between two requests, while the server is busy.
_BUSY_SECONDS = 0.12


def _pause_for(jobs):
    """Wait as the page does, but no longer than the jobs take."""
    deadline = time.monotonic() + _BUSY_SECONDS
    time.sleep(0.002)
    for job in jobs:
        job.wait(max(deadline - time.monotonic(), 0))


class User:
    def __init__(self, registry, name="a" * 32):
        self.registry = registry
        self.name = name
        self.id = token_hex(4)
        self.numbers = count(1)
        self.outbox = []
        self.deliveries = []
        self.reply = {"at": 0}
        self.reload()

    def reload(self):
        self.shown = {}
        self.regions = {}
        self.reply |= {"work": None, "revision": None}
        return self.finish()

    @property
    def workspace(self):
        return self.registry.inbox(self.name).workspace

    @property
    def tab(self):
        return self.registry.inbox(self.name).tab(self.id, self.reply["at"])

    @property
    def state(self):
        return self.workspace.history_of(self.tab).state

    @property
    def context(self):
        """One that waits for its results."""
        solver = Solver(self.workspace.uploads.locate, self.registry.runtime.caches)
        return Context(self.state, self.tab.screen, solver)

    @property
    def notice(self):
        return " ".join(notice.text for notice in self.tab.notices)

    @property
    def problems(self):
        return [notice.text for notice in self.tab.notices if notice.tone != "info"]

    def text(self, region):
        """A region's content as JSON, to search."""
        return json.dumps(json.loads(to_json_plotly(self.regions[region])), ensure_ascii=False)

    def order(self, command, number=0, **others):
        seen = {"work": self.reply["work"], "seen_at": self.reply["at"]}
        return Order(number=number, command=json.loads(command.json), **seen, **others)

    def give(self, *commands, **others):
        """Put commands in the outbox, as when the connection is down."""
        self.outbox += [self.order(command, next(self.numbers), **others) for command in commands]
        return self

    def request(self, **others):
        seen = {"revision": self.reply["revision"], "seen_at": self.reply["at"]}
        return Request(tab=self.id, orders=self.outbox, shown=self.shown, **seen, **others)

    def ask(self, **others):
        reply = self.reply = exchange(self.registry.inbox(self.name), self.request(**others))
        self.outbox = [order for order in self.outbox if order.number in reply["waiting"]]
        self.deliveries += reply["deliveries"]
        for change in reply["changes"]:
            self.shown[f"{change['id']}.{change['prop']}"] = change["key"]
            if change["prop"] in ("children", "figure"):
                self.regions[change["id"]] = change["value"]
        return reply

    def finish(self):
        """Until every order is answered."""
        while self.ask()["waiting"]:
            _pause_for(self.workspace.command_jobs.running)
        return self

    def settle(self):
        """Until the whole page is drawn."""
        while self.ask()["busy"]:
            _pause_for([*self.tab.jobs.running, *self.workspace.command_jobs.running])
        return self

    def attempt(self, *commands, **others):
        """Do something that may be refused."""
        return self.give(*commands, **others).finish()

    def do(self, *commands, **others):
        assert self.attempt(*commands, **others).problems == []
        return self

    def answer(self, words):
        [command] = [c for notice in self.tab.notices for w, c in notice.answers if w == words]
        return self.do(command)

    def stored(self, *paths):
        return tuple(map(self.workspace.uploads.add_path, paths))

    def upload(self, *paths, role=None):
        files = self.stored(*paths)
        return self.do(data.attach(role, (), files) if role else works.open_files(files))

    def export(self, command):
        """The file that the browser would download."""
        _, ticket = self.do(command).deliveries[-1]
        download = self.workspace.downloads.fetch(ticket)
        content = download.content
        path = self.registry.options.folder.parent / "downloads" / ticket / download.name
        path.parent.mkdir(parents=True)
        path.write_bytes(b"".join(content()) if callable(content) else content.read_bytes())
        return path

    def script_in(self, folder):
        """Export the script, and put it and any table in a folder."""
        download = self.export(export_script())
        if download.suffix == ".py":
            return Path(shutil.copy(download, folder))
        shutil.unpack_archive(download, folder)
        return folder / f"{download.stem}.py"

    def run_script(self, folder):
        """Run the exported script in the folder of the original files. Gives its variables."""
        script = self.script_in(folder)
        with chdir(folder):
            return runpy.run_path(str(script))

    def class_id(self, name):
        labels = self.state.labels
        return labels.ids[labels.classes.index(name)]

    def select(self, name):
        return self.do(selecting.select_classes(None, (self.class_id(name),)))

    @property
    def names(self):
        """Each cell's class."""
        return list(self.state.labels.as_categorical())

    @property
    def adata(self):
        return self.context.need(dataset(self.state.source)).adata

    @property
    def features(self):
        return self.context.need(features(self.state.data))

    @property
    def y(self):
        return self.context.need(class_codes(self.state.data, self.state.packed_labels))

    def coordinates(self, card=0):
        return self.context.need(picture(self.context.views[card])).coordinates

    def verdict(self, card=0):
        return self.context.need(self.state.verdict_on(self.state.card(card)))
