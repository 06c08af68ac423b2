"""Time an atlas of counts beside scanpy on Dask, in one run: python -m benchmarks.atlas FILE

The file is an h5ad with raw counts by cell in X, and with cell types, donors and two conditions.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import files
from benchmarks.atlas.cap import CAP, Watch
from benchmarks.atlas.journey import GENE_SECONDS, in_the_browser
from benchmarks.timing import Row, print_rows


def run(program, path, storage):
    """Give each stage's facts by its name, with the peak of memory until then."""
    # Every program starts with as much of the file in the system's cache as fits there.
    with path.open("rb") as file:
        while file.read(1 << 24):
            pass
    command = [sys.executable, "-m", "benchmarks.atlas.stages", program, path]
    environment = os.environ | {"SCIVIZ_STORAGE": str(storage)}
    stages = {}
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, cwd=files.ROOT, env=environment) as own,
        Watch(own.pid) as watch,
    ):
        for facts in map(json.loads, own.stdout):
            stages[facts["stage"]] = facts | {"peak": watch.peak}
    if own.returncode:
        raise SystemExit(f"{program} failed.")
    return stages


def from_python(path, storage, peer):
    first = run("everything", path, storage)
    on_disk = sum(file.stat().st_size for file in storage.rglob("*") if file.is_file())
    again = run("to_pictures", path, storage)

    def row(work, stage, target=None, quality="", sound=True):
        sound = sound and stage["peak"] < CAP
        return Row(work, stage["seconds"], peer, peer and target, stage["peak"], quality, sound)

    size = f"{first['PCs']['cells']:,} cells, {path.stat().st_size / 1e9:.1f} GB"
    yield row("From the file to PCs", first["PCs"], 5, size)
    yield row("From the file to four pictures", first["pictures"], 3)
    yield row("The index of genes", first["index"], None, f"{on_disk / 1e9:.1f} GB kept in all")
    yield row("All markers", first["markers"], 10)
    yield row("A whole Compare", first["Compare"], 10, f"{first['Compare']['changed']} changed")
    yield row("The slowest gene", first["gene"], sound=first["gene"]["seconds"] < GENE_SECONDS)
    yield row("Limits on quality, to new PCs", first["quality"])
    yield row("Clusters", first["clusters"], None, ". ".join(first["clusters"]["rare"]))
    yield row("A second opening, to four pictures", again["pictures"])


def rows(options):
    peer = None
    if "scanpy" in options.parts:
        theirs = run("scanpy_on_dask", options.file, "")["PCs"]
        peer = theirs["seconds"]
        yield Row("scanpy on Dask, from the file to PCs", None, peer, None, theirs["peak"])
    for part, measure in ("python", from_python), ("browser", in_the_browser):
        if part in options.parts:
            with TemporaryDirectory() as storage:
                yield from measure(options.file, Path(storage), peer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.atlas", description=__doc__)
    parser.add_argument("file", type=Path)
    parts = ("scanpy", "python", "browser")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    sys.exit(0 if print_rows(rows(parser.parse_args())) else 1)
