"""Write the simulated files in sample_data/. Run from the checkout with its Python."""

from pathlib import Path

from scipy import sparse

from sciviz_dash.dataset import simulations

folder = Path(__file__).parents[1] / "sample_data"

panel = simulations.cytometry_panel(200)
table = panel.to_df().round(1).assign(cell_type=panel.obs["label"], donor=panel.obs["donor"])
table.to_csv(folder / "cytometry.csv", index_label="cell_id")

cycling = simulations.cycling_cells(120)
cycling.X = sparse.csr_matrix(cycling.X)
cycling.write_h5ad(folder / "counts.h5ad", compression="gzip")
genes = cycling[:60, ::4].to_df().T.astype(int)
genes.to_csv(folder / "genes_in_rows.tsv", sep="\t", index_label="gene")
cycling.obs[["label"]][:60].to_csv(folder / "genes_in_rows_labels.csv", index_label="cell_id")
