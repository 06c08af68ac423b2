import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

import sciviz_dash as sv
from sciviz_dash.analysis import clustering
from sciviz_dash.analysis.workers import in_background, in_process
from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.methods.run import Cancelled, Run

pytestmark = pytest.mark.slow
SCRIPT_ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(sv.__file__).parents[1])}


def call(work, *arguments):
    return in_process(work, *arguments, run=Run(), message="Working")


def ignore(finished):
    return None


def ends(process_id):
    """Whether the process is gone, or goes within a time that no load could explain."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.05)
        return False
    return True


def test_a_worker_stays_warm_after_an_error_and_after_its_callers_thread_ends():
    def refuse():
        raise UserError("Not like that.")

    with ThreadPoolExecutor(1) as thread:
        worker = thread.submit(call, os.getpid).result()
    with pytest.raises(UserError, match="Not like that"):
        call(refuse)
    assert call(os.getpid) == worker != os.getpid()


def test_a_killed_worker_is_reported_and_replaced():
    with pytest.raises(Interrupted, match="stopped before it finished"):
        call(lambda: os.kill(os.getpid(), signal.SIGKILL))
    assert call(abs, -1) == 1


def test_a_worker_killed_while_idle_costs_the_next_call_nothing():
    worker = psutil.Process(call(os.getpid))
    threads = [t for t in threading.enumerate() if t.name == "ExecutorManagerThread"]
    worker.kill()
    # The thread that watches a worker ends once it has noticed the death.
    while all(thread.is_alive() for thread in threads):
        time.sleep(0.05)
    assert call(os.getpid) != worker.pid


def test_cancelling_ends_a_worker_that_does_not_finish():
    worker = call(os.getpid)
    polls = iter(range(2))

    def stop(fraction, message):
        if next(polls):
            raise Cancelled

    with pytest.raises(Cancelled):
        in_process(time.sleep, 600, run=Run(progress=stop), message="Sleeping")
    assert ends(worker)


SERVER = """
import ctypes, os
from sciviz_dash.analysis.workers import in_process
from sciviz_dash.methods.run import Run

def hold_the_gil():
    print(os.getpid(), flush=True)
    ctypes.PyDLL(None).sleep(60)

in_process(hold_the_gil, run=Run(), message="")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker first needs the GIL")
def test_a_busy_worker_dies_with_a_server_that_is_killed():
    command = [sys.executable, "-c", SERVER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=SCRIPT_ENVIRONMENT) as server:
        worker = int(server.stdout.readline())
        server.kill()
    assert ends(worker)


def test_sweeps_run_side_by_side_at_low_priority_and_fail_alone(tmp_path):
    started = tmp_path / "started"
    release = tmp_path / "release"

    def patient():
        started.touch()
        while not release.exists():
            time.sleep(0.05)
        return os.nice(0)

    cancel = threading.Event()

    def cancel_once_started(finished):
        if cancel.is_set():
            raise Cancelled
        cancel.set()

    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(in_background, [patient], ignore)
        try:
            while not started.exists() and not other.done():
                time.sleep(0.05)
            with pytest.raises(Cancelled):
                in_background([partial(time.sleep, 600)], cancel_once_started)
            with pytest.raises(Interrupted):
                in_background([partial(os._exit, 1)], ignore)
            assert in_background([partial(abs, -n) for n in range(5)], ignore) == [0, 1, 2, 3, 4]
        finally:
            release.touch()
    assert other.result() == [min(os.nice(0) + 5, 19)]


def test_leiden_on_many_cells_runs_elsewhere_with_the_same_answer(monkeypatch):
    import igraph

    X = np.random.default_rng(0).normal(size=(4000, 5))
    with monkeypatch.context() as patch:
        patch.setattr(clustering, "_MOST_CELLS_IN_THREAD", len(X))
        here = sv.cluster(X)
    monkeypatch.delattr(igraph, "Graph")
    np.testing.assert_array_equal(sv.cluster(X), here)


def test_a_script_can_cluster_many_cells_without_a_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import numpy as np, sciviz_dash as sv\n"
        "print(len(sv.cluster(np.random.default_rng(0).normal(size=(4000, 5)))))"
    )
    command = [sys.executable, script]
    ran = subprocess.run(command, capture_output=True, text=True, env=SCRIPT_ENVIRONMENT)
    assert (ran.stdout, ran.stderr, ran.returncode) == ("4000\n", "", 0)
