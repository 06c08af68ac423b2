"""Files in, an embedding out, with no browser: the same steps that a card takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sciviz_dash.basis.cards import new_card
from sciviz_dash.errors import UserError
from sciviz_dash.exports import reports, tables, writers
from sciviz_dash.io.annotations import guess_label
from sciviz_dash.methods.run import Run
from sciviz_dash.queries.data import column, dataset, doubted_kind, suggested_recipe
from sciviz_dash.queries.views import Companion, File, ReadOptions, Source
from sciviz_dash.records import user_values
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session.context import Context
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State
from sciviz_dash.steps.kinds import KINDS

_LISTS = (
    "annotations",
    "features",
    "unticked",
    "cofactors",
    "linear",
    "suggested_limits",
    "limits_by",
)
_GUESSES = ("matrix", "modality", "kind")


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
    as_published: bool,
    run: Run,
) -> list[str]:
    """Write `out`, and return sentences on all that was guessed, done and left out."""
    if out.suffix.lower() not in (".csv", ".h5ad"):
        raise UserError("The output must end in .csv or .h5ad.")
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent}.")
    if out.exists() and any(
        path and out.samefile(path) for path in (*paths, label_table, similarity)
    ):
        raise UserError(f"{out} is an input, and would be overwritten. Choose another name.")
    with user_values():
        axes = tuple(range(dimensions))
        card = new_card(method, as_published=as_published).with_values(settings)
        card = card.but(axes=axes, seed=seed)
        options = ReadOptions.model_validate(_parsed(reading))

    def companion(path: Path | None) -> Companion | None:
        return Companion(name=str(path), join=options.join) if path else None

    solver = Solver(lambda file: Path(file.name), run=run)
    files = tuple(File(name=str(path)) for path in paths)
    source = Source(files=files, options=options, label_table=companion(label_table))
    adata = solver.need(dataset(source)).adata
    name = _column(label, adata.obs) if label else guess_label(adata.obs)
    if name is not None and name not in adata.obs and name in adata.var_names:
        # A numeric label with an unusual name was read as a feature.
        source = source.read_with("annotations", (*options.annotations, name))
    if name is None and card.entry.uses_labels:
        raise UserError(f"{card.entry.name} needs labels. Name their column with --label.")
    guesses = tuple((key, value) for key, value in steps.items() if key in _GUESSES)
    changes = {key: value for key, value in _parsed(steps).items() if key not in _GUESSES}
    if "cofactor" in changes:  # even 0, which skips the transform
        changes.setdefault("cofactors", ())
    state = State(
        source=source,
        recipe=solver.need(suggested_recipe(source, guesses)).but(**changes),
        labels=solver.need(column(source, name)) if name else None,
        similarity=companion(similarity),
        cards=(card,),
    )
    # This comes first, since it fails where the picture does.
    paragraph = reports.methods_paragraph(solver, state, state.view(card))

    run.progress(0.95, "Writing")
    context = Context(state, Screen(), solver)
    if out.suffix.lower() == ".h5ad":
        writers.write_h5ad(tables.everything(context), out)
    else:
        writers.write_csv(tables.cells(context), out)
    notes = solver.need(dataset(source)).notes
    recipe = state.recipe
    if "kind" not in steps and (
        other := solver.need(doubted_kind(source, recipe.matrix, recipe.modality))
    ):
        doubt = (
            "The file does not show whether its values are transformed. They are taken as "
            f"“{KINDS[recipe.kind]}”; if that is wrong, add --step kind={other}."
        )
        notes = [*notes, doubt]
    return [*notes, paragraph]


def _column(name: str, obs: pd.DataFrame) -> str:
    """The column of that name, in another letter case if that is the only match."""
    matches = [column for column in obs if str(column).lower() == name.lower()]
    return matches[0] if len(matches) == 1 else name


def _parsed(given: Mapping[str, str]) -> dict[str, object]:
    return {name: value.split(",") if name in _LISTS else value for name, value in given.items()}
