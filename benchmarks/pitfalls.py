"""How often the defaults get studies right that mislead a careless analysis.

The studies are made of real blood cells where the reference data is on the machine. Elsewhere they
are the tests' small simulations.
"""

import importlib
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from anndata import concat

from benchmarks.timing import Row
from tests import misleading
from tests.conftest import REFERENCE_DATA
from tests.right_results import CHECKS, Dropped

_N_SEEDS = 10
_LEAST_RIGHT = 9
_BLOOD_MARKERS = {
    "CD4 T": ["IL7R", "CD3D", "CD3E", "LDHB"],
    "B": ["MS4A1", "CD79A", "CD79B"],
    "NK": ["GNLY", "NKG7", "GZMB"],
    "CD14+ Mono": ["CD14", "LYZ", "S100A8"],
    "FCGR3A+ Mono": ["FCGR3A", "MS4A7"],
    "DC": ["FCER1A", "CST3", "CLEC10A"],
    "Platelet": ["PPBP", "PF4"],
}


class RealBlood:
    """The reference data's studies, with the same names as the simulated ones."""

    MARKERS = _BLOOD_MARKERS

    def __init__(self):
        sys.dont_write_bytecode = True
        sys.path.append(str(REFERENCE_DATA))
        self._pitfalls = importlib.import_module("pitfalls")
        self._planted = importlib.import_module("plant_study")
        self.RAISED = self._planted.RAISED

    def make(self, name, seed):
        if name != "six_files":
            with warnings.catch_warnings(action="ignore"):  # of ids that it then makes unique
                return self._pitfalls.make(name, seed)
        study = self._planted.plant(seed)
        study.obs = study.obs.rename(columns={"cell_type": "label"})
        return study


def _in_batches(study, batches, seed, *, named):
    """The same study, in which each batch captures four in ten genes less well."""
    rng = np.random.default_rng(seed)
    losses = {
        batch: np.exp(-rng.exponential(0.8, study.n_vars) * (rng.random(study.n_vars) < 0.4))
        for batch in sorted(set(batches))
    }
    samples = []
    for name, batch in zip(study.obs["sample"].unique(), batches, strict=True):
        sample = study[study.obs["sample"] == name].copy()
        caught = rng.binomial(sample.X.data.astype(int), losses[batch][sample.X.indices])
        sample.X.data = caught.astype(np.float32)
        sample.X.eliminate_zeros()
        if named:
            sample.obs["batch"] = batch
        samples.append(sample)
    return concat(samples)


def _row(title, check, make, studies, seeds):
    results = []
    for seed in seeds:
        with TemporaryDirectory() as folder:
            known = {"raised": studies.RAISED, "markers": studies.MARKERS}
            results.append(check(Dropped(make(seed), Path(folder), **known)))
    figures = pd.DataFrame([result.figures for result in results])
    ranges = [
        f"{name} {own.mean():.3g} ({own.min():.3g} to {own.max():.3g})"
        for name, own in figures.items()
    ]
    n_right = sum(result.is_right for result in results)
    quality = "; ".join([f"right in {n_right} of {len(results)}", *ranges])
    return Row(title, quality=quality, sound=n_right >= _LEAST_RIGHT)


def pitfalls(final):
    is_real = (REFERENCE_DATA / "pitfalls.py").exists()
    studies = RealBlood() if is_real else misleading
    kind = "real cells" if is_real else "simulated"
    seeds = range(4000 * final, 4000 * final + _N_SEEDS)
    for name, check in CHECKS.items():
        title = f"{name.replace('_', ' ').capitalize()}, {kind}"
        yield _row(title, check, lambda seed, name=name: studies.make(name, seed), studies, seeds)
    for title, batches in (("two named batches", "AABABB"), ("a batch for each donor", "ABCDEF")):

        def make(seed, batches=batches):
            study = studies.make("new_population", seed)
            return _in_batches(study, batches, seed, named=len(set(batches)) == 2)

        yield _row(
            f"New population in {title}, {kind}", CHECKS["new_population"], make, studies, seeds
        )


ROWS = {"pitfalls": pitfalls}
