"""Which features are genes, antibodies, peaks or controls, however a vendor names them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from sciviz_dash.io import conventions
from sciviz_dash.io.annotations import plain
from sciviz_dash.io.cytometry import SETTINGS
from sciviz_dash.io.errors import counted, listed
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.tidy import assemble

# The column of `.var` that holds what was found, where the features are not all genes.
COLUMN = "sciviz_modality"
MEASURED = ("rna", "protein", "peaks")

_NOT_BIOLOGY = {"summary": "summary row", "spike-in": "spike-in", "control": "control probe"}
_NAMES = [re.compile(names, re.IGNORECASE) for names in conventions.MODALITY_OF_NAME.values()]
_ANY_NAME = re.compile("|".join(conventions.MODALITY_OF_NAME.values()), re.IGNORECASE)


def modality_of(type_name: object) -> str | None:
    """Name the modality of a type of feature as a file states it, or of an assay's name."""
    known = conventions.MODALITY_OF_TYPE.items()
    return next((name for name, words in known if re.fullmatch(words, plain(type_name))), None)


def mark_modalities(adata: AnnData, reading: Reading) -> None:
    if SETTINGS in adata.uns:
        return
    for var in [adata.var, adata.raw.var] if adata.raw is not None else [adata.var]:
        modalities = _modalities(var, reading)
        if (modalities != "rna").any() or var.get("feature_types", pd.Series()).ne(
            "Gene Expression"
        ).any():
            var[COLUMN] = pd.Categorical(modalities)
    for modality, noun in _NOT_BIOLOGY.items():
        if COLUMN in adata.var and len(names := adata.var_names[adata.var[COLUMN] == modality]):
            reading.note(
                f"Set aside {counted(len(names), noun)}, outside the genes and each cell's depth: "
                f"{listed(names, 5)}."
            )


def side_by_side(parts: dict[str, AnnData], reading: Reading) -> AnnData:
    """Modalities as one matrix, with the first one's annotations, on the cells that all have."""
    main_name, main = next(iter(parts.items()))
    for name, part in list(parts.items())[1:]:
        if not part.obs_names.is_unique or main.obs_names.isin(part.obs_names).mean() < 0.9:
            reading.note(f"Skipped “{name}”, which lacks many of the cells of “{main_name}”.")
            parts = {key: kept for key, kept in parts.items() if key != name}
    # An assay of genes may have any name, such as "Xenium".
    types = {name: name for name in parts} | {main_name: modality_of(main_name) or "rna"}
    if len(parts) == 1:
        if types[main_name] != "rna":
            main.var["feature_types"] = types[main_name]
        return main
    shared = np.all([main.obs_names.isin(part.obs_names) for part in parts.values()], axis=0)
    if not shared.all():
        reading.note(f"Skipped {counted((~shared).sum(), 'cell')} that not every modality has.")
    cells = main.obs_names[shared]
    parts = {name: p if p.obs_names.equals(cells) else p[cells].copy() for name, p in parts.items()}
    main = parts[main_name]
    var = pd.concat([part.var.assign(feature_types=types[name]) for name, part in parts.items()])
    for key in var.select_dtypes(object):  # Gaps and flags in one column could not be saved.
        var[key] = var[key].where(var[key].notna(), "").astype(str)
    if "gene_ids" in var:
        var["gene_ids"] = np.where(var["gene_ids"] == "", var.index, var["gene_ids"])
    layers = {key: _joined([p.layers.get(key, p.X) for p in parts.values()]) for key in main.layers}
    matrix = _joined([part.X for part in parts.values()])
    slots = {"uns": main.uns, "obsm": dict(main.obsm), "obsp": dict(main.obsp), "layers": layers}
    return assemble(matrix, main.obs, var, **slots)


def _joined(matrices: list[Any]) -> Any:
    if any(map(sparse.issparse, matrices)):
        return sparse.hstack([sparse.csr_matrix(matrix) for matrix in matrices], format="csr")
    return np.hstack(matrices)


def _modalities(var: pd.DataFrame, reading: Reading) -> np.ndarray:
    stated = _stated(var)
    kinds = list(conventions.MODALITY_OF_NAME)
    by_name = np.full(len(var), "", object)
    for i in np.flatnonzero(np.isin(stated, ["rna", "protein"])):
        if _ANY_NAME.fullmatch(name := var.index[i]):
            by_name[i] = next(k for k, p in zip(kinds, _NAMES, strict=True) if p.fullmatch(name))
    if reading.follows("genes named like antibodies") and (by_name != "").any():
        by_name[_are_worm_genes(var.index, unclaimed=by_name == "")] = ""
    # The odd gene is named like a stretch of a chromosome.
    if (by_name == "peaks").mean() < 0.2:
        by_name[by_name == "peaks"] = ""
    return np.where(by_name != "", by_name, stated)


def _are_worm_genes(names: pd.Index, unclaimed: np.ndarray) -> np.ndarray:
    """Tell which names are written as a worm's genes, in any case, among others that are."""
    alike = np.asarray(names.str.fullmatch(conventions.WORM_GENE, case=False))
    of_a_worm = (alike & unclaimed).sum() > 0.05 * unclaimed.sum()
    return alike & (of_a_worm | np.asarray(names.str.startswith("adt-")))


def _stated(var: pd.DataFrame) -> np.ndarray:
    for column in "feature_types", "feature_type", "modality", "Type":
        if column in var:
            types = var[column].astype(str)
            known = types.map({name: modality_of(name) for name in types.unique()})
            # Under the other headings, some files list biotypes such as "lncRNA".
            if column == "feature_types" or known.notna().all():
                return known.where(known.notna(), types).to_numpy(object)
    return np.full(len(var), "rna", object)
