"""Evidence for names: quality, all markers, re-embedding, the starter list, and returning cells."""

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.dataset.examples import blood_cells
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.dataset.starter_markers import broader_types, starter_markers
from sciviz_dash.errors import UserError
from sciviz_dash.exports import exporting
from sciviz_dash.session.commands import cell_types, labels, navigation, study
from sciviz_dash.session.commands import data as data_commands
from tests import data


@pytest.fixture(scope="module")
def donors_data():
    return treated_and_control(900, n_donors=4)


@pytest.fixture
def donors(user, donors_data, tmp_path):
    return user.upload(data.saved(donors_data, tmp_path / "donors.h5ad"))


def test_each_class_has_the_medians_of_its_own_cells_in_the_table_and_the_chart(donors_data):
    work = sv.open(donors_data)
    counts = donors_data.to_df()
    totals = counts.sum(axis=1)
    per_cell = {
        "median counts": totals,
        "median genes": (counts > 0).sum(axis=1),
        "median mitochondrial %": 100 * counts.filter(like="MT-").sum(axis=1) / totals,
    }
    expected = pd.DataFrame(per_cell).groupby(work.labels.astype(str)).median()
    np.testing.assert_allclose(work.classes.loc[expected.index, list(expected)], expected, 1e-5)
    work.figure.add("class_quality")
    context = work._driver.context
    chart = context.state.subfigures[0].subject.draw(context, (400, 300)).chart
    written = {note.words for note in chart.notes}
    assert {f"{median:,.0f}" for median in expected["median genes"]} <= written


def test_the_table_of_all_markers_agrees_with_each_classs_own(counts):
    table = pd.read_csv(counts.export(exporting.export_table("class markers")))
    work = sv.open(counts.adata)
    assert set(table["class"]) == set(work.classes.index)
    assert list(work.markers()["feature"]) == list(table["feature"])
    columns = ["effect", "difference", "detected", "detected_in_others"]
    for name, own in table.groupby("class"):
        expected = work.markers(name).loc[own["feature"], columns]
        np.testing.assert_allclose(own[columns], expected, atol=1e-4)
        assert list(own["rank"]) == list(range(1, len(own) + 1))


def test_a_class_is_re_embedded_into_clusters_and_the_script_does_the_same(donors, tmp_path):
    before = donors.names
    donors.do(navigation.go_to("types"), cell_types.re_embed_class(donors.class_id("Monocyte")))
    assert len(donors.features.rows) == before.count("Monocyte")
    assert donors.state.labels.classes[donors.y[0]].startswith("Sub-cluster")
    work = donors.run_script(tmp_path)["work"]
    assert list(work.labels) == [donors.names[row] for row in donors.features.rows]
    assert donors.do(data_commands.use_all_cells()).names == before


def test_cells_that_a_looser_limit_lets_back_are_offered_their_neighbours_class(donors, tmp_path):
    types = np.array(donors.names)
    genes = np.count_nonzero(donors.adata.to_df(), axis=1)
    limit = int(np.quantile(genes, 0.25))
    donors.do(study.set_limit("min_genes", str(limit)), labels.find_clusters(None))
    donors.do(labels.rename_class(donors.state.labels.ids[0], "Mine"))
    named = pd.Series(donors.names)
    donors.attempt(study.set_limit("min_genes", ""))
    assert f"{np.sum(genes < limit)} cells came back with no label" in donors.notice
    filled = pd.Series(donors.answer(labels.NEIGHBOURS_CLASS).names)
    assert filled.notna().all() and filled[named.notna()].equals(named.dropna())
    type_of_class = pd.Series(types).groupby(named).agg(lambda own: own.mode()[0])
    assert np.mean((filled.map(type_of_class) == types)[named.isna()]) > 0.8
    assert list(donors.run_script(tmp_path)["work"].labels) == list(filled)


@pytest.mark.parametrize(("spelling", "species"), [(str, "human"), (str.capitalize, "mouse")])
def test_the_starter_list_names_real_blood_cells_without_a_file(spelling, species, tmp_path):
    adata = blood_cells()
    adata.var_names = adata.var_names.map(spelling)
    work = sv.open(adata, label="cell type")
    suggested = work.suggest_names()["suggestion"]
    assert suggested["B cell"] == "B cell" and suggested["NK"] == "NK cell"
    assert f"{species} markers are model-labelled" in work.messages[-1]
    work.save(tmp_path / "work.sciviz")
    assert sv.open(tmp_path / "work.sciviz")._driver.state.starter_list
    assert set(work.suggest_names({"Mine": ["CD79A", "MS4A1"]})["suggestion"]) == {"Mine", None}


def test_the_starter_list_is_whole_and_is_refused_for_a_panel():
    for species in ("human", "mouse"):
        assert all(len(set(own)) == len(own) >= 4 for own in starter_markers(species).values())
    assert set(broader_types().values()) <= {"", *broader_types()}
    with pytest.raises(UserError, match="list of your own markers"):
        sv.open(data.table()).suggest_names()
