"""The Samples and Compare views, and what a study changes on the cards."""

import numpy as np
import pandas as pd
import pytest

import sciviz_dash as sv
from sciviz_dash.basis.judgement import judgement
from sciviz_dash.dataset.simulations import treated_and_control
from sciviz_dash.exports import exporting, tables
from sciviz_dash.queries.data import dataset
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import cards, figure, labels, navigation, response, study, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.subjects import ask_for
from tests import data


@pytest.fixture
def donors(user):
    return user.do(works.open_source(Source(sample="study")))


@pytest.fixture
def files(user, tmp_path):
    """Six files of counts, with no annotation."""
    adata = treated_and_control(900, n_donors=6)
    for donor, rows in adata.obs.groupby("donor", observed=True).indices.items():
        own = adata[rows].copy()
        own.obs = own.obs[[]]
        own.write_h5ad(tmp_path / f"{donor}.h5ad")
    return user.upload(*sorted(tmp_path.glob("D*.h5ad")))


def judged(user, card=0):
    return judgement(user.context, user.state.card(card))


def view(user, task):
    user.do(navigation.go_to(task)).settle()
    return " ".join(user.text(f"tile-{slot}") for slot in range(6))


def test_files_are_corrected_only_when_the_user_says_so_and_batches_are_flagged(files):
    assert not files.state.recipe.integrate and files.state.labels.clustering
    assert "Should they all hold the same cell types?" in view(files, "samples")
    files.do(study.correct_batches("sample"))
    assert "few samples" not in judged(files).text
    files.do(study.correct_batches(None))
    assert judged(files).tone == "mixed" and "3 of 6 samples" in judged(files).text
    for number in range(1, 7):
        files.do(study.set_fact("batch", f"D{number}", "AB"[number % 2]))
    assert "from one batch" in judged(files).grade and judged(files).tone == "mixed"


@pytest.mark.slow
def test_typed_conditions_reach_labels_comparison_exports_and_saved_work(files):
    features = files.features
    assert "needs two conditions" in view(files, "compare")
    for number in range(1, 7):
        files.do(study.set_fact("condition", f"D{number}", "=ctrl" if number < 4 else "<b>drug"))
    assert files.features is features
    assert "(3 donors)" in view(files, "compare")
    table = pd.read_csv(files.export(exporting.export_table("samples")), index_col=0)
    assert list(table["condition"]) == ["'=ctrl"] * 3 + ["<b>drug"] * 3
    saved = sv.read(files.export(exporting.export_workspace()))
    assert (saved.obs["condition"] == "<b>drug").sum() == 450

    files.do(labels.use_column("condition"), study.set_fact("condition", "D3", "<b>drug"))
    assert files.names.count("=ctrl") == 300 and "too few donors" in judged(files).grade
    assert files.do(works.undo()).names.count("=ctrl") == 450


def test_typing_leaves_the_files_column_and_the_samples_names_as_they_were(donors):
    donors.do(study.set_fact("donor", "D1", "D5"), study.set_fact("condition", "D2", ""))
    found = donors.context.need(dataset(donors.state.source))
    assert list(found.study.table.index) == [f"D{number}" for number in range(1, 9)]
    assert found.study.table.loc["D1", "donor"] == "D5" and found.adata.obs["donor"].nunique() == 8
    assert "they lack a donor or condition: “D2”" in view(
        donors.do(study.set_role("batch", None)), "compare"
    )
    assert "allowing for batch" not in donors.text("tile-0")


def test_the_table_says_when_condition_and_batch_coincide(donors):
    donors.do(study.set_role("batch", "condition"))
    assert "cannot be told apart" in view(donors, "compare")
    assert "Top genes" not in view(donors, "compare")


def test_a_condition_is_judged_on_uncorrected_features_and_each_card_says_which_it_uses(donors):
    donors.do(study.correct_batches("donor")).settle()
    assert "from the batch-corrected space" in donors.text("notes-0")
    assert "from batch-corrected features" in donors.text("notes-2")
    assert "Harmony" in donors.export(exporting.export_methods()).read_text("utf-8")
    donors.select("Monocyte").do(data_commands.re_embed(), labels.use_column("condition")).settle()
    assert donors.features.corrections == () and judged(donors).supported
    assert "Not batch-corrected" in donors.text("notes-0")


def test_random_cells_give_a_condition_no_tick_and_its_markers_no_p_value(donors):
    assert "adjusted_p" in tables.markers(donors.select("NK").context)
    donors.select("T cell").do(data_commands.re_embed(), labels.use_column("condition"))
    hidden = donors.verdict(2).picture
    assert hidden.n_groups == 8 and not judged(donors, 2).supported
    assert "adjusted_p" not in tables.markers(donors.select("treated").context)
    donors.do(labels.hold_out_cells())
    assert donors.verdict(2).supported and judged(donors, 2).grade.startswith("Cannot tell")


def test_a_class_that_is_a_type_and_a_condition_at_once_gets_no_p_value(user, tmp_path):
    adata = treated_and_control(600)
    adata.obs["label"] = adata.obs["label"].astype(str) + " " + adata.obs["condition"].astype(str)
    user.upload(data.saved(adata, tmp_path / "both.h5ad")).select("NK treated")
    for rival, tested in (("NK control", False), ("T cell treated", True)):
        user.do(navigation.set_screen("versus", user.class_id(rival)))
        assert ("adjusted_p" in tables.markers(user.context)) == tested


@pytest.mark.slow
def test_a_re_embedded_type_is_compared_under_its_own_name(donors):
    donors.select("Monocyte").do(data_commands.re_embed())
    assert "genes change in Monocyte" in view(donors, "compare")


def test_a_response_in_explore_keeps_its_finding_and_compare_leads_back(donors):
    before = view(donors, "compare")
    donors.do(response.explore_response("Monocyte")).reload()
    card = donors.state.cards.index(donors.context.focus)
    assert "Response in “Monocyte”: Responds" in donors.settle().text(f"verdict-{card}")
    narrowed = view(donors, "compare")
    assert "only the cells of “Monocyte”" in narrowed and "Back to all cells" in narrowed
    assert "Adjusted p" in before and "Adjusted p" not in narrowed
    assert view(donors.do(data_commands.use_all_cells()), "compare") == before
    donors.do(navigation.go_to("explore"))
    assert "Response" not in donors.settle().text(f"verdict-{card}")


def test_an_export_reopens_with_what_was_typed(donors):
    donors.do(study.set_fact("condition", "D1", "treated"))
    donors.upload(donors.export(exporting.export_h5ad()))
    table = donors.context.need(dataset(donors.state.source)).study.table
    assert table["condition"]["D1"] == "treated" and len(table) == 8


def test_another_letter_case_makes_no_new_condition(donors):
    donors.do(study.set_fact("condition", "D1", " Treated"))
    table = donors.context.need(dataset(donors.state.source)).study.table
    assert table["condition"].value_counts().to_dict() == {"treated": 5, "control": 3}


def test_a_panel_from_before_the_limits_says_so_and_can_be_updated(files):
    files.do(figure.add_to_figure((ask_for("picture", card=3),)))
    files.do(labels.rename_class(files.class_id("Cluster 1"), "T"))
    assert "Update" not in view(files, "figure")
    files.do(works.undo(), study.set_limit("max_mito", "10"))
    assert "before you changed the limits" in view(files, "figure")
    [updated] = files.do(figure.update_subfigure(1)).state.subfigures
    assert (updated.basis.data, updated.basis.labels) == (files.state.data, files.state.labels)
    assert "before you changed the limits" not in view(files, "figure")


@pytest.mark.slow
def test_the_comparison_is_exported_as_python_gives_it(donors):
    assert "edgeR" not in donors.export(exporting.export_methods()).read_text("utf-8")
    assert "genes change in Monocyte" in view(donors, "compare")
    expected = sv.compare(donors.adata, sample="donor", batch="batch")
    for name, table in (("changes", expected.features), ("abundance", expected.abundance)):
        exported = pd.read_csv(donors.export(exporting.export_table(name)))
        np.testing.assert_allclose(exported["p_adjusted"], table["p_adjusted"], rtol=1e-6)
        assert list(exported["class"]) == list(table["class"])
    assert expected.methods in donors.export(exporting.export_methods()).read_text("utf-8")


@pytest.mark.slow
def test_a_script_repeats_the_limits_and_the_correction(files, tmp_path):
    files.do(study.apply_suggested_limits(), study.remove_doublets())
    files.do(study.correct_batches("sample"), cards.set_method(0, "cpm"))
    assert len(files.features.rows) < 880 and "Scrublet" in " ".join(files.features.left_out)
    np.testing.assert_allclose(
        files.run_script(tmp_path)["coordinates"], files.coordinates(), atol=1e-4
    )
    assert len(files.do(study.remove_limits()).features.rows) == 900


@pytest.mark.slow
@pytest.mark.parametrize("sample", ["blood", "cytometry", "cycle"])
def test_data_that_is_no_study_says_what_it_lacks(user, sample):
    user.do(works.open_source(Source(sample=sample)))
    assert "needs two conditions" in view(user, "compare")
    assert ("raw counts of genes" in view(user, "samples")) == (sample != "cycle")
    assert ("no batches to correct" in user.text("tile-2")) == (sample != "cytometry")
