"""A study's samples: their quality, their batches, and the comparison of their conditions."""

from functools import partial

import numpy as np

from sciviz_dash.analysis import batches, comparison, mixing, replicates, shares
from sciviz_dash.analysis.comparison import Changes
from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.contrast import contrast as make_contrast
from sciviz_dash.analysis.plan import Plan
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.pseudobulk import Pseudobulk, pseudobulk
from sciviz_dash.analysis.shares import Abundance
from sciviz_dash.dataset.gates import Gates
from sciviz_dash.dataset.study import Study
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import class_codes, dataset, features
from sciviz_dash.queries.gating import members
from sciviz_dash.queries.large import lasting
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import Input, Source
from sciviz_dash.records import Record, unpack
from sciviz_dash.steps import doublets, poor_cells
from sciviz_dash.steps.counts import counts_of, gene_counts
from sciviz_dash.steps.kinds import Kind
from sciviz_dash.steps.limits import Quality


class Question(Record):
    """What a comparison tests: a plan for the conditions, within gates or classes.

    By default a pair is the first two conditions, and there is one class of all the cells.
    """

    conditions: tuple[str, str] | None = None
    plan: Plan = Plan()
    labels: bytes | None = None
    classes: tuple[str, ...] = ("all",)
    gates: Gates = ()


@query("instant", after=features)
def study(solver: Solving, data: Input) -> Study:
    """Give the study's samples and design, for the cells in use only."""
    whole = solver.need(dataset(data.source)).study
    return replicates.within(whole, solver.need(features(data)).rows)


@query("scores", after=dataset)
def measures(
    solver: Solving, source: Source, matrix: str, kind: Kind, by: tuple[str, ...]
) -> list[Quality]:
    adata = solver.need(dataset(source)).adata
    return poor_cells.quick_measures(adata, matrix, kind, by, solver.staged(source, "quality"))


@query("slow", after=dataset)
def doublet_measure(
    solver: Solving, source: Source, matrix: str, kind: Kind, by: tuple[str, ...], captured_by: str
) -> Quality:
    adata = solver.need(dataset(source)).adata
    run = solver.staged(source, "doublets")
    quality = poor_cells.doublet_measure(adata, matrix, kind, by, captured_by, run)
    if np.isnan(quality.values).all():
        raise UserError(
            f"Doublets are scored in samples of {doublets.FEWEST_CELLS} cells and "
            f"{doublets.FEWEST_GENES} genes or more."
        )
    return quality


@query("data", after=dataset)
def has_counts(solver: Solving, source: Source, matrix: str, kind: Kind) -> bool:
    return gene_counts(solver.need(dataset(source)).adata, matrix, kind) is not None


@query("data", after=features)
def batch_advice(solver: Solving, data: Input) -> batches.Advice | None:
    return batches.advise(solver.need(study(data)), solver.need(features(data)).spaces.reduced)


@query("scores", after=features)
def batch_mixing(
    solver: Solving, data: Input, groups: bytes, labels: bytes | None
) -> mixing.Mixing:
    used = solver.need(features(data))
    y = solver.need(class_codes(data, labels))
    return mixing.mixing(used.spaces.reduced, unpack(groups)[used.rows], y)


@query("scores", after=features)
def structure_kept(solver: Solving, data: Input, groups: bytes) -> float:
    after = solver.need(features(data))
    before = solver.need(features(data.but(recipe=data.recipe.uncorrected)))
    codes = unpack(groups)[after.rows]
    return mixing.structure_kept(before.spaces.reduced, after.spaces.reduced, codes)


@query("instant", after=features)
def contrast(
    solver: Solving, data: Input, conditions: tuple[str, str] | None, plan: Plan
) -> Contrast:
    return make_contrast(solver.need(study(data)), conditions, plan)


@query("instant", after=features)
def pair_alone(solver: Solving, data: Input, conditions: tuple[str, str], plan: Plan) -> Contrast:
    """Set up two conditions without the others. Of the plan, only its covariates count."""
    plan = Plan(test="pair", covariates=plan.covariates)
    return make_contrast(solver.need(study(data)), conditions, plan, alone=True)


@query("scores", after=features)
def abundance(solver: Solving, data: Input, question: Question) -> Abundance:
    tested = solver.need(contrast(data, question.conditions, question.plan))
    return shares.abundance(tested, populations(solver, data, question))


@query("slow", after=features)
def summed_counts(solver: Solving, data: Input, within: Question) -> Pseudobulk | None:
    """Sum the counts of each class or gate by sample, or give None if the file has no counts."""
    whole = solver.need(dataset(data.source))
    recipe = data.recipe
    counts = counts_of(whole.adata, recipe.matrix, recipe.modality, recipe.kind)
    if counts is None:
        return None
    rows = solver.need(features(data)).rows
    return pseudobulk(counts, whole.study, rows, populations(solver, data, within), solver.run)


@query("slow", after=features)
def changes(solver: Solving, data: Input, question: Question) -> Changes:
    """Test every gene or marker in every class."""
    tested = solver.need(contrast(data, question.conditions, question.plan))
    within = populations(solver, data, question)
    if counts := solver.need(summed_counts(data, question.but(conditions=None, plan=Plan()))):
        test = partial(comparison.of_genes, tested, within, counts, solver.run)
        return lasting(solver, data.source, ("changes", data, question), test)
    # Medians suit markers. Those of genes are mostly zero.
    if data.recipe.kind in ("counts", "peaks", "logged", "scaled"):
        raise UserError(
            "These values are not counts, and the file holds no counts in another layer. "
            "Genes are tested on counts summed by sample, so open the raw counts to compare them. "
            "Proportions of cells can still be compared."
        )
    expression = solver.need(features(data)).expression
    panel = expression.columns(~expression.names.isin(data.recipe.unticked))
    return comparison.of_markers(tested, within, panel, solver.run)


def populations(solver: Solving, data: Input, question: Question) -> Populations:
    """Give the classes or gates that a question is asked within."""
    if question.gates:
        return Populations(*members(question.gates, solver.need(features(data)).rows))
    y = solver.need(class_codes(data, question.labels))
    return Populations.of_classes(y if question.labels else np.zeros_like(y), question.classes)


@query("instant", after=features)
def shares_of_samples(solver: Solving, data: Input, labels: bytes) -> np.ndarray:
    """Give each class's share of each sample, as classes × samples."""
    samples = solver.need(study(data)).samples
    y = solver.need(class_codes(data, labels)) + 1
    shape = (y.max() + 1, samples.max() + 1)
    counts = np.bincount(y * shape[1] + samples, minlength=shape[0] * shape[1]).reshape(shape)
    return counts[1:] / counts.sum(axis=0)
