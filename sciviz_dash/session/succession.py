"""Which files take the place of those that a piece of work was made on."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from sciviz_dash.queries.views import File, Source
from sciviz_dash.records import Record
from sciviz_dash.session.state import State

_Key = Callable[[File], Hashable]
# Each is tried in turn. The outermost folder is the likeliest to have been renamed.
_BY_NAME: tuple[_Key, ...] = (
    lambda file: (file.folder, file.name),
    lambda file: (file.folder[1:], file.name),
)


def on_files(state: State, offered: Sequence[File], *, changed_too: bool = False) -> State:
    """Put the work on those of the offered files that look like its own.

    With `changed_too`, one of the same name will do, and any that are left over are the new data.
    """
    heirs = _heirs(state.files, offered, by_name=changed_too)
    taken = set(heirs.values())
    data = state.source.files
    if changed_too and not taken.issuperset(offered):
        of_others = {heir for file, heir in heirs.items() if file not in data}
        new_data = tuple(file for file in offered if file not in of_others)
        state = _replaced(state, lambda record: _with_data(record, data, new_data))
        heirs = {file: heir for file, heir in heirs.items() if file not in data}
    elif len(data) > 1:
        # Samples, and so their cells' ids, are named after their files.
        heirs |= {file: file.but(digest=heirs[file].digest) for file in data if file in heirs}
    return with_files(state, heirs)


def with_files(state: State, heirs: Mapping[File, File]) -> State:
    """Replace files wherever the work names them. What the user chose about each stays."""

    def succeeded(record: Record) -> Record:
        if isinstance(record, File) and record in heirs:
            return record.but(**dict(heirs[record].plain))
        return record

    return _replaced(state, succeeded)  # type: ignore[no-any-return]


def _heirs(own: Sequence[File], offered: Sequence[File], *, by_name: bool) -> dict[File, File]:
    heirs: dict[File, File] = {}
    for key in _BY_NAME:
        bearers = Counter(map(key, {file.plain for file in own}))
        bearers.update(map(key, offered))
        named = {key(file): file for file in offered if bearers[key(file)] == 2}
        for file in own:
            heir = named.get(key(file))
            if heir and (by_name or heir.likeness == file.likeness):
                heirs.setdefault(file, heir)
    alike = {file.likeness: file for file in offered}
    return {file: alike[file.likeness] for file in own if file.likeness in alike} | heirs


def _with_data(record: Record, before: tuple[File, ...], after: tuple[File, ...]) -> Record:
    is_the_data = isinstance(record, Source) and record.files == before
    return record.but(files=after) if is_the_data else record


def _replaced(value: Any, change: Callable[[Record], Record]) -> Any:
    """Pass every record in a value through a function, however deep it lies."""
    if isinstance(value, tuple):
        return tuple(_replaced(item, change) for item in value)
    if not isinstance(value, Record):
        return value
    fields = {name: _replaced(part, change) for name, part in vars(value).items()}
    return change(value if fields == vars(value) else value.but(**fields))
