"""The first state of a piece of work."""

from collections.abc import Mapping
from typing import Literal, get_args

from sciviz_dash.analysis.comparison import compile_ahead
from sciviz_dash.dataset.dataset import Dataset
from sciviz_dash.dataset.labels import Clustering, Labels
from sciviz_dash.queries.data import column, dataset, suggested_recipe
from sciviz_dash.queries.query import Results
from sciviz_dash.queries.views import Source
from sciviz_dash.session import cleaning, edits
from sciviz_dash.session.state import State
from sciviz_dash.session.study_name import first_name
from sciviz_dash.steps.recipe import Recipe

OPENING_EXAMPLE = Source(sample="blood")
Guess = Literal["matrix", "modality", "kind"]
# Each is guessed from those before it.
GUESSES: tuple[Guess, ...] = get_args(Guess)
# Some settings in place of the guessed ones, or else all of them.
Steps = Mapping[str, object] | Recipe


def first_state(
    results: Results, source: Source, label: str | None = None, steps: Steps | None = None
) -> State:
    """Start work on a source with the default cards. A label or step not given is guessed."""
    if label:
        source, label = _with_column(results, source, label)
    loaded = results.need(dataset(source))
    state = State(
        name=first_name(source, loaded),
        source=source,
        cell_ids=loaded.cell_ids,
        recipe=_first_recipe(results, source, steps or {}),
        labels=results.need(column(source, label)) if label else guessed_labels(results, source),
        scratch=not source.files,
    )
    if not is_given(steps, "state_markers"):
        state = cleaning.with_suggested_roles(results, state)
    sample = loaded.design.sample
    if label or not (sample and state.recipe.of_genes and _is_unlabelled_merge(state, loaded)):
        return state
    # Supervising by file would draw the batches apart. In a panel, the files are the question.
    undecided = not is_given(steps, "integrate")
    state = state.but(labels=None, correction_undecided=undecided)
    return edits.with_clusters(
        results, cleaning.corrected_if_safe(results, state), Clustering(), None
    )


def prepare_comparison(results: Results, state: State) -> None:
    """Compile the tests of genes in the background, if this work is likely to need them."""
    loaded = results.need(dataset(state.source))
    if state.source.files and state.recipe.kind == "counts" and loaded.design.condition:
        compile_ahead()


def is_given(steps: Steps | None, setting: str) -> bool:
    return isinstance(steps, Recipe) or setting in (steps or {})


def with_steps(recipe: Recipe, settings: Mapping[str, object]) -> Recipe:
    """Change several settings. One cofactor for all, even 0, takes the place of each channel's."""
    if "cofactor" in settings:
        recipe = recipe.but(cofactors=())
    for name, value in settings.items():
        recipe = recipe.changed(name, value)
    return recipe


def _with_column(results: Results, source: Source, name: str) -> tuple[Source, str]:
    """Find a column in any letter case, or among the features of a table."""
    adata = results.need(dataset(source)).adata
    matches = [own for own in adata.obs if str(own).lower() == name.lower()]
    if len(matches) == 1:
        return source, matches[0]
    if source.files and not matches and name in adata.var_names:
        # A numeric label with an unusual name was read as a feature.
        return source.read_with("annotations", (*source.options.annotations, name)), name
    return source, name


def _first_recipe(results: Results, source: Source, steps: Steps) -> Recipe:
    if isinstance(steps, Recipe):
        return steps
    guesses = tuple((name, str(steps[name])) for name in GUESSES if name in steps)
    return with_steps(results.need(suggested_recipe(source, guesses)), steps)


def _is_unlabelled_merge(state: State, loaded: Dataset) -> bool:
    """Tell whether the data is several files merged, and labelled only by their samples.

    One file that says which sample its cells are from has been labelled on purpose.
    """
    merged = len(loaded.adata.uns.get("sciviz", {}).get("sample_paths", ())) > 1
    return merged and state.labels is not None and state.labels.of_samples


def guessed_labels(results: Results, source: Source) -> Labels | None:
    name = results.need(dataset(source)).likeliest_label
    return results.need(column(source, name)) if name else None


def in_study(labels: Labels | None, loaded: Dataset) -> Labels | None:
    """The same labels, knowing whether they describe whole samples of this data set."""
    if labels is None or labels.derived:
        return labels
    return labels.but(of_samples=loaded.study.is_of_samples(labels.codes))
