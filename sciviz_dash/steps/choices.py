"""What a user has set in a recipe, as against what was suggested, so that it outlives a guess."""

from collections.abc import Mapping
from typing import Any

from sciviz_dash.records import Record
from sciviz_dash.steps.arcsinh import as_entries, from_entries
from sciviz_dash.steps.base import Setting
from sciviz_dash.steps.recipe import JOINED, Recipe

# These are suggested and changed feature by feature.
_BY_FEATURE = ("unticked", "cofactors")


class Choices(Record):
    """The user's settings for one modality. Some may be for another kind of values than today's.

    `ticks` says of a feature whether it is ticked, and `cofactors` gives a channel its own.
    """

    modality: str
    settings: tuple[tuple[str, bool | int | float | str | tuple[str, ...]], ...] = ()
    ticks: tuple[tuple[str, bool], ...] = ()
    cofactors: tuple[tuple[str, float], ...] = ()

    def brought_up_to_date(self, recipe: Recipe, suggested: Recipe) -> "Choices":
        """Add what differs between a recipe and its suggestion, and drop what was taken back."""
        possible = _possible_settings(recipe)
        names = [name for name in possible if name not in _BY_FEATURE]
        waiting = {name: value for name, value in self.settings if name not in possible}
        settings = _chosen(_values(recipe, names), _values(suggested, names), dict(self.settings))

        features = sorted({*recipe.unticked, *suggested.unticked, *dict(self.ticks)})
        ticks = _chosen(_ticks(recipe, features), _ticks(suggested, features), dict(self.ticks))

        cofactors = dict(self.cofactors)
        if "cofactors" in possible:
            now = from_entries(recipe.cofactors)
            cofactors = _chosen(now, from_entries(suggested.cofactors), cofactors)
        return self.but(
            settings=(waiting | settings).items(), ticks=ticks.items(), cofactors=cofactors.items()
        )

    def applied_to(self, suggested: Recipe) -> Recipe:
        """Return the suggestion, with each choice that its kind of values has a step for."""
        possible = _possible_settings(suggested)
        recipe = suggested
        for name, value in self.settings:
            if name in possible:
                recipe = recipe.changed(name, value)
        ticks = dict.fromkeys(suggested.unticked, False) | dict(self.ticks)
        recipe = recipe.but(unticked=tuple(name for name, ticked in ticks.items() if not ticked))
        if "cofactors" not in possible:
            return recipe
        cofactors = from_entries(suggested.cofactors) | dict(self.cofactors)
        return recipe.but(cofactors=as_entries(cofactors))

    def suspended(self, before: Recipe, after: Recipe) -> list[str]:
        """List the titles of the choices that count in one recipe, and no longer in the next."""
        own = [*dict(self.settings), *(["cofactors"] if self.cofactors else [])]
        still = _possible_settings(after) if modality_of(after) == self.modality else {}
        earlier = _possible_settings(before)
        return [earlier[name].label for name in own if name in earlier and name not in still]


def modality_of(recipe: Recipe) -> str:
    """Name the modality that the recipe's settings are for: of two that are joined, the RNA."""
    return "rna" if recipe.modality == JOINED else recipe.modality


def choices_for(recipe: Recipe, remembered: tuple[Choices, ...]) -> Choices:
    """Find those of the recipe's modality. A limit on genes would leave no cell among proteins."""
    modality = modality_of(recipe)
    matching = (choices for choices in remembered if choices.modality == modality)
    return next(matching, Choices(modality=modality))


def _chosen(
    now: Mapping[str, Any], suggested: Mapping[str, Any], earlier: Mapping[str, Any]
) -> dict[str, Any]:
    """Pick out the user's values. One that was theirs earlier may happen to be suggested too."""
    return {
        key: value
        for key, value in now.items()
        if value != suggested.get(key) or value == earlier.get(key)
    }


def _possible_settings(recipe: Recipe) -> dict[str, Setting[Any]]:
    return {name: own for step in recipe.possible_steps() for name, own in step.settings.items()}


def _values(recipe: Recipe, names: list[str]) -> dict[str, Any]:
    return {name: getattr(recipe, name) for name in names}


def _ticks(recipe: Recipe, features: list[str]) -> dict[str, bool]:
    unticked = set(recipe.unticked)
    return {name: name not in unticked for name in features}
