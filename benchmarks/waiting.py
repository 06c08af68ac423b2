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


def _dropped(work, make, n, final):
    """Report the wait after the transfer. The targets for large files are those of `atlas`."""
    with files.saved(make, 3000, final) as small, files.saved(make, n, final) as path:
        python = measure(partial(in_python, path), warm_up=partial(in_python, small)).seconds
        seen, memory = on_the_page(path, n)
    after = {stage: seconds - seen["uploaded"] for stage, seconds in seen.items()}
    stages = (
        f"the transfer took {seen['uploaded']:.1f} s; after it, a preview at "
        f"{after.get('preview', after['pictures']):.1f} s and verdicts at {after['verdicts']:.1f} s"
    )
    work = f"Drop of {work}, from the transfer's end to four pictures, against the same in Python"
    yield Row(work, after["pictures"], python, None, memory, stages)


def drop(final):
    return _dropped("counts, 100,000 × 32,000", inputs.transcriptome, 100_000, final)


def drop_million(final):
    return _dropped("1,000,000 × 50", inputs.simulated, 1_000_000, final)


ROWS = {row.__name__: row for row in (drop, drop_million)}
