"""The Figure view: panels on a sheet, for a paper."""

from typing import Any, get_args

import pandas as pd
from pydantic_core import to_jsonable_python

from sciviz_dash.api import arguments, notebook
from sciviz_dash.api.arguments import Destination, WhichCard
from sciviz_dash.api.part import Part
from sciviz_dash.charts.sheet import Sixths
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.catalogue import EXHIBITS
from sciviz_dash.exports import figure as printing
from sciviz_dash.exports.outdated import outdated_panels
from sciviz_dash.methods.catalogue import METHODS
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import figure as commands
from sciviz_dash.session.context import Context
from sciviz_dash.session.disk import atomically
from sciviz_dash.session.state import State
from sciviz_dash.session.subfigure import Subfigure
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn

PANEL_SETTINGS = ("title", "width", "height")


class Figure(Part):
    """A work's figure. Its panels go by their letters, and a notebook shows it."""

    @property
    def panels(self) -> pd.DataFrame:
        """A row for each panel, by its letter: its exhibit, and any title, width or height set."""
        state = self._driver.state
        rows = [(own.subject.exhibit, own.title, own.width, own.height) for own in state.subfigures]
        index = pd.Index(list(_by_letter(state)), name="panel")
        return pd.DataFrame(rows, index, ["exhibit", *PANEL_SETTINGS])

    @property
    def exhibits(self) -> dict[str, list[str]]:
        """Every chart that `add` knows, with the options that it takes."""
        return {
            key: [name.replace("class_id", "class_name") for name in kind.model_fields][1:]
            for key, kind in EXHIBITS.items()
        }

    def add(self, exhibit: str, card: WhichCard | None = None, **options: Any) -> None:
        """Add a chart as a panel. It keeps its settings and cells, and follows edits of classes.

        Parameters
        ----------
        exhibit
            One of `exhibits`, such as "class_markers", "shares" or "changes"; or a method, for
            the picture of its card.
        card
            For a chart of one card, its method or its place.
        **options
            The exhibit's own, such as `class_name="NK"` or `colouring="CD3E"`; any that is left
            out is as the work has it. Also the `title`, `width` and `height` of `set_panel`.
        """
        if exhibit in METHODS and card is None:
            exhibit, card = "picture", exhibit
        looks = {name: options.pop(name) for name in PANEL_SETTINGS if name in options}

        def add(turn: Turn) -> Command:
            given = {name: _plain(name, value) for name, value in options.items()}
            if card is not None:
                shown = arguments.shown_card(turn.state, card)
                given["card"] = card if shown is None else shown.id
            if isinstance(given.get("colouring"), str | list | tuple):
                given["colouring"] = arguments.colouring(turn, given["colouring"], None)
            return commands.add_to_figure((ask_for(exhibit, **given),))

        def finish(turn: Turn) -> State:
            newest = turn.state.subfigures[-1]
            # So that a chart which cannot be drawn is refused now, and not when it is saved.
            printing.exhibit_of(turn, newest)
            return _with_settings(turn.state, newest, looks)

        self._driver.do(add, finish)

    def set_panel(self, letter: str, **settings: Any) -> None:
        """Retitle or resize a panel.

        Parameters
        ----------
        letter
            The panel.
        **settings
            Its `title`; its `width`, as 2, 3, 4 or 6 sixths of the sheet; the `height` of its plot,
            in millimetres. None, or an empty title, leaves that to the chart.
        """
        self._driver.do(
            lambda turn: _with_settings(turn.state, _panel(turn.state, letter), settings)
        )

    def move(self, letter: str, to: str) -> None:
        """Move a panel. Those between shift by one.

        Parameters
        ----------
        letter
            The panel.
        to
            The letter that it is to have.
        """
        state = self._driver.state
        start, end = (state.subfigures.index(_panel(state, own)) for own in (letter, to))
        self._driver.do(commands.move_subfigure(state.subfigures[start].id, end - start))

    def remove(self, letter: str) -> None:
        """Take a panel off the sheet.

        Parameters
        ----------
        letter
            The panel.
        """
        self._driver.do(commands.remove_subfigure(_panel(self._driver.state, letter).id))

    def update(self, *letters: str) -> None:
        """Give panels the limits, steps, classes and gates that the work has now.

        Parameters
        ----------
        *letters
            The panels. With none, all are updated.
        """
        state = self._driver.state
        panels = [_panel(state, letter) for letter in letters] or state.subfigures
        self._driver.do(*(commands.update_subfigure(panel.id) for panel in panels))

    def set_sheet(self, **settings: Any) -> None:
        """Change the sheet.

        Parameters
        ----------
        **settings
            Its `width` in millimetres and its `font` in points; its `letters` ("lower", "upper"
            or "none"); and whether it has `titles`, `captions`, `shared_legends`, and `rings`
            round unsupported classes.
        """

        def change(turn: Turn) -> State:
            sheet = turn.state.sheet
            for name, value in settings.items():
                known = arguments.one_of(name, get_args(commands.SheetField), "setting")
                sheet = sheet.with_entry(known, value)
            return turn.state.but(sheet=sheet)

        self._driver.do(change)

    def save(self, path: Destination) -> None:
        """Print the figure, at the sheet's exact width.

        Parameters
        ----------
        path
            A file that ends in .pdf, .svg, .png (600 dpi) or .html (interactive).
        """
        kinds = {f".{kind}": kind for kind in get_args(printing.Format)}
        target = self._destination(path, *kinds)
        context = self._driver.context
        with atomically(target) as temporary:
            notes = printing.save_figure(context, temporary, kinds[target.suffix.lower()])
        for note in (*notes, *_outdated(context)):
            self._driver.tell(note)

    def __repr__(self) -> str:
        panels = _by_letter(self._driver.state)
        listed = ", ".join(f"{letter}: {own.subject.exhibit}" for letter, own in panels.items())
        return f"Figure ({listed or 'no panels yet'})"

    def _repr_html_(self) -> str:
        context = self._driver.context
        return notebook.image(lambda: printing.print_figure(context, "png", notebook.DPI).content)


def _plain(name: str, value: Any) -> Any:
    """Turn NumPy's and pandas's values into Python's own, which a command can carry."""
    try:
        return to_jsonable_python(value, fallback=lambda own: own.tolist())
    except (AttributeError, ValueError) as error:
        raise UserError(f"That is not a possible value for “{name}”.") from error


def _by_letter(state: State) -> dict[str, Subfigure]:
    return {state.sheet.letter(at).lower(): own for at, own in enumerate(state.subfigures)}


def _panel(state: State, letter: str) -> Subfigure:
    panels = _by_letter(state)
    return panels[arguments.one_of(str(letter).lower(), panels, "panel")]


def _with_settings(state: State, panel: Subfigure, settings: dict[str, Any]) -> State:
    changed = panel
    for name, value in settings.items():
        if name == "width" and value not in (None, *get_args(Sixths)):
            raise UserError("A panel's width is 2, 3, 4 or 6 sixths of the sheet.")
        changed = changed.with_entry(arguments.one_of(name, PANEL_SETTINGS, "setting"), value)
    return state.but(
        subfigures=[changed if own.id == panel.id else own for own in state.subfigures]
    )


def _outdated(context: Context) -> list[str]:
    """Say what the list of panels on the page would."""
    ids = context.need(outdated_panels(context.state.source, context.state))
    letters = [letter for letter, own in _by_letter(context.state).items() if own.id in ids]
    words = f"These panels show the work as it was before: {', '.join(letters)}."
    return [f"{words} work.figure.update() brings them up to date."] if letters else []
