"""Which cards stay, how classes are coloured and ordered, and how plots are framed."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from sciviz_dash.charts import colours, scatter
from sciviz_dash.dataset.labels import from_column
from sciviz_dash.session.commands import cards, labels
from sciviz_dash.web import buffers
from tests.user import User


@pytest.mark.parametrize(
    ("faded", "strong"), [(colours.FADED_UP, "#d55e00"), (colours.FADED_DOWN, colours.ACCENT)]
)
def test_a_faded_colour_is_the_dimmer_on_dark_paper(faded, strong):
    dim, bright = (sum(bytes.fromhex(colours.on_dark(own)[1:])) for own in (faded, strong))
    assert dim < bright


def test_comparing_never_evicts_the_latest_comparison(counts):
    def after(method):
        return [card.method for card in counts.do(cards.compare_with(method)).state.cards]

    assert after("pca") == ["sspca", "supcpm", "hsslda", "pca"]
    assert after("lda") == ["sspca", "supcpm", "lda", "pca"]
    assert after("tpca") == ["sspca", "tpca", "lda", "pca"]
    assert after("cpm") == ["cpm", "tpca", "lda", "pca"]
    assert after("spca") == ["cpm", "tpca", "lda", "spca"]


@pytest.mark.parametrize(
    ("column", "values", "ordered"),
    [
        ("label", ["Day 10", "Day 0", "Day 2"], True),
        ("label", ["0h", "6h", "24h"], True),
        ("dose", [0.1, 1.0, 10.0], True),
        ("size", pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True), True),
        ("donor", ["d1", "d2", "d3"], False),
        ("label", ["Cluster 1", "Cluster 2", "Cluster 3"], False),
        ("leiden", pd.Categorical(["0", "1", "2"], ordered=True), False),
        ("time", ["30 min", "2 h", "1 day"], False),
    ],
)
def test_only_classes_with_an_order_get_colours_that_lighten(column, values, ordered):
    found = from_column(AnnData(obs=pd.DataFrame({column: values}, index=list("abc"))), column)
    lightness = [np.dot(list(bytes.fromhex(hex[1:])), (0.2, 0.7, 0.1)) for hex in found.colours]
    assert (np.diff(lightness) > 0).all() == ordered


def test_moving_recolouring_and_unlabelling_a_class_change_nothing_else(counts):
    names, before = counts.names, counts.state.labels
    counts.do(labels.move_class(counts.class_id("T"), -2))
    counts.do(labels.recolour_class(counts.class_id("B"), "#ABCDEF"))
    assert counts.names == names and counts.state.labels.classes == ("T", "B", "NK")
    assert counts.state.labels.colours == (before.colours[2], "#abcdef", before.colours[1])
    assert counts.attempt(labels.recolour_class(counts.class_id("B"), "url(x)")).problems
    counts.do(labels.unlabel_class(counts.class_id("NK")))
    assert pd.isna(counts.names).tolist() == [name == "NK" for name in names]


def test_the_frame_leaves_out_strays_but_never_a_rare_class():
    points = np.random.default_rng(0).normal(size=(2000, 2))
    codes = np.zeros(2000, dtype=int)
    points[:3] = (300, 0)
    points[3:8, 1] -= 40
    codes[3:8] = 1
    groups = colours.Groups("", codes, ("common", "rare"), ("#000000", "#000000"))
    frame = scatter.bulk(points, np.arange(2000), groups)
    assert 2.5 < frame.right < 5 and frame.bottom == points[:, 1].min()


def test_a_pages_arrays_are_its_own_users_alone(counts):
    [layer] = counts.settle().regions["plot-3"]["layout"]["meta"]["cells"]["layers"]
    assert buffers.find(counts.workspace, layer["names"]).tolist() == list(counts.adata.obs_names)
    assert buffers.find(User(counts.registry, "b" * 32).workspace, layer["positions"]) is None
