"""From the first click on Cell types to its picture, on a server that has only just started."""

from benchmarks import files, inputs
from benchmarks.browser import session
from benchmarks.timing import Row

_MOST_SECONDS = {5000: 2, 100_000: 10}
_TIME_TO_PICTURE = """const [button, done] = arguments;
const start = performance.now();
button.click();
(function look() {
  const tile = document.querySelector(".tile.picture");
  const drawn = tile && sciviz.allRasters(tile).some(({ busy, layers }) => !busy && layers.length);
  drawn ? done((performance.now() - start) / 1000) : setTimeout(look, 20);
})()"""


def label_free(final):
    for n, most in _MOST_SECONDS.items():
        with (
            files.saved(inputs.counts, n, final) as path,
            session() as (page, folder),
            files.app(folder) as (_, url),
        ):
            page.visit(url).upload(path)
            button = page.button("Cell types", "#views")
            seconds = page.driver.execute_async_script(_TIME_TO_PICTURE, button)
            assert len(page.traces(".tile.picture", names=False)) > 5
        work = f"First picture in Cell types, counts of {n:,} cells"
        yield Row(work, seconds, quality=f"target: {most} s", sound=seconds < most)


ROWS = {"label_free": label_free}
