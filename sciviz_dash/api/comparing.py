"""The Compare view: what differs between two conditions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import get_args

import pandas as pd

from sciviz_dash.api import arguments
from sciviz_dash.api.driver import Step
from sciviz_dash.api.part import Part
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.basis import Compared
from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.exports import reports
from sciviz_dash.io.errors import listed
from sciviz_dash.queries import studies
from sciviz_dash.queries.results import Failed, value_of
from sciviz_dash.session import questions
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands.labels import compare_within
from sciviz_dash.session.commands.study import choose_conditions
from sciviz_dash.session.context import Context
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn


@dataclass
class Comparison:
    """Two conditions compared. Effects are the second of the `conditions` against the first.

    Attributes
    ----------
    abundance
        class, effect (difference of logits), p_value, p_adjusted, share_first, share_second;
        few_cells: whether the change is within the error of counting, whatever its p-value;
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
        by_chance: whether it would pass if its class were the only one tested, but not otherwise;
        changed: whether the page emboldens it.
        """
        if isinstance(self._features, str):
            raise UserError(self._features)
        return self._features

    def _repr_html_(self) -> str:
        first, second = self.conditions
        parts = [f"<p>{escape(text)}</p>" for text in (f"{second} against {first}.", *self.notes)]
        return "".join([*parts, self.abundance._repr_html_() or ""])


class Comparing(Part):
    def set_comparison(
        self, conditions: Sequence[str] | None = None, *, within: str | None = None
    ) -> None:
        """Choose what is compared, without testing it yet.

        Parameters
        ----------
        conditions
            Two of them, with the reference first. At the start, a control comes first.
        within
            "classes", "gates", or "all" for all the cells together. At the start it is the classes
            of the labels, or else the gates.
        """

        def choose(turn: Turn) -> Command | None:
            turn.show(has_compared=True)
            if conditions is None:
                return None
            known = turn.need(studies.study(turn.data)).values("condition")
            names = arguments.several(conditions)
            if len(names) != 2 or names[0] == names[1]:
                raise UserError(f"Choose two of {', '.join(known)}, as conditions=(first, second).")
            first, second = (arguments.one_of(name, known, "condition") for name in names)
            return choose_conditions(first, second)

        def require(turn: Turn) -> None:
            if turn.state.compared != within:
                raise UserError(f"There are no {within} that vary within samples to compare.")

        steps: list[Step] = [choose]
        if within is not None:
            kind = arguments.one_of(within, get_args(Compared), "way to compare")
            steps += [compare_within(kind), require]
        self._driver.do(*steps)

    def compare(
        self, conditions: Sequence[str] | None = None, *, within: str | None = None
    ) -> Comparison:
        """Test each class's share and features between two conditions. Donors are replicates.

        Parameters
        ----------
        conditions, within
            As for `set_comparison`. The work keeps them, so its figure shows the same comparison.

        Returns
        -------
        A `Comparison`, whose tables are `abundance` and `features`.
        """
        self.set_comparison(conditions, within=within)
        context = self._driver.context
        contrast = study_settings.contrast(context)
        asked = study_settings.question(context)
        shares = context.need(studies.abundance(context.data, asked)).tests.reset_index()
        notes = [*contrast.notes, *_other_conditions(context), *questions.uncounted(context)]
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
        return Comparison(contrast.conditions, abundance, notes, methods, features)


def require_two_conditions(context: Context) -> None:
    """Refuse to take the first two of several conditions, where nobody is there to see that."""
    known = context.need(studies.study(context.data)).values("condition")
    if len(known) > 2 and study_settings.question(context).conditions is None:
        raise UserError(f"Choose two of {', '.join(known)} as the conditions to compare.")


def _skipped(reasons: Mapping[str, str]) -> list[str]:
    """Name the classes whose features were not tested, with each reason once."""
    classes: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        classes.setdefault(reason, []).append(name)
    return [f"{', '.join(names)}: {reason}" for reason, names in classes.items()]


def _other_conditions(context: Context) -> list[str]:
    compared = study_settings.contrast(context).conditions
    known = context.need(studies.study(context.data)).values("condition")
    if context.state.conditions == compared or len(known) == 2:
        return []
    others = listed(name for name in known if name not in compared)
    return [f"The first two conditions were compared, and not {others}."]
