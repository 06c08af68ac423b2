"""The server's memory while one user opens one data set after another."""

import time
from tempfile import TemporaryDirectory

import psutil

from benchmarks import files, inputs
from benchmarks.classroom import Client
from benchmarks.timing import Row

_DATA_SETS = 5
_CELLS = 15_000


def memory(final):
    """Each data set is the same counts under another name, so each is read and prepared anew."""
    with (
        TemporaryDirectory() as folder,
        files.saved(inputs.transcriptome, _CELLS, final) as path,
        files.app(folder) as (process, url),
    ):
        client = Client(url)
        sizes = []
        for number in range(_DATA_SETS):
            client.open_file(path, f"counts {number}.h5ad")
            while client.send()["busy"]:
                time.sleep(0.2)
            # The server tidies up once a second.
            time.sleep(3)
            sizes.append(psutil.Process(process.pid).memory_info().rss)
        growth = (sizes[-1] - sizes[0]) / (_DATA_SETS - 1)
        after_each = ", ".join(f"{size / 1e6:,.0f}" for size in sizes)
        yield Row(
            f"{_DATA_SETS} data sets of {path.stat().st_size / 1e6:.0f} MB in turn",
            peak_memory=max(sizes),
            quality=f"{after_each} MB after each",
            sound=growth < path.stat().st_size / 4,
        )


ROWS = {"memory": memory}
