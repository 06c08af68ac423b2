"""A file's cells, with what was understood of them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from anndata import AnnData

from sciviz_dash.dataset.design import Design, Role, edited_name, recognise
from sciviz_dash.dataset.labels import unused_name
from sciviz_dash.dataset.study import FACTS, DesignEdits, Study
from sciviz_dash.io.annotations import guess_label, label_columns, oversized_columns
from sciviz_dash.io.reading import was_read_with
from sciviz_dash.lazy import lazy


@dataclass(frozen=True)
class Dataset:
    """The cells that were read, with their design and the columns that can be labels.

    `oversized_columns` have too many classes to be labels. `cell_ids` is a digest.
    `donors_declared` is whether the user chose the column of donors.
    """

    adata: AnnData
    design: Design
    label_columns: list[str]
    oversized_columns: dict[str, int]
    notes: list[str]
    cell_ids: str
    donors_declared: bool = False

    @lazy
    def likeliest_label(self) -> str | None:
        """The column that most likely holds the classes, if any looks like it."""
        return guess_label(self.adata.obs)

    @lazy
    def study(self) -> Study:
        return Study.of(self.adata.obs, self.design, donors_declared=self.donors_declared)


def ids_as_text(cell_ids: pd.Index) -> bytes:
    """Write the cells' ids in order, one to a line."""
    return "\n".join(cell_ids.tolist()).encode(errors="replace")


def ids_from_text(text: bytes) -> pd.Index:
    return pd.Index(text.decode(errors="replace").split("\n"))


def digest_of_ids(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:16]


def understand(adata: AnnData) -> Dataset:
    return Dataset(
        adata=adata,
        design=recognise(adata.obs, series=was_read_with(adata, "series of conditions")),
        label_columns=label_columns(adata.obs),
        oversized_columns=oversized_columns(adata.obs),
        notes=[str(note) for note in adata.uns.get("sciviz", {}).get("notes", ())],
        cell_ids=digest_of_ids(ids_as_text(adata.obs_names)),
    )


def edited(original: Dataset, edits: DesignEdits) -> Dataset:
    """Apply the user's edits of the design to a data set.

    What was typed goes into new columns, so that the file's own stay as they are.
    """
    obs = original.adata.obs.copy(deep=False)
    chosen = {role: name for role, name in edits.columns if name is None or name in obs}
    design = original.design.but(**chosen)
    declared = bool(chosen.get("donor"))
    study = Study.of(obs, design, donors_declared=declared)
    table = study.table.copy()
    for fact, sample, text in edits.typed:
        if sample in table.index:
            table.loc[sample, fact] = text or None
    changed: dict[Role, pd.Series] = {
        fact: table[fact] for fact in FACTS if not table[fact].equals(study.table[fact])
    }
    if changed and (design.sample is None or obs[design.sample].nunique() < len(table)):
        # Or samples that are named after their donor and condition would change their names.
        changed["sample"] = table.index.to_series()
        changed["donor"] = table["donor"]
    added = []
    for role, values in changed.items():
        name = unused_name(edited_name(role) if role in obs else role, list(obs.columns))
        obs[name] = pd.Categorical(values)[study.samples]
        if role == "condition" and set(values.dropna()) <= set(study.conditions):
            # The reference stays first. Only with more than two would `ordered` suggest a scale.
            in_order = pd.CategoricalDtype(study.conditions, ordered=len(study.conditions) == 2)
            obs[name] = obs[name].astype(object).astype(in_order)
        design = design.but(**{role: name})
        added.append(name)
    return replace(
        original,
        adata=annotated(original.adata, obs, dict(original.adata.uns)),
        design=design,
        donors_declared=declared,
        label_columns=[*original.label_columns, *label_columns(obs[added])],
    )


def annotated(
    adata: AnnData,
    obs: pd.DataFrame,
    uns: dict[str, Any],
    stand_in: Callable[[str, Any], Any] = lambda name, matrix: matrix,
) -> AnnData:
    """Make a copy with other annotations, which shares every matrix.

    `stand_in` may put another in a matrix's place, given its name in an h5ad file.
    """
    shared = {
        slot: {key: stand_in(f"{slot}/{key}", own) for key, own in getattr(adata, slot).items()}
        for slot in ("layers", "obsm", "varm", "obsp", "varp")
    }
    raw = adata.raw and {
        "X": stand_in("raw/X", adata.raw.X),
        "var": adata.raw.var.copy(),
        "varm": dict(adata.raw.varm),
    }
    return AnnData(stand_in("X", adata.X), obs, adata.var.copy(), uns, raw=raw, **shared)
