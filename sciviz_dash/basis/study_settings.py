"""What the work asks of its study: the measures of quality, and the comparison."""

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.plan import Plan
from sciviz_dash.basis.basis import Basis
from sciviz_dash.basis.scene import Scene
from sciviz_dash.dataset.study import Study
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import class_codes, dataset, suggested_recipe
from sciviz_dash.queries.query import Query
from sciviz_dash.queries.results import Pending, Ready
from sciviz_dash.queries.views import Source
from sciviz_dash.steps.kinds import Kind
from sciviz_dash.steps.limits import Quality
from sciviz_dash.steps.recipe import Recipe

# Up to this many cells, doublets are scored in a few seconds, and so without being asked for.
_QUICK_TO_SCORE = 20_000


def has_quality(scene: Scene) -> bool:
    """Say whether the file is known to have counts of genes to measure."""
    recipe = scene.basis.recipe
    if recipe.kind not in ("logged", "scaled"):
        return recipe.kind == "counts"
    answer = scene.get(studies.has_counts(scene.basis.source.as_read, recipe.matrix, recipe.kind))
    return isinstance(answer, Ready) and answer.value


def drops_doublets(recipe: Recipe) -> bool:
    return bool(recipe.max_doublet < 1 or "max_doublet" in recipe.suggested_limits)


def doublets_by(scene: Scene) -> str:
    """Name the column of what was captured together. A limit in force keeps its own."""
    if drops_doublets(scene.basis.recipe):
        return str(scene.basis.recipe.doublets_by)
    design = scene.need(dataset(scene.basis.source.as_read)).design
    return design.sample or design.batch or design.donor or ""


def limits_by(scene: Scene) -> tuple[str, ...]:
    """List the file's columns that together name a sample. Limits in force keep their own."""
    basis = scene.basis
    if basis.recipe.suggested_limits:
        return tuple(basis.recipe.limits_by)
    as_read = scene.need(dataset(basis.source.as_read))
    names = [*scene.need(dataset(basis.source)).design.columns, *as_read.design.columns]
    return tuple(name for name in dict.fromkeys(names) if name in as_read.adata.obs)


def doublet_query(scene: Scene, *, wanted: bool = False) -> Query[Quality] | None:
    """Name the doublet scores, or give None for many cells until the scores are wanted."""
    basis = scene.basis
    small = scene.need(dataset(basis.source)).adata.n_obs <= _QUICK_TO_SCORE
    if not (wanted or small or drops_doublets(basis.recipe) or scene.wants_doublets):
        return None
    return studies.doublet_measure(*_measured(scene), doublets_by(scene))


def quick_query(scene: Scene) -> Query[list[Quality]]:
    """Name the measures that are quick to take. A file without counts of genes has none."""
    return studies.measures(*_measured(scene))


def quick_measures(scene: Scene) -> list[Quality]:
    return scene.need(quick_query(scene))


def _measured(scene: Scene) -> tuple[Source, str, Kind, tuple[str, ...]]:
    recipe = scene.basis.recipe
    return scene.basis.source.as_read, recipe.matrix, recipe.kind, limits_by(scene)


def typed_limit(scene: Scene, setting: str) -> float | None:
    """Give the limit that the user set for all samples, not the one against empty droplets."""
    recipe = scene.basis.recipe
    limit = getattr(recipe, setting)
    return (
        None
        if limit in (getattr(opening_recipe(scene), setting), getattr(Recipe(), setting))
        else limit
    )


def opening_recipe(scene: Scene) -> Recipe:
    """Give the steps that values of this kind start with."""
    recipe = scene.basis.recipe
    guesses = (("matrix", recipe.matrix), ("modality", recipe.modality), ("kind", recipe.kind))
    return scene.need(suggested_recipe(scene.basis.source.as_read, guesses))


def measures(scene: Scene, *, waiting: bool) -> list[Quality]:
    """List the measures, and last the doublet score if that is ready or worth `waiting` for."""
    quick = quick_measures(scene)
    query = doublet_query(scene) if quick else None
    if query is None:
        return quick
    scores = scene.get(query)
    if waiting and isinstance(scores, Pending):
        scene.need(query)
    return [*quick, scores.value] if isinstance(scores, Ready) else quick


def measure(scene: Scene, setting: str) -> Quality | None:
    """Give one measure by the name of its limit, or None if these cells do not have it."""
    quick = quick_measures(scene)
    if quick and setting == "max_doublet" and (scores := doublet_query(scene, wanted=True)):
        return scene.need(scores)
    return next((own for own in quick if own.setting == setting), None)


def is_in_force(scene: Scene, setting: str) -> bool:
    """Say whether a limit leaves cells out, be it typed or suggested."""
    suggested = setting in scene.basis.recipe.suggested_limits
    return suggested or typed_limit(scene, setting) is not None


def question(scene: Scene) -> studies.Question:
    """Say what Compare tests. Where classes are whole samples, all cells are one class."""
    basis = scene.basis
    pair, plan = resolved(basis, scene.need(studies.study(scene.data)))
    asked = studies.Question(conditions=pair, plan=plan)
    if basis.compares_gates:
        return asked.but(gates=basis.gates)
    if basis.labels is None or basis.compared == "all":
        return asked.but(classes=(_name_of_cells(scene),))
    return asked.but(labels=basis.labels.packed, classes=basis.labels.classes)


def resolved(basis: Basis, study: Study) -> tuple[tuple[str, str] | None, Plan]:
    """Give the pair of conditions and the plan, without what does not apply to these cells."""
    pair = basis.conditions
    if not set(pair or ()) <= set(study.values("condition")):
        pair = None
    plan = basis.plan.but(test=basis.plan.test_for(study, pair))
    known = study.group_names(plan.between) if plan.between and plan.between in study.sheet else ()
    if not set(plan.groups or ()) <= set(known):
        plan = plan.but(groups=None)
    return pair if plan.test == "pair" else None, plan


def _name_of_cells(scene: Scene) -> str:
    """Name the one class that all the cells on screen make."""
    basis = scene.basis
    if basis.subset is None:
        return "all"
    aside = basis.labels_aside
    if aside is None:
        return "re-embedded cells"
    codes = scene.need(class_codes(scene.data, aside.packed))
    return aside.classes[codes.max()] if codes.max() >= 0 else "re-embedded cells"


def contrast(scene: Scene) -> Contrast:
    asked = question(scene)
    return scene.need(studies.contrast(scene.data, asked.conditions, asked.plan))
