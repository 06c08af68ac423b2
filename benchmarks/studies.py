"""Studies: how often a condition is wrongly supported, and the time that a large one takes."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

import sciviz_dash as sv
from benchmarks import inputs
from benchmarks.timing import Row, measure
from benchmarks.verdicts import rate
from sciviz_dash.analysis import replicates
from sciviz_dash.analysis.differences import compile_kernels
from sciviz_dash.analysis.workers import in_background
from sciviz_dash.dataset.design import Design
from sciviz_dash.dataset.simulations import RESPONSE_GENES, treated_and_control
from sciviz_dash.dataset.study import Study
from sciviz_dash.queries import studies
from sciviz_dash.queries.data import column, features, suggested_recipe
from sciviz_dash.queries.views import File, Input, Source
from sciviz_dash.runtime.solver import Solver

_UNCHANGED = ("T cell", "B cell", "NK")
_METHODS = ("supcpm", "hsslda")


def study_rates(final):
    """On the simulated study, with three donors a side."""
    supported = {case: [] for case in product((*_UNCHANGED, "Monocyte"), _METHODS)}
    false_genes, true_genes, b_cells, flagged = [], [], [], []
    for seed in range(1000 * final, 1000 * final + 20):
        adata = treated_and_control(2400, seed, n_donors=6)
        for (name, method), found in supported.items():
            cells = adata[adata.obs["label"] == name]
            found.append(sv.verdict(cells, "condition", method).supported)
        compared = sv.compare(adata, sample="donor", batch="batch")
        hits = compared.features.query("changed")
        false_genes += [(hits["class"] == name).any() for name in _UNCHANGED]
        true_genes += list(np.isin(RESPONSE_GENES, hits.query("`class` == 'Monocyte'")["feature"]))
        b_cells.append(compared.abundance.set_index("class")["changed"]["B cell"])
        study = Study.of(adata.obs, Design(donor="donor", condition="condition", batch="batch"))
        confined = replicates.confined_classes(study, adata.obs["label"].cat.codes.to_numpy(int))
        flagged += [code in confined for code in range(4)]
    for method in _METHODS:
        null = [found for name in _UNCHANGED for found in supported[name, method]]
        yield rate(f"{method} supports a condition with no effect", null, most=0.05)
        yield rate(f"{method} supports eight genes raised eightfold", supported["Monocyte", method])
    yield rate("A class with no effect has any changed gene", false_genes, most=0.1)
    yield rate("A gene raised eightfold is found", true_genes)
    yield rate("Doubled B cells are found", b_cells)
    yield rate("A class that all donors have is flagged", flagged, most=0.05)


def write_large_study(path, n_cells, final, n_types=None):
    """24 samples in two conditions and four batches, each of which amplifies its own genes.

    To reach `n_types`, the largest types are halved.
    """
    X, y = inputs.transcriptome(n_cells, final=final)
    while y.max() + 1 < (n_types or 0):
        y[np.flatnonzero(y == np.bincount(y).argmax())[::2]] = y.max() + 1
    samples = np.arange(n_cells) * 24 // n_cells
    factors = np.random.default_rng(0).choice([1, 1, 5], (4, X.shape[1])).astype(np.float32)
    for sample in range(24):
        first, last = np.searchsorted(samples, [sample, sample + 1])
        own = slice(X.indptr[first], X.indptr[last])
        X.data[own] *= factors[sample % 4][X.indices[own]]
    obs = pd.DataFrame({"label": y, "sample": samples, "condition": samples // 12})
    obs = obs.assign(batch=samples % 4).astype(str).astype("category").rename(index=str)
    AnnData(sparse.csr_matrix(X), obs).write_h5ad(path)


def _timed(path):
    """The dashboard's own queries, with nothing cached but what each earlier step left."""
    solver = Solver(lambda file: Path(file.name))
    source = Source(files=(File(name=str(path)),))

    def opened():
        data = Input(source=source, recipe=solver.need(suggested_recipe(source, ())))
        solver.need(features(data))
        return data

    opening = measure(opened)
    # As when a study is opened: a worker gets ready while the user looks at the pictures.
    in_background([compile_kernels], lambda finished: None)
    data = opening.result.but(recipe=opening.result.recipe.but(integrate="sample"))
    correcting = measure(lambda: solver.need(features(data)))
    labels = solver.need(column(source, "label"))
    question = studies.Question(labels=labels.packed, classes=labels.classes)
    tests = (studies.abundance(data, question), studies.changes(data, question))
    comparing = measure(lambda: [solver.need(query) for query in tests])
    batches = solver.need(column(source, "batch")).packed
    mixed = [
        solver.need(studies.batch_mixing(d, batches, labels.packed)) for d in (opening.result, data)
    ]
    return opening, correcting, comparing, mixed


def large_study(final):
    with TemporaryDirectory() as folder:
        path = Path(folder, "study.h5ad")
        write_large_study(path, 200_000, final)
        opening, correcting, comparing, (before, after) = _timed(path)
    work = "{} of 200,000 × 32,000 in 24 samples, against reading and preprocessing them"
    quality = (
        f"other batch {before.other_batch:.2f} → {after.other_batch:.2f} "
        f"of {after.fully_mixed:.2f}; same class {before.same_class:.2f} → {after.same_class:.2f}"
    )
    yield Row(
        work.format("Correction"), correcting.seconds, opening.seconds, 1, correcting.peak, quality
    )
    n_classes = len(comparing.result[1].tested)
    yield Row(
        work.format("Comparison"),
        comparing.seconds,
        opening.seconds,
        1,
        comparing.peak,
        f"{n_classes} classes",
    )


ROWS = {"study_rates": study_rates, "large_study": large_study}
