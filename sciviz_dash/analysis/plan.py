"""What the user asks of a study's conditions, before it is known whether the samples allow it."""

from typing import Literal

from sciviz_dash.dataset.study import Study
from sciviz_dash.records import Record

Test = Literal["pair", "any", "trend"]


class Plan(Record):
    """The test of the conditions, and the other columns of the model.

    `test` asks whether two conditions differ, whether any do, or whether there is a trend along
    them. `covariates` are allowed for. With `between`, the question is instead whether that effect
    differs between that column's groups: any of them, or the two `groups`.
    """

    test: Test | None = None
    covariates: tuple[str, ...] = ()
    between: str | None = None
    groups: tuple[str, str] | None = None

    def test_for(self, study: Study, pair: tuple[str, str] | None) -> Test:
        """Give the test that was chosen, or else the one that suits the study."""
        if len(study.values("condition")) <= 2:
            return "pair"
        if self.test or pair:
            return self.test or "pair"
        # Where few donors share an age, there are no groups to compare.
        n_donors = study.table.groupby("condition")["donor"].nunique()
        return "trend" if study.scale and n_donors.median() < 2 else "any"
