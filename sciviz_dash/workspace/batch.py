"""Files in, an embedding out, with no browser: the same steps that a card takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sciviz_dash.dataset import labels as labelling
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.methods.run import Run
from sciviz_dash.steps.recipe import suggest
from sciviz_dash.workspace import reports, tables
from sciviz_dash.workspace.pipeline import Pipeline
from sciviz_dash.workspace.state import Card, State
from sciviz_dash.workspace.views import File, ReadOptions, Source

_LISTS = ("annotations", "features", "unticked")


def embed_files(
    paths: Sequence[Path],
    out: Path,
    *,
    method: str,
    settings: Mapping[str, str],
    label: str | None,
    label_table: Path | None,
    similarity: Path | None,
    reading: Mapping[str, str],
    steps: Mapping[str, str],
    dimensions: int,
    seed: int,
    run: Run,
) -> list[str]:
    """Write `out`, and return sentences on all that was guessed, done and left out."""
    if out.suffix.lower() not in (".csv", ".h5ad"):
        raise ValueError("The output must end in .csv or .h5ad.")
    if not out.parent.is_dir():
        raise ValueError(f"There is no folder {out.parent}.")
    if out.exists() and any(
        path and out.samefile(path) for path in (*paths, label_table, similarity)
    ):
        raise ValueError(f"{out} is an input, and would be overwritten. Choose another name.")
    card = Card(
        method=method, settings=tuple(settings.items()), axes=tuple(range(dimensions)), seed=seed
    )

    pipeline = Pipeline(lambda file: Path(file.name))
    source = Source(
        files=tuple(File(name=str(path)) for path in paths),
        options=ReadOptions(**_parsed(reading)),
        label_table=File(name=str(label_table)) if label_table else None,
    )
    adata = pipeline.adata(source, run)
    column = _column(label, adata.obs) if label else guess_label(adata.obs)
    if column is not None and column not in adata.obs and column in adata.var_names:
        # A numeric label with an unusual name was read as a feature.
        annotations = (*source.options.annotations, column)
        source = source.but(options=source.options.but(annotations=annotations))
        adata = pipeline.adata(source, run)
    if column is None and card.entry.uses_labels:
        raise ValueError(f"{card.entry.name} needs labels. Name their column with --label.")
    changes = _parsed(steps)
    guesses = {
        name: changes.pop(name) for name in ("matrix", "modality", "kind") if name in changes
    }
    state = State(
        source=source,
        recipe=suggest(adata, **guesses).but(**changes),
        labels=labelling.from_column(adata, column) if column else None,
        similarity=File(name=str(similarity)) if similarity else None,
    )
    view = state.view(card)
    features, picture = pipeline.features(view.data, run), pipeline.picture(view, run)

    run.progress(0.95, "Writing")
    additions = pd.DataFrame(index=adata.obs_names)
    if out.suffix.lower() == ".h5ad":
        tables.write_h5ad(tables.annotated(adata, features.rows, {view: picture}, additions), out)
    else:
        if state.labels:
            additions[state.labels.name] = state.labels.as_categorical()
        tables.write_csv(tables.coordinates_table(additions, features.rows, {method: picture}), out)
    notes = list(map(str, adata.uns.get("sciviz", {}).get("notes", ())))
    return [*notes, reports.methods_paragraph(view, picture, features, state.labels)]


def _column(name: str, obs: pd.DataFrame) -> str:
    """The column of that name, in another letter case if that is the only match."""
    matches = [column for column in obs if str(column).lower() == name.lower()]
    return matches[0] if len(matches) == 1 else name


def _parsed(given: Mapping[str, str]) -> dict[str, Any]:
    return {name: value.split(",") if name in _LISTS else value for name, value in given.items()}
