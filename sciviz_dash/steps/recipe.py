"""The settings of all the steps as one value, and the guess at which ones a file needs."""

from typing import TYPE_CHECKING, Any, Self

from anndata import AnnData
from pydantic import ConfigDict, SerializationInfo, model_serializer

from sciviz_dash.dataset import matrices
from sciviz_dash.dataset.matrices import JOINED
from sciviz_dash.dataset.nouns import Noun
from sciviz_dash.errors import UserError
from sciviz_dash.records import Record
from sciviz_dash.steps import catalogue
from sciviz_dash.steps.base import Setting, Stage, Step, StepData, T
from sciviz_dash.steps.kinds import GENES, KINDS, Kind, guess_kind

if TYPE_CHECKING:
    from sciviz_dash.steps.arcsinh import Arcsinh
    from sciviz_dash.steps.components import LeadingComponents
    from sciviz_dash.steps.doublets import DropDoublets
    from sciviz_dash.steps.harmony import Harmony
    from sciviz_dash.steps.log import Log
    from sciviz_dash.steps.poor_cells import DropPoorCells
    from sciviz_dash.steps.quality import FilterCells
    from sciviz_dash.steps.roles import StateMarkers
    from sciviz_dash.steps.ticked import TickedFeatures

__all__ = ["JOINED", "KINDS", "Recipe", "suggest"]

_NOUNS = {"mass": "marker", "flow": "marker", "protein": "marker", "peaks": "peak"}


class Recipe(Record):
    """How a file's values become features. Each step's settings are attributes too.

    Only the settings that differ from their defaults are held, so that a recipe stays equal to
    itself, and means the same, when a step is added to the catalogue.
    """

    model_config = ConfigDict(extra="allow")

    matrix: str = "X"
    modality: str = "rna"
    kind: Kind = "plain"

    def __init__(self, /, **given: Any) -> None:
        super().__init__(**_checked(given))

    if TYPE_CHECKING:
        # The type checker knows only these settings by name, each with the type that its step
        # declares, and so refuses a misspelt one. `value_of` types any other.
        min_genes = FilterCells.min_genes
        max_mito = FilterCells.max_mito
        max_doublet = DropDoublets.max_doublet
        doublets_by = DropDoublets.doublets_by
        suggested_limits = DropPoorCells.suggested_limits
        limits_by = DropPoorCells.limits_by
        log = Log.log
        cofactor = Arcsinh.cofactor
        cofactors = Arcsinh.cofactors
        unticked = TickedFeatures.unticked
        state_markers = StateMarkers.state_markers
        n_pcs = LeadingComponents.n_pcs
        integrate = Harmony.integrate
        correct_features = Harmony.correct_features
    else:

        def __getattr__(self, name: str) -> object:
            if setting := _settings().get(name):
                return self.value_of(setting)
            raise AttributeError(f"A recipe has no setting {name!r}")

    def value_of(self, setting: Setting[T]) -> T:
        """Give this recipe's value for a step's setting, such as `FilterCells.max_mito`."""
        return (self.model_extra or {}).get(setting.name, setting.default)

    def __hash__(self) -> int:
        return hash(frozenset(self))

    @classmethod
    def model_validate(cls, obj: Any, **options: Any) -> Self:
        """Make a recipe from stored values, without pydantic's own words round a UserError."""
        return cls(**obj) if isinstance(obj, dict) else super().model_validate(obj, **options)

    @model_serializer(mode="wrap")
    def _flat(self, dump: Any, info: SerializationInfo) -> dict[str, Any]:
        return dump(self) if info.exclude_defaults else {**dump(self), **self._values()}

    def but(self, /, **changes: Any) -> Self:
        """Copy the recipe with other settings.

        Parameters
        ----------
        **changes
            Settings by name, such as `n_genes=500`. An unknown name or a bad value is a UserError.

        Returns
        -------
        The new recipe. This one stays as it is.
        """
        return type(self)(**{**dict(self), **changes})

    def changed(self, name: str, value: object) -> Self:
        """Copy the recipe with one control changed, which may untick another."""
        recipe = self.but(**{name: value})
        setting = _settings().get(name)
        if setting and setting.excludes and getattr(recipe, name):
            return recipe.but(**{setting.excludes: False})
        return recipe

    @property
    def of_genes(self) -> bool:
        return self.kind in GENES

    @property
    def noun(self) -> Noun:
        """What the screen calls one feature: a gene, a marker, a peak or just a feature."""
        return Noun("gene" if self.of_genes else _NOUNS.get(self.kind, "feature"))

    @property
    def sees_labels(self) -> bool:
        return any(step.sees_labels for step in self.steps())

    @property
    def uncorrected(self) -> Self:
        last = [step for step in catalogue.STEPS if step.stage is Stage.CORRECT]
        return self.but(
            **{name: own.default for step in last for name, own in step.settings.items()}
        )

    def possible_steps(self) -> list[Step]:
        """Every step for this kind of values, on or off."""
        values = self._values()
        return [step(self.kind, values) for step in catalogue.STEPS if self.kind in step.kinds]

    def steps(self) -> list[Step]:
        """The steps that are on, not yet fitted, in the order in which they run."""
        active = [step for step in self.possible_steps() if step.is_on()]
        return sorted(active, key=lambda step: step.stage)

    def _values(self) -> dict[str, Any]:
        defaults = {name: setting.default for name, setting in _settings().items()}
        return defaults | (self.model_extra or {})


def suggest(
    adata: AnnData, *, matrix: str = "X", modality: str | None = None, kind: Kind | None = None
) -> Recipe:
    """Guess the standard steps for a file.

    Parameters
    ----------
    adata
        The cells, with their values as stored.
    matrix
        "X", "raw", "layers/NAME" or "obsm/NAME".
    modality
        Which features to use, such as "rna" or "protein", in place of the guess.
    kind
        What the values are, such as "counts" or "logged", in place of the guess.

    Returns
    -------
    A recipe. Its `but` gives a copy with other settings.
    """
    modality = modality or matrices.modality_choices(adata, matrix)[0]
    kind = kind or guess_kind(adata, matrix, modality)
    recipe = Recipe(matrix=matrix, modality=modality, kind=kind)
    data = StepData.of(adata, matrix, modality)
    for step in recipe.possible_steps():
        recipe = recipe.but(**step.suggest(data))
    return recipe


def _settings() -> dict[str, Setting[Any]]:
    return {name: setting for step in catalogue.STEPS for name, setting in step.settings.items()}


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    settings = _settings()
    checked: dict[str, Any] = {}
    for name, value in given.items():
        if name in Recipe.model_fields:
            checked[name] = str(value)
        elif name not in settings:
            known = ", ".join([*Recipe.model_fields, *settings])
            raise UserError(f"There is no step setting “{name}”. The settings are: {known}.")
        elif (value := settings[name].checked(value)) != settings[name].default:
            checked[name] = value
    if checked.get("kind", "plain") not in KINDS:
        raise UserError(f"The kind must be one of {', '.join(KINDS)}, not “{checked['kind']}”.")
    # In one order, so that equal recipes also print and save alike.
    return dict(sorted(checked.items()))
