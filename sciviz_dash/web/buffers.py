"""Arrays that a page fetches as binary. A figure only names them, by their checksum."""

import json
import zlib
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from flask import Flask, Response, abort, g

from sciviz_dash.session.registry import Registry
from sciviz_dash.session.workspace import Workspace


@dataclass
class Buffers:
    """The arrays of one reply. Names can also be asked for an entry at a time."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def add(self, values: np.ndarray, dtype: str) -> str:
        packed = np.ascontiguousarray(values, dtype)
        key = f"{zlib.crc32(packed.data):08x}-{packed.nbytes}"
        self.arrays[key] = packed
        return key

    def add_names(self, names: np.ndarray, beside: str) -> str:
        """Add cells' names.

        They borrow another array's key, since a million are slow to checksum.
        """
        key = f"{beside}-names"
        self.arrays[key] = names
        return key


# By the tab and the kind of reply. A reply's arrays are kept until the next of its kind.
_offered: WeakKeyDictionary[Workspace, dict[tuple[str, str], Buffers]] = WeakKeyDictionary()


def offer(workspace: Workspace, tab_id: str, kind: str, buffers: Buffers) -> None:
    before = _offered.get(workspace, {})
    kept = {owner: earlier for owner, earlier in before.items() if owner[0] in workspace.tabs}
    _offered[workspace] = kept | {(tab_id, kind): buffers}


def find(workspace: Workspace, key: str) -> np.ndarray | None:
    offers = _offered.get(workspace, {}).values()
    return next((buffers.arrays[key] for buffers in offers if key in buffers.arrays), None)


def add_routes(server: Flask, registry: Registry) -> None:
    """Serve the arrays, whole or an entry at a time.

    An array that has been replaced is no error, since its successor is on its way.
    """

    @server.get("/buffer/<key>")
    def buffer(key: str) -> Response:
        array = find(registry.inbox(g.user).workspace, key)
        if array is None:
            return Response(status=204)
        if key.endswith("-names"):
            return _private(json.dumps(array.tolist()).encode(), "application/json")
        return _private(array.tobytes(), "application/octet-stream")

    @server.get("/buffer/<key>/<int:row>")
    def entry(key: str, row: int) -> Response:
        array = find(registry.inbox(g.user).workspace, key)
        if array is None:
            return Response(status=204)
        if row >= len(array):
            abort(404)
        return _private(str(array[row]).encode(errors="replace"), "text/plain")


def _private(content: bytes, kind: str) -> Response:
    """Make a response that keeps users' data out of the browser's cache on disk."""
    return Response(content, mimetype=kind, headers={"Cache-Control": "no-store"})
