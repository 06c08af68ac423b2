"""Thirty users drag sliders, while one uploads a large file and another runs a long job."""

import json
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import requests

from benchmarks import files
from benchmarks.timing import Row
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.queries.views import File, Source
from sciviz_dash.session.commands import cards, navigation, tuning, works

USERS, SECONDS = 30, 300
_SAMPLES = ("blood", "tree", "cytometry", "gaussians")
_SLIDERS = ((0, "lam", 1), (1, "w", 0.95), (3, "gamma", 30))
_PIECE = 2**24


class Client:
    """A page's side of the exchange, over HTTP."""

    def __init__(self, url):
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False
        self.http.get(url).raise_for_status()
        self.page, self.regions = {"tab": "1", "shown": {}, "orders": []}, {}
        self.work, self.numbers = None, count(1)
        self.send()

    def order(self, command):
        seen = {"work": self.work, "seen_at": self.page.get("seen_at", 0)}
        return {"number": next(self.numbers), "command": json.loads(command.json), **seen}

    def send(self, *commands, frame=None):
        self.page["orders"] += map(self.order, commands)
        request = self.page | {"frame": frame}
        response = self.http.post(f"{self.url}exchange", json=request, timeout=120)
        response.raise_for_status()
        reply = response.json()
        if frame:
            self._fetch_positions(reply)
            return reply
        waiting = [order for order in self.page["orders"] if order["number"] in reply["waiting"]]
        self.page |= {"orders": waiting, "revision": reply["revision"], "seen_at": reply["at"]}
        self.work = reply["work"]
        for change in reply["changes"]:
            self.page["shown"][f"{change['id']}.{change['prop']}"] = change["key"]
            if change["prop"] != "data-card":
                self.regions[change["id"]] = change["value"]
        assert "notice error" not in str(self.regions["messages"]), self.regions["messages"]
        return reply

    def _fetch_positions(self, reply):
        """A frame only names its cells' positions, which come as binary."""
        for change in reply["changes"]:
            for layer in change["value"]["layout"]["meta"]["cells"]["layers"]:
                assert self.http.get(f"{self.url}buffer/{layer['positions']}", timeout=120).content

    def open_file(self, path, name):
        size = path.stat().st_size
        with path.open("rb") as content:
            for offset in range(0, size, _PIECE):
                query = {"batch": "1", "name": name, "size": size, "offset": offset}
                reply = self.http.post(f"{self.url}upload", params=query, data=content.read(_PIECE))
        self.send(works.open_files((File(**reply.json()["file"]),)))
        self.wait_for_pictures()

    def wait_for_pictures(self):
        while self.regions["messages"] or any(
            "stale" in self.regions[f"card-{at}"] for at in range(4)
        ):
            time.sleep(0.3)
            self.send()


def student(url, number, deadline, latencies):
    """Drag for about two seconds, let go, look at the result for a while, and repeat."""
    rng, sample = np.random.default_rng(number), _SAMPLES[number % len(_SAMPLES)]
    time.sleep(number / 3)
    client = Client(url)
    client.send(works.open_source(Source(sample=sample)))
    client.wait_for_pictures()
    while time.monotonic() < deadline:
        card, name, top = _SLIDERS[rng.integers(len(_SLIDERS))]
        until = time.monotonic() + 2
        while (start := time.monotonic()) < until:
            order = client.order(cards.set_parameter(card, name, top * rng.random()))
            reply = client.send(frame={"order": order, "card": card})
            assert all(change["id"] == f"plot-{card}" for change in reply["changes"]), "mixed up"
            latencies[number if reply["changes"] else "skipped"].append(time.monotonic() - start)
            time.sleep(0.1)
        value = round(top * rng.uniform(0.1, 1), 2)
        client.send(cards.set_parameter(card, name, value))
        client.wait_for_pictures()
        latencies["release"].append(time.monotonic() - start)
        assert f"'data-value': '{value:g}'" in str(client.regions[f"controls-{card}"]), "mixed up"
        assert EXAMPLES[sample].title in str(client.regions["summary"]), "mixed up"
        time.sleep(rng.uniform(1, 5))


def uploader(url, path):
    client, start = Client(url), time.monotonic()
    client.open_file(path, path.name)
    assert "100,000 cells" in str(client.regions["summary"])
    return time.monotonic() - start


def long_job(url, deadline):
    client = Client(url)
    client.send(navigation.enlarge(3, None), tuning.vary(1, "gamma"), tuning.auto_tune())
    while time.monotonic() < deadline and client.send()["busy"]:
        time.sleep(0.5)


def classroom(final):
    with TemporaryDirectory() as folder, files.app(folder) as (process, url):
        large, latencies, memory = (
            files.counts_file(folder, 100_000, 4000, final),
            defaultdict(list),
            [],
        )
        deadline, server = time.monotonic() + SECONDS, psutil.Process(process.pid)
        with ThreadPoolExecutor(USERS + 2) as pool:
            students = [pool.submit(student, url, at, deadline, latencies) for at in range(USERS)]
            others = [pool.submit(uploader, url, large), pool.submit(long_job, url, deadline)]
            while time.monotonic() < deadline:
                time.sleep(1)
                memory.append(server.memory_info().rss)
        errors = [repr(error) for future in students + others if (error := future.exception())]
        for worker in server.children(recursive=True):
            worker.kill()
    frames = [latencies[number] for number in range(USERS)]
    everyone, counts = np.concatenate(frames), [len(own) for own in frames]
    by_minute = [max(minute) for minute in np.array_split(memory, SECONDS // 60)]
    yield Row(
        f"A slider frame among {USERS} users, median",
        float(np.median(everyone)),
        peak_memory=max(memory),
        quality=f"95% within {np.quantile(everyone, 0.95):.2f} s; {min(counts)} to {max(counts)} "
        f"frames a user; {len(latencies['skipped'])} skipped as too slow; "
        f"{len(errors)} errors {sorted(set(errors)) or ''}",
        sound=not errors and not latencies["skipped"] and min(counts) > np.median(counts) / 4,
    )
    yield Row(
        "Letting go to the final picture, median",
        float(np.median(latencies["release"])),
        quality="GB by minute: " + ", ".join(f"{size / 1e9:.2f}" for size in by_minute),
        sound=by_minute[-1] < 1.1 * max(by_minute[:-1]),
    )
    if not others[0].exception():
        yield Row("Meanwhile, uploading 100,000 × 4,000 counts to four plots", others[0].result())


ROWS = {"classroom": classroom}
