"""Each class's share of the cells, in the two conditions."""

import numpy as np

from sciviz_dash.analysis.shares import Abundance
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import ACCENT, Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.dataset.gates import colours_by_title
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries import studies


class OfComparison(Subject):
    """An exhibit of the basis's two conditions. The report gives that comparison's tables."""


class Composition(OfComparison):
    """A bar of the classes in each sample."""

    exhibit: str = "composition"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        shares = abundance(scene).shares
        shades = compared_colours(scene)
        contrast = study_settings.contrast(scene)
        if scene.basis.compares_gates:
            conditions = contrast.replicates["condition"][shares.columns]
            chart = charts.shares_side_by_side(shares, shades, conditions)
        else:
            chart = charts.stacked_shares(shares.fillna(0), shades, contrast)
        names = tuple(shares.index)
        legend = Groups(
            "Class", np.arange(len(names)), names, tuple(map(shades.__getitem__, names))
        )
        return Exhibit("Classes in each sample", "", chart, legend)


class SharesByDonor(OfComparison):
    """Each class's share in each donor, with stars for those that change."""

    exhibit: str = "shares"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        tested = abundance(scene)
        contrast = study_settings.contrast(scene)
        whole = "parent" if scene.basis.compares_gates else "cells"
        chart = charts.share_points(tested.shares, tested.tests, contrast, whole)
        joined = ", joined across the conditions" if contrast.paired else ""
        caption = f"A point for each donor{joined}. Adjusted p: * < 0.05, ** < 0.01, *** < 0.001."
        if not tested.tests.empty and (tested.tests["follows"] != "").any():
            caption += " A share that only follows from another's change has no star."
        legend = Groups("Condition", np.arange(2), contrast.conditions, charts.SIDES)
        return Exhibit("Share of each class", caption, chart, legend)


def abundance(scene: Scene) -> Abundance:
    """Give the shares of the classes that are compared, and their tests."""
    return scene.need(studies.abundance(scene.data, study_settings.question(scene)))


def compared_colours(scene: Scene) -> dict[str, str]:
    """Give the colour of each class or gate that is compared, by its name."""
    basis = scene.basis
    if basis.compares_gates:
        return colours_by_title(basis.gates)
    asked = study_settings.question(scene)
    if basis.labels is None or asked.labels is None:
        return dict.fromkeys(asked.classes, ACCENT)
    return dict(zip(basis.labels.classes, basis.labels.colours, strict=True))
