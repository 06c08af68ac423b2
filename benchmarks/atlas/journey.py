"""From an atlas in the library to a figure, by point and click, under a cap on memory."""

import time
from pathlib import Path

import psutil

from benchmarks import browser, files
from benchmarks.atlas.cap import CAP, Watch
from benchmarks.timing import Row

GENE_SECONDS = 0.5
_FIRST_LOOK_SECONDS = 3
_PATIENCE_SECONDS = 3600
_OWN_PICTURE_OR_STUDY = """return document.querySelector(".own-picture canvas.cells[width]")
    || (document.querySelector("#page").dataset.study == arguments[0]
        && document.querySelector("#views").checkVisibility({visibilityProperty: true}))"""
_FOUR_PICTURES = """return document.querySelectorAll("[id^=plot-] canvas.cells[width]").length == 4
    && !document.querySelector(".stale, .previewed, .own-picture")"""
_DRAWN = 'return document.querySelector(arguments[0] + " .svg-container")'


def journey(page, name, patience=_PATIENCE_SECONDS):
    """Do each step, and then yield its name. A step waits only for what the next one needs."""

    def shown(script, *arguments):
        deadline = time.monotonic() + patience
        while not page.js(script, *arguments):
            assert time.monotonic() < deadline, f"The page never showed: {script}"
            assert not page.text(".toast.error")
            time.sleep(0.1)

    page.press("Open from the library")
    entry = next(own for own in page.all(".shelved .entry") if own.text.startswith(name))
    yield None
    entry.click()
    shown(_OWN_PICTURE_OR_STUDY, Path(name).stem)
    yield "The file's own picture"
    shown(_FOUR_PICTURES)
    yield "Four pictures"
    page.button("Cell types", "#views").click()
    shown(_DRAWN, ".tile.dots")
    yield "Markers and the dot plot"
    page.button("Compare", "#views").click()
    shown(_DRAWN, ".tile.changes")
    yield "Compare"
    page.press("Explore", "#views")
    yield "The verdicts, and the index of genes"
    page.press("Samples", "#views")
    yield "Samples: quality, and a Quick UMAP"
    page.press("Apply suggested limits").press("Explore", "#views")
    yield "Limits on quality, to new pictures and verdicts"
    page.press("Add to figure", "#card-0")
    page.press("Cell types", "#views").press("Add to figure", ".tile.dots")
    page.press("Compare", "#views").press("Add to figure", ".tile.changes")
    figure = page.press("Figure", "#views").download("PDF", ".preview")
    assert figure.read_bytes().startswith(b"%PDF")
    yield "A figure of three panels, as a PDF"
    page.press("Explore", "#views").all("#legend .entry")[-1].click()
    page.settle().press("Re-embed")
    yield "Re-embedding the last cell type"
    page.press("Back to all cells")
    yield "Back to all cells"


def in_the_browser(path, storage, peer):
    with (
        browser.session() as (page, _),
        files.app(storage, "--library", path.parent) as (server, url),
        Watch(server.pid, CAP) as watch,
    ):
        page.driver.set_script_timeout(_PATIENCE_SECONDS)
        page.driver.command_executor.client_config.timeout = _PATIENCE_SECONDS
        page.visit(url)
        start = time.perf_counter()
        for step in journey(page, path.name):
            seconds = time.perf_counter() - start
            assert server.poll() is None, f"The server passed its cap, during: {step}"
            if step:
                in_time = seconds < _FIRST_LOOK_SECONDS or "own picture" not in step
                held = f"{psutil.Process(server.pid).memory_info().rss / 1e9:.1f} GB afterwards"
                yield Row(f"Page: {step}", seconds, None, None, watch.peak, held, in_time)
            start = time.perf_counter()
        page.until(lambda: page.js("return sciviz.sliders.ready"), _PATIENCE_SECONDS)
        seconds = time.perf_counter() - start
        yield Row("Page: making the sliders ready again", seconds, peak_memory=watch.peak)
        browser.keep_a_log(page)
        slowest = max(browser.recoloured(page, gene) for gene in ("MALAT1", "LYZ", "MS4A1"))
        yield Row("Page: a gene, to four recoloured plots", slowest, sound=slowest < GENE_SECONDS)
        page.press("Colour by labels")
        yield from browser.dragged(page, "the atlas", browser.MAIN_SLIDERS, 30)
        yield Row("Page: the whole journey", peak_memory=watch.peak, sound=watch.peak < CAP)
