"""The app as a process of its own."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

APP = Path(__file__).parents[1] / "app.py"


@contextmanager
def server(*options):
    command = [sys.executable, APP, "--no-browser"]
    with subprocess.Popen(
        [*command, *map(str, options)], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()
