"""The four methods with scanpy's habits: each takes an AnnData, and writes `obsm` and `uns`."""

from collections.abc import Callable, Mapping
from typing import Any

from anndata import AnnData

from sciviz_dash.api.arguments import one_of
from sciviz_dash.api.in_memory import InMemory
from sciviz_dash.errors import UserError
from sciviz_dash.exports.annotated import add_picture
from sciviz_dash.io.errors import listed
from sciviz_dash.methods import catalogue
from sciviz_dash.queries.data import features
from sciviz_dash.session import questions
from sciviz_dash.steps.recipe import Recipe

__all__ = ["hsslda", "sspca", "supcpm", "tpca"]

_DOCUMENTATION = """Embed cells with {name}, as its card does. {summary}

    Parameters
    ----------
    adata
        The cells. Their values go through the steps that `sv.suggest` finds for their kind.
    label
        {label}
    n_components
        The number of axes.
    layer
        A layer to use in place of X.
    use_rep
        A key of `obsm` to use in place of X, such as "X_pca_harmony".
    steps
        Settings in place of those that are guessed, such as `{{"n_genes": 500}}`, or a recipe.
    as_published
        Whether to start from the paper's own settings, and not from the card's.
    random_state
        The seed.
    key_added
        The key in both `obsm` and `uns`.
    copy
        Whether to leave `adata` as it is, and return a copy.
    **parameters
        The method's own: {parameters}.

    Returns
    -------
    None, or the copy. `obsm["X_{key}"]` has the coordinates, with NaN for any cell that the steps
    left out, so `sc.pl.embedding(adata, "{key}")` draws them. `uns["{key}"]` has the "parameters",
    "steps" and "notes", and any "loadings" and chosen "markers".
    """


def _tool(method: str) -> Callable[..., AnnData | None]:
    """Make the function of one method. They differ in nothing else."""
    entry = catalogue.lookup(method)

    def embed(
        adata: AnnData,
        label: str | None = None,
        *,
        n_components: int = 2,
        layer: str | None = None,
        use_rep: str | None = None,
        steps: Mapping[str, Any] | Recipe | None = None,
        as_published: bool = False,
        random_state: int = 0,
        key_added: str | None = None,
        copy: bool = False,
        **parameters: Any,
    ) -> AnnData | None:
        driver = InMemory(adata)
        if label is None and entry.uses_labels:
            columns = listed(driver.data_set.label_columns) or "it has none"
            raise UserError(f"{entry.name} needs a column of classes: {columns}.")
        work = driver.open(label, _with_matrix(adata, steps, layer, use_rep))
        if label is None:
            work.use_labels(None)
        driver.quiet = False
        for note in questions.left_out(driver.context):
            driver.tell(note)
        settings = {"dimensions": n_components, "seed": random_state, **parameters}
        work.set_cards(method)
        work.embed(method, as_published=as_published, **settings)

        result = adata.copy() if copy else adata
        context = driver.context
        view = context.views[context.focus.id]
        used = context.need(features(view.data))
        about = add_picture(context, view, result, key_added or f"X_{method}")
        about |= {"label": label or "", "steps": [*used.steps, *used.left_out]}
        result.uns[key_added or method] = about
        return result if copy else None

    embed.__name__ = embed.__qualname__ = method
    embed.__doc__ = _DOCUMENTATION.format(
        key=method,
        name=entry.name,
        summary=entry.summary,
        label="The column of `obs` with the classes."
        if entry.uses_labels
        else "Not needed, since this method never sees the classes.",
        parameters=", ".join(f"`{parameter.name}`" for parameter in entry.parameters),
    )
    return embed


def _with_matrix(
    adata: AnnData,
    steps: Mapping[str, Any] | Recipe | None,
    layer: str | None,
    use_rep: str | None,
) -> Mapping[str, Any] | Recipe | None:
    if layer is None and use_rep is None:
        return steps
    if layer is not None and use_rep is not None:
        raise UserError("Give layer or use_rep, not both.")
    if layer is None:
        matrix = f"obsm/{one_of(use_rep, list(adata.obsm), 'key of obsm')}"
    else:
        matrix = f"layers/{one_of(layer, list(adata.layers), 'layer')}"
    return (
        steps.but(matrix=matrix)
        if isinstance(steps, Recipe)
        else {**(steps or {}), "matrix": matrix}
    )


sspca = _tool("sspca")
supcpm = _tool("supcpm")
hsslda = _tool("hsslda")
tpca = _tool("tpca")
