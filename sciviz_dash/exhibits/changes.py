"""The features that change with the condition, within one class."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from sciviz_dash.analysis import comparison
from sciviz_dash.analysis.comparison import Changes
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import Differences
from sciviz_dash.basis import study_settings, wording
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import conditions as by_condition
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.dataset.gates import titles
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.shares import OfComparison, tested_in_words
from sciviz_dash.queries import studies


@dataclass(frozen=True)
class TestedClass:
    """The tests of one class's features. `title` names the class within a sentence."""

    title: str
    differences: Differences
    of_counts: bool

    @property
    def surest_first(self) -> pd.DataFrame:
        return self.differences.tests.sort_values(["changed", "p_value"], ascending=[False, True])


class OfClass(OfComparison):
    """An exhibit of one class or gate, and perhaps of one `feature` in it.

    Without a `class_id`, it is of the class in which most features change.
    """

    class_id: str | None = None
    feature: str | None = None

    def class_name(self, scene: Scene) -> str:
        """Name the class. No other ever stands in for one that is gone."""
        if self.class_id is None:
            changes = all_changes(scene)
            counts = {name: own.tests["changed"].sum() for name, own in changes.tested.items()}
            return max(counts, key=counts.__getitem__, default=next(iter(changes.skipped), ""))
        name = compared_classes(scene).get(self.class_id)
        if name is None:
            raise UserError("Its cell type or gate is no longer among those that are compared.")
        return name

    def tested(self, scene: Scene) -> TestedClass:
        """Give the class's tests, or say why it has none."""
        changes = all_changes(scene)
        name = self.class_name(scene)
        if name not in changes.tested:
            raise UserError(f"{name} was not tested. {changes.skipped.get(name, '')}")
        is_everything = scene.basis.compared == "all" and scene.basis.subset is None
        title = "all cells" if is_everything else name
        return TestedClass(title, changes.tested[name], changes.of_counts)

    def shown_feature(self, tested: TestedClass) -> str:
        """Name the feature, or else the surest."""
        if self.feature is None:
            return tested.surest_first.index[0]
        if self.feature not in tested.differences.tests.index:
            raise UserError(
                f"{self.feature} was not tested in {tested.title}: it is too scarce or constant."
            )
        return self.feature

    def settled(self, scene: Scene) -> Self:
        ids = {name: class_id for class_id, name in compared_classes(scene).items()}
        return self.but(class_id=ids.get(self.class_name(scene)))


class ChangesInClass(OfClass):
    """A volcano of a class's genes with the `feature` ringed, or a heatmap of a panel's medians."""

    exhibit: str = "changes"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        tested = self.tested(scene)
        contrast = study_settings.contrast(scene)
        tests = tested.differences.tests
        title = f"{tested.title}: {contrast.title}"
        summary = comparison.summary(
            tests, "genes" if tested.of_counts else "markers", tested.title, contrast
        )
        too_few = _too_few(contrast, tested.differences.levels.columns)
        settings = tested_in_words(contrast)
        if tested.of_counts:
            printed = charts.volcano(tests, self.feature or "", contrast, printed=True)
            # On the page, the ring goes with the tile beside it, which always shows some gene.
            shown = charts.volcano(tests, self.feature or tested.surest_first.index[0], contrast)
            olive = "Those are drawn in olive" if comparison.set_aside(tests).any() else ""
            across = f"Genes on the right are {contrast.rising}"
            caption = wording.sentences(summary, olive, across, too_few)
            return Exhibit(title, caption, printed, settings=settings, on_screen=shown)
        chart = by_condition.median_heatmap(tested.differences, contrast)
        rows = "Each row"
        if len(tests) > by_condition.MOST_MARKERS:
            rows = f"Each of the top {by_condition.MOST_MARKERS} rows"
        shading = f"{rows} has each donor's median: darker above the row's mean, paler below"
        first, last = contrast.conditions
        order = f"Within each group, they run from {first} to {last}" if contrast.between else ""
        stars = "Stars mark those that change" if tests["changed"].any() else ""
        caption = wording.sentences(summary, stars, shading, order, too_few)
        scale = by_condition.heat_scale("Median minus the row's mean", chart)
        return Exhibit(title, caption, chart, scale, settings=settings)


def _too_few(contrast: Contrast, used: pd.Index) -> str:
    """Say how many replicates a class was tested in, if some have too few of its cells."""
    is_compared = contrast.is_compared
    n_used = is_compared[used].sum()
    if n_used == is_compared.sum():
        return ""
    if contrast.test != "pair" or contrast.between:
        return f"Only {n_used} of {is_compared.sum()} samples have enough of these cells"
    first, second = contrast.conditions
    sizes = contrast.replicates["condition"][used].value_counts()
    return f"Only {sizes[second]} against {sizes[first]} donors have enough of these cells"


class LevelsByDonor(OfClass):
    """One `feature`'s level in each donor's cells of a class. Without one, it is the surest."""

    exhibit: str = "levels"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        tested = self.tested(scene)
        feature = self.shown_feature(tested)
        test = tested.differences.tests.loc[feature]
        levels = tested.differences.levels.loc[feature]
        unit = "log₂ counts per million" if tested.of_counts else "Median"
        contrast = study_settings.contrast(scene)
        chart = by_condition.level_points(levels, unit, contrast)
        caption = f"{charts.result_text(test['p_adjusted'], comparison.caution(test))}."
        # The axis names the conditions, but not a second factor's groups.
        legend = by_condition.legend(contrast) if contrast.between else None
        title = f"{feature} in {tested.title}"
        return Exhibit(title, caption, chart, legend, settings=tested_in_words(contrast))

    def settled(self, scene: Scene) -> Self:
        return super().settled(scene).but(feature=self.shown_feature(self.tested(scene)))


def all_changes(scene: Scene) -> Changes:
    """Give the tests of every feature in every class."""
    return scene.need(studies.changes(scene.data, study_settings.question(scene)))


def compared_classes(scene: Scene) -> dict[str, str]:
    """Give the name of each class or gate that is compared, by its id."""
    asked = study_settings.question(scene)
    labels = scene.basis.labels
    if asked.gates:
        return {f"gate-{gate_id}": title for gate_id, title in titles(asked.gates).items()}
    return dict(zip(labels.ids, labels.classes, strict=True)) if labels and asked.labels else {}
