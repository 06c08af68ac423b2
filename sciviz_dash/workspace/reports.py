"""A card in words and in code: its caption, a methods paragraph, and a script that redraws it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from pprint import pformat
from typing import Any

import pandas as pd

from sciviz_dash import __version__
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.dataset.samples import SAMPLES
from sciviz_dash.methods.parameters import Choice
from sciviz_dash.methods.run import Run
from sciviz_dash.records import unpack
from sciviz_dash.steps.features import Features
from sciviz_dash.workspace.pipeline import Picture, Pipeline
from sciviz_dash.workspace.views import Configured, View

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "anndata")
_SLOW_LIBRARIES = ("umap-learn", "openTSNE", "phate")
_SCRIPT = '''"""Reproduces a SciViz Dash picture. Run it beside the original files."""

import sciviz_dash as sv

# Labels and chosen cells appear as compressed text, with one entry for each cell of the file.
view = {view}

coordinates = sv.reproduce(view, folder=".")
coordinates.to_csv("coordinates.csv")
'''


def shown(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(f'{weight:.2g}' for weight in value)})"
    return value if isinstance(value, str) else f"{value:g}"


def title(view: View) -> str:
    if view.method == "stored":
        return view.values["name"]
    links = " + ".join(link.entry.name for link in view.links)
    joint = "on" if view.links_as == "input" else "from"
    return f"{view.entry.name} {joint} {links}" if links else view.entry.name


def parameters(step: Configured, *, every: bool = False) -> str:
    """Such as "Label weight λ = 0.75". Folded parameters at their defaults need `every`."""
    parts = []
    for parameter in step.entry.in_use(step.values):
        value = step.values[parameter.name]
        if every or not parameter.folded or value != parameter.default:
            text = parameter.options[value] if isinstance(parameter, Choice) else shown(value)
            parts.append(f"{parameter.label} = {text}")
    return ", ".join(parts)


def as_fitted(view: View, picture: Picture) -> View:
    """The view with HSS-LDA's "0 for the elbow" replaced by the size that it came to."""
    if "size_" not in picture.facts:
        return view
    return view.with_values({"size": picture.facts["size_"]})


def methods_paragraph(
    view: View, picture: Picture, features: Features, labels: Labels | None
) -> str:
    sample = view.data.source.sample
    steps = "; ".join(step[0].lower() + step[1:] for step in features.steps)
    settings = parameters(as_fitted(view, picture), every=True)
    sentences = [
        f"{len(features.rows):,} cells were embedded in {len(view.axes)} dimensions with "
        f"{title(view)} ({settings + ', ' if settings else ''}seed {view.seed})"
        + (f", using {_origin(labels)}." if labels and view.sees_labels else ", without labels."),
        *(
            f"{link.entry.name}: {parameters(link, every=True) or 'defaults'}."
            for link in view.links
        ),
        f"Preprocessing: {steps}." if steps else "The values were used as stored.",
        *(f"{note}." for note in features.left_out),
        *picture.notes,
        *([f"Data: {SAMPLES[sample].source}"] if sample else []),
        f"Software: {_versions(_LIBRARIES + _SLOW_LIBRARIES * view.entry.slow)}.",
        *(f"Please cite: {step.entry.paper}." for step in (view, *view.links) if step.entry.paper),
    ]
    return " ".join(sentences)


def script(view: View) -> str:
    """Users' text enters only through `pformat`, so it stays text."""
    fields = view.but(guest=None).model_dump(mode="json", exclude_defaults=True)
    fields["settings"] = view.values
    return _SCRIPT.format(view=pformat(fields, width=96, sort_dicts=False, compact=True))


def reproduce(view: Mapping[str, Any], folder: str | Path = ".") -> pd.DataFrame:
    """The coordinates of an exported view, from the original files in `folder`."""
    parsed = View.model_validate_json(json.dumps(view))
    pipeline, run = Pipeline(lambda file: Path(folder, file.name)), Run()
    names = pipeline.adata(parsed.data.source, run).obs_names
    masks = (parsed.labels, parsed.fitted, parsed.data.cells)
    if any(mask and len(unpack(mask)) != len(names) for mask in masks):
        raise ValueError("This is not the original file: it has another number of cells.")
    picture = pipeline.picture(parsed, run)
    cells = names[pipeline.features(parsed.data, run).rows].rename("cell")
    return pd.DataFrame(picture.coordinates, cells, picture.axis_names)


def _origin(labels: Labels) -> str:
    words, made = f"the labels “{labels.name}”", labels.clustering
    if made is None:
        return words + ", which were derived from the same features" * labels.derived
    if made.algorithm == "leiden":
        return f"{words}, from Leiden clustering at resolution {made.resolution:g}"
    return f"{words}, from k-means with {made.n_clusters} clusters"


def _versions(libraries: tuple[str, ...]) -> str:
    found = [f"SciViz Dash {__version__}"]
    for library in libraries:
        with suppress(PackageNotFoundError):
            found.append(f"{library} {version(library)}")
    return ", ".join(found)
