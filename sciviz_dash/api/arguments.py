"""From what a Python user names, such as a class or a gate, to the ids that commands take."""

import os
from collections.abc import Collection, Iterable
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from sciviz_dash.basis.cards import Card
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.dataset import gates as gating
from sciviz_dash.dataset.gates import Gate
from sciviz_dash.errors import UserError
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.methods import catalogue
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.session.commands.cell_types import score_of
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import State
from sciviz_dash.steps.limits import TITLES

T = TypeVar("T", bound=str)
# Ids; a Series of booleans by id; or a boolean for each cell in use, or for each of the file.
Cells: TypeAlias = Iterable[str] | pd.Series | np.ndarray
# A method's name, for the first card that shows it, or a card's place, from 0.
WhichCard = str | int
Destination = str | os.PathLike[str]
_MOST_LISTED = 60
_UNNAMED_COLOURINGS = ("labels", "density", "pseudotime", "confidence")


def one_of(name: object, known: Collection[T], noun: str) -> T:
    """Give the known value that has this name, or raise an error that lists them."""
    for value in known:
        if value == str(name):
            return value
    choices = f"Choose from {listed(known, _MOST_LISTED)}." if len(known) else "There are none."
    raise UserError(f"There is no {noun} “{name}”. {choices}")


def several(names: object) -> list[str]:
    """Take one name, or any collections of them, as one list."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return [str(names)]
    return [name for part in names for name in several(part)]


def class_id(state: State, name: object) -> str:
    labels = state.required_labels()
    return labels.ids[labels.classes.index(one_of(name, labels.classes, "class"))]


def column_name(context: Context, name: object) -> str:
    return one_of(name, context.need(dataset(context.state.source)).adata.obs.columns, "column")


def gate(state: State, title: object) -> Gate:
    """Find a gate by its title: its name, with its ancestors' if others share that."""
    ids = {own: gate_id for gate_id, own in gating.titles(state.gates).items()}
    return gating.find(state.gates, ids[one_of(title, ids, "gate")])


def shown_card(state: State, which: WhichCard) -> Card | None:
    """Find a card, or give None for a method that no card shows."""
    if isinstance(which, str):
        catalogue.lookup(which)
        return next((card for card in state.cards if card.method == which), None)
    if which not in range(len(state.cards)):
        places = ", ".join(f"{at} ({card.method})" for at, card in enumerate(state.cards))
        raise UserError(f"There is no card {which!r}. Name a method, or one of {places}.")
    return state.cards[which]


def card(state: State, which: WhichCard) -> Card:
    if shown := shown_card(state, which):
        return shown
    methods = listed(own.method for own in state.cards)
    raise UserError(f"No card shows “{which}”, only {methods}. Embed with it first.")


def cell_ids(context: Context) -> pd.Index:
    """Give the ids of the cells in use."""
    names = context.need(dataset(context.state.source)).adata.obs_names
    return names[context.need(features(context.data)).rows].rename("cell")


def rows_of(context: Context, ids: Iterable[object]) -> np.ndarray:
    """Give the place in the file of each of these cells."""
    names = context.need(dataset(context.state.source)).adata.obs_names
    wanted = pd.Index(list(ids), dtype=object).astype(str)
    rows = names.get_indexer(wanted)
    if (rows < 0).any():
        raise UserError(
            f"The data lacks {counted(int((rows < 0).sum()), 'cell')} of those given: "
            f"{listed(wanted[rows < 0], 3)}. Its cells have ids such as “{names[0]}”."
        )
    return rows


def cell_mask(context: Context, cells: Cells) -> np.ndarray:
    """Turn any way of naming cells into a mask over the file."""
    mask = np.zeros(context.need(dataset(context.state.source)).adata.n_obs, dtype=bool)
    if isinstance(cells, pd.Series) and pd.api.types.is_bool_dtype(cells):
        cells = cells.index[cells.fillna(False).to_numpy(bool)]
    given = cells if isinstance(cells, np.ndarray) else pd.Index(_as_list(cells)).to_numpy()
    if given.dtype != bool:
        mask[rows_of(context, given)] = True
        return mask
    in_use = context.need(features(context.data)).rows
    if len(given) not in (len(in_use), len(mask)):
        raise UserError(
            f"{len(given):,} booleans were given, but {len(in_use):,} cells are in use, "
            f"of {len(mask):,} in the file."
        )
    mask[in_use if len(given) == len(in_use) else slice(None)] = given
    return mask


def colouring(context: Context, name: str | Iterable[str], kind: str | None) -> Colouring:
    """Work out what a name stands for. Several names are the genes of a score."""
    prepared = context.need(features(context.data))
    if isinstance(name, Iterable) and not isinstance(name, str):
        return score_of(tuple(map(prepared.find, several(name))))
    name = str(name)
    columns = context.need(dataset(context.state.source)).adata.obs.columns
    measures = {title: setting for setting, title in TITLES.items()}
    names = {"column": columns, "quality": measures, **{own: [own] for own in _UNNAMED_COLOURINGS}}
    if kind is None:
        kind = next((own for own in names if name in names[own]), "feature")
    kind = one_of(kind, [*names, "feature"], "kind of colouring")
    if kind == "feature":
        return Colouring(kind="feature", name=prepared.find(name))
    if kind == "column":
        return Colouring(kind="column", name=column_name(context, name))
    if kind == "quality":
        return Colouring(kind="quality", name=measures[one_of(name, measures, "measure")])
    return Colouring.model_validate({"kind": kind})


def colour(given: object) -> str:
    # Matplotlib is slow to import.
    from matplotlib.colors import is_color_like, to_hex

    if not is_color_like(given):
        raise UserError(f"“{given}” is not a colour. Give one such as “#1b9e77” or “red”.")
    return to_hex(given)  # type: ignore[arg-type]


def _as_list(cells: Iterable[str]) -> list[str]:
    return list(cells) if isinstance(cells, Iterable) and not isinstance(cells, str) else [cells]
