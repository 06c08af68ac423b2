"""Every step. They run stage by stage; this is their order within a stage, and on screen."""

from sciviz_dash.steps import (
    amplification,
    arcsinh,
    centre,
    components,
    doublets,
    floats,
    harmony,
    linear_range,
    log,
    lsi,
    missing,
    normalise,
    percentile,
    quality,
    scale,
    tfidf,
    ticked,
    variable,
)
from sciviz_dash.steps.base import Step

STEPS: list[type[Step]] = [
    amplification.UndoAmplification,
    missing.DropMissing,
    quality.FilterCells,
    doublets.DropDoublets,
    floats.AsFloats,
    normalise.NormaliseDepth,
    log.Log,
    centre.CentreCells,
    arcsinh.Arcsinh,
    percentile.TopPercentile,
    ticked.TickedFeatures,
    variable.VariableFeatures,
    scale.UnitVariance,
    linear_range.LinearRange,
    tfidf.TfIdf,
    components.LeadingComponents,
    lsi.Lsi,
    harmony.Harmony,
]
