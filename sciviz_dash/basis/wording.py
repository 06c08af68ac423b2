"""A picture's settings in words, for captions and methods."""

from sciviz_dash.basis.basis import Basis
from sciviz_dash.methods.extras import Elbow
from sciviz_dash.methods.parameters import Choice, Parameter, value_text
from sciviz_dash.queries.data import features
from sciviz_dash.queries.pictures import Picture
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import Configured, View


def parameters(step: Configured, *, every: bool = False) -> str:
    """Write `each_parameter` in one line."""
    return ", ".join(each_parameter(step, every=every))


def each_parameter(
    step: Configured, *, every: bool = False, without: Parameter | None = None
) -> list[str]:
    """List a method's settings, as in "Label weight λ = 0.75".

    Folded parameters at their defaults are listed only with `every`.
    """
    parts = []
    for parameter in step.entry.in_use(step.values):
        value = step.values[parameter.name]
        if value == () or parameter == without:
            continue
        if every or not parameter.folded or value != parameter.default:
            named = isinstance(parameter, Choice) and parameter.options[str(value)]
            parts.append(f"{parameter.label} = {named or value_text(value)}")
    return parts


def equation(step: Configured) -> str:
    """Write a method's equation, with its settings filled in."""
    values = {name: value_text(value) for name, value in step.settings}
    if step.entry.offers(Elbow) and not step.values["size"]:
        values["size"] = "chosen"
    return step.entry.equation_for(step.values).format(**values)


def as_fitted(view: View, fitted: Picture) -> View:
    """Replace a view's "0 for the elbow" by the size that it came to."""
    if not view.entry.offers(Elbow):
        return view
    return view.with_values({"size": fitted.extra(Elbow).size})


def about_batches(results: Results, basis: Basis, view: View) -> str | None:
    """Say whether the picture is of the corrected space, if the recipe has a correction."""
    if basis.recipe == basis.recipe.uncorrected or not view.entry.estimator:
        return None
    if view.data.recipe != basis.recipe:
        return f"Not batch-corrected, since that would erase how these {basis.noun.plural} differ."
    if not results.need(features(view.data)).corrections:
        return None
    first = view.links[0] if view.links and view.links_as == "input" else view
    if view.similarity:
        return "Not batch-corrected: it is drawn from the similarity matrix."
    if first.entry.space != "named":
        return "Drawn from the batch-corrected space."
    if basis.recipe.correct_features:
        return "Drawn from batch-corrected features."
    return "Not batch-corrected: it is drawn from the features as measured, so batches can show."


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, each with one full stop."""
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part)
