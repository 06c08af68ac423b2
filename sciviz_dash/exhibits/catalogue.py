"""Every exhibit, by its id. A new one is a `Subject` of its own, and an entry here."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from sciviz_dash.errors import UserError
from sciviz_dash.exhibits import (
    changes,
    class_quality,
    cycle,
    evidence,
    gates,
    loadings,
    marker_panel,
    markers,
    pathways,
    pictures,
    response,
    samples,
    scores,
    shares,
    structure,
)
from sciviz_dash.exhibits.subject import Subject

_SUBJECT_TYPES: list[type[Subject]] = [
    pictures.CardPicture,
    pictures.ClassPicture,
    scores.MainScores,
    scores.AllScores,
    scores.TuningScores,
    loadings.LoadingBars,
    loadings.ElbowCurve,
    loadings.OwnCurve,
    structure.RsPlot,
    structure.ClassMap,
    structure.FirstPhase,
    structure.ScaleGraph,
    evidence.ShuffledTwin,
    evidence.HeldOutCells,
    markers.SelectionMarker,
    markers.ClassMarkers,
    class_quality.ClassQuality,
    marker_panel.PanelBySize,
    marker_panel.PanelByType,
    marker_panel.PanelGate,
    gates.GateShares,
    cycle.CellCycle,
    samples.QualityBySample,
    samples.BatchCorrection,
    shares.Composition,
    shares.SharesByDonor,
    response.ResponseRanking,
    response.ResponseByDonor,
    response.ResponseFeatures,
    changes.ChangesInClass,
    changes.LevelsByDonor,
    pathways.PathwaysByClass,
    pathways.PathwayGenes,
    pathways.PathwayScores,
]
EXHIBITS: dict[str, type[Subject]] = {
    kind.model_fields["exhibit"].default: kind for kind in _SUBJECT_TYPES
}


def subject_type(exhibit: object) -> type[Subject]:
    """Look up an exhibit by its id."""
    if not isinstance(exhibit, str) or exhibit not in EXHIBITS:
        raise UserError(f"There is no exhibit “{exhibit}”. There are: {', '.join(EXHIBITS)}.")
    return EXHIBITS[exhibit]


def _as_own_type(stored: object) -> object:
    if not isinstance(stored, dict):
        return stored
    return subject_type(stored.get("exhibit")).model_validate(stored)


# For a field that holds any subject, and is stored and read again as that subject's own type.
AnySubject = Annotated[SerializeAsAny[Subject], BeforeValidator(_as_own_type)]
