"""Running the app under waitress, from the command line or from a notebook."""

import logging
import socket
import sys
import threading
import webbrowser
from functools import partial
from importlib import import_module
from pathlib import Path
from secrets import token_urlsafe
from tempfile import TemporaryDirectory
from typing import Any

from anndata import AnnData
from waitress import create_server, wasyncore

from sciviz_dash.api.sharing import OneWork
from sciviz_dash.api.work import Work
from sciviz_dash.errors import UserError
from sciviz_dash.exports.writers import write_snapshot
from sciviz_dash.session.registry import Registry
from sciviz_dash.web.access import LOOPBACK
from sciviz_dash.web.app import LARGEST_REQUEST, create_app

DEFAULT_PORT = 8050
_QUIET_SECONDS = 6
# Windows can wait on 512 sockets at most.
_CONNECTIONS = 500


class Dashboard:
    """A server that is listening at `url`. Any host but this machine's own needs a token."""

    def __init__(
        self, registry: Registry, host: str = "127.0.0.1", port: int | None = None
    ) -> None:
        token = None if host in LOOPBACK else token_urlsafe(24)
        _allow_open_files(2 * _CONNECTIONS)
        listener = _listen(host, port)
        # A short queue at the start of a class is no cause for alarm.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._server: Any = create_server(
            create_app(registry, token).server,
            sockets=[listener],
            threads=40,
            connection_limit=_CONNECTIONS,
            max_request_body_size=LARGEST_REQUEST,
            asyncore_use_poll=True,
            # Above what waitress lets pile up, so that a download never spills to a full disk.
            outbuf_overflow=2**26,
            # An upload would otherwise be read 8 kB at a time.
            recv_bytes=2**20,
        )
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        query = f"?token={token}" if token else ""
        self.url = f"http://{name}:{listener.getsockname()[1]}/{query}"
        self._registry = registry
        self._stopped = threading.Event()
        # Taken for good by `run`, or by a `stop` that comes first. Its holder closes the sockets.
        self._sockets = threading.Lock()
        self.scratch: TemporaryDirectory[str] | None = None

    def run(self, *, browser: bool) -> None:
        if not self._sockets.acquire(blocking=False):
            return
        if browser:
            threading.Thread(target=webbrowser.open, args=(self.url,), daemon=True).start()
        # The first lasso would otherwise wait half a second for this.
        preload = threading.Timer(_QUIET_SECONDS, import_module, ["matplotlib.path"])
        preload.daemon = True
        preload.start()
        threading.Thread(target=self._keep_tidy, daemon=True).start()
        self._server.run()

    def _keep_tidy(self) -> None:
        while not self._stopped.wait(1):
            self._registry.tidy()

    def stop(self) -> None:
        if self._stopped.is_set():
            return
        self._stopped.set()
        self._registry.close()
        close = partial(wasyncore.close_all, self._server._map)
        if self._sockets.acquire(blocking=False):
            close()
        else:
            self._server.trigger.pull_trigger(close)
        if self.scratch:
            self.scratch.cleanup()

    def __repr__(self) -> str:
        return f"SciViz Dash at {self.url}"

    def _repr_html_(self) -> str:
        return f'<a href="{self.url}" target="_blank">Open SciViz Dash</a>'


def show(
    adata: AnnData | Work,
    *,
    port: int | None = None,
    browser: bool = True,
    storage: Path | None = None,
) -> Dashboard:
    """Open the dashboard from Python, and return at once.

    Parameters
    ----------
    adata
        A `Work`, which the page then edits: each sees the other's changes. Or an AnnData, of which
        the page gets a copy.
    port
        By default 8050, or any that is free.
    browser
        Whether to open the page in a browser.
    storage
        Where work on an AnnData is saved, in place of the usual folder. A `Work` is kept only by
        `work.save`.

    Returns
    -------
    The server, with its `url`. `stop()` ends it.
    """
    if isinstance(adata, Work):
        if storage is not None:
            raise UserError("A work has no storage folder. Keep it with work.save.")
        dashboard = Dashboard(OneWork(adata), port=port)
    elif isinstance(adata, AnnData):
        scratch = TemporaryDirectory(prefix="sciviz-", ignore_cleanup_errors=True)
        path = Path(scratch.name, "notebook.h5ad")
        write_snapshot(adata, path, partial(print, file=sys.stderr))
        dashboard = Dashboard(Registry(storage, paths=[path], paths_are_temporary=True), port=port)
        dashboard.scratch = scratch
    else:
        raise UserError("Give an AnnData or a work. For files, try sv.show(sv.open(files)).")
    threading.Thread(target=dashboard.run, kwargs={"browser": browser}, daemon=True).start()
    return dashboard


def _allow_open_files(count: int) -> None:
    """Raise the limit on open files.

    Each connection is an open file, and macOS starts a program with room for only 256.
    """
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = count if most == resource.RLIM_INFINITY else min(count, most)
        if allowed != resource.RLIM_INFINITY and allowed < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _listen(host: str, port: int | None) -> socket.socket:
    """Open the server's socket. With no port named, it is the usual one if free, or else any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        raise UserError(f"Cannot listen at {host}, port {port}: {error.strerror}.") from error
