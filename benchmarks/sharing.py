"""A shared file: its size, and the time to write it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import sciviz_dash as sv
from benchmarks.studies import write_large_study
from benchmarks.timing import Row, measure

_MOST_MEGABYTES = 30


def shared_file(final):
    """Share a study whose pictures and comparison have been looked at, with every option on."""
    with TemporaryDirectory() as folder:
        path, shared = Path(folder, "study.h5ad"), Path(folder, "shared.html")
        write_large_study(path, 100_000, final, n_types=13)
        work = sv.open(path)
        work.table("scores")
        work.compare()
        columns = ["sample", "condition"]
        writing = measure(
            lambda: work.share(shared, columns=columns, cell_ids=True, sample_names=True)
        )
        megabytes = shared.stat().st_size / 1e6
    work_done = "Share four cards and Compare, of 100,000 × 32,000 in 24 samples"
    quality = f"{megabytes:.1f} MB; target {_MOST_MEGABYTES} MB"
    yield Row(
        work_done, writing.seconds, None, None, writing.peak, quality, megabytes < _MOST_MEGABYTES
    )


ROWS = {"shared_file": shared_file}
