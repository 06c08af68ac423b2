"""What a user waits for in Chromium, beside a bare Dash page."""

import time
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import files
from benchmarks.timing import Row
from sciviz_dash.session.commands.selecting import colour_by_feature
from tests.browser.page import Page

_UNTIL_PAINTED = """
const [card, argument, done] = arguments, start = performance.now();
document.querySelector(`#plot-${card} .js-plotly-plot`).once("plotly_afterplot", () =>
  requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000))));
"""
_DRAG = """const [input, fraction] = argument;
input.value = Math.round(fraction * input.max);
input.dispatchEvent(new Event("input", { bubbles: true }));"""
_LET_GO = """document.body.dispatchEvent(new Event("pointercancel"));
sciviz.exchange.busy = true"""
_LASSO = """const { lasso } = document.querySelector("#plot-0 .js-plotly-plot").layout.meta;
sciviz.send(lasso, argument)"""
_PLOTS_DRAWN = """return [...document.querySelectorAll("[id^=plot-] .js-plotly-plot")]
    .filter((plot) => plot.querySelector(".point") || plot._fullData?.[0]?.type === "scattergl")
    .length"""
_SLIDERS = [
    *((0, "Label weight λ"), (1, "Label weight w"), (1, "Near focus d"), (1, "Class gap C")),
    *((3, "ζ 2"), (3, "Graph weight γ"), (3, "Sparsity β")),
]


@contextmanager
def session():
    with TemporaryDirectory() as folder:
        page = Page(folder)
        page.driver.set_script_timeout(120)
        try:
            yield page, folder
        finally:
            page.driver.quit()


def painted_after(page, card, script, argument):
    return page.driver.execute_async_script(_UNTIL_PAINTED + script, card, argument)


def bare_step(page, n_points):
    with files.serving("benchmarks/bare_dash.py", n_points) as (_, url):
        page.driver.get(url)
        page.until(lambda: page.js(_PLOTS_DRAWN))
        time.sleep(2)
        move = "dash_clientside.set_props('slider', { value: argument })"
        return median(painted_after(page, 0, move, step) for step in range(1, 12))


def sliders(final):
    """From rest to the first frame of a drag, and then from frame to frame."""
    for n, drawn in ((5000, 5000), (100_000, 10_000)):
        with session() as (page, folder):
            bare = bare_step(page, drawn)
            with files.app(folder, files.dense_file(folder, n, final)) as (_, url):
                page.visit(url)
                for card, name in _SLIDERS:
                    track, first, later = page.input(name), [], []
                    for fraction in (
                        0.2,
                        0.45,
                        0.75,
                    ):  # None is a default, which would not repaint.
                        first.append(painted_after(page, card, _DRAG, [track, fraction]))
                        later.append(painted_after(page, card, _DRAG, [track, fraction + 0.1]))
                        page.js(_LET_GO)
                        page.settle()
                        time.sleep(0.5)
                    quality = f"then {1000 * median(later):.0f} ms a frame"
                    yield Row(
                        f"{name} to repaint, {n:,} cells", median(first), bare, 0.5, None, quality
                    )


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


def interactions(final):
    """Each from the click to the first repaint of a card."""
    for n in (5000, 1_000_000):
        with session() as (page, folder), files.app(folder) as (process, url):
            path = files.dense_file(folder, n, final)
            page.visit(url)
            start = time.perf_counter()
            page.all("#picker")[0].send_keys(str(path))
            waiting = (
                f"return !document.querySelector('.stale') && summary.innerText.includes('{n:,}')"
            )
            page.until(lambda: page.js(waiting), 600)  # noqa: B023
            seconds = time.perf_counter() - start
            memory = psutil.Process(process.pid).memory_info().rss
            yield Row(f"Upload to four plots, {n:,} cells", seconds, peak_memory=memory)
            page.settle()
            for name, script, argument in [
                ("Lasso", _LASSO, [[0, -9], [9, 0], [0, 9]]),
                ("Colour by a feature", "sciviz.send(argument)", colour_by_feature("3").json),
            ]:
                yield Row(f"{name}, {n:,} cells", painted_after(page, 3, script, argument))
                page.settle()
            for card, name in _SLIDERS[:2] + _SLIDERS[5:6]:
                drag = painted_after(page, card, _DRAG, [page.input(name), 0.3])
                page.js(_LET_GO)
                yield Row(f"{name} to repaint, {n:,} cells", drag)
                page.settle()


ROWS = {row.__name__: row for row in (sliders, launch, interactions)}
