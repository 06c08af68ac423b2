"""One analysis driven in three ways: from the page, from Python, and from the command line."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import anndata

import sciviz_dash as sv
from benchmarks import files, inputs
from benchmarks.timing import Row, measure
from benchmarks.waiting import in_python, on_the_page
from sciviz_dash.methods.catalogue import HEADLINE


def four_pictures(data):
    work = sv.open(data, quiet=True)
    for method in HEADLINE:
        work.embed(method)


def command(*arguments):
    line = [sys.executable, "-m", "sciviz_dash", *map(str, arguments)]
    subprocess.run(line, cwd=files.ROOT, check=True, capture_output=True)


def without_a_browser(final):
    """Each way to the pictures against the page's, and `sv.open` against the bare estimators."""
    for n in (3000, 50_000):
        with files.saved(inputs.transcriptome, n, final) as path:
            size = f"{n:,} × 32,000"
            bare = measure(partial(in_python, path), warm_up=partial(in_python, path)).seconds
            # A new file for each way, since one that was hashed before would not be hashed again.
            path.touch()
            opened = measure(partial(four_pictures, path))
            from_memory = measure(partial(four_pictures, anndata.read_h5ad(path)))
            out = Path(path.parent, "out.csv")
            launched = measure(partial(command, "embed", path, "--out", out)).seconds
            page = on_the_page(path, n)[0]["pictures"]
        work = "{} to four pictures, " + size + ", against {}"
        yield Row(work.format("`sv.open` of a file", "the page"), opened.seconds, page, 1)
        yield Row(work.format("`sv.open` of an AnnData", "the page"), from_memory.seconds, page, 1)
        yield Row(work.format("`sv.open` of a file", "the bare estimators"), opened.seconds, bare)
        yield Row(f"`embed` from launch to exit, {size}, against the page", launched, page)


ROWS = {without_a_browser.__name__: without_a_browser}
