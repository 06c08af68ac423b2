"""Each class's share of the cells, in each condition."""

import numpy as np
import pandas as pd

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.shares import Abundance
from sciviz_dash.basis import study_settings
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import conditions as by_condition
from sciviz_dash.charts import study as charts
from sciviz_dash.charts.colours import ACCENT, Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.dataset.gates import colours_by_title
from sciviz_dash.exhibits.paging import Paged
from sciviz_dash.exhibits.subject import Subject
from sciviz_dash.queries import studies

_CLASSES_ON_A_PAGE = 24


class OfComparison(Subject):
    """An exhibit of the basis's conditions. The report gives that comparison's tables."""


class Composition(OfComparison):
    """A bar of the classes in each sample."""

    exhibit: str = "composition"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        shares = compared_shares(scene)
        shades = compared_colours(scene)
        conditions = study_settings.contrast(scene).replicates["condition"][shares.columns]
        if scene.basis.compares_gates:
            chart = charts.shares_side_by_side(shares, shades, conditions)
        else:
            chart = charts.stacked_shares(shares.fillna(0), shades, conditions)
        names = tuple(shares.index)
        noun = scene.basis.compared_noun.capitalize()
        legend = Groups(noun, np.arange(len(names)), names, tuple(map(shades.__getitem__, names)))
        return Exhibit(composition_title(scene), "", chart, legend)


class SharesByDonor(Paged, OfComparison):
    """Each class's share in each donor, with stars for those that change."""

    exhibit: str = "shares"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        tested = abundance(scene)
        contrast = study_settings.contrast(scene)
        whole = "parent gate" if scene.basis.compares_gates else "cells"
        shares = compared_shares(scene)
        page = self.page_of(len(shares), _CLASSES_ON_A_PAGE)
        chart = by_condition.share_points(shares.iloc[page.rows], tested.tests, contrast, whole)
        caption = (
            f"{by_condition.in_words(contrast)}. Adjusted p: * < 0.05, ** < 0.01, *** < 0.001."
        )
        if not (tested.tests.empty or tested.tests["changed"].any()):
            caption = f"No proportion clearly changes. {by_condition.in_words(contrast)}."
        if not tested.tests.empty and (tested.tests["follows"] != "").any():
            caption += " A change that is only a side effect of another has no star."
        return Exhibit(
            page.titled(proportions_title(scene)),
            caption,
            chart,
            by_condition.legend(contrast),
            settings=tested_in_words(contrast),
            pages=page.titles,
        )


def composition_title(scene: Scene) -> str:
    return f"{scene.basis.compared_noun.capitalize().plural} in each sample"


def proportions_title(scene: Scene) -> str:
    return f"{scene.basis.compared_noun.capitalize()} proportions"


def tested_in_words(contrast: Contrast) -> str:
    """Say, for a panel's caption, what the stars test if that is more than two conditions."""
    is_plain = contrast.test == "pair" and not contrast.between
    return "" if is_plain else f"Testing {contrast.in_words}."


def compared_shares(scene: Scene) -> pd.DataFrame:
    """Give each class's share of each replicate that the test is about."""
    shares = abundance(scene).shares
    return shares.loc[:, study_settings.contrast(scene).is_compared[shares.columns]]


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
