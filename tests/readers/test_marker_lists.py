"""Lists of markers, in the layouts that people and programs write them."""

import json

import numpy as np
import pandas as pd
import pytest

from sciviz_dash.io import ReadError
from sciviz_dash.io.marker_lists import filter_values, marker_lists, read_marker_lists
from sciviz_dash.io.marker_table import read_marker_table

LISTS = {
    "B cell": ["MS4A1", "CD79A", "CD19"],
    "NK": ["GNLY", "NKG7"],
    "CD4 T": ["CD3D", "CD4", "IL7R", "ABSENT1"],
}
SIGNED = LISTS | {"NK": ["GNLY", "NKG7", "CD3D-"]}
NOISE = [f"G{at}" for at in range(100)]
KNOWN = {*NOISE, "CD8", "Granzyme B", *(gene for own in LISTS.values() for gene in own)} - {
    "ABSENT1"
}
PAIRS = pd.DataFrame([(n, g) for n, own in LISTS.items() for g in own], columns=["cluster", "gene"])
WIDE = pd.DataFrame({name: pd.Series(genes) for name, genes in LISTS.items()})
MARKS = pd.crosstab(PAIRS["gene"], PAIRS["cluster"])
JOINED = pd.DataFrame({"Cell type": list(LISTS), "Markers": map(", ".join, LISTS.values())})
LACKS = ["", "CD3D", ""]


def are_features(words):
    return np.array([word in KNOWN or word.rstrip("+-") in KNOWN for word in words], bool)


def as_sets(lists):
    return {name: set(genes) for name, genes in lists.items()}


def lines(pattern, joint):
    return "".join(pattern.format(name, joint.join(genes)) for name, genes in LISTS.items())


def csv(table, **options):
    return table.to_csv(**{"index": False, **options})


FORMS = {
    "a column for each type": csv(WIDE),
    "with row numbers": csv(WIDE, index=True),
    "with R's gaps": csv(WIDE, sep=" ", index=True, index_label=False, na_rep="NA", quoting=1),
    "under a title": "Table S2. Markers,,\n\n" + csv(WIDE),
    "a row for each type": lines("{},{}\n", ","),
    "under headings": "Cell type,Markers\n" + lines("{},{}\n", ","),
    "under numbered headings": "Type,Gene 1,Gene 2,Gene 3,Gene 4\n" + lines("{},{}\n", ","),
    "in German": "Zelltyp;Merkmale\n" + lines("{};{}\n", ", "),
    "with semicolons inside": "type,genes\n" + lines("{},{}\n", ";"),
    "on several lines": "type,genes\n" + lines('{},"{}"\n', "\n"),
    "a GMT by another name": lines("{}\thttps://example.org\t{}\n", "\t"),
    "the finer called low": csv(
        JOINED.set_axis(["Low-hierarchy cell types", "Curated markers"], axis=1).assign(
            **{"High-hierarchy cell types": "Lymphoid"}
        )
    ),
    "tests side by side": csv(
        pd.concat(
            [
                (3 * MARKS - 1).add_suffix(" Log2 Fold Change"),
                (0.9 - 0.89 * MARKS).add_suffix(" P-Value"),
                (MARKS + 0.5).add_suffix(" Average"),
            ],
            axis=1,
        ),
        index=True,
    ),
    "with shares of cells": csv(PAIRS.assign(pct_nz_group=np.linspace(0.1, 0.9, 9), scores=9.5)),
    "with slashes": "type,genes\n" + lines("{},{}\n", "/"),
    "pairs": csv(PAIRS),
    "pairs without headings": csv(PAIRS, header=False),
    "pairs the other way": csv(PAIRS[["gene", "cluster"]], header=False, sep="\t"),
    "a type on its first row": csv(PAIRS.assign(cluster=PAIRS["cluster"].drop_duplicates())),
    "beside other names": csv(PAIRS.assign(nicknames="G1", gene_type="protein coding")),
    "coarse and fine": csv(
        JOINED.rename(columns={"Cell type": "Fine cell types"})
        .assign(Description="Cells without CD8 that live in the blood")
        .assign(**{"Broad cell types": "Lymphoid"})
        .iloc[:, ::-1]
    ),
    "ones and zeros": csv(MARKS, index=True),
    "with a total": csv(MARKS.astype(float), index=True) + "Total,3,4,2\n",
    "under group names": ",Lymphoid,Lymphoid,Lymphoid\n" + csv(MARKS, index=True),
    "marks and remarks": csv(MARKS.assign(Remarks="checked"), index=True),
    "lists and remarks": csv(WIDE.assign(Notes=["from a review", "checked", "", ""])),
    "crosses": csv(MARKS.map({0: "", 1: "x"}.get), index=True),
    "markers across": csv(MARKS.T, index=True),
    "Garnett": lines(">{}\nexpressed: {}\nreferences: a, b\n\n", ", "),
    "notes": lines("{}: {}\n", ", "),
    "YAML": lines("{}:\n  - {}\n", "\n  - "),
    "JSON": json.dumps(LISTS, indent=2),
    "Python": f"markers = {LISTS}",
    "R": "markers <- list(\n" + lines('  `{}` = c("{}"),\n', '", "') + ")",
    "decimal commas": csv(PAIRS.assign(p_val=1e-9, avg_log2FC=2.5), sep=";", decimal=","),
}
SIGNED_FORMS = {
    "two columns": csv(JOINED.assign(**{"Negative markers": LACKS}).iloc[:, [0, 2, 1]]),
    "ScType": csv(
        JOINED.set_axis(["cellName", "geneSymbolmore1"], axis=1).assign(
            tissueType="Blood", geneSymbolmore2=LACKS, shortName=list("BNT")
        )
    ),
    "a column of signs": csv(PAIRS.assign(direction="positive")) + "NK,CD3D,negative\n",
    "signs after names": lines("{},{}+\n", "+").replace("NKG7+", "NKG7+CD3D-"),
    "a matrix": csv(MARKS, index=True).replace("CD3D,0,1,0", "CD3D,0,1,-1"),
    "Garnett": FORMS["Garnett"].replace("NKG7\n", "NKG7\nnot expressed: CD3D\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_layout_gives_the_same_lists(write, form):
    lists = read_marker_lists(write(FORMS[form], "markers.txt"), are_features)
    assert as_sets(lists.genes) == as_sets(LISTS)


@pytest.mark.parametrize("form", SIGNED_FORMS)
def test_negative_markers_are_kept_as_such(write, form):
    lists = read_marker_lists(write(SIGNED_FORMS[form]), are_features).genes
    unsigned = {name: [gene.rstrip("+") for gene in genes] for name, genes in lists.items()}
    assert as_sets(unsigned) == as_sets(SIGNED)


def test_types_may_be_named_like_markers_and_markers_may_hold_spaces(write):
    expected = {"CD4": ["CD3D", "CD4"], "CD8": ["CD8", "Granzyme B"]}
    for text in csv(pd.DataFrame(expected)), "cell type,genes\nCD4,CD3D;CD4\nCD8,CD8;Granzyme B\n":
        assert read_marker_lists(write(text), are_features).genes == expected


def results_of_a_test():
    """Every gene for every type, in the order of their names. Markers differ by 2."""
    genes = sorted(KNOWN | {"ABSENT1"})
    table = pd.DataFrame([(n, g) for g in genes for n in LISTS], columns=["group", "feature"])
    marks = np.array([gene in LISTS[name] for name, gene in table.to_numpy()])
    noise = np.random.default_rng(0).normal(0, 0.1, len(table))
    return table, np.where(marks, 2, noise)


@pytest.mark.parametrize(
    "statistics",
    [
        lambda d: {"logFC": d},
        lambda d: {"auc": 0.5 + d / 5, "logFC": d},
        lambda d: {"scores": 10 * d, "logfoldchanges": 0.1 / abs(d) * np.sign(d)},
        lambda d: {"p_val": np.exp(-9 * d**2), "avg_log2FC": d, "pct.1": 0.5},
        lambda d: {"Fold change": 2**d},
    ],
)
def test_the_results_of_a_test_are_ranked(write, statistics):
    table, differences = results_of_a_test()
    path = write(csv(table.assign(**statistics(differences))))
    lists = read_marker_lists(path, are_features)
    lowered = set(map(tuple, table[differences < 0].to_numpy()))
    for name, genes in LISTS.items():
        assert set(lists.genes[name][: len(genes)]) == set(genes) and len(lists.genes[name]) <= 30
        assert not lowered & {(name, gene) for gene in lists.genes[name]}
    assert "best raised genes" in lists.note


def test_rankings_of_all_genes_are_cut_to_their_tops(write):
    table, differences = results_of_a_test()
    ranked = table.iloc[np.argsort(-differences)].groupby("group")["feature"]
    path = write(csv(pd.DataFrame({f"{name}_n": list(genes) for name, genes in ranked})))
    lists = read_marker_lists(path, are_features).genes
    assert set(lists["NK"][:2]) == set(LISTS["NK"]) and len(lists["NK"]) == 30


def test_a_workbook_may_have_a_sheet_for_each_type(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "markers.xlsx") as book:
        pd.DataFrame({"About": ["Our markers"]}).to_excel(book, sheet_name="Notes")
        for name, genes in LISTS.items():
            pd.DataFrame({"avg_log2FC": 2.5}, genes).to_excel(book, sheet_name=name)
    assert read_marker_lists(path, are_features).genes == LISTS


def test_only_the_chosen_species_and_tissue_count(write):
    rows = [
        "species,official gene symbol,cell type,organ",
        "Mm Hs,CD19,B cell,Blood",
        "Mm,G1,B cell,Blood",
        "Hs,G2,B cell,Lung",
        "Homo sapiens,MS4A1,B cell,NA",
        "Hs,G3,Club cell,Lung",
    ]
    table = read_marker_table(write("\n".join(rows)), are_features)
    assert filter_values(table, "species") == ["Human", "Mouse"]
    assert filter_values(table, "tissue") == ["Blood", "Lung"]
    lists = marker_lists(table, are_features, {"species": "Human", "tissue": "Blood"})
    assert lists.genes == {"B cell": ["CD19", "MS4A1"]}


def test_measurements_are_not_markers(write):
    values = pd.DataFrame(np.arange(60.5, 120).reshape(3, 20), columns=NOISE[:20])
    by_gene = values.set_axis(NOISE[:3]).add_prefix("cell ")
    labelled = values.iloc[:, :4].assign(label=["CD4", "CD8", "B"])
    unlabelled = values.iloc[:, :6].set_axis(pd.Index(list("abc"), name="cell_id"))
    for table in labelled, unlabelled, by_gene, by_gene.iloc[:, :4]:
        with pytest.raises(ReadError, match="not a list of markers"):
            read_marker_lists(write(csv(table, index=True)), are_features)


def test_headings_alone_are_refused(write):
    with pytest.raises(ReadError, match="not a list of markers"):
        read_marker_lists(write("gene,B logFC,T logFC\n"), are_features)


def test_the_shared_cases_give_their_answers(shared):
    answers = json.loads((shared / "cases/answers.json").read_text())
    for name, answer in answers.items():
        if name.startswith("markers_") and isinstance(right := answer["right"], dict):
            known = [gene for genes in right["lists"].values() for gene in genes]
            [path] = (shared / "cases" / name).iterdir()
            lists = read_marker_lists(path, lambda words, known=known: np.isin(words, known)).genes
            for kind, genes in right.get("lacks", {}).items():
                right["lists"][kind] += [f"{gene}-" for gene in genes]
            assert as_sets(lists) == as_sets(right["lists"]), name
