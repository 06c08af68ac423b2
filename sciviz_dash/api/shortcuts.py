"""`sv.verdict` and `sv.compare`: one answer for an AnnData, without keeping a work."""

from collections.abc import Sequence

from anndata import AnnData

from sciviz_dash.api.comparing import Comparison, require_two_conditions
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
    recipe: Recipe | None = None,
) -> Comparison:
    """Test each class's share and its features between two conditions, with donors as replicates.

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
    recipe
        Which cells to use, what kind of values they hold, and how a panel's are transformed.

    Returns
    -------
    A `Comparison`, whose tables are `abundance` and `features`.
    """
    driver = InMemory(adata)
    work = driver.open(label, _without_pictures(recipe or suggest(driver.data_set.adata)))
    work.set_design(sample=sample, condition=condition, donor=donor, batch=batch)
    if conditions is None:
        require_two_conditions(driver.context)
    comparison = work.compare(conditions, within=None if label else "all")
    comparison.notes[:0] = _unused_columns(adata, Design(**work.design))
    # The page may show symbols for ids, but these names must index the caller's own data.
    own_names = dict(zip(driver.data_set.adata.var_names, adata.var_names, strict=True))
    if comparison.has_features:
        comparison.features["feature"] = [
            own_names.get(name, name) for name in comparison.features.feature
        ]
    return comparison


def _without_pictures(recipe: Recipe) -> Recipe:
    """Spare the steps that only pictures need. Genes are tested on their counts, with batch."""
    if not recipe.of_genes:
        return recipe.uncorrected
    return recipe.uncorrected.but(normalise=False, log=False, scale=False, n_genes=10, n_pcs=0)


def _unused_columns(adata: AnnData, design: Design) -> list[str]:
    return [
        f"“{name}” is not in the model. Pass {role}={name!r} if it is the {role}."
        for role, name in recognise(adata.obs)
        if name and name not in design.columns and not getattr(design, role)
    ]
