"""A file's cells, with what was understood of them."""

import hashlib
from dataclasses import dataclass

from anndata import AnnData

from sciviz_dash.dataset.design import Design, recognise
from sciviz_dash.io.annotations import label_columns, oversized_columns


@dataclass(frozen=True)
class Dataset:
    """`oversized_columns` have too many classes to be labels. `cell_ids` is a digest."""

    adata: AnnData
    design: Design
    label_columns: list[str]
    oversized_columns: dict[str, int]
    notes: list[str]
    cell_ids: str


def understand(adata: AnnData) -> Dataset:
    ids_in_order = "\n".join(adata.obs_names).encode(errors="replace")
    return Dataset(
        adata=adata,
        design=recognise(adata.obs),
        label_columns=label_columns(adata.obs),
        oversized_columns=oversized_columns(adata.obs),
        notes=[str(note) for note in adata.uns.get("sciviz", {}).get("notes", ())],
        cell_ids=hashlib.sha256(ids_in_order).hexdigest()[:16],
    )
