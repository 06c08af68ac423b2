"""A user without a browser: the same actions, sent straight to the workspace."""

import time

from sciviz_dash.methods.run import Run
from sciviz_dash.ui.exchange import exchange
from sciviz_dash.workspace.scene import PatientScene, Scene


class User:
    def __init__(self, registry, name="a" * 32):
        self.workspace = registry.workspace(name)

    @property
    def state(self):
        return self.workspace.state

    @property
    def scene(self):
        return PatientScene(Scene(self.workspace), Run())

    @property
    def notice(self):
        return self.workspace.notice and self.workspace.notice.text

    def send(self, *actions):
        return exchange(self.workspace, {"work": self.state.id, "actions": list(actions)})

    def attempt(self, action, /, **arguments):
        """Do something that may be refused, and wait for it."""
        reply = self.send({"do": action, **arguments})
        while self.workspace.pending:
            time.sleep(0.02)
            reply = self.send()
        return reply

    def do(self, action, /, **arguments):
        reply = self.attempt(action, **arguments)
        assert not self.workspace.notice or self.workspace.notice.tone == "info", self.notice
        return reply

    def stored(self, *paths):
        files = []
        for path in paths:
            with path.open("rb") as content:
                files.append(self.workspace.storage.add(path.name, path.stat().st_size, content))
        return [file.model_dump() for file in files]

    def upload(self, *paths, role="data"):
        self.do("uploaded", role=role, files=self.stored(*paths))
        return self

    def export(self, action, /, **arguments):
        ticket = self.do(action, **arguments)["download"].removeprefix("download/")
        return self.workspace.storage.export(ticket)

    def select(self, name):
        self.do("select_class", colouring="labels", code=self.state.labels.classes.index(name))

    def coordinates(self, card=0):
        scene = self.scene
        return scene.picture(scene.views[card]).coordinates
