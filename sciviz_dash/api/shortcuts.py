"""`sv.verdict` and `sv.compare`: one answer for an AnnData, without keeping a work."""

from collections.abc import Sequence

from anndata import AnnData

from sciviz_dash.analysis.plan import Plan
from sciviz_dash.api.comparing import Comparison, require_a_question
from sciviz_dash.api.in_memory import InMemory
from sciviz_dash.basis.judgement import Judgement
from sciviz_dash.dataset.design import Design, recognise
from sciviz_dash.steps.recipe import Recipe, suggest


def verdict(
    adata: AnnData,
    label: str = "label",
    method: str = "supcpm",
    *,
    recipe: Recipe | None = None,
    **roles: str | None,
) -> Judgement:
    """Say whether a method's separation of some labels is real, as its card does.

    Parameters
    ----------
    adata
        The cells.
    label
        The column of classes.
    method
        One that `sciviz-dash embed --help` lists.
    recipe
        The steps, in place of those that `sv.suggest` gives.
    **roles
        The column of the `sample`, `donor`, `condition` or `batch`, in place of that recognised.

    Returns
    -------
    `supported`, `text`, and a `tone` of "good", "mixed", "bad" or "unsure".
    """
    work = InMemory(adata).open(label, recipe)
    work.set_design(**roles)
    return work.verdict(method)


def compare(
    adata: AnnData,
    label: str | None = "label",
    sample: str = "sample",
    condition: str = "condition",
    donor: str | None = None,
    batch: str | None = None,
    *,
    conditions: Sequence[str] | None = None,
    test: str | None = None,
    covariates: Sequence[str] = (),
    between: str | None = None,
    groups: Sequence[str] | None = None,
    recipe: Recipe | None = None,
) -> Comparison:
    """Test how each class's share and features change with the condition. Donors are replicates.

    Parameters
    ----------
    adata
        The cells. Genes are tested on raw counts, which may be in a layer.
    label
        The column of classes, or None for one class, "all".
    sample, condition, donor, batch
        The columns of the design. No other is used, so give `donor` for a paired study.
    conditions
        Two of them, with the reference first. If there are only two, a control comes first.
        They are compared in a model of all the conditions.
    test
        In place of two conditions: "any" for whether any differ, or "trend" for a slope along them.
    covariates
        Columns to allow for, of text or numbers.
    between, groups
        A second factor, and perhaps two of its groups: does the effect differ between them?
    recipe
        Which cells to use, what kind of values they hold, and how a panel's are transformed.

    Returns
    -------
    A `Comparison`, whose tables are `abundance`, `features` and `overall`.
    """
    driver = InMemory(adata)
    work = driver.open(label, _without_pictures(recipe or suggest(driver.data_set.adata)))
    work.set_design(sample=sample, condition=condition, donor=donor, batch=batch)
    if conditions is None and test is None:
        require_a_question(driver.context)
    comparison = work.compare(
        conditions,
        within=None if label else "all",
        test=test,
        covariates=covariates,
        between=between,
        groups=groups,
    )
    comparison.notes[:0] = _unused_columns(adata, Design(**work.design), driver.state.plan)
    # The page may show symbols for ids, but these names must index the caller's own data.
    comparison._own_names = dict(zip(driver.data_set.adata.var_names, adata.var_names, strict=True))
    if comparison.has_features:
        comparison._with_own_names(comparison.features)
    return comparison


def _without_pictures(recipe: Recipe) -> Recipe:
    """Spare the steps that only pictures need. Genes are tested on their counts, with batch."""
    if not recipe.of_genes:
        return recipe.uncorrected
    return recipe.uncorrected.but(normalise=False, log=False, scale=False, n_genes=10, n_pcs=0)


def _unused_columns(adata: AnnData, design: Design, plan: Plan) -> list[str]:
    used = [*design.columns, *plan.covariates, plan.between]
    return [
        f"“{name}” is not in the model. Pass {role}={name!r} if it is the {role}."
        for role, name in recognise(adata.obs)
        if name and name not in used and not getattr(design, role)
    ]
