"""Files → a data set → features. Labels and masks are packed, with an entry for each cell of the
file; the arrays that these queries give have a row for each cell of the features."""

from pathlib import Path

import numpy as np
from anndata import AnnData

from sciviz_dash import io
from sciviz_dash.dataset import labels
from sciviz_dash.dataset.dataset import Dataset, edited, understand
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.dataset.labels import Labels
from sciviz_dash.errors import UserError
from sciviz_dash.methods.landmarks import stratified_subset
from sciviz_dash.queries.query import Query, Solving, query
from sciviz_dash.queries.views import UNCHECKED, Companion, File, Input, Source
from sciviz_dash.records import unpack, unpack_mask
from sciviz_dash.steps.controls import Control, controls
from sciviz_dash.steps.correction import corrected
from sciviz_dash.steps.features import Features
from sciviz_dash.steps.kinds import Kind, other_possible_kind
from sciviz_dash.steps.preprocess import preprocess
from sciviz_dash.steps.projection import Projected, project
from sciviz_dash.steps.recipe import Recipe, suggest

# With more, a second set of features and fitted stages would cost a gigabyte.
_CELLS_WORTH_MAKING_ROOM = 400_000


@query("data", shelf="data")
def dataset(solver: Solving, source: Source) -> Dataset:
    if source != source.as_read:
        return edited(solver.need(dataset(source.as_read)), source.design)
    solver.run.progress(0, "Reading")
    if source.files:
        paths = [as_given(solver, file) for file in source.files]
        content = " ".join(file.digest for file in source.files)
        computed = io.Computed(solver.computed, content) if solver.computed else None
        options = source.options.model_dump(exclude_defaults=True)
        adata = io.read(paths, **options, computed=computed)
    elif source.sample in EXAMPLES:
        adata = EXAMPLES[source.sample].make()
    else:
        raise UserError(f"There is no example “{source.sample}”.")
    if file := source.label_table:
        table, note = io.read_label_table(as_given(solver, file), adata, join=file.join)
        for name in table:
            adata.obs[labels.unused_name(str(name), list(adata.obs))] = table[name]
        _add_note(adata, note)
    if source.sample_sheet:
        _add_note(adata, io.add_sample_sheet(as_given(solver, source.sample_sheet), adata))
    return understand(adata)


def as_given(solver: Solving, file: File) -> Path | io.Copy:
    """Locate a file for a reader, with the name and folders that it had for its owner."""
    path = solver.locate(file)
    return path if file.digest == UNCHECKED else io.Copy(path, file.folder, file.name)


def _add_note(adata: AnnData, note: str) -> None:
    about = adata.uns.setdefault("sciviz", {})
    about["notes"] = [*about.get("notes", []), note]


@query("data", shelf=None)
def table_role(solver: Solving, source: Source, file: File) -> io.TableRole | None:
    """What a file is to the source, or None if it is data in its own right."""
    path = as_given(solver, file)
    return io.table_role(path, lambda: solver.need(dataset(source)).adata)


def _its_dataset(data: Input) -> Query[Dataset]:
    return dataset(data.source)


@query("instant", after=dataset)
def column(solver: Solving, source: Source, name: str) -> Labels:
    loaded = solver.need(dataset(source))
    classes = labels.from_column(loaded.adata, name)
    return classes.but(of_samples=not classes.derived and loaded.study.is_of_samples(classes.codes))


@query("data", after=dataset)
def suggested_recipe(
    solver: Solving, source: Source, overrides: tuple[tuple[str, str], ...]
) -> Recipe:
    return suggest(solver.need(dataset(source)).adata, **dict(overrides))  # type: ignore[arg-type]


@query("data", after=dataset)
def doubted_kind(solver: Solving, source: Source, matrix: str, modality: str) -> Kind | None:
    """The kind of values that is nearly as likely as the one guessed, if there is one."""
    return other_possible_kind(solver.need(dataset(source)).adata, matrix, modality)


@query("data", after=dataset)
def step_controls(solver: Solving, source: Source, recipe: Recipe) -> list[Control]:
    return controls(solver.need(dataset(source)).adata, recipe)


@query("data", shelf="data", after=dataset)
def similarity(solver: Solving, source: Source, file: Companion) -> np.ndarray:
    adata = solver.need(dataset(source)).adata
    return io.read_similarity(as_given(solver, file), adata, join=file.join)


@query("data", shelf="data", after=_its_dataset)
def features(solver: Solving, data: Input) -> Features:
    loaded = solver.need(dataset(data.source))
    if data.cell_ids not in (None, loaded.cell_ids):
        raise UserError("These are not the cells that this work was made on, or not in its order.")
    as_read = data.source.as_read
    if data.source != as_read and _corrects_alike(
        data.recipe, loaded, solver.need(dataset(as_read))
    ):
        return solver.need(features(data.but(source=as_read)))
    cells = None if data.cells is None else unpack_mask(data.cells)
    if (loaded.adata.n_obs if cells is None else cells.sum()) > _CELLS_WORTH_MAKING_ROOM:
        solver.make_room_for(data)
    if data.recipe != data.recipe.uncorrected:
        finished = solver.need(features(data.but(recipe=data.recipe.uncorrected)))
        return corrected(finished, loaded.adata, loaded.study, data.recipe, solver.run)
    return preprocess(
        loaded.adata,
        data.recipe,
        cells=cells,
        labels=None if data.labels is None else unpack(data.labels),
        # The same scope as a plain fit on the named features, so that PCs are found once.
        run=solver.staged(data.source, (data, "named", None)),
    )


def _corrects_alike(recipe: Recipe, edited: Dataset, as_read: Dataset) -> bool:
    """Whether what was typed in the table of samples leaves the features as they were."""
    if not recipe.integrate:
        return True
    same_conditions = np.array_equal(
        edited.study.codes("condition"), as_read.study.codes("condition")
    )
    return same_conditions and recipe.integrate in as_read.adata.obs


@query("data", shelf="data", after=features)
def projected(solver: Solving, data: Input, second_file: Source) -> Projected:
    return project(solver.need(features(data)), solver.need(dataset(second_file)).adata)


@query("instant", after=features)
def class_codes(solver: Solving, data: Input, classes: bytes | None) -> np.ndarray:
    rows = solver.need(features(data)).rows
    if classes is None:
        return np.full(len(rows), labels.UNLABELLED)
    return unpack(classes)[rows].astype(int)


@query("instant", after=features)
def cells_per_class(solver: Solving, data: Input, classes: bytes | None) -> float:
    codes = solver.need(class_codes(data, classes))
    return len(codes) / np.count_nonzero(np.bincount(codes + 1))


@query("instant", after=features)
def selected(solver: Solving, data: Input, selection: bytes | None) -> np.ndarray | None:
    """A mask of the selected cells that are in use, or None if there are none."""
    if selection is None:
        return None
    mask = unpack_mask(selection)[solver.need(features(data)).rows]
    return mask if mask.any() else None


@query("instant", after=features)
def drawn_rows(solver: Solving, data: Input, classes: bytes | None, limit: int) -> np.ndarray:
    """Choose a subset of the rows from every class, the same for every plot."""
    return stratified_subset(solver.need(class_codes(data, classes)), limit)


@query("data", after=features)
def feature_values(solver: Solving, data: Input, name: str) -> np.ndarray:
    return solver.need(features(data)).values_of(name)
