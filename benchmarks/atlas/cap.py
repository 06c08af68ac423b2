"""The memory of a process and its children, with a cap that ends it as a container's would."""

import threading
from contextlib import suppress
from itertools import count

import psutil

CAP = 4 * 10**9


class Watch:
    """While it is entered, `peak` is the most resident memory that the processes had together.

    The libraries that a child shares with its parent count once.
    """

    def __init__(self, process_id, cap=None):
        self.peak = 0
        self._process = psutil.Process(process_id)
        self._cap = cap
        self._finished = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._finished.set()
        self._thread.join()

    def _watch(self):
        theirs = 0
        for look in count():
            if self._finished.wait(0.05):
                return
            with suppress(psutil.NoSuchProcess):
                # Finding and measuring the children is slow enough to disturb the timings.
                if look % 20 == 0:
                    children = self._process.children(recursive=True)
                    theirs = sum(child.memory_full_info().uss for child in children)
                self.peak = max(self.peak, self._process.memory_info().rss + theirs)
                if self._cap and self.peak > self._cap:
                    print(f"Ended at {self.peak / 1e9:.2f} GB, which is past the cap.", flush=True)
                    self._process.kill()
                    return
