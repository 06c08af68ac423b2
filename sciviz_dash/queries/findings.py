"""What else can be found in features and pictures: scores, markers, clusters, the cell cycle."""

from functools import partial

import numpy as np
import pandas as pd

from sciviz_dash import io
from sciviz_dash.analysis import cell_cycle as cycle
from sciviz_dash.analysis import class_map as mapping
from sciviz_dash.analysis import scores as scoring
from sciviz_dash.analysis.clustering import cluster
from sciviz_dash.analysis.islands import islands as find_islands
from sciviz_dash.analysis.markers import correlated_features, find_markers
from sciviz_dash.analysis.validation import predict_unlabelled
from sciviz_dash.dataset.labels import Clustering
from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import as_given, class_codes, dataset, features
from sciviz_dash.queries.large import lasting
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.query import Solving, query
from sciviz_dash.queries.views import File, Input, View
from sciviz_dash.records import unpack_mask


@query("scores", after=picture)
def scores(solver: Solving, view: View, labels: bytes | None) -> dict[str, float | str]:
    """Each score's value, or why it has none. Every card is scored against the same space."""
    X = solver.need(features(view.data)).spaces.reduced
    Z = solver.need(picture(view)).coordinates
    y = solver.need(class_codes(view.data, labels))
    return scoring.score_all(scoring.Scored(X, Z, y), solver.run)


@query("scores", after=picture)
def residue_similarity(solver: Solving, view: View, labels: bytes) -> scoring.ResidueSimilarity:
    Z = solver.need(picture(view)).coordinates
    return scoring.residue_similarity(Z, solver.need(class_codes(view.data, labels)))


@query("scores", after=picture)
def class_map(solver: Solving, view: View, labels: bytes) -> mapping.ClassMap:
    X = solver.need(features(view.data)).spaces.reduced
    Z = solver.need(picture(view)).coordinates
    return mapping.class_map(X, solver.need(class_codes(view.data, labels)), Z)


@query("scores", after=picture)
def islands(solver: Solving, view: View, labels: bytes) -> set[int]:
    Z = solver.need(picture(view)).coordinates
    return find_islands(Z, solver.need(class_codes(view.data, labels)))


@query("data", after=features)
def markers(
    solver: Solving, data: Input, group: bytes, others: bytes | None, test: bool
) -> pd.DataFrame:
    used = solver.need(features(data))
    inside = unpack_mask(group)[used.rows]
    outside = ~inside if others is None else unpack_mask(others)[used.rows] & ~inside
    return find_markers(used.expression, inside, outside, test=test)


@query("data", after=features)
def correlates(solver: Solving, data: Input, chosen: tuple[int, ...]) -> dict[str, str]:
    """For each chosen named feature, its closest correlates in words."""
    used = solver.need(features(data))
    closest = correlated_features(used.spaces.named, np.array(chosen))
    return {
        used.names[feature]: ", ".join(f"{used.names[other]} ({r:.2f})" for other, r in others)
        for feature, others in zip(chosen, closest, strict=True)
    }


@query("data", after=features)
def cell_cycle(
    solver: Solving, data: Input, gene_sets: File | None, divisions: str | None
) -> cycle.CellCycle:
    used = solver.need(features(data))
    counts = None
    if divisions:
        written = solver.need(dataset(data.source)).adata.obs[divisions].astype(str)
        counts = pd.to_numeric(written, errors="coerce").to_numpy()[used.rows]
        if not np.isin(counts, np.arange(21)).all():
            raise UserError(f"“{divisions}” must give every cell a whole number from 0 to 20.")
    own = io.read_gene_sets(as_given(solver, gene_sets)) if gene_sets else None
    return cycle.cell_cycle(used.expression, own, counts)


@query("data", after=features)
def clusters(solver: Solving, data: Input, within: View | None, settings: Clustering) -> np.ndarray:
    """Give each cell its cluster, found in the features or `within` a picture."""
    used = solver.need(features(data))
    space = solver.need(picture(within)).coordinates if within else used.spaces.reduced
    genes = used.measured if data.recipe.of_genes and not within else None
    solver.run.progress(0, "Clustering")
    find = partial(cluster, space, settings, solver.run, genes=genes)
    return lasting(solver, data.source, ("clusters", data, within, settings), find)


@query("data", after=features)
def predictions(solver: Solving, data: Input, labels: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's class, from its neighbours if it had none, and their agreement."""
    y = solver.need(class_codes(data, labels))
    if np.count_nonzero(y >= 0) < 2:
        raise UserError("Predicting needs some labelled cells to learn from.")
    return predict_unlabelled(solver.need(features(data)).spaces.reduced, y)
