"""The actions that the page may send, by name."""

from collections.abc import Callable
from typing import Any

from sciviz_dash.workspace.scene import Scene
from sciviz_dash.workspace.state import State

# An action that returns a state makes it current, as one undo step.
Handler = Callable[..., State | None]
HANDLERS: dict[str, Handler] = {}


def action(handler: Handler) -> Handler:
    HANDLERS[handler.__name__] = handler
    return handler


def perform(scene: Scene, message: dict[str, Any]) -> None:
    arguments = dict(message)
    if state := HANDLERS[arguments.pop("do")](scene, **arguments):
        scene.workspace.commit(state)


def optional(value: Any) -> Any:
    """A menu's empty choice is None."""
    return None if value == "" else value
