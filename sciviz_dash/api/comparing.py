"""The Compare view: what changes with the condition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from html import escape
from typing import get_args

import pandas as pd

from sciviz_dash.analysis.plan import Test
from sciviz_dash.api import arguments, notebook
from sciviz_dash.api.driver import Step
from sciviz_dash.api.files import OneOrMore
from sciviz_dash.api.part import Part
from sciviz_dash.api.pathways import as_pasted
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.basis import Compared
from sciviz_dash.basis.response import all_responses
from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.exhibits.pathways import all_pathways
from sciviz_dash.exports import pathways as pathway_exports
from sciviz_dash.exports import reports
from sciviz_dash.io.marker_columns import split_genes
from sciviz_dash.queries import studies
from sciviz_dash.queries.pathways import GeneSets
from sciviz_dash.queries.results import Failed, value_of
from sciviz_dash.queries.views import File
from sciviz_dash.session import questions
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.labels import compare_within
from sciviz_dash.session.commands.navigation import open_tab
from sciviz_dash.session.commands.response import explore_response
from sciviz_dash.session.commands.study import (
    allow_for,
    choose_conditions,
    choose_test,
    compare_between,
)
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn


@dataclass
class Comparison:
    """One test of the conditions, for each class's share and for its features.

    Attributes
    ----------
    conditions
        The two that were compared, with the reference first; or else the first and the last.
    title, direction
        What was tested; and what an effect is, such as "treated minus control".
    abundance
        class, effect (difference of logits), p_value, p_adjusted, share_first, share_second;
        few_cells: whether the change is within the error of counting, whatever its p-value;
        weak_group: whether a small or noisy group of the second factor may account for it;
        follows: the classes whose own change accounts for this one's;
        changed: whether the page stars it.
    notes
        A sentence on each thing that was assumed or left out.
    methods
        A paragraph for a paper.
    """

    conditions: tuple[str, str]
    abundance: pd.DataFrame = field(repr=False)
    notes: list[str]
    methods: str = field(repr=False)
    # Or else the reason why there are none.
    _features: pd.DataFrame | str = field(repr=False)
    title: str
    direction: str = field(repr=False)
    # The work as it was, for the results that are computed only if they are asked for.
    _context: Context = field(repr=False, compare=False)
    _files: Callable[[OneOrMore], tuple[File, ...]] = field(repr=False, compare=False)
    # Tells the work that the responses were looked at, so that its report and script have them.
    _on_response: Callable[[], None] = field(repr=False, compare=False)
    # The caller's own name for each feature that the page names otherwise.
    _own_names: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def has_features(self) -> bool:
        """Whether any feature could be tested. If none could, the `notes` say why."""
        return not isinstance(self._features, str) and not self._features.empty

    @property
    def features(self) -> pd.DataFrame:
        """A row for each class and feature. If the values allow no test, this raises `UserError`.

        class, feature, effect (log2 fold change, or difference of medians), p_value, p_adjusted;
        contamination: the class whose RNA is the likely cause of a low p-value;
        few_cells: whether the change is within the error that a few cells' counts give;
        by_chance: whether it passes within its class, but that class shows too little as a whole;
        changed: whether the page emboldens it.
        """
        if isinstance(self._features, str):
            raise UserError(self._features)
        return self._features

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Whether any of the conditions differ, in the same model, with the columns of `features`.

        With a second factor, this is whether any condition's effect differs between any groups.
        """
        state = self._context.state
        context = replace(
            self._context, state=state.but(plan=state.plan.but(test="any", groups=None))
        )
        table = context.need(
            studies.changes(context.data, study_settings.question(context))
        ).table()
        return self._with_own_names(table)

    def pathways(
        self, files: OneOrMore | None = None, *, genes: Sequence[str] | str | None = None
    ) -> pd.DataFrame:
        """Test gene sets in every class. With no argument, they are those of `set_pathways`.

        Parameters
        ----------
        files
            One or more GMT files, or a dict of each set's genes. The work does not keep them.
        genes
            A list of genes, which is tested as one more set.

        Returns
        -------
        A row for each class and set, the surest first: class, pathway, direction ("up" or "down"),
        p_value, p_adjusted; changed: whether the page emboldens it; n_genes, that were tested;
        correlation, between them; contamination and by_chance, as for `features`; comparing: the
        two conditions or groups that the direction is about, if the question has more.
        Its `attrs` have a `summary`, the `unmatched` genes and a paragraph of `methods`.
        """
        context = self._context
        if files is not None or genes is not None:
            given = GeneSets(
                files=() if files is None else self._files(files),
                genes=() if genes is None else tuple(split_genes(as_pasted(genes))),
            )
            context = replace(context, state=context.state.but(pathways=given))
        found = all_pathways(context)
        table = found.tests.copy()
        table.attrs["summary"] = found.summary
        table.attrs["methods"] = pathway_exports.paragraph(context)
        table.attrs["unmatched"] = ", ".join(found.sets.unmatched)
        return notebook.with_plots(table, context, [ask_for("pathways")])

    @cached_property
    def response(self) -> pd.DataFrame:
        """Which classes respond between the two `conditions`, with the strongest first.

        class; score: the chance that a held-out cell of the second condition lies beyond one of the
        first on HSS-LDA's axis, so 0.5 without a response; p_adjusted; supported: the verdict;
        donors_agreeing, of the held-out donors; responding: the least share of its cells that move;
        features: those that make the axis; not_tested: why it has no score.
        """
        table = all_responses(self._context).table()
        self._on_response()
        return notebook.with_plots(table, self._context, [ask_for("response")])

    def _with_own_names(self, table: pd.DataFrame) -> pd.DataFrame:
        table["feature"] = [self._own_names.get(name, name) for name in table["feature"]]
        return table

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(text)}</p>" for text in (f"{self.title}.", *self.notes)]
        return "".join([*parts, self.abundance._repr_html_() or ""])


class Comparing(Part):
    def set_comparison(
        self,
        conditions: Sequence[str] | None = None,
        *,
        within: str | None = None,
        test: str | None = None,
        covariates: Sequence[str] | None = None,
        between: str | None = None,
        groups: Sequence[str] | None = None,
    ) -> None:
        """Choose what is compared, without testing it yet. What you leave out stays as it was.

        Parameters
        ----------
        conditions
            Two of them, with the reference first. They are compared in a model of all.
        within
            "classes", "gates", or "all" for all the cells together. At the start it is the classes
            of the labels, or else the gates.
        test
            "pair" for two conditions, "any" for whether any differ, or "trend" for a slope along
            times, doses or ages. With more than two conditions, it is "any" at the start.
        covariates
            Columns to allow for, of text or numbers, that have one value for each sample.
        between
            A second factor: the test is then whether the effect differs between this column's
            groups. "" takes it away again.
        groups
            Two of that column's groups, with the reference first, in place of them all.
        """
        self._driver.do(*self._choices(conditions, within, test, covariates, between, groups))

    def _choices(
        self,
        conditions: Sequence[str] | None,
        within: str | None,
        test: str | None,
        covariates: Sequence[str] | None,
        between: str | None,
        groups: Sequence[str] | None,
    ) -> list[Step]:
        """Give the steps that make these choices, each of which checks its own."""
        if conditions is not None and test not in (None, "pair"):
            raise UserError(f"Two conditions make a pair, so leave out test={test!r} or them.")

        def choose(turn: Turn) -> Command | None:
            turn.show(has_compared=True)
            if conditions is not None:
                known = turn.need(studies.study(turn.data)).values("condition")
                return choose_conditions(*_two_of(conditions, known, "condition"))
            return choose_test(arguments.one_of(test, get_args(Test), "test")) if test else None

        def second_factor(turn: Turn) -> Command:
            name = turn.state.plan.between if between is None else between
            if not name:
                if groups:
                    raise UserError("Say whose groups these are, as between=the column's name.")
                return compare_between(None, None)
            known = turn.need(studies.study(turn.data)).group_names(name)
            return compare_between(name, _two_of(groups, known, "group") if groups else None)

        def require(turn: Turn) -> None:
            if turn.state.compared != within:
                raise UserError(f"There are no {within} that vary within samples to compare.")

        steps: list[Step] = [choose]
        if between is not None or groups is not None:
            steps.append(second_factor)
        if covariates is not None:
            steps += [allow_for(name, False) for name in self._driver.state.plan.covariates]
            steps += [partial(_allowing_for, name) for name in arguments.several(covariates)]
        if within is not None:
            kind = arguments.one_of(within, get_args(Compared), "way to compare")
            steps += [compare_within(kind), require]
        return steps

    def compare(
        self,
        conditions: Sequence[str] | None = None,
        *,
        within: str | None = None,
        test: str | None = None,
        covariates: Sequence[str] | None = None,
        between: str | None = None,
        groups: Sequence[str] | None = None,
    ) -> Comparison:
        """Test how classes' shares and features change with the condition. Donors are replicates.

        Parameters
        ----------
        conditions, within, test, covariates, between, groups
            As for `set_comparison`. The work keeps them, so its figure shows the same comparison.

        Returns
        -------
        A `Comparison`, whose tables are `abundance`, `features`, `overall` and `response`.
        """

        def require_a_model(turn: Turn) -> None:
            study_settings.contrast(turn)

        choices = self._choices(conditions, within, test, covariates, between, groups)
        self._driver.do(*choices, require_a_model)
        context = self._driver.context
        contrast = study_settings.contrast(context)
        asked = study_settings.question(context)
        shares = context.need(studies.abundance(context.data, asked)).tests.reset_index()
        notes = [*contrast.notes, *questions.uncounted(context)]
        notes += questions.left_out(context)
        result = context.get(studies.changes(context.data, asked))
        features: pd.DataFrame | str
        if isinstance(result, Failed):
            if result.worth_retrying:
                raise Interrupted(result.message)
            changes = None
            features = result.message
            notes.append(result.message)
        else:
            changes = value_of(result)
            features = self._with_plots(changes.table(), ask_for("changes"))
            notes += _skipped(changes.skipped)
        for note in notes:
            if note not in self._driver.messages:
                self._driver.tell(note)
        methods = reports.comparison_paragraph(contrast, changes, of_gates=bool(asked.gates))
        abundance = self._with_plots(shares, ask_for("shares"))
        return Comparison(
            contrast.conditions,
            abundance,
            notes,
            methods,
            features,
            contrast.heading,
            contrast.direction,
            context,
            self._driver.files,
            partial(self._driver.do, open_tab("response")),
        )

    def explore_response(self, name: str) -> None:
        """Carry on with one compared class, labelled by the two conditions, until `use_all_cells`.

        Parameters
        ----------
        name
            The class or gate, as a comparison's `response` names it.
        """
        known = list(all_responses(self._driver.context).table()["class"])
        self._driver.do(explore_response(arguments.one_of(name, known, "class")))


def require_a_question(context: Context) -> None:
    """Refuse to choose among several conditions' tests, where nobody is there to see that."""
    known = context.need(studies.study(context.data)).values("condition")
    if len(known) > 2 and not (context.state.plan.test or context.state.conditions):
        raise UserError(
            f"Choose two of {', '.join(known)} as the conditions to compare, "
            "or else the test “any” or “trend”."
        )


def _two_of(given: Sequence[str], known: Sequence[str], noun: str) -> tuple[str, str]:
    names = arguments.several(given)
    if len(names) != 2 or names[0] == names[1]:
        raise UserError(f"Choose two of {', '.join(known)}, as {noun}s=(first, second).")
    return arguments.one_of(names[0], known, noun), arguments.one_of(names[1], known, noun)


def _allowing_for(name: str, turn: Turn) -> Command:
    turn.need(studies.study(turn.data)).covariate(name)  # This says if there is no such column.
    return allow_for(name, True)


def _skipped(reasons: Mapping[str, str]) -> list[str]:
    """Name the classes whose features were not tested, with each reason once."""
    classes: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        classes.setdefault(reason, []).append(name)
    return [f"{', '.join(names)}: {reason}" for reason, names in classes.items()]
