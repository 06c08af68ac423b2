"""The Explore view: cards, their pictures, their verdicts and their looks."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from sciviz_dash.analysis.tuning import TARGETS
from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import Cells, WhichCard
from sciviz_dash.api.driver import Step
from sciviz_dash.api.part import Part
from sciviz_dash.basis import wording
from sciviz_dash.basis.best import which_is_best
from sciviz_dash.basis.judgement import Judgement, judgement
from sciviz_dash.basis.looks import BY_LABELS
from sciviz_dash.errors import UserError
from sciviz_dash.exports import tables
from sciviz_dash.methods.extras import Elbow, Loadings
from sciviz_dash.queries.data import features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import MAX_COMPONENTS
from sciviz_dash.records import pack
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, labels, selecting, tuning
from sciviz_dash.session.context import Context
from sciviz_dash.session.state import MAX_CARDS, State, numbered
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn

# What `set_card` takes beside a method's parameters, and stores as it is given.
CARD_OPTIONS = ("seed", "turned", "arrows", "path", "rs_components", "held_out_curve")
STYLES = ("size", "opacity", "names", "split_by")


class Cards(Part):
    @property
    def cards(self) -> pd.DataFrame:
        """A row for each card, by its place: its method, its title and its parameters."""
        views = self._driver.context.views.values()
        rows = [(view.method, view.title, wording.parameters(view)) for view in views]
        return pd.DataFrame(rows, columns=["method", "title", "parameters"]).rename_axis("card")

    def embed(self, card: WhichCard = "sspca", **settings: Any) -> pd.DataFrame:
        """Draw the cells by one method.

        Parameters
        ----------
        card
            A method that `sciviz-dash embed --help` lists, or a card's place in `cards`.
            A method that no card shows yet gets a card, which may take the place of another.
        **settings
            The method's parameters, such as `w=0.5`, and anything else that `set_card` takes.
            The card keeps them.

        Returns
        -------
        A row for each cell in use, by its id, and a column for each axis.
        """

        def draw(turn: Turn) -> None:
            turn.need(picture(turn.views[turn.focus.id]))

        self._driver.do(*_setting_up(card, **settings), draw)
        context = self._driver.context
        drawn = context.need(picture(context.views[context.focus.id]))
        for note in drawn.notes:
            self._driver.tell(note)
        table = pd.DataFrame(
            drawn.coordinates, arguments.cell_ids(context), drawn.axis_names, copy=True
        )
        return self._with_plots(table, ask_for("picture", card=context.focus.id))

    def set_cards(self, *methods: str) -> None:
        """Show just these methods, each at the settings that a new card has.

        Parameters
        ----------
        *methods
            One to four. A method may be named twice, and its cards then go by their places.
        """
        keys = arguments.several(methods)
        if not 1 <= len(keys) <= MAX_CARDS:
            raise UserError(f"Name one to {MAX_CARDS} methods.")

        def replace(turn: Turn) -> State:
            fresh = [cards.starting_card(turn, method, as_published=False) for method in keys]
            return turn.state.with_cards(numbered(fresh))

        self._driver.do(replace)

    def set_card(
        self,
        card: WhichCard,
        *,
        as_published: bool | None = None,
        dimensions: int | None = None,
        axes: Sequence[int] | None = None,
        fit_on: Cells | None = None,
        tuned_on: Cells | None = None,
        **settings: Any,
    ) -> None:
        """Change a card without drawing it.

        Parameters
        ----------
        card
            As for `embed`.
        as_published
            True for the paper's own method, and False for the settings that extend it.
        dimensions
            How many axes to find.
        axes
            Instead, which components to show, counted from 0.
        fit_on
            The cells to fit on, by id or as a mask, or "all" or "balanced". The rest are placed.
        tuned_on
            Cells that the parameters were chosen on, and which therefore do not judge them.
        **settings
            The method's parameters; `seed`; `turned` (to match the other cards), `arrows` (of
            loadings), `path` (through the classes) and `held_out_curve` (in place of the elbow);
            and `rs_components`.
        """
        settings |= {"dimensions": dimensions, "axes": axes, "fit_on": fit_on, "tuned_on": tuned_on}
        self._driver.do(*_setting_up(card, as_published=as_published, **settings))

    def chain(
        self,
        card: WhichCard,
        source: str | None,
        *,
        components: int = 10,
        column: str | None = None,
        as_start: bool = False,
        **parameters: Any,
    ) -> None:
        """Feed a linear method's components to a card, such as HSS-LDA's to UMAP.

        Parameters
        ----------
        card
            As for `embed`.
        source
            The linear method, or None to end the chain. It follows the card that shows it.
        components
            The most components to pass on.
        column
            A second column of classes, whose components are joined to those of the labels.
        as_start
            Whether the components are only where the card's layout starts from.
        **parameters
            Those of the source, where they are to differ from its card's.
        """
        name = column and arguments.column_name(self._driver.context, column)

        def adjust(turn: Turn) -> State:
            links = [
                link.with_values(parameters).with_entry("components", components)
                for link in turn.focus.links
            ]
            kind = "start" if as_start else "input"
            return turn.state.with_card(turn.focus.but(links=links, links_as=kind))

        self._driver.do(
            *_setting_up(card),
            lambda turn: cards.chain(turn.focus.id, source),
            adjust,
            lambda turn: cards.chain_column(turn.focus.id, name),
        )

    def verdict(self, card: WhichCard = "supcpm", **settings: Any) -> Judgement:
        """Test whether a card's separation of the classes is real.

        Parameters
        ----------
        card, **settings
            As for `embed`.

        Returns
        -------
        What the card says: `supported`, `text`, and a `tone` of "good", "mixed", "bad" or "unsure".
        """
        self._driver.do(*_setting_up(card, **settings))
        context = self._driver.context
        return judgement(context, context.focus)

    def hold_out(self, by: str = "donors", *, folds: int | None = None) -> None:
        """Choose what the verdicts hide, and then classify.

        Parameters
        ----------
        by
            "donors" (which hides cells where none are known), "cells", or a column of groups.
        folds
            How many parts to hide in turn, from 2 to 10. By default the data decides.
        """
        name = (
            None if by in ("donors", "cells") else arguments.column_name(self._driver.context, by)
        )
        command = labels.hold_out_cells() if by == "cells" else labels.hold_out_whole(name)
        self._driver.do(
            command,
            lambda turn: turn.state.but(check=turn.state.check.with_entry("n_folds", folds)),
        )

    def scores(self) -> pd.DataFrame:
        """Score every card's picture against the same features.

        Returns
        -------
        A row for each score, and a column for each card that can be drawn.
        """
        return self._with_plots(tables.scores(self._driver.context), ask_for("scores"))

    def best_picture(self) -> str:
        """Compare the cards by their hidden cells.

        Returns
        -------
        A sentence on which separates the classes best, if any does.
        """
        context = self._driver.context
        return "".join(which_is_best(context, context.state.cards))

    def loadings(self, card: WhichCard = "hsslda") -> pd.DataFrame:
        """Give the weight of each feature on the axes of a linear method.

        Parameters
        ----------
        card
            As for `embed`.

        Returns
        -------
        A row for each feature and a column for each axis. For HSS-LDA, only the chosen markers.
        """
        self._driver.do(*_setting_up(card), _require_loadings)
        context = self._driver.context
        view = context.views[context.focus.id]
        drawn = context.need(picture(view))
        names = context.need(features(context.data)).names.rename("feature")
        weights = drawn.extra(Loadings).weights[:, list(view.axes)]
        table = pd.DataFrame(weights, names, drawn.axis_names)
        if view.entry.offers(Elbow):
            table = table.iloc[list(drawn.extra(Elbow).chosen)]
        return self._with_plots(table, ask_for("loadings", card=context.focus.id))

    def tune(
        self, card: WhichCard, *names: str, target: str = "recall", apply: bool = True
    ) -> pd.DataFrame:
        """Search a card's parameters, as Auto-tune does.

        Parameters
        ----------
        card
            As for `embed`.
        *names
            One or two parameters to vary. By default it is the method's first.
        target
            The score to raise. "recall" is the held-out accuracy.
        apply
            Whether the card takes the best values of the parameters that make a difference.

        Returns
        -------
        A row for each candidate: its parameters, its scores, and whether it is the `best`.
        """

        def start(turn: Turn) -> Command:
            tunable = tuning.tunable(turn.focus)
            varied = [arguments.one_of(name, tunable, "parameter to tune") for name in names]
            if len(varied) > 2:
                raise UserError("Tune one or two parameters at a time.")
            turn.show(varied=varied, target=arguments.one_of(target, TARGETS, "target"))
            return tuning.auto_tune()

        self._driver.do(*_setting_up(card), start, *([tuning.apply_best()] if apply else []))
        context = self._driver.context
        assert context.screen.sweep
        searched = context.need(context.screen.sweep.search)
        scores = pd.DataFrame(searched.results).apply(pd.to_numeric, errors="coerce")
        table = pd.concat([pd.DataFrame(searched.candidates), scores], axis=1)
        return self._with_plots(table.assign(best=table.index == searched.best), ask_for("tuning"))

    def colour_by(
        self,
        name: str | Iterable[str] | None = "labels",
        *,
        kind: str | None = None,
        card: WhichCard | None = None,
    ) -> None:
        """Choose what colours the cells.

        Parameters
        ----------
        name
            A column, a feature, or a list of genes to score; "labels", "density", "pseudotime" or
            "confidence"; or "Counts", "Genes", "Mitochondrial %" or "Doublet score".
        kind
            "column", "feature" or "quality", for a name that could mean several.
        card
            One card, in place of all. With it, a `name` of None colours it like the rest again.
        """
        context = self._driver.context
        chosen = None if name is None else arguments.colouring(context, name, kind)
        if card is None:
            self._driver.do(selecting.colour_by(chosen or BY_LABELS))
        else:
            self._driver.do(cards.colour_card(arguments.card(context.state, card).id, chosen))

    def set_style(self, **style: Any) -> None:
        """Change how the cells are drawn.

        Parameters
        ----------
        **style
            Their `size` (0.3 to 3) and `opacity`; whether to write the classes' `names`; and a
            column to `split_by`, or None.
        """
        if style.get("split_by") is not None:
            arguments.column_name(self._driver.context, style["split_by"])

        def change(turn: Turn) -> State:
            changed = turn.state.style
            for name, value in style.items():
                changed = changed.with_entry(arguments.one_of(name, STYLES, "style"), value)
            return turn.state.but(style=changed)

        self._driver.do(change)


def _setting_up(
    which: WhichCard,
    /,
    *,
    as_published: bool | None = None,
    dimensions: int | None = None,
    axes: Sequence[int] | None = None,
    fit_on: Cells | None = None,
    tuned_on: Cells | None = None,
    **settings: Any,
) -> list[Step]:
    """List the steps that put a card in focus, adding it if need be, and change its settings."""

    def add(turn: Turn) -> Command | None:
        return None if arguments.shown_card(turn.state, which) else cards.compare_with(str(which))

    def change(turn: Turn) -> State:
        card = turn.focus
        if as_published is not None:
            card = cards.switched(card, published=as_published)
        if dimensions is not None or axes is not None:
            card = card.with_entry("axes", _axes(dimensions, axes))
        if tuned_on is not None:
            card = card.but(searched=pack(arguments.cell_mask(turn, tuned_on)), tuned=None)
        for name, value in settings.items():
            if name in CARD_OPTIONS:
                card = card.with_entry(name, value)
            else:
                card = cards.with_parameter(turn, card, card.entry.parameter(name), value)
        return turn.state.with_card(card)

    steps: list[Step] = [add, lambda turn: turn.show(focus=arguments.card(turn.state, which).id)]
    return [*steps, change, *([] if fit_on is None else [partial(_fit_on, cells=fit_on)])]


def _axes(dimensions: int | None, axes: Sequence[int] | None) -> tuple[int, ...]:
    if axes is not None and dimensions is not None:
        raise UserError("Give dimensions or axes, not both.")
    if axes is not None:
        return tuple(axes)
    if dimensions is None or dimensions not in range(1, MAX_COMPONENTS + 1):
        raise UserError(f"The dimensions must be a whole number from 1 to {MAX_COMPONENTS}.")
    return tuple(range(int(dimensions)))


def _fit_on(turn: Turn, cells: Cells) -> Command | State:
    if isinstance(cells, str):
        named = {"all": cards.fit_on_all, "balanced": cards.fit_on_balanced}
        return named[arguments.one_of(cells, named, "set of cells to fit on")](turn.focus.id)
    fitted = pack(arguments.cell_mask(turn, cells))
    return turn.state.with_card(turn.focus.but(fitted=fitted, fitted_name="a selection"))


def _require_loadings(context: Context) -> None:
    entry = context.focus.entry
    if not entry.offers(Loadings):
        raise UserError(f"{entry.name} has no loadings. HSS-LDA, tPCA and PCA do.")
