"""Trends, correlations and the heatmap along pseudotime, on cells whose truth is known."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest

from sciviz_dash.analysis import cell_cycle as module
from sciviz_dash.analysis.cell_cycle import cell_cycle, gene_heatmap, phase_correlations, trend
from sciviz_dash.dataset import matrices, simulations
from sciviz_dash.dataset.gene_sets import cell_cycle_genes
from sciviz_dash.errors import UserError
from sciviz_dash.steps.preprocess import preprocess

TRUE_PEAKS = {
    gene: 72 * (phase + 0.5)
    for phase, genes in enumerate(cell_cycle_genes().values())
    for gene in genes
}


@pytest.fixture(scope="module")
def cycling():
    adata = simulations.cycling_cells()
    expression = preprocess(adata).expression
    return adata.obs, expression, cell_cycle(expression)


def wave(degrees):
    return np.sin(np.radians(degrees))


def degrees_between(a, b):
    return abs((a - b + 180) % 360 - 180)


def test_one_turn_is_smooth_and_joins_up():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 360, 2000)
    curve = trend(angle, wave(angle) + rng.normal(0, 0.5, 2000))
    assert abs(curve - wave(curve.index)).max() < 0.12
    # The true wave climbs 0.052 a step at its steepest, which is at the seam.
    assert abs(curve - np.roll(curve, 1)).max() < 0.065


def test_divisions_do_not_join_up():
    angle = np.random.default_rng(0).uniform(0, 1080, 6000)
    curve = trend(angle, angle / 100)
    assert curve.index[-1] > 1070
    np.testing.assert_allclose(curve, curve.index / 100, atol=0.03)


def test_a_trend_skips_unknown_cells_and_has_a_gap_where_there_are_none():
    angle = np.r_[np.linspace(0, 180, 500), np.nan, 90]
    curve = trend(angle, np.r_[np.full(501, 2.0), np.nan])
    np.testing.assert_allclose(curve.loc[:180], 2)
    assert curve.loc[260:280].isna().all()


@pytest.mark.parametrize(("angle", "words"), [([0, 1e6], "divisions"), ([np.nan] * 2, "No cell")])
def test_a_trend_refuses_what_is_not_a_pseudotime(angle, words):
    with pytest.raises(UserError, match=words):
        trend(angle, [1, 2])


def test_phase_scores_correlate_as_waves_a_fifth_of_a_turn_apart(cycling):
    found = phase_correlations(cycling[2])
    assert list(found.index) == list(found.columns) == list(cell_cycle_genes())
    apart = np.subtract.outer(range(5), range(5))
    np.testing.assert_allclose(found, np.cos(2 * np.pi * apart / 5), atol=0.15)


@pytest.mark.parametrize("turns", [1, 3])
def test_the_heatmap_orders_genes_by_their_true_peaks(cycling, turns):
    obs, expression, cycle = cycling
    angle = obs["true angle"] + 360 * (obs["divisions"] % turns)
    heatmap = gene_heatmap(expression, replace(cycle, angle=angle.to_numpy()))
    assert heatmap.shape == (40, 120 * turns)
    assert heatmap.attrs["caption"].startswith(f"40 of the {len(TRUE_PEAKS)} ")
    np.testing.assert_allclose(heatmap.min(axis=1), 0)
    np.testing.assert_allclose(heatmap.max(axis=1), 1)
    peaks = heatmap.idxmax(axis=1) % 360
    truth = heatmap.index.map(TRUE_PEAKS).to_numpy()
    assert peaks.is_monotonic_increasing
    assert np.median(degrees_between(peaks, truth)) < 20
    assert np.unique(truth, return_counts=True)[1].min() >= 6


def test_the_heatmap_prefers_genes_that_cycle_and_says_when_it_samples(cycling, monkeypatch):
    monkeypatch.setattr(module, "_HEATMAP_CELLS", 500)
    expression = cycling[1]
    padded = {
        phase: genes[:10] + [f"Gene {10 * at + number}" for number in range(1, 11)]
        for at, (phase, genes) in enumerate(cell_cycle_genes().items())
    }
    heatmap = gene_heatmap(expression, cell_cycle(expression, padded), most_genes=25)
    assert heatmap.index.isin(TRUE_PEAKS).sum() == len(heatmap) == 25
    assert heatmap.attrs["caption"].endswith("from 500 of its 1,000 cells")


def test_real_stages_lie_where_their_genes_peak(shared):
    """The genes have no names, so half of the cells give the sets, and the others test them."""
    adata = anndata.read_h5ad(shared / "data" / "buettner.h5ad")
    block = matrices.block(adata, "X", "rna")
    stages = adata.obs["label"].to_numpy()
    teaching = np.arange(len(stages)) % 2 == 0
    X = matrices.dense(block.values)[teaching]
    gene_sets = {}
    for stage in np.unique(stages):
        excess = (X[stages[teaching] == stage].mean(axis=0) - X.mean(axis=0)) / (X.std(axis=0) + 1)
        gene_sets[stage] = list(block.names[np.argsort(-excess)[:50]])

    unseen = block.rows(~teaching)
    cycle = cell_cycle(unseen, gene_sets)
    peaks = gene_heatmap(unseen, cycle, most_genes=30).idxmax(axis=1)
    share = {stage: trend(cycle.angle, stages[~teaching] == stage) for stage in gene_sets}
    commonest = [max(share, key=lambda stage: share[stage][peak]) for peak in peaks]
    table = pd.DataFrame(matrices.dense(unseen.values), columns=unseen.names)
    highest = table[peaks.index].groupby(stages[~teaching]).mean().idxmax()
    assert np.mean(highest == commonest) > 0.8
