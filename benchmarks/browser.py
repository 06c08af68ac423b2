"""What a user waits for in Chromium. Every drag, lasso and click is made with the mouse."""

import json
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from selenium.webdriver import ActionChains

from benchmarks import files
from benchmarks.timing import Row
from tests.browser.page import Page

_WATCH = Path(__file__).with_name("watch.js").read_text("utf-8")
_TAKE_LOG = """const taken = structuredClone(watched);
for (const entries of Object.values(watched)) entries.length = 0;
return JSON.stringify(taken)"""
_PLOTS_DRAWN = """return [...document.querySelectorAll("[id^=plot-] .js-plotly-plot")]
    .filter((plot) => plot.querySelector(window.sciviz ? "canvas.cells[width]" : ".point"))
    .length"""
_SLIDERS = [
    *((0, "Label weight λ"), (1, "Label weight w"), (1, "Near focus d"), (1, "Group gap C")),
    *((3, "ζ 2"), (3, "Graph weight γ"), (3, "Sparsity β")),
]
MAIN_SLIDERS = [*_SLIDERS[:2], _SLIDERS[5]]
_CARDS = [f"plot-{card}" for card in range(4)]


@contextmanager
def session():
    with TemporaryDirectory() as folder:
        page = Page(folder)
        page.driver.set_script_timeout(120)
        try:
            yield page, folder
        finally:
            page.driver.quit()


@contextmanager
def watching(n, final):
    """The app with that many cells, drawn and scored, on a page that keeps a log."""
    with session() as (page, folder), files.app(folder, files.dense_file(folder, n, final)) as app:
        page.visit(app[1])
        keep_a_log(page)
        yield page


def keep_a_log(page):
    page.driver.execute_async_script(f"(async () => {{ {_WATCH} }})().then(arguments[0])")


def log_of(page):
    """All that has happened since the last call."""
    return json.loads(page.js(_TAKE_LOG))


def drag(page, name):
    """From the handle to the far end of the track, at a pixel for each move, and let go."""
    track = page.input(name)
    # The driver's own size of an upright slider is the one that it had before it was turned.
    box = page.js("return arguments[0].getBoundingClientRect().toJSON()", track)
    length = max(box["width"], box["height"]) - 14
    upright = box["height"] > box["width"]
    along = float(track.get_attribute("value")) / float(track.get_attribute("max"))
    way = 1 if along < 0.5 else -1

    def offset(pixels):
        return (0, -round(pixels)) if upright else (round(pixels), 0)

    chain = ActionChains(page.driver, duration=0)
    chain.move_to_element_with_offset(track, *offset((along - 0.5) * length))
    chain.click_and_hold()
    for _ in range(int(0.9 * length * max(along, 1 - along))):
        chain.move_by_offset(*offset(way))
    log_of(page)
    chain.release().perform()
    page.settle()
    log = log_of(page)
    page.press("Undo")
    return log


def motion_in(log, graph):
    """Frames a second, seconds to the first answer, seconds of lag, and the last jump in pixels."""
    hand = [event for event in log["events"] if event["type"] == "input"]
    [let_go] = [event["at"] for event in log["events"] if event["type"] == "pointerup"]
    drawings = [drawn for drawn in log["drawings"] if drawn["graph"] == graph]
    held = [drawn for drawn in drawings if hand[0]["at"] < drawn["at"] < let_go]
    start = hand[0]["stop"] - np.sign(hand[-1]["stop"] - hand[0]["stop"])
    way = np.sign(hand[-1]["stop"] - start)
    answers = [drawn for drawn in held if way * (drawn.get("stop", start) - start) > 0.05]
    passed = ([way * event["stop"] for event in hand], [event["at"] for event in hand])
    lags = [drawn["at"] - np.interp(way * drawn["stop"], *passed) for drawn in answers]
    after = np.array([drawn["some"] for drawn in drawings if drawn["at"] >= held[-1]["at"]])
    steps = np.linalg.norm(np.diff(after, axis=0).reshape(len(after) - 1, -1, 2), axis=2)
    return (
        1000 * len(answers) / (let_go - answers[0]["at"]),
        (answers[0]["at"] - hand[0]["at"]) / 1000,
        median(lags) / 1000,
        np.median(steps, axis=1).max(),
    )


def dragged(page, cells, sliders, least_frames):
    for card, name in sliders:
        page.until(lambda: page.js("return sciviz.sliders.ready"), 60)
        log = drag(page, name)
        frames, first, lag, jump = motion_in(log, _CARDS[card])
        solved = 1000 * len(log["solves"]) / sum(log["solves"])
        _, hurried, _, _ = motion_in(drag(page, name), _CARDS[card])
        quality = (
            f"{frames:.0f} frames a second; lag {1000 * lag:.0f} ms; {solved:.0f} solved a second; "
            f"settles in steps of up to {jump:.1f} px; {1000 * hurried:.0f} ms just after a change"
        )
        prompt = first < 0.05 and (lag < 0.15 or not name.startswith("Label weight"))
        sound = frames >= least_frames and prompt
        yield Row(f"{name} to its first answer, {cells}", first, quality=quality, sound=sound)


def sliders(final):
    with watching(100_000, final) as page:
        yield from dragged(page, "100,000 cells", _SLIDERS, 50)
        page.press("More settings", "#card-0").press("Three dimensions").press("Close")
        yield from dragged(page, "100,000 cells in 3-D", _SLIDERS[:1], 50)


def sliders_million(final):
    with watching(1_000_000, final) as page:
        yield from dragged(page, "1,000,000 cells", MAIN_SLIDERS, 30)


def launch(final):
    def seconds(page, server, plots):
        page.driver.get("about:blank")
        start = time.perf_counter()
        with server as (_, url):
            page.driver.get(url)
            page.until(lambda: page.js(_PLOTS_DRAWN) >= plots)
            return time.perf_counter() - start

    with session() as (page, folder):
        bare = median(
            seconds(page, files.serving("benchmarks/bare_dash.py", 700), 1) for _ in range(3)
        )
        ours = median(seconds(page, files.app(folder), 4) for _ in range(3))
        yield Row("Launch to four plots, against a bare app's one", ours, bare, 1 / 3)
        two = seconds(page, files.app(folder, NUMBA_CACHE_DIR=f"{folder}/a"), 2)
        four = seconds(page, files.app(folder, NUMBA_CACHE_DIR=f"{folder}/b"), 4)
        yield Row(
            "The very first launch, compiling", four, bare, quality=f"two plots at {two:.1f} s"
        )


def answered(page, kind, graphs):
    """Seconds from the last event of that kind until each of these graphs has been drawn anew."""
    log = log_of(page.settle())
    asked = max(event["at"] for event in log["events"] if event["type"] == kind)
    times = [[d["at"] for d in log["drawings"] if d["graph"] == graph] for graph in graphs]
    firsts = [min(at for at in own if at > asked) for own in times or [log["labels"]]]
    return (max(firsts) - asked) / 1000


def recoloured(page, feature):
    """Search for a feature, and give the seconds from its click to four plots in its colours."""
    page.input("Find a gene or marker").send_keys(feature)
    page.settle().press(feature, "#search-results")
    return answered(page, "click", _CARDS)


def interactions(final):
    """The median of five of each, at 100,000 cells."""

    def lasso(turn):
        angles = np.linspace(0, 2 * np.pi, 16)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        page.lasso("plot-0", (0.5 + turn / 10) * circle)
        return answered(page, "pointerup", _CARDS)

    def highlight(turn):
        page.all("#legend .entry")[turn].click()
        return answered(page, "click", _CARDS)

    def recolour(turn):
        return recoloured(page, str(10 + turn))

    def hover(turn):
        page.mouse("Moved", 5, 5, button="none")
        page.mouse("Moved", *page.pixel("plot-1", *cells[turn]), button="none")
        page.until(lambda: page.all(".cell-label"))
        return answered(page, "pointermove", [])

    def zoom(turn):
        page.mouse("Wheel", *page.pixel("plot-1", *cells[0]), deltaX=0, deltaY=-100, button="none")
        time.sleep(0.3)
        return answered(page, "wheel", ["plot-1"])

    with watching(100_000, final) as page:
        first_five = "return [...sciviz.allRasters(arguments[0])[0].rest.positions[0].slice(0, 10)]"
        cells = np.reshape(page.js(first_five, page.one("#plot-1")), (5, 2))
        for name, action in {
            "Hover to the cell's name": hover,
            "Lasso to four lit plots": lasso,
            "A name in the legend to four lit plots": highlight,
            "A feature to four recoloured plots": recolour,
            "Zoom by the wheel": zoom,
        }.items():
            seconds = median(action(turn) for turn in range(5))
            yield Row(f"{name}, 100,000 cells", seconds, sound=seconds < 0.1)


ROWS = {row.__name__: row for row in (sliders, sliders_million, launch, interactions)}
