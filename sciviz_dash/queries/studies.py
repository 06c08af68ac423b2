"""A study's samples: their quality, their batches, and the comparison of their conditions."""

import numpy as np

from sciviz_dash.analysis import batches, comparison, mixing, replicates, shares
from sciviz_dash.analysis.comparison import Changes
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.contrast import contrast as make_contrast
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.shares import Abundance
from sciviz_dash.dataset.gates import Gates
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.gating import members
from sciviz_dash.queries.query import Work, query
from sciviz_dash.queries.views import Input, Source
from sciviz_dash.records import Record, unpack
from sciviz_dash.steps import doublets, poor_cells
from sciviz_dash.steps.counts import gene_counts
from sciviz_dash.steps.kinds import Kind
from sciviz_dash.steps.limits import Quality


class Question(Record):
    """Two conditions, by default the first two; and gates or classes, by default one of all."""

    conditions: tuple[str, str] | None = None
    labels: bytes | None = None
    classes: tuple[str, ...] = ("all",)
    gates: Gates = ()


@query("instant", after=features)
def study(work: Work, data: Input) -> Study:
    """Of the cells in use."""
    whole = work.need(dataset(data.source)).study
    return replicates.within(whole, work.need(features(data)).rows)


@query("scores", after=dataset)
def measures(
    work: Work, source: Source, matrix: str, kind: Kind, by: tuple[str, ...]
) -> list[Quality]:
    adata = work.need(dataset(source)).adata
    return poor_cells.quick_measures(adata, matrix, kind, by, work.staged(source, "quality"))


@query("slow", after=dataset)
def doublet_measure(
    work: Work, source: Source, matrix: str, kind: Kind, by: tuple[str, ...], captured_by: str
) -> Quality:
    adata = work.need(dataset(source)).adata
    run = work.staged(source, "doublets")
    quality = poor_cells.doublet_measure(adata, matrix, kind, by, captured_by, run)
    if np.isnan(quality.values).all():
        raise UserError(
            f"Doublets are scored in samples of {doublets.FEWEST_CELLS} cells and "
            f"{doublets.FEWEST_GENES} genes or more."
        )
    return quality


@query("data", after=dataset)
def has_counts(work: Work, source: Source, matrix: str, kind: Kind) -> bool:
    return gene_counts(work.need(dataset(source)).adata, matrix, kind) is not None


@query("data", after=features)
def batch_advice(work: Work, data: Input) -> batches.Advice | None:
    return batches.advise(work.need(study(data)), work.need(features(data)).spaces.reduced)


@query("scores", after=features)
def batch_mixing(work: Work, data: Input, groups: bytes, labels: bytes | None) -> mixing.Mixing:
    found = work.need(features(data))
    y = work.need(class_codes(data, labels))
    return mixing.mixing(found.spaces.reduced, unpack(groups)[found.rows], y)


@query("scores", after=features)
def structure_kept(work: Work, data: Input, groups: bytes) -> float:
    after = work.need(features(data))
    before = work.need(features(data.but(recipe=data.recipe.uncorrected)))
    codes = unpack(groups)[after.rows]
    return mixing.structure_kept(before.spaces.reduced, after.spaces.reduced, codes)


@query("instant", after=features)
def contrast(work: Work, data: Input, conditions: tuple[str, str] | None) -> Contrast:
    return make_contrast(work.need(study(data)), conditions)


@query("scores", after=features)
def abundance(work: Work, data: Input, question: Question) -> Abundance:
    found = work.need(contrast(data, question.conditions))
    return shares.abundance(found, _populations(work, data, question))


@query("slow", after=features)
def changes(work: Work, data: Input, question: Question) -> Changes:
    used = work.need(features(data))
    whole = work.need(dataset(data.source))
    cells = comparison.Cells(whole.adata, whole.study, used.rows, data.recipe, lambda: used)
    tested = work.need(contrast(data, question.conditions))
    return comparison.changes(tested, _populations(work, data, question), cells, work.run)


def _populations(work: Work, data: Input, question: Question) -> Populations:
    if question.gates:
        return Populations(*members(question.gates, work.need(features(data)).rows))
    y = work.need(class_codes(data, question.labels))
    return Populations.of_classes(y if question.labels else np.zeros_like(y), question.classes)


@query("instant", after=features)
def shares_of_samples(work: Work, data: Input, labels: bytes) -> np.ndarray:
    """Give each class's share of each sample, as classes × samples."""
    samples = work.need(study(data)).samples
    y = work.need(class_codes(data, labels)) + 1
    shape = (y.max() + 1, samples.max() + 1)
    counts = np.bincount(y * shape[1] + samples, minlength=shape[0] * shape[1]).reshape(shape)
    return counts[1:] / counts.sum(axis=0)
