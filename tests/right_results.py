"""What the dashboard's defaults must make of each kind of misleading study.

A study is dropped as a lab would drop it: a file for each sample with no labels, then a sheet.
Each check gives a `Result`. The tests and the benchmark run the same checks on different cells.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import adjusted_rand_score

import sciviz_dash as sv


@dataclass(frozen=True)
class Result:
    is_right: bool
    figures: dict[str, float]


class Dropped:
    """A study, opened from its files.

    `raised` are the genes that its monocytes may raise, and `markers` has a list for each type.
    """

    def __init__(self, study, folder, *, raised, markers):
        self.study = study
        self.raised = list(raised)
        self.markers = markers
        study.obs_names = [f"cell{number}" for number in range(study.n_obs)]
        samples = study.obs.groupby("sample", observed=True).indices
        for name, rows in samples.items():
            sample = study[rows].copy()
            sample.obs = sample.obs[[]]
            sample.write_h5ad(folder / f"{name}.h5ad")
        self.work = sv.open([folder / f"{name}.h5ad" for name in samples], quiet=True)
        if "condition" in study.obs:
            sheet = study.obs.drop(columns="label").drop_duplicates()
            sheet.to_csv(folder / "sheet.csv", index=False)
            self.work.add_sheet(folder / "sheet.csv")

    def cells(self):
        """The truth about each cell, with its `cluster` if it is in use."""
        clusters = self.work.labels.astype(str)
        clusters.index = clusters.index.str.extract(r"(cell\d+)")[0]
        cells = self.study.obs.astype(str).assign(cluster=clusters)
        return cells.assign(in_use=cells["cluster"].notna())

    def _changed(self, table):
        """The rows that are marked as changed, each with the commonest `type` of its cluster."""
        types = self.cells().groupby("cluster")["label"].agg(lambda own: own.mode()[0])
        return table.assign(type=table["class"].map(types)).query("changed")

    def changed_genes(self):
        return self._changed(self.work.compare().features)

    def changed_shares(self):
        return self._changed(self.work.compare().abundance)["type"]


def no_effect(dropped):
    n_false = len(dropped.changed_genes())
    return Result(n_false == 0, {"false genes": n_false})


def sorted_populations(dropped):
    cells = dropped.cells()
    uncorrected = sv.cluster(sv.preprocess(dropped.study).spaces.reduced)
    ours, plain = (adjusted_rand_score(cells["label"], y) for y in (cells["cluster"], uncorrected))
    return Result(ours >= plain - 0.02 and ours > 0.7, {"ARI": ours, "ARI uncorrected": plain})


def new_population(dropped):
    """Its cluster is starred, and no gene changes.

    Monocytes run from one kind into the other, so any border takes in a few of the controls' own.
    The cluster must be at least four times rarer in them.
    """
    cells = dropped.cells()
    own = cells["cluster"] == cells["cluster"][cells["label"] == "FCGR3A+ Mono"].mode()[0]
    percent = 100 * own.groupby(cells["condition"]).mean()
    n_false = len(dropped.changed_genes())
    starred = "FCGR3A+ Mono" in list(dropped.changed_shares())
    figures = {
        "% of controls in its cluster": percent["control"],
        "of treated": percent["treated"],
        "kept apart by the correction": int("apart in the correction" in str(dropped.work.notes)),
        "false genes": n_false,
    }
    return Result(starred and 4 * percent["control"] < percent["treated"] and not n_false, figures)


def one_type_rises(dropped):
    starred = dropped.changed_shares()
    n_false = int((starred != "CD14+ Mono").sum())
    return Result(set(starred) == {"CD14+ Mono"}, {"false stars": n_false})


def lanes(dropped):
    try:
        dropped.changed_genes()
    except sv.UserError as refusal:
        return Result("has 1 donor" in str(refusal), {})
    return Result(False, {})


def ambient(dropped):
    genes = dropped.changed_genes()
    in_lymphocytes = int((~genes["type"].isin(["CD14+ Mono", "FCGR3A+ Mono", "DC"])).sum())
    in_monocytes = int((genes["type"] == "CD14+ Mono").sum())
    figures = {"genes in lymphocytes": in_lymphocytes, "in CD14 monocytes": in_monocytes}
    return Result(in_lymphocytes == 0 and in_monocytes >= 5, figures)


def uneven_quality(dropped):
    dropped.work.apply_suggested_limits()
    cells = dropped.cells()
    by_condition, by_sample, by_type = (
        100 - 100 * cells.groupby(name)["in_use"].mean()
        for name in ("condition", "sample", "label")
    )
    figures = {
        "% of controls lost": by_condition["control"],
        "of treated": by_condition["treated"],
        "of the worst type": by_type.max(),
    }
    return Result(np.ptp(by_sample) < 8 and by_type.max() < 20, figures)


def paired_response(dropped):
    """The cards and Compare both find the monocytes' response, and none in other types."""
    supported = {}
    for name in ("CD14+ Mono", "Naive CD4 T", "B"):
        cells = dropped.study[dropped.study.obs["label"] == name].copy()
        supported[name] = sv.verdict(cells, "condition").supported
    genes = dropped.changed_genes()
    of_monocytes = genes["type"].str.endswith("Mono")
    n_found = genes["feature"][of_monocytes & genes["feature"].isin(dropped.raised)].nunique()
    n_false = int((~of_monocytes).sum())
    is_right = list(supported.values()) == [True, False, False] and n_found >= 3 and n_false == 0
    return Result(is_right, {"raised genes found": n_found, "genes in other types": n_false})


def trajectory(dropped):
    dropped.work.cluster()
    n_clusters = len(dropped.work.classes)
    is_right = n_clusters > 3 and not dropped.work.verdict("pca").supported
    return Result(is_right, {"clusters": n_clusters})


def six_files(dropped):
    """After the limits, the rare types get their names, and at most one gene is false."""
    dropped.work.apply_suggested_limits()
    dropped.work.remove_doublets()
    names = dropped.work.suggest_names(dropped.markers).query("sure")["suggestion"]
    cells = dropped.cells()
    kept = 100 * cells.groupby("label")["in_use"].mean()
    named = 100 * (cells["cluster"].map(names) == cells["label"]).groupby(cells["label"]).mean()
    genes = dropped.changed_genes()
    planted = genes["type"].str.endswith("Mono") & genes["feature"].isin(dropped.raised)
    starred = dropped.changed_shares()
    figures = {
        "% of dying cells kept": kept["dying"],
        "of doublets": kept["doublet"],
        "% of dendritic cells named": named["DC"],
        "of platelets": named["Platelet"],
        "raised genes found": genes["feature"][planted].nunique(),
        "false genes": int((~planted).sum()),
        "planted shares found": len({"B", "NK"} & set(starred)),
        "false stars": int((~starred.isin(["B", "NK"])).sum()),
    }
    rare_types_named = min(named["DC"], named["Platelet"]) > 50
    is_right = rare_types_named and kept["dying"] < 10 and planted.any() and (~planted).sum() <= 1
    return Result(is_right, figures)


CHECKS = {
    check.__name__: check
    for check in (
        *(no_effect, sorted_populations, new_population, one_type_rises, lanes, ambient),
        *(uneven_quality, paired_response, trajectory, six_files),
    )
}
