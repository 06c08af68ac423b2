"""The pathways that change: in every class, and one of them gene by gene and donor by donor."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from sciviz_dash.analysis.pathways import Pathways, scores_by_replicate
from sciviz_dash.basis import study_settings, wording
from sciviz_dash.basis.scene import Scene
from sciviz_dash.charts import conditions as by_condition
from sciviz_dash.charts import pathways as charts
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.scatter import Pixels
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.changes import OfClass, TestedClass, all_changes
from sciviz_dash.exhibits.paging import Paged
from sciviz_dash.exhibits.shares import OfComparison, tested_in_words
from sciviz_dash.queries import pathways as queries

_ROWS = 12
_CLASSES_ON_A_PAGE = 24


class PathwaysByClass(Paged, OfComparison):
    """A disc for each of some `pathways` in each class. By default they are the surest."""

    exhibit: str = "pathways"
    pathways: tuple[str, ...] = ()

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        found = all_pathways(scene)
        contrast = study_settings.contrast(scene)
        with_tests = set(found.tests["class"])
        classes = [name for name in all_changes(scene).tested if name in with_tests]
        page = self.page_of(len(classes), _CLASSES_ON_A_PAGE)
        classes = [classes[row] for row in page.rows]
        tested = found.tests["pathway"][found.tests["class"].isin(classes)].unique()
        if absent := [name for name in self.pathways if name not in tested]:
            raise UserError(f"“{absent[0]}” is not among the pathways that were tested.")
        # A list that the user pasted is what they have come to see.
        surest = sorted(tested, key=lambda name: name != queries.LISTED)[:_ROWS]
        rows = self.pathways or surest
        chart = charts.by_class(found.tests, classes, rows)
        which = f"The top {_ROWS} are drawn" if len(tested) > _ROWS and not self.pathways else ""
        caption = wording.sentences(
            "A larger dot means a smaller p-value, and a strong colour a significant change",
            which,
            f"Up means {contrast.rising}",
        )
        return Exhibit(
            page.titled(f"Pathways: {contrast.title}"),
            caption,
            chart,
            charts.LEGEND,
            charts.size_key(chart),
            settings=wording.sentences(tested_in_words(contrast), found.summary),
            pages=page.titles,
        )


@dataclass(frozen=True)
class TestedPathway:
    """One pathway's `test` in a class, with its `genes` that are in the data."""

    test: pd.Series
    genes: pd.Index
    within: TestedClass

    @property
    def title(self) -> str:
        return f"{charts.readable(self.test['pathway'])} in {self.within.title}"


class OfPathway(OfClass):
    """An exhibit of one `pathway` in one class. What is left open is settled by the surest test."""

    pathway: str | None = None

    def test(self, scene: Scene) -> pd.Series:
        """Give the pathway's row among the tests, or say why it has none."""
        tests = all_pathways(scene).tests
        name = None if self.class_id is None else super().class_name(scene)
        if name is not None:
            tests = tests[tests["class"] == name]
        if self.pathway is not None:
            tests = tests[tests["pathway"] == self.pathway]
        if tests.empty:
            what = f"“{self.pathway}” was not" if self.pathway else "No pathway was"
            reason = all_changes(scene).skipped.get(name or "", "Too few genes are expressed.")
            if self.pathway and self.pathway not in all_pathways(scene).sets.names:
                reason = "No gene set has that name."
            raise UserError(f"{what} tested in {name or 'any of these cells'}. {reason}")
        return tests.iloc[0]

    def class_name(self, scene: Scene) -> str:
        return str(self.test(scene)["class"])

    def tested_pathway(self, scene: Scene) -> TestedPathway:
        test = self.test(scene)
        genes = all_pathways(scene).sets.genes_of(test["pathway"])
        return TestedPathway(test, genes, self.tested(scene))

    def settled(self, scene: Scene) -> Self:
        return super().settled(scene).but(pathway=self.test(scene)["pathway"], feature=None)


class PathwayGenes(OfPathway):
    """A class's volcano, in which the pathway's genes are lit."""

    exhibit: str = "pathway_genes"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        pathway = self.tested_pathway(scene)
        contrast = study_settings.contrast(scene)
        chart = charts.lit_volcano(pathway.within.differences.tests, pathway.genes, contrast)
        caption = f"The pathway's {pathway.test['n_genes']:,} expressed genes are in colour."
        return Exhibit(pathway.title, caption, chart, settings=tested_in_words(contrast))


class PathwayScores(OfPathway):
    """The pathway's score in each donor's cells of a class."""

    exhibit: str = "pathway_scores"

    def draw(self, scene: Scene, pixels: Pixels) -> Exhibit:
        pathway = self.tested_pathway(scene)
        contrast = study_settings.contrast(scene)
        scores = scores_by_replicate(pathway.within.differences, all_pathways(scene).sets)
        own = scores.loc[pathway.test["pathway"]].rename("Score")
        chart = by_condition.level_points(own, "Pathway score", contrast)
        score = "The score is its genes' mean log₂ level, minus that of the average donor"
        return Exhibit(
            pathway.title,
            wording.sentences(charts.in_words(pathway.test), score),
            chart,
            by_condition.legend(contrast) if contrast.between else None,
            settings=tested_in_words(contrast),
        )


def all_pathways(scene: Scene) -> Pathways:
    """Give the test of every gene set of the work in every class."""
    asked = study_settings.question(scene)
    return scene.need(queries.tests(scene.data, asked, scene.basis.pathways))
