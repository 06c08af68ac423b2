"""A state with its undo and redo."""

from collections import deque

from sciviz_dash.session.state import State

_UNDO_STEPS = 100


class History:
    def __init__(self, state: State) -> None:
        self.state = state
        self.past: deque[State] = deque(maxlen=_UNDO_STEPS)
        self.future: list[State] = []

    @property
    def states(self) -> list[State]:
        return [*self.past, self.state, *self.future]

    def commit(self, state: State) -> None:
        self.past.append(self.state)
        self.future.clear()
        self.state = state

    def undo(self) -> None:
        if self.past:
            self.future.append(self.state)
            self.state = self.past.pop()

    def redo(self) -> None:
        if self.future:
            self.past.append(self.state)
            self.state = self.future.pop()

    def forget(self, work_id: str) -> None:
        """Drop the steps of a piece of work other than the current one."""
        self.past = deque((state for state in self.past if state.id != work_id), _UNDO_STEPS)
        self.future = [state for state in self.future if state.id != work_id]
