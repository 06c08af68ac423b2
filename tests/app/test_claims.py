"""The page says only what is so, and leaves a way on."""

import numpy as np
import pandas as pd
import pytest

from sciviz_dash.basis.judgement import judgement
from sciviz_dash.basis.looks import Colouring
from sciviz_dash.dataset.simulations import pure_noise
from sciviz_dash.exports import exporting
from sciviz_dash.queries.views import Source
from sciviz_dash.session.commands import cards, labels, navigation, selecting, tuning, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.web.details import structure
from tests import data


def found(user):
    return user.context.need(user.tab.screen.sweep.search)


@pytest.fixture
def noise(user, tmp_path):
    return user.upload(data.saved(pure_noise(), tmp_path / "noise.h5ad"))


def test_a_picture_that_saw_the_labels_gets_no_held_out_score_when_reopened(noise):
    h5ad, table = (
        noise.export(exporting.export_h5ad()),
        noise.export(exporting.export_table("cells")),
    )
    noise.upload(h5ad).do(cards.set_method(0, "stored"), cards.set_parameter(0, "name", "X_supcpm"))
    assert "Not tested" in noise.settle().text("verdict-0")
    assert "accuracy" in noise.text("verdict-1") and "accuracy" not in noise.text("verdict-0")
    scores = pd.read_csv(noise.export(exporting.export_table("scores")), index_col="score")
    assert scores.loc["Held-out accuracy"].isna().tolist() == [True, False, False, False]

    noise.do(data_commands.override_guess("matrix", "obsm/X_supcpm"))
    assert "made with labels" in noise.settle().text("labels-verdict")
    noise.do(data_commands.override_guess("matrix", "obsm/X_tpca"))
    assert "No evidence" in noise.settle().text("labels-verdict")
    # On its own cells, the table would be joined as labels.
    noise.do(works.open_source(Source(sample="blood")))
    assert "made with labels" in noise.upload(table).settle().text("labels-verdict")


@pytest.mark.slow
def test_auto_tune_hides_whole_donors_when_the_verdict_does(user, tmp_path):
    """Each donor is far from the others, and the condition does nothing."""
    frame = data.table(480, classes=list("abcdefghijkl")).rename(columns={"label": "donor"})
    donor = np.arange(480) % 12
    rng = np.random.default_rng(1)
    frame.iloc[:, 1:7] = rng.normal(size=(480, 6)) + 8 * rng.normal(size=(12, 6))[donor]
    frame["label"] = np.where(donor % 2, "treated", "control")
    user.upload(data.saved(frame, tmp_path / "study.csv")).do(navigation.enlarge(1, None))
    by_cells = found(user.do(labels.hold_out_cells(), tuning.auto_tune()))
    user.do(labels.hold_out_whole(None))
    assert tuning.current_sweep(user.context) is None
    by_donors = found(user.do(tuning.auto_tune()))
    assert not set(donor[by_donors.searched]) & set(donor[by_donors.unseen])
    assert by_cells.final["recall"] > 0.95 > 0.8 > by_donors.final["recall"]


@pytest.mark.slow
def test_applying_a_sweep_changes_only_what_was_tuned_and_says_what_judges_it(user):
    user.do(works.open_source(Source(sample="nuisance")))
    user.do(cards.set_parameter(0, "kernel", "linear"), cards.set_parameter(0, "lam", 0))
    before = user.verdict().full_accuracy
    user.do(tuning.auto_tune()).settle()
    assert "Best: Label weight λ" in user.text("details-body")
    unseen = found(user).unseen
    user.do(tuning.apply_best()).settle()
    assert user.state.card(0).values["lam"] > 0
    assert set(user.verdict().picture.rows) == set(unseen)
    assert f"on the {len(unseen)} cells that Auto-tune never saw" in user.text("notes-0")
    assert user.verdict().full_accuracy == before

    user.do(cards.set_parameter(0, "kernel", "poly")).settle()
    assert "Best" not in user.text("details-body")
    user.attempt(tuning.apply_best())
    assert "has changed" in user.notice and user.state.card(0).values["kernel"] == "poly"


@pytest.mark.slow
def test_tuning_offers_only_what_is_in_use_and_names_no_winner_on_a_flat_curve(counts):
    counts.do(tuning.auto_tune()).settle()
    assert "RBF width" in counts.text("details-tools") and "Degree" not in counts.text(
        "details-tools"
    )
    assert "makes no clear difference" in counts.text("details-body")
    assert "Apply" not in counts.text("details-body")


def test_the_rs_plots_components_belong_to_one_card_and_are_stated(counts):
    counts.do(cards.set_card(3, "rs_components", 10), navigation.set_screen("focus", 3))
    assert structure.rs_plot(counts.context).caption.startswith("On 10 components")
    counts.do(navigation.set_screen("focus", 2))
    assert "components" not in structure.rs_plot(counts.context).caption


@pytest.mark.parametrize(("name", "warned"), [("ident", False), ("orig.ident", True)])
def test_only_a_column_of_samples_brings_a_batch_warning(user, tmp_path, name, warned):
    user.upload(data.saved(data.table().rename(columns={"label": name}), tmp_path / "t.csv"))
    assert ("cannot be told apart" in user.settle().text("labels-verdict")) == warned


def test_exports_name_the_chosen_axes_and_the_hidden_classes(counts):
    counts.do(cards.set_method(0, "pca"), cards.set_axis(0, 0, 2), cards.set_axis(0, 1, 3))
    counts.do(labels.show_class(counts.class_id("NK"), False))
    table = pd.read_csv(counts.export(exporting.export_table("cells")))
    assert [name for name in table if name.startswith("pca")] == ["pca_3", "pca_4"]
    paragraph = counts.export(exporting.export_methods()).read_text("utf-8")
    assert "The axes shown are PC3, PC4" in paragraph and "left out: NK." in paragraph


def test_labelling_by_the_groups_that_are_held_out_leaves_a_way_on(counts):
    counts.do(labels.hold_out_whole("donor"), labels.use_column("donor"))
    assert "Test accuracy" in counts.settle().text("verdict-0")
    counts.do(labels.rename_class(counts.class_id("d0"), "first"))
    assert "cannot be told apart" in counts.settle().text("labels-verdict")
    assert "enlarge" in counts.text("labels-verdict")
    assert "Random cells" in counts.do(navigation.enlarge(0, "verdict")).settle().text(
        "details-tools"
    )


def test_removing_a_label_table_takes_its_columns_and_leaves_the_users_labels(user, tmp_path):
    frame = data.table().assign(donor=lambda t: [f"d{at % 5}" for at in t.index])
    user.upload(data.saved(frame.drop(columns=["label", "donor"]), tmp_path / "values.csv"))
    table = data.saved(frame[["cell_id", "label", "donor"]], tmp_path / "labels.csv")
    user.upload(table, role="label_table").select("B").do(labels.name_selection("Mine"))
    by_donor = Colouring(kind="column", name="donor")
    user.do(labels.hold_out_whole("donor"), selecting.set_style("split_by", "donor"))
    user.do(selecting.colour_by(by_donor), cards.colour_card(0, by_donor))
    named = user.names
    user.do(data_commands.detach("label_table")).settle()
    assert user.names == named and "donor" not in user.state.model_dump_json()
    assert "Test accuracy" in user.text("verdict-0")


def test_cells_that_join_a_hidden_class_stay_in_view(counts):
    counts.do(*(labels.show_class(counts.class_id(name), False) for name in ("B", "NK")))
    counts.do(labels.rename_class(counts.class_id("T"), "B"))
    assert len(counts.coordinates(3)) == 200
    counts.attempt(labels.show_class(counts.class_id("B"), False))
    assert "nothing to draw" in counts.notice


def test_a_column_with_too_many_classes_is_explained(user, tmp_path):
    frame = data.table(1503).assign(cell_type=lambda t: [f"k{at % 501}" for at in t.index])
    assert "“cell_type” has 501 values" in user.upload(data.saved(frame, tmp_path / "t.csv")).text(
        "labels"
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (cards.set_card(0, "seed", "many"), "That is not a possible value for “seed”."),
        (cards.set_card(0, "seed", "-1"), "“seed” must be at least 0."),
        (selecting.set_style("size", "40"), "“size” must be at most 3"),
        (labels.find_clusters("0"), "“resolution” must be above 0"),
        (cards.set_method(0, "nothing"), "There is no method “nothing”."),
    ],
)
def test_refusals_are_in_our_own_words(user, command, message):
    assert user.attempt(command).notice.startswith(message)


def test_a_bug_is_logged_and_its_text_is_not_shown(counts, monkeypatch, caplog):
    def broken(*arguments, **options):
        raise ValueError("operands could not be broadcast, in /srv/private")

    monkeypatch.setattr("sciviz_dash.queries.findings.cluster", broken)
    counts.attempt(labels.find_clusters(0.123))
    assert counts.notice.startswith("Sorry") and "/srv/private" in caplog.text
    caplog.get_records("call").clear()


@pytest.mark.slow
def test_overlapping_classes_drawn_apart_get_no_tick(user, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(900, 8)), columns=[f"CD{at}" for at in range(1, 9)])
    frame["label"] = np.tile(["rested", "active"], 450)
    frame["CD1"] += 2.2 * (frame["label"] == "active")
    user.upload(data.saved(frame, tmp_path / "overlap.csv"))
    blind = judgement(user.context, user.state.cards[1])
    assert (blind.tone, blind.grade) == ("good", "The separation holds up")
    user.do(cards.use_published_methods(True))
    published = judgement(user.context, user.state.cards[1])
    assert (published.tone, published.grade) == ("mixed", "Draws more than holds up")
    assert published.supported and "when their labels are hidden" in published.words
