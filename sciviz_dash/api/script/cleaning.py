"""The calls that open the files, describe the samples, and set the steps and limits."""

from collections.abc import Callable, Collection
from typing import Any

from sciviz_dash.api.script.rehearsal import Rehearsal
from sciviz_dash.basis.basis import Basis
from sciviz_dash.queries.data import suggested_recipe
from sciviz_dash.queries.views import Companion, File
from sciviz_dash.session.opening import GUESSES
from sciviz_dash.steps.limits import TITLES
from sciviz_dash.steps.recipe import Recipe

_OF_LIMITS = (*TITLES, "suggested_limits", "limits_by", "doublets_by")


def open_files(script: Rehearsal, target: Basis) -> None:
    source = target.source
    keywords: dict[str, Any] = source.options.model_dump(mode="json", exclude_defaults=True)
    if source.sample_sheet:
        keywords["sample_sheet"] = source.sample_sheet
    if table := source.label_table:
        keywords |= {"label_table": table, **_joining(table)}
    guesses: dict[str, str] = {}
    for name in GUESSES:
        guessed = script.results().need(suggested_recipe(source.as_read, tuple(guesses.items())))
        if getattr(guessed, name) != getattr(target.recipe, name):
            guesses[name] = getattr(target.recipe, name)
    if guesses:
        keywords["steps"] = guesses
    script.section("The data. Each file is named with the start of its SHA-256, which is checked.")
    if source.files:
        script.open(_one_or_all(source.files), **keywords)
    else:
        script.open(example=source.sample, **keywords)

    script.section("The design")
    if source.design.columns:
        script.call("set_design", **dict(source.design.columns))
    by_sample: dict[str, dict[str, str]] = {}
    for fact, sample, text in source.design.typed:
        by_sample.setdefault(sample, {})[fact] = text
    for sample, facts in by_sample.items():
        script.call("set_sample", sample, **facts)


def attach_files(script: Rehearsal, target: Basis) -> None:
    script.section("More files")
    for role in ("similarity", "gene_sets"):
        file = getattr(target, role)
        if file and file != getattr(script.state, role):
            script.call("attach", role, file, **_joining(file))
    second = target.second_file
    if second and second != script.state.second_file:
        options = second.options.model_dump(mode="json", exclude_defaults=True)
        script.call("attach", "second_file", _one_or_all(second.files), **options)
    if script.state.second_file and not second:
        script.call("detach", "second_file")
    wanted, own = target.pathways, script.state.pathways
    if wanted.files != own.files:
        script.call("set_pathways", _one_or_all(wanted.files))
    if wanted.genes != own.genes:
        script.call("set_pathways", genes=list(wanted.genes))


def set_steps(script: Rehearsal, target: Recipe) -> None:
    script.section("The steps")
    _set_others(script, target, but=(*_OF_LIMITS, *_of_correction(target)))


def set_limits(script: Rehearsal, target: Recipe) -> None:
    script.section("Quality")
    suggested = set(target.suggested_limits)
    if not set(script.state.recipe.suggested_limits) <= suggested:
        script.call("remove_limits")
    _set_typed_limits(script, target)
    if suggested - {"max_doublet", *script.state.recipe.suggested_limits}:
        script.call("apply_suggested_limits")
    if unwanted := set(script.state.recipe.suggested_limits) - suggested:
        script.call("set_limits", **{name: getattr(target, name) for name in sorted(unwanted)})


def remove_doublets(script: Rehearsal, target: Recipe) -> None:
    script.section("Quality")
    if "max_doublet" in set(target.suggested_limits) - set(script.state.recipe.suggested_limits):
        script.call("remove_doublets")
    # Limits may go by the columns of an earlier design.
    _set_others(script, target, but=_of_correction(target))


def correct_batches(script: Rehearsal, target: Recipe) -> None:
    script.section("Batch correction")
    # Opening may have corrected them already, which a reader should see too.
    unsaid = target.integrate and not any("correct_batches" in line for line in script.lines)
    if unsaid or target.integrate != script.state.recipe.integrate:
        script.call("correct_batches", target.integrate or None)
        _set_others(script, target, but=_OF_LIMITS)


# In the order of an analysis.
STAGES: tuple[Callable[[Rehearsal, Recipe], None], ...] = (
    set_steps,
    set_limits,
    remove_doublets,
    correct_batches,
)


def _of_correction(target: Recipe) -> list[str]:
    return ["integrate", *_differences(target.uncorrected, target)]


def _set_typed_limits(script: Rehearsal, target: Recipe) -> None:
    changed = _differences(script.state.recipe, target)
    if typed := {name: changed[name] for name in TITLES if name in changed}:
        script.call("set_limits", **typed)


def _set_others(script: Rehearsal, target: Recipe, but: Collection[str]) -> None:
    # Twice, since one setting may change another.
    for _ in range(2):
        changed = _differences(script.state.recipe, target)
        if settings := {name: value for name, value in changed.items() if name not in but}:
            script.call("set_steps", **settings)


def _differences(now: Recipe, target: Recipe) -> dict[str, Any]:
    before = now.model_dump(mode="json")
    wanted = target.model_dump(mode="json")
    return {name: value for name, value in wanted.items() if value != before[name]}


def _one_or_all(files: tuple[File, ...]) -> File | list[File]:
    return files[0] if len(files) == 1 else list(files)


def _joining(file: File) -> dict[str, str]:
    return {"join": file.join} if isinstance(file, Companion) and file.join else {}
