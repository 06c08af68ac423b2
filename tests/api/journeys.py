"""The guide's two journeys from Python. Run it with a journey's name, in a folder of its files."""

import sys
from pathlib import Path

import sciviz_dash as sv

MARKERS = {
    "T cells": ["CD3D", "CD3E", "IL7R", "LTB", "CCR7"],
    "B cells": ["MS4A1", "CD79A", "CD79B", "CD19", "BANK1"],
    "NK cells": ["GNLY", "NKG7", "GZMB", "PRF1", "KLRD1"],
    "Monocytes": ["CD14", "LYZ", "S100A8", "S100A9", "FCN1"],
}
# Each is a name, a parent, two features, and the corners.
GATES = [
    ("B cells", None, "CD3", "CD19", [(-2, 2), (2, 2), (2, 7), (-2, 7)]),
    ("T cells", None, "CD3", "CD19", [(2, -2), (7, -2), (7, 2), (2, 2)]),
    ("CD4 T", "T cells", "CD4", "CD8", [(2, -2), (7, -2), (7, 2), (2, 2)]),
    ("CD8 T", "T cells", "CD4", "CD8", [(-2, 2), (2, 2), (2, 7), (-2, 7)]),
]


def donors():
    work = sv.open([*sorted(Path().glob("*.h5ad")), "sheet.csv"])
    work.apply_suggested_limits()
    work.suggest_names("markers.gmt")
    work.accept_names()
    work.compare()
    work.figure.add("supcpm")
    work.figure.add("class_markers")
    work.figure.add("shares")
    work.figure.add("changes", class_name="Monocytes")
    return work


def tubes():
    work = sv.open("tubes")
    for name, parent, x, y, corners in GATES:
        work.gate(name, x, y, corners=corners, within=parent)
    work.use_gates_as_labels()
    work.embed("hsslda", size=3)
    work.compare(within="gates")
    work.figure.add("hsslda")
    work.figure.add("elbow", "hsslda")
    work.figure.add("loadings", "hsslda")
    work.figure.add("gates")
    return work


if __name__ == "__main__":
    work = {"donors": donors, "tubes": tubes}[sys.argv[1]]()
    Path("python").mkdir()
    for table in ("samples", "abundance", "changes", "cells"):
        work.export(table, f"python/{table}.csv")
    work.figure.save("python/figure.png")
    work.report("python/report.html")
    work.script("python/script.py")
    assert work.compare().abundance._repr_html_().startswith("<img")
    print(sorted({"dash", "flask"} & set(sys.modules)))
