"""From dropping a large file on the page to its pictures, beside the same work in Python."""

import time
from functools import partial

import psutil

import sciviz_dash as sv
from benchmarks import files, inputs
from benchmarks.accuracy import model_and_input
from benchmarks.browser import session
from benchmarks.timing import Row, measure
from sciviz_dash.methods.catalogue import HEADLINE, METHODS

_MILLION_SECONDS = 31
# A virtual machine hands idle memory back to its host, and is then slow to use it again. The new
# server gets such memory, so Python rests until it does too.
_REST_SECONDS = 12
# The page's own clock says when each stage was first seen, so that nothing has to poll it.
_WATCH = """const [count] = arguments;
const seen = window.dropped = {};
const stages = {
  uploaded: () => seen.uploading && !document.querySelector(".uploading"),
  uploading: () => document.querySelector(".uploading"),
  preview: () => sciviz.allRasters().some(({ plot, busy, layers }) =>
    plot.closest(".previewed") && !busy && layers[0]?.codes.length > 900),
  pictures: () => summary.textContent.includes(count) && !document.querySelector(".stale")
    && !document.body.textContent.includes("Preview on"),
  verdicts: () => seen.pictures && !sciviz.exchange.busy,
};
document.querySelector("#picker").addEventListener("input", () => {
  const start = performance.now();
  setInterval(() => {
    for (const [name, reached] of Object.entries(stages))
      if (!seen[name] && reached()) seen[name] = (performance.now() - start) / 1000;
  }, 50);
});"""


def in_python(path):
    """What the page does before it can draw its four cards."""
    adata = sv.read(path)
    features = sv.preprocess(adata)
    y = adata.obs["label"].cat.codes.to_numpy()[features.rows]
    for key in HEADLINE:
        method = METHODS[key]
        model, X = model_and_input(key, method.sharper, features.spaces)
        model.fit(X, y)


def on_the_page(path, n):
    """The seconds to each stage, and the server's memory at the end."""
    with session() as (page, folder), files.app(folder) as (process, url):
        page.visit(url)
        page.js(_WATCH, f"{n:,} cells")
        page.all("#picker")[0].send_keys(str(path))
        deadline = time.monotonic() + 600
        while "verdicts" not in (seen := page.js("return dropped")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The page came no further than {seen}.")
            time.sleep(0.5)
        return seen, psutil.Process(process.pid).memory_info().rss


def _dropped(make, n, final):
    """Python's time after a rest and again at once, and what `on_the_page` gives."""
    with files.saved(make, 3000, final) as small, files.saved(make, n, final) as path:
        in_python(small)
        time.sleep(_REST_SECONDS)
        python, again = (measure(partial(in_python, path)).seconds for _ in range(2))
        seen, memory = on_the_page(path, n)
    stages = f"uploaded at {seen['uploaded']:.1f} s; verdicts at {seen['verdicts']:.1f} s"
    return python, seen, memory, f"{stages}; Python again at once, {again:.1f} s"


def drop(final):
    python, seen, memory, stages = _dropped(inputs.transcriptome, 100_000, final)
    work = "Drop of counts, 100,000 × 32,000, to {}, against all the work in Python"
    pictures = seen["pictures"]
    yield Row(work.format("four pictures"), pictures, python, 1 / 1.3, memory, stages)
    yield Row(work.format("a preview"), seen.get("preview", pictures), python, 3 / 1.3)
    yield Row("The same four pictures, from the upload's end", pictures - seen["uploaded"], python)


def drop_million(final):
    python, seen, memory, stages = _dropped(inputs.simulated, 1_000_000, final)
    work = "Drop of 1,000,000 × 50 to {}, against all the work in Python"
    pictures = seen["pictures"]
    in_time = pictures < _MILLION_SECONDS
    yield Row(work.format("four pictures"), pictures, python, None, memory, stages, in_time)
    yield Row(work.format("a preview"), seen.get("preview", pictures), python)


ROWS = {row.__name__: row for row in (drop, drop_million)}
