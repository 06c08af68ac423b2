"""Which classes respond to the condition, in which donors, and by which features."""

import numpy as np

from sciviz_dash.analysis.response.judging import Response
from sciviz_dash.basis import response as words
from sciviz_dash.basis.response import all_responses, pair
from sciviz_dash.basis.scene import Scene
from sciviz_dash.basis.wording import sentences
from sciviz_dash.charts import response as charts
from sciviz_dash.charts.colours import Groups
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.charts.study import SIDES, p_text
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.changes import OfClass
from sciviz_dash.exhibits.shares import OfComparison


class OfResponses(OfComparison):
    """An exhibit of the responses. The report and the script then give their table."""


class ResponseRanking(OfResponses):
    """The classes, in the order of their response."""

    exhibit: str = "response"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        chart = charts.ranking(tested_classes(scene), None)
        key = (
            "Each dot is a donor, scored by a signature that was learnt from other donors. "
            "Adjusted p: * < 0.05, ** < 0.01, *** < 0.001"
        )
        return Exhibit("Response", sentences(words.summary(scene), key), chart)


class OfResponse(OfClass, OfResponses):
    """An exhibit of one class's response. Without a `class_id`, it is of the strongest."""

    def class_name(self, scene: Scene) -> str:
        return (
            next(iter(tested_classes(scene)))
            if self.class_id is None
            else super().class_name(scene)
        )

    def response(self, scene: Scene) -> Response:
        """Give the class's response, or say why it has none."""
        found = all_responses(scene)
        name = self.class_name(scene)
        if name not in found.tested:
            raise UserError(f"Cannot tell for {name}. {found.skipped.get(name, '')}".strip())
        return found.tested[name]

    def title(self, scene: Scene) -> str:
        is_everything = scene.basis.compared == "all" and scene.basis.subset is None
        return "All cells" if is_everything else self.class_name(scene)


class ResponseByDonor(OfResponse):
    """Each donor's held-out cells along a class's axis."""

    exhibit: str = "response_donors"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        own = self.response(scene)
        compared = pair(scene)
        chart = charts.along_axis(own, compared.conditions, paired=compared.paired)
        caption = sentences(
            words.verdict(own, all_responses(scene).noun),
            f"Score {own.separation.score:.2f}, adjusted p {p_text(own.p_adjusted)}",
        )
        legend = Groups("Condition", np.arange(2), compared.conditions, SIDES)
        return Exhibit(self.title(scene), caption, chart, legend)


class ResponseFeatures(OfResponse):
    """The few features that make a class's axis."""

    exhibit: str = "response_features"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        own = self.response(scene)
        noun = all_responses(scene).noun
        if own.features.empty:
            raise UserError(f"No {noun} differs between the conditions in these cells.")
        unsteady = (own.features["steadiness"] < charts.STEADY).any()
        caption = sentences(
            f"{noun.capitalize()}s with a positive weight mark a cell as "
            f"{pair(scene).conditions[1]}",
            "" if own.supported else "With no clear response, they may be chance",
            "Hatched ones depend on which donors are used" if unsteady else "",
            *words.approximations(own),
        )
        title = f"{self.title(scene)}: signature {noun}s"
        return Exhibit(title, caption, charts.weights(own.features))


def tested_classes(scene: Scene) -> dict[str, Response]:
    """Give the responses, or else the reason why no class could be tested."""
    found = all_responses(scene)
    if not found.tested:
        reason = next(iter(found.skipped.values()))
        pooled = "Try “All cells together”" if len(found.skipped) > 1 else ""
        raise UserError(sentences("Cannot tell which cells respond", reason, pooled))
    return found.tested
