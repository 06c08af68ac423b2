"""Each class's response between two conditions, with its verdict.

Folds share their training donors, so a plain test of the held-out donors passes too often. A class
is supported only if a calibrated test passes too, over all the classes together.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sciviz_dash.analysis.contrast import Contrast
from sciviz_dash.analysis.differences import SIGNIFICANT, holm
from sciviz_dash.analysis.markers import Sums
from sciviz_dash.analysis.populations import Populations
from sciviz_dash.analysis.replicates import FEWEST_DONORS
from sciviz_dash.analysis.response.axis import Samples, held_out_axis
from sciviz_dash.analysis.response.levels import Levels
from sciviz_dash.analysis.response.separation import Separation, separation
from sciviz_dash.analysis.response.values import Scale, Values
from sciviz_dash.errors import UserError
from sciviz_dash.methods.run import Run

FEWEST_CELLS = 5
# The least p that the donors must allow by their number: ten pairs do, as do seven a side.
_ENOUGH_DONORS = 0.002
_COLUMNS = {
    "class": str,
    "score": float,
    "p_adjusted": float,
    "supported": bool,
    "donors_agreeing": int,
    "donors": int,
    "responding": float,
    "features": str,
    "not_tested": str,
}


@dataclass(frozen=True)
class Response:
    """One class between the conditions.

    `samples` has the donor and the condition of each sample that had enough of its cells. `cells`
    has, by place among the cells in use, each one's `sample` (a row of those) and held-out `place`.
    `features` has the `weight` and the `steadiness` of those that make the axis.
    `ambient` are the genes that change, but were left out because the ambient RNA does so too.
    `least_kept` is the share of the deepest sample's counts that thinning left.
    `p_adjusted` allows for the other classes.
    """

    samples: pd.DataFrame
    cells: pd.DataFrame
    features: pd.DataFrame
    separation: Separation
    ambient: tuple[str, ...]
    least_kept: float
    p_value: float
    p_adjusted: float = 1

    @property
    def supported(self) -> bool:
        return self.p_adjusted < SIGNIFICANT and self.separation.is_shown


@dataclass(frozen=True)
class Responses:
    """The classes that were `tested`, and why each other was not.

    Those that are supported come first, and otherwise the strongest.
    """

    scale: Scale
    tested: dict[str, Response]
    skipped: dict[str, str]

    @property
    def noun(self) -> str:
        return "marker" if self.scale == "markers" else "gene"

    def table(self) -> pd.DataFrame:
        """Give a row for each class."""
        rows = [
            (
                name,
                own.separation.score,
                own.p_adjusted,
                own.supported,
                own.separation.n_agreeing,
                own.separation.n_donors,
                own.separation.responding,
                ", ".join(own.features.index),
                "",
            )
            for name, own in self.tested.items()
        ]
        rows += [
            (name, np.nan, np.nan, False, 0, 0, np.nan, "", reason)
            for name, reason in self.skipped.items()
        ]
        return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def responses(contrast: Contrast, populations: Populations, values: Values, run: Run) -> Responses:
    """Look for a response in every class."""
    everything = _sums_by_sample(values, np.arange(len(contrast.cells)), contrast.cells)
    tested = {}
    skipped = {}
    counts = contrast.cell_counts(populations.members)
    for number, (name, sizes) in enumerate(counts.iterrows()):
        if not sizes.any():
            continue
        run.progress(
            number / len(counts), f"Testing the response, part {number + 1} of {len(counts)}"
        )
        used = contrast.usable((sizes >= FEWEST_CELLS).to_numpy())
        try:
            tested[name] = _response(contrast, used, populations.members[name], values, everything)
        except UserError as reason:
            skipped[name] = str(reason)
    return Responses(values.scale, _ranked(tested), skipped)


def _response(
    contrast: Contrast,
    used: np.ndarray,
    members: np.ndarray,
    values: Values,
    everything: dict[int, Sums],
) -> Response:
    """Find one class's response, in a mask of the replicates."""
    replicates = contrast.replicates[used]
    sides = (replicates["condition"] == contrast.conditions[1]).to_numpy(int)
    if np.bincount(sides, minlength=2).min() < FEWEST_DONORS:
        raise UserError(
            f"It takes {FEWEST_DONORS} donors in each condition, each with {FEWEST_CELLS} of these "
            "cells, to learn a response from some donors and check it in another."
        )
    rows = np.flatnonzero(used)
    cells = members[np.isin(contrast.cells[members], rows)]
    samples = Samples(
        sides=sides,
        donors=pd.factorize(replicates["donor"])[0],
        design=contrast.model(used).with_donors(),
        paired=contrast.paired,
        cells=np.searchsorted(rows, contrast.cells[cells]),
    )
    sums = list(_sums_by_sample(values, cells, samples.cells).values())
    if values.scale == "markers":
        levels = Levels.of_markers(sums)
    else:
        levels = Levels.of_genes(sums, [everything[row] for row in rows.tolist()])
    if not len(levels.columns):
        raise UserError("These cells are too few, or too alike, to measure any feature in.")
    own = values.of_class(cells, samples.cells)
    axis = held_out_axis(samples, levels, own.for_axis)
    features = pd.DataFrame({"weight": axis.weights, "steadiness": axis.steadiness})
    apart = separation(samples, axis.places)
    p_of_levels, ambient = levels.test(samples.design)
    return Response(
        samples=replicates[["donor", "condition"]],
        cells=pd.DataFrame({"sample": samples.cells, "place": axis.places}, cells),
        features=features.set_axis(values.block.names[features.index]),
        separation=apart,
        ambient=tuple(values.block.names[ambient]),
        least_kept=float(own.kept.min()),
        p_value=_either(p_of_levels, apart, values.scale),
    )


def _sums_by_sample(values: Values, cells: np.ndarray, samples: np.ndarray) -> dict[int, Sums]:
    """Sum the features of some cells, for each of their samples but −1."""
    known = samples >= 0
    return Sums.by(values.block.values, values.rows[cells[known]], samples[known])


def _either(p_of_levels: float, apart: Separation, scale: Scale) -> float:
    """Let the held-out donors speak for themselves too, if they are enough. Each test gets half.

    Many weak features may add up to an axis. But on log values, so may a difference in depth.
    """
    if scale == "genes" or apart.least_p > _ENOUGH_DONORS:
        return p_of_levels
    return min(2 * min(p_of_levels, apart.p_alone), 1)


def _ranked(tested: dict[str, Response]) -> dict[str, Response]:
    """Adjust the classes' tests together, and put the classes in order."""
    adjusted = holm(np.array([own.p_value for own in tested.values()]))
    judged = {
        name: replace(own, p_adjusted=float(p_value))
        for (name, own), p_value in zip(tested.items(), adjusted, strict=True)
    }
    order = sorted(judged, key=lambda name: (judged[name].supported, judged[name].separation.score))
    return {name: judged[name] for name in reversed(order)}
