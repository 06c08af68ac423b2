"""The Samples view and the side panel: the design, added files, limits, steps and correction."""

from collections.abc import Iterable
from functools import partial
from typing import Any, get_args

import pandas as pd

from sciviz_dash.api import arguments
from sciviz_dash.api.files import Given, OneOrMore
from sciviz_dash.api.part import Part
from sciviz_dash.basis import study_settings
from sciviz_dash.dataset.design import ROLES
from sciviz_dash.dataset.study import FACTS
from sciviz_dash.errors import UserError
from sciviz_dash.exports import comparisons
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.session.commands import data, study
from sciviz_dash.session.commands.roles import MarkerRole, role_of, with_marker_roles
from sciviz_dash.session.opening import GUESSES, with_steps
from sciviz_dash.session.state import State
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.session.turn import Turn
from sciviz_dash.steps.limits import TITLES
from sciviz_dash.steps.recipe import KINDS, Recipe


class Samples(Part):
    @property
    def samples(self) -> pd.DataFrame:
        """A row for each sample: its donor, condition and batch, its cells, and those in use."""
        return comparisons.samples(self._driver.context)

    @property
    def design(self) -> dict[str, str | None]:
        """The column that names the sample, the donor, the condition and the batch, or None."""
        context = self._driver.context
        return dict(context.need(dataset(context.state.source)).design)

    def set_design(self, **columns: str | None) -> None:
        """Say which columns describe the study, in place of those that were recognised.

        Parameters
        ----------
        **columns
            A column's name for any of `sample`, `donor`, `condition` and `batch`. None means
            that there is no such column.
        """
        context = self._driver.context
        chosen = {
            arguments.one_of(role, ROLES, "role"): name and arguments.column_name(context, name)
            for role, name in columns.items()
        }
        self._driver.do(partial(study.with_roles, columns=chosen))

    def set_sample(self, sample: str, **facts: str) -> None:
        """Correct one row of the table of samples.

        Parameters
        ----------
        sample
            Its name in `samples`.
        **facts
            Its `donor`, `condition` or `batch`. An empty text means that this is unknown.
        """
        sample = arguments.one_of(sample, self.samples.index, "sample")
        typed = {
            arguments.one_of(fact, FACTS, "fact"): "" if text is None else str(text)
            for fact, text in facts.items()
        }
        self._driver.do(*(study.set_fact(fact, sample, text) for fact, text in typed.items()))

    def add_sheet(self, sheet: Given) -> None:
        """Add a sample sheet. If it shows that a batch correction is safe, that is made.

        Parameters
        ----------
        sheet
            A path or a DataFrame, with a row for each sample.
        """
        self.attach("sample_sheet", sheet)

    def attach(self, role: str, files: OneOrMore, **options: str) -> None:
        """Add a file to the data, as More files does.

        Parameters
        ----------
        role
            "label_table", "sample_sheet", "similarity", "gene_sets" (for the cell cycle), or
            "second_file" (to place on the fitted pictures).
        files
            A path, a DataFrame or an AnnData. A second file may be several.
        **options
            Reading options, such as `join="position"` for a table without cell ids.
        """
        known = arguments.one_of(role, get_args(data.Role), "role")
        answers = tuple((name, str(value)) for name, value in options.items())
        self._driver.do(data.attach(known, answers, self._driver.files(files)))

    def detach(self, role: str) -> None:
        """Take away a file that was added.

        Parameters
        ----------
        role
            As for `attach`.
        """
        self._driver.do(data.detach(arguments.one_of(role, get_args(data.Role), "role")))

    def quality(self) -> pd.DataFrame:
        """Measure every cell of the file, and score it as a doublet.

        Returns
        -------
        A row for each cell: its sample, its measures, and whether it is "in use".
        """
        self._driver.do(_require_counts, study.score_doublets())
        context = self._driver.context
        measures = study_settings.measures(context, waiting=True)
        plots = [ask_for("quality", measure=measure.setting) for measure in measures]
        return self._with_plots(comparisons.quality(context), *plots)

    def apply_suggested_limits(self) -> None:
        """Give each sample its own limits on counts, genes and mitochondria. Set limits stay."""
        self._driver.do(_require_counts, study.apply_suggested_limits())

    def remove_doublets(self) -> None:
        """Leave out the droplets that seem to hold two cells."""
        self._driver.do(_require_counts, study.remove_doublets())

    def set_limits(self, **limits: float | None) -> None:
        """Set limits for all samples, in place of their own.

        Parameters
        ----------
        **limits
            Any of `min_counts`, `min_genes`, `max_mito` (a percentage) and `max_doublet` (a score
            from 0 to 1). None removes one.
        """
        checked = {
            arguments.one_of(name, TITLES, "limit"): getattr(Recipe(), name, 0)
            if limit is None
            else limit
            for name, limit in limits.items()
        }
        self._driver.do(partial(study.with_typed_limits, limits=checked))

    def remove_limits(self) -> None:
        """Bring back all the cells but empty droplets."""
        self._driver.do(study.remove_limits())

    def correct_batches(self, by: str | None) -> None:
        """Correct batches with Harmony. Clusters that have no names yet are found again.

        Parameters
        ----------
        by
            A column of samples or batches, or None for no correction.
        """
        name = None if by is None else arguments.column_name(self._driver.context, by)
        self._driver.do(study.correct_batches(name))

    @property
    def recipe(self) -> Recipe:
        """The settings of the steps, as attributes. `set_steps` changes them."""
        return self._driver.state.recipe

    @property
    def steps(self) -> list[str]:
        """The steps that were taken, in words."""
        context = self._driver.context
        return list(context.need(features(context.data)).steps)

    def set_steps(self, **settings: Any) -> None:
        """Change the steps, as Review and change does.

        Parameters
        ----------
        **settings
            Any attribute of `recipe`, such as `n_genes=500`, `cofactor=150` or `unticked=["Time"]`.
            A new `matrix`, `modality` or `kind` has the steps that depend on it guessed afresh.
        """
        guesses = [
            data.override_guess(name, str(settings.pop(name)))
            for name in GUESSES
            if name in settings
        ]

        def change(turn: Turn) -> State:
            return turn.state.but(recipe=with_steps(turn.state.recipe, settings))

        self._driver.do(*guesses, change)

    @property
    def marker_roles(self) -> pd.Series:
        """Each marker's role: "lineage", "state" or "unused"."""
        context = self._driver.context
        names = context.need(features(context.data)).expression.names
        return pd.Series([role_of(self.recipe, name) for name in names], names, name="role")

    def set_marker_roles(
        self, *, lineage: Iterable[str] = (), state: Iterable[str] = (), unused: Iterable[str] = ()
    ) -> None:
        """Change some markers' roles. Clusters that you have not edited are found again.

        Parameters
        ----------
        lineage
            Markers that make the clusters and pictures, and that Compare tests.
        state
            Markers that Compare tests, but that make no clusters.
        unused
            Channels for neither.
        """
        given: dict[MarkerRole, Iterable[str]] = {
            "lineage": lineage,
            "state": state,
            "unused": unused,
        }
        changes = {name: role for role, names in given.items() for name in arguments.several(names)}
        self._driver.do(partial(with_marker_roles, changes=changes))

    def use_only_features(self, names: Iterable[str]) -> None:
        """Draw the pictures from these features alone.

        Parameters
        ----------
        names
            Symbols or ids, in any letter case.
        """
        self._driver.do(partial(data.with_only_features, names=arguments.several(names)))


def _require_counts(turn: Turn) -> None:
    """The page has no such button without counts, so its command does not check."""
    if not study_settings.quick_measures(turn):
        raise UserError(
            "Quality and doublets are measured on raw counts of genes. "
            f"These values were read as “{KINDS[turn.state.recipe.kind]}”."
        )
