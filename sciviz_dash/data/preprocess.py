"""From a file and a recipe to the features that the methods see."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.data import expression, matrices, quality, selection
from sciviz_dash.data.matrices import Block, Matrix
from sciviz_dash.data.recipe import COUNTED, JOINED, KINDS, Recipe, guess_kind, suggest
from sciviz_dash.methods.linear import principal_components
from sciviz_dash.methods.run import Run

_CLIP_AT_SDS = 10


@dataclass(frozen=True)
class Spaces:
    """The same cells twice: by named features for loadings, and reduced for distances."""

    named: Matrix
    reduced: np.ndarray


@dataclass(frozen=True)
class Part:
    """One modality's fitted steps, which can be repeated on another file."""

    recipe: Recipe
    chosen: Block
    mean: np.ndarray
    factor: np.ndarray
    ceiling: np.ndarray
    pcs: Any = None
    kept_pcs: Any = None

    def weighted(self, values: Matrix) -> Matrix:
        """Scaled but not centred, so that sparse stays sparse; the methods centre."""
        if not sparse.issparse(values):
            return np.minimum(values, self.ceiling) * self.factor
        data = np.minimum(values.data, self.ceiling[values.indices])
        data *= self.factor[values.indices]
        return matrices.with_values(values, data)

    def spaces(self, named: Matrix, scores: np.ndarray | None = None) -> Spaces:
        if self.pcs is None:
            return Spaces(named, matrices.dense(named))
        scores = self.pcs.transform(named) if scores is None else scores
        reduced = np.ascontiguousarray(scores[:, self.kept_pcs], dtype=np.float32)
        return Spaces(reduced if self.recipe.kind == "peaks" else named, reduced)

    @property
    def names(self) -> pd.Index:
        if self.recipe.kind == "peaks" and self.pcs is not None:
            return pd.Index([f"LSI {axis + 1}" for axis in np.flatnonzero(self.kept_pcs)])
        return self.chosen.names


@dataclass(frozen=True)
class Features:
    """`rows` are the file's cells that remain; every matrix here has one row for each.

    `expression` holds every feature after normalising, for colours and markers.
    """

    rows: np.ndarray
    expression: Block
    spaces: Spaces
    names: pd.Index
    steps: list[str]
    left_out: list[str]
    parts: list[Part]
    balance: list[float]

    @property
    def space_name(self) -> str:
        width = self.spaces.reduced.shape[1]
        if all(part.pcs is None for part in self.parts):
            return f"{width} features"
        return f"{width} {'LSI components' if self.parts[0].recipe.kind == 'peaks' else 'PCs'}"

    def values_of(self, name: str) -> np.ndarray:
        column = self.expression.names.get_loc(self.find(name))
        return matrices.dense(self.expression.values[:, column]).ravel()

    def find(self, text: str) -> str:
        """The feature with this symbol or id, in any letter case."""
        text, ids = text.strip(), self.expression.ids
        if text in self.expression.names:
            return text
        close = self.search(text, 3)
        if close and text.lower() in (
            close[0].lower(),
            *ids[self.expression.names == close[0]].str.lower(),
        ):
            return close[0]
        suggestion = f" Did you mean {', '.join(close)}?" if close else ""
        raise ValueError(f"There is no feature “{text}”.{suggestion}")

    def search(self, text: str, limit: int = 8) -> list[str]:
        """Features whose symbol or id holds the text: exact matches first, then prefixes."""
        text = text.strip().lower()
        ranked = [
            (text not in (symbol, identifier), not symbol.startswith(text), len(symbol), name)
            for symbol, identifier, name in self._searchable
            if text in symbol or text in identifier
        ]
        return [entry[-1] for entry in sorted(ranked)[:limit]]

    @cached_property
    def _searchable(self) -> list[tuple[str, str, str]]:
        names, ids = self.expression.names, self.expression.ids
        return list(zip(names.str.lower(), ids.str.lower(), names, strict=True))


def preprocess(
    adata: AnnData,
    recipe: Recipe | None = None,
    *,
    cells: np.ndarray | None = None,
    run: Run | None = None,
) -> Features:
    """Features for the cells of a mask (by default all), by a recipe (by default the guess)."""
    recipe, run = recipe or suggest(adata), run or Run()
    run.progress(0.05, "Checking the cells")
    recipes = [recipe]
    if recipe.modality == JOINED:
        protein = suggest(adata, matrix=recipe.matrix, modality="protein")
        recipes = [recipe.but(modality="rna"), protein.but(unticked=recipe.unticked)]
    blocks, left_out = [], []
    for own in recipes:
        block, cells, notes = expression.usable(adata, own, cells)
        blocks.append(block)
        left_out += notes
    assert cells is not None
    rows = np.flatnonzero(cells)
    if len(rows) < 3:
        reasons = "".join(f" {note}." for note in left_out)
        raise ValueError(f"A picture needs at least 3 cells, and {len(rows)} remain.{reasons}")

    # Remembered stages belong to the named features, which joining or LSI will replace.
    own_run = run if len(recipes) == 1 and recipe.kind != "peaks" else Run(progress=run.progress)
    fitted = [
        _fit_part(adata, block, rows, own, own_run)
        for block, own in zip(blocks, recipes, strict=True)
    ]
    parts, spaces, logged, steps, dropped = map(list, zip(*fitted, strict=True))
    spreads = [float(np.sqrt(space.reduced.var(axis=0).sum())) for space in spaces]
    balance = [spreads[0] / spread for spread in spreads]
    if len(parts) > 1:
        steps[1] = [f"Protein: {step.lower()}" for step in steps[1]] + ["Join with equal weight"]
    return Features(
        rows=rows,
        expression=Block(
            _side_by_side([block.values for block in logged]),
            _joined_names([block.names for block in logged]),
            _joined_names([block.ids for block in logged]),
        ),
        spaces=_join(spaces, balance),
        names=_joined_names([part.names for part in parts]),
        steps=[step for lines in steps for step in lines],
        left_out=left_out + [note for lines in dropped for note in lines],
        parts=parts,
        balance=balance,
    )


@dataclass(frozen=True)
class Projected:
    rows: np.ndarray
    spaces: Spaces
    missing: list[str]
    left_out: list[str]


def project(features: Features, other: AnnData) -> Projected:
    """Another file through the same fitted steps. Missing features take their fitted mean."""
    cells, blocks, left_out = None, [], []
    for part in features.parts:
        recipe = _recipe_for(other, part.recipe)
        block, cells, notes = expression.usable(other, recipe, cells)
        blocks.append(block)
        left_out += notes
    assert cells is not None
    if not cells.any():
        raise ValueError("No cell of the second file passes the first file's filters.")
    spaces, missing = [], []
    for part, block in zip(features.parts, blocks, strict=True):
        linear = expression.depth_normalised(block.values[np.flatnonzero(cells)], part.recipe)
        values = expression.compressed(linear, part.recipe)
        found = _match(part.chosen, block)
        if (found < 0).mean() > 0.5:
            raise ValueError(
                f"The second file has only {(found >= 0).sum():,} of the {len(found):,} features "
                f"in use. It lacks, for example, {', '.join(part.chosen.names[found < 0][:5])}."
            )
        missing += list(part.chosen.names[found < 0])
        fill = np.tile(part.mean[found < 0].astype(np.float32), (values.shape[0], 1))
        found[found < 0] = values.shape[1] + np.arange(fill.shape[1])
        spaces.append(part.spaces(part.weighted(_side_by_side([values, fill])[:, found])))
    return Projected(np.flatnonzero(cells), _join(spaces, features.balance), missing, left_out)


def _fit_part(
    adata: AnnData, block: Block, rows: np.ndarray, recipe: Recipe, run: Run
) -> tuple[Part, Spaces, Block, list[str], list[str]]:
    steps, dropped = expression.describe(adata, recipe), []
    values = block.values if len(rows) == adata.n_obs else block.values[rows]
    run.progress(0.15, "Normalising")
    linear = expression.depth_normalised(values, recipe)
    keep = ~block.names.isin(recipe.unticked)
    if not keep.all():
        steps.append(f"Use {keep.sum():,} of {len(keep):,} features")
    if 0 < recipe.n_genes < keep.sum():
        run.progress(0.3, "Finding variable genes")
        ranks = np.where(keep, selection.interest(linear, recipe), -np.inf)
        keep &= np.isin(np.arange(len(keep)), np.argsort(-ranks, kind="stable")[: recipe.n_genes])
        best = "commonest peaks" if recipe.kind == "peaks" else "most variable genes"
        steps.append(f"Keep the {keep.sum():,} {best}")
    logged = replace(block, values=expression.compressed(linear, recipe))
    if not keep.any():
        raise ValueError("No feature is left to use. Tick at least one.")

    chosen = logged.columns(keep)
    mean, variance = matrices.column_moments(chosen.values)
    varies = variance > 1e-12 * np.maximum(mean**2, 1e-12)
    if not varies.any():
        raise ValueError("Every feature has the same value in all of these cells.")
    if not varies.all():
        dropped.append(f"Left out {(~varies).sum():,} of the features for being constant")
    chosen, mean, sd = chosen.columns(varies), mean[varies], np.sqrt(variance[varies])

    factor, ceiling = np.ones(len(sd)), np.full(len(sd), np.inf)
    if recipe.kind == "peaks":
        factor = np.log1p(len(rows) / np.maximum(matrices.column_detections(chosen.values), 1))
        steps.append("Weight rare peaks (TF-IDF)")
    elif recipe.scale:
        factor, ceiling = 1 / sd, mean + _CLIP_AT_SDS * sd
        steps.append(f"Scale, clipping at {_CLIP_AT_SDS} SD")
    elif recipe.percentile:
        top = np.quantile(matrices.dense(chosen.values), 0.999, axis=0)
        factor = 1 / np.where(top > 0, top, 1)
        steps.append("Scale to the 99.9th percentile")
    part = Part(
        recipe, replace(chosen, values=None), mean, *np.array([factor, ceiling], dtype=np.float32)
    )
    named = part.weighted(chosen.values)
    if not recipe.n_pcs:
        if sparse.issparse(named) and np.prod(named.shape, dtype=float) > 2**28:
            raise ValueError("This many cells and features need principal components. Set some.")
        return part, part.spaces(named), logged, steps, dropped

    run.progress(0.6, "Finding principal components")
    pcs = principal_components(named, recipe.n_pcs, run)
    kept = np.ones(len(pcs.variances), dtype=bool)
    if recipe.kind == "peaks":
        kept = selection.unrelated_to_depth(pcs.scores, quality.genes_detected(values))
        steps.append(f"{kept.sum()} LSI components, without {(~kept).sum()} that follow depth")
    else:
        kept = selection.above_noise(pcs.variances) if recipe.trim_pcs else kept
        trimmed = f", of {len(kept)} found" * (not kept.all())
        steps.append(f"{kept.sum()} principal components{trimmed}")
    dropped += [note.rstrip(".") for note in pcs.notes]
    part = replace(part, pcs=pcs, kept_pcs=kept)
    return part, part.spaces(named, pcs.scores), logged, steps, dropped


def _recipe_for(other: AnnData, recipe: Recipe) -> Recipe:
    """The first file's recipe, once the second is known to hold the same kind of values."""
    if recipe.matrix not in matrices.matrix_choices(other):
        recipe = recipe.but(matrix="X")
    kind = guess_kind(other, recipe.matrix, recipe.modality)
    raw = (*COUNTED, "mass", "flow")
    if (kind in raw) != (recipe.kind in raw) or {kind, recipe.kind} == {"logged", "scaled"}:
        raise ValueError(
            f"The second file holds “{KINDS[kind]}” and the first “{KINDS[recipe.kind]}”, "
            "so the same steps cannot be applied to both."
        )
    return recipe


def _match(wanted: Block, offered: Block) -> np.ndarray:
    """Each wanted feature's column, by name, then id, then ignoring case; or −1."""
    found = np.full(len(wanted.names), -1)
    for ours, theirs in (
        (wanted.names, offered.names),
        (wanted.ids, offered.ids),
        (wanted.names, offered.ids),
        (wanted.names.str.lower(), offered.names.str.lower()),
    ):
        columns = pd.Series(np.arange(len(theirs)), theirs)[~theirs.duplicated()]
        found = np.where(found < 0, columns.reindex(ours, fill_value=-1), found)
    return found


def _join(spaces: list[Spaces], balance: list[float]) -> Spaces:
    if len(spaces) == 1:
        return spaces[0]
    reduced = [space.reduced * weight for space, weight in zip(spaces, balance, strict=True)]
    return Spaces(_side_by_side([space.named for space in spaces]), np.hstack(reduced))


def _side_by_side(blocks: list[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def _joined_names(names: list[pd.Index]) -> pd.Index:
    if len(names) == 1:
        return names[0]
    genes, proteins = names
    return genes.append(proteins.where(~proteins.isin(genes), proteins + " (protein)"))
