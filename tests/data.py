"""Small data sets with known answers, made afresh by the tests."""

import numpy as np
import pandas as pd
from anndata import AnnData, concat
from flowio import create_fcs
from scipy import sparse

from sciviz_dash.dataset.simulations import RESPONSE_GENES

TYPES = ("B", "NK", "T")


def counts(n=300, genes=240, seed=0):
    """Raw counts of three types. Genes 0–9 mark B, 10–19 NK and 20–29 T; the first is MS4A1."""
    rng = np.random.default_rng(seed)
    codes = np.arange(n) % 3
    rates = np.tile(np.random.default_rng(0).gamma(1, 0.8, genes) + 0.1, (n, 1))
    for code in range(3):
        rates[:, 10 * code : 10 * code + 10] = np.where(codes == code, 8, 0.2)[:, None]
    values = rng.poisson(rates * rng.lognormal(0, 0.3, (n, 1))).astype(np.float32)
    names = ["MS4A1", *(f"GENE{at}" for at in range(1, genes - 2)), "MT-CO1", "MT-ND1"]
    obs = {
        "cell_type": pd.Categorical.from_codes(codes, TYPES),
        "donor": pd.Categorical([f"d{at // 3 % 4}" for at in range(n)]),
    }
    return AnnData(
        sparse.csr_matrix(values),
        pd.DataFrame(obs, index=[f"c{at}" for at in range(n)]),
        pd.DataFrame({"gene_ids": [f"ENSG{at:011}" for at in range(genes)]}, index=names),
    )


def table(n=150, classes=TYPES, seed=0):
    """Six ready-to-use markers; the first few each mark one class."""
    rng = np.random.default_rng(seed)
    codes = np.arange(n) % len(classes)
    values = rng.normal(size=(n, 6)) + 6 * (codes[:, None] == np.arange(6))
    frame = pd.DataFrame(values.round(3), columns=[f"CD{at + 1}" for at in range(6)])
    frame.insert(0, "cell_id", [f"c{at}" for at in range(n)])
    return frame.assign(label=np.array(classes)[codes])


def saved(data, path):
    if isinstance(data, AnnData):
        data.write_h5ad(path)
    else:
        data.to_csv(path, index=False)
    return path


def donors_files(adata, folder):
    """Write a study as a file of unlabelled cells for each donor, and then their sheet."""
    paths = []
    for donor, rows in adata.obs.groupby("donor", observed=True).indices.items():
        own = adata[rows].copy()
        own.obs = own.obs[[]]
        paths.append(saved(own, folder / f"{donor}.h5ad"))
    sheet = adata.obs[["donor", "condition", "batch"]].drop_duplicates()
    return [*paths, saved(sheet.rename(columns={"donor": "sample"}), folder / "sheet.csv")]


def with_doublets(adata, share=0.04):
    """The cells, then sums of two from one donor; and a mask of those sums."""
    rng = np.random.default_rng(0)
    parts = [adata]
    for cells in adata.obs.groupby("donor", observed=True).indices.values():
        first, second = rng.choice(cells, (2, int(share * len(cells))), replace=False)
        doublets = adata[first].copy()
        doublets.X = doublets.X + adata.X[second]
        doublets.obs_names += " doubled"
        parts.append(doublets)
    joined = concat(parts)
    return joined, joined.obs_names.str.endswith("doubled")


def blood_tubes(folder, n_each=3):
    """FCS files in a folder for each condition. Stimulation turns CD8 T cells into CD4 ones."""
    paths = []
    for number in range(2 * n_each):
        stimulated = number >= n_each
        rng = np.random.default_rng(number)
        shares = [0.5, 0.1, 0.4] if stimulated else [0.3, 0.3, 0.4]
        kinds = rng.choice(3, 800, p=shares)
        on = np.column_stack([kinds < 2, kinds == 0, kinds == 1, kinds == 2])
        levels = np.hstack([0.3 + 3.5 * on, np.full((800, 4), 2)]) + rng.normal(0, 0.45, (800, 8))
        paths.append(folder / ("stim" if stimulated else "ctrl") / f"Tube_{number}.fcs")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        markers = ["CD3", "CD4", "CD8", "CD19", "CD45", "CD38", "CD27", "CD25"]
        with paths[-1].open("wb") as target:
            channels = [f"FL{at}-A" for at in range(8)]
            create_fcs(target, (150 * np.sinh(levels)).ravel().tolist(), channels, markers)
    return paths


def many_types(n_types, n_samples, n_cells):
    """Counts of numbered types, each with a gene of its own, from numbered patients.

    As in most files, the types' and patients' levels are in alphabetical order.
    """
    rng = np.random.default_rng(0)
    types = np.arange(n_cells) % n_types
    samples = rng.integers(n_samples, size=n_cells)
    means = np.tile(rng.lognormal(-0.5, 1, n_types + 250), (n_cells, 1))
    means[np.arange(n_cells), types] += 40
    obs = pd.DataFrame(
        {
            "cell_type": [f"Type {at + 1}" for at in types],
            "sample": [f"Patient {at + 1}" for at in samples],
            "condition": np.where(samples % 2, "treated", "control"),
        }
    )
    genes = pd.DataFrame(index=[f"GENE{at + 1}" for at in range(means.shape[1])])
    values = sparse.csr_matrix(rng.poisson(means).astype(np.float32))
    return AnnData(values, obs.astype("category").rename(index=str), genes)


def gene_sets():
    """Sets of the simulated study's genes. Only the first has those that the treatment raises."""
    sets = {"HALLMARK_INTERFERON_RESPONSE": [*RESPONSE_GENES, "Gene 499", "Gene 500", "ABSENT1"]}
    for at in range(24):
        sets[f"HALLMARK_OTHER_{at + 1}"] = [f"Gene {20 * at + gene + 1}" for gene in range(8 + at)]
    return sets


def as_gmt(sets):
    return "".join("\t".join([name, "na", *genes]) + "\n" for name, genes in sets.items())


PHOSPHO_PANEL = ["CD3", "CD4", "CD8", "CD19", "CD14", "pSTAT5", "pErk", "CD25", "CD57"]


def phospho_panel(doses=("0", "5", "10"), drugs=("none", "inhibitor"), seed=0, n_cells=240):
    """Four cell types in two cultures of each dose and drug, already transformed.

    The dose raises pSTAT5 and CD25 in T cells, unless the inhibitor is there. It also makes CD57
    cells commoner among the CD8 T cells. The types' shares never change.
    """
    rng = np.random.default_rng(seed)
    types = {"CD4 T": [0, 1], "CD8 T": [0, 2], "B": [3], "Monocyte": [4]}
    samples = []
    for step, dose in enumerate(doses):
        for drug in np.repeat(drugs, 2):
            label = rng.choice(list(types), n_cells)
            X = rng.normal(1, 0.35, (n_cells, len(PHOSPHO_PANEL)))
            X += rng.normal(0, 0.05, len(PHOSPHO_PANEL))
            for name, columns in types.items():
                X[np.ix_(label == name, columns)] += 3
            X[np.ix_(np.char.endswith(label, " T"), [5, 7])] += 1.5 * step * (drug != "inhibitor")
            X[(label == "CD8 T") & (rng.random(n_cells) < 0.2 + 0.1 * step), 8] += 3
            facts = {"sample": f"S{len(samples) + 1}", "dose": dose, "drug": drug}
            samples.append((X, pd.DataFrame({"label": label, **facts})))
    obs = pd.concat([own for _, own in samples], ignore_index=True).rename(index=str)
    values = np.vstack([X for X, _ in samples]).astype("f4")
    return AnnData(values, obs, pd.DataFrame(index=PHOSPHO_PANEL))
