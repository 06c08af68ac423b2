"""The figure's panels: what they keep, what reaches them, and the report."""

import base64
import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from sciviz_dash.basis.looks import Colouring
from sciviz_dash.exports import exporting
from sciviz_dash.exports.exporting import export_figure, export_report
from sciviz_dash.exports.figure import all_exhibits
from sciviz_dash.exports.outdated import outdated_panels
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import Source
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import cards, figure, gating, labels, navigation, selecting, works
from sciviz_dash.session.commands import data as data_commands
from sciviz_dash.session.commands import study as study_commands
from sciviz_dash.session.document import Document
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.explore.plots import card_chart
from sciviz_dash.web.figure import listing
from tests import data
from tests.app.test_exports import words

TPCA = ask_for("picture", card=3)


def add(user, *subjects):
    return user.do(figure.add_to_figure(subjects))


def panels(user):
    return all_exhibits(user.context)


def on_screen(user, card=3):
    context = user.context
    return card_chart(context, user.state.card(card), context.need(picture(context.views[card])))


def filled(command, value):
    return Command(command.json.replace('{"blank":true}', json.dumps(value)))


@pytest.fixture
def study(user, tmp_path):
    adata = data.counts(720)
    adata.obs["condition"] = np.where(np.arange(720) < 360, "<i>ctrl</i>", "stim")
    adata.obs["sample"] = adata.obs["donor"].astype(str) + adata.obs["condition"]
    return user.upload(data.saved(adata, tmp_path / "<b>study.h5ad"))


def test_a_panel_keeps_its_look_while_the_card_moves_on(counts):
    before = on_screen(counts).marks[0].positions
    add(counts, TPCA).do(selecting.colour_by_feature("MS4A1"))
    add(counts.do(filled(on_screen(counts).on_zoom, [-1, 0, -2, 2])), TPCA)
    counts.select("NK").do(data_commands.re_embed(), cards.set_3d(3, True))
    add(counts.do(filled(on_screen(counts).on_zoom, [0, 2, 1])), TPCA)
    counts.do(data_commands.use_all_cells(), cards.set_method(3, "pca"))
    plain, zoomed, turned = panels(counts)
    np.testing.assert_array_equal(plain.chart.marks[0].positions, before)
    assert [plain.title, plain.legend.title, zoomed.legend.title] == ["tPCA", "cell_type", "MS4A1"]
    assert zoomed.chart.x.span == (-1, 0) != plain.chart.x.span
    assert turned.chart.eye == (0, 2, 1) and turned.chart.marks[0].positions.shape == (100, 3)


def test_a_zoom_that_the_screen_has_lost_does_not_come_back_in_a_panel(counts):
    counts.do(filled(on_screen(counts).on_zoom, [-1, 0, -2, 2]))
    counts.do(cards.set_method(3, "pca")).do(works.undo())
    [panel] = panels(add(counts, TPCA))
    assert panel.chart.x.span != (-1, 0)


def test_names_colours_and_merges_reach_a_panel_but_other_labels_do_not(study):
    add(study, TPCA).do(navigation.go_to("compare"), study_commands.choose_class("NK"))
    add(study, ask_for("changes")).do(labels.rename_class(study.class_id("NK"), "Killer"))
    study.do(labels.recolour_class(study.class_id("B"), "#123456"))
    cells, volcano = panels(study)
    assert cells.legend.names == ("B", "Killer", "T") and cells.legend.colours[0] == "#123456"
    assert cells.legend.title == "cell_type" and volcano.title.startswith("Killer:")
    study.do(labels.rename_class(study.class_id("Killer"), "T"))
    assert panels(study)[1].title.startswith("T:")

    edited = study.state.labels.name
    add(study.do(labels.use_column("cell_type")), TPCA).do(labels.use_own_labels(edited))
    study.do(labels.show_class(study.class_id("B"), False), labels.use_column("donor"))
    cells, _, original = panels(study)
    assert cells.legend.names == ("B", "T") and len(cells.legend.codes) == 720
    assert original.legend.names == data.TYPES


def test_a_gates_new_name_reaches_its_panels(user, tmp_path):
    user.upload(data.saved(data.table(), tmp_path / "panel.csv")).do(
        cards.set_method(0, "features")
    )
    lasso = filled(on_screen(user, 0).on_lasso, [[3, -9], [20, -9], [20, 20], [3, 20]])
    add(user.do(lasso, labels.name_selection("High")), ask_for("picture", card=0))
    user.do(gating.rename_gate(1, "Bright"))
    assert any(note.words.startswith("Bright") for note in panels(user)[0].chart.notes)
    assert {"Gates", "Bright", "50"} <= set(Read(user.export(export_report())).texts)


def test_the_sheet_is_arranged_undone_saved_and_previewed_as_exported(counts):
    add(counts, TPCA, ask_for("elbow", card=2), ask_for("scores"))
    counts.do(figure.move_subfigure(2, -1), figure.remove_subfigure(3))
    counts.do(figure.set_subfigure(1, "title", "Mine"), figure.set_sheet("width", "89"))
    assert "at least 50" in counts.attempt(figure.set_sheet("width", "3")).notice
    counts.do(figure.remove_subfigure(1), works.undo())
    counts.upload(counts.export(exporting.export_workspace()))
    assert [panel.title for panel in panels(counts)] == ["Elbow curve", "Mine"]

    shown = counts.do(navigation.go_to("figure")).settle().text("tile-0")
    preview = Image.open(BytesIO(base64.b64decode(re.search(r'base64,([^"]+)', shown)[1])))
    exported = Image.open(counts.export(export_figure("png")))
    assert exported.width == int(89 / 25.4 * 600) and "89 × " in shown
    small = [
        np.array(image.convert("L").resize((200, 120)), float) for image in (preview, exported)
    ]
    assert np.corrcoef(small[0].ravel(), small[1].ravel())[0, 1] > 0.95


def test_a_panel_that_cannot_be_drawn_says_why_and_stops_the_export(counts):
    add(counts.do(labels.use_column(None)), TPCA, ask_for("picture", card=1))
    assert "Cannot be drawn" in counts.do(navigation.go_to("figure")).settle().text("tile-2")
    assert "Panel b cannot be drawn" in counts.attempt(export_figure("pdf")).notice


@pytest.mark.slow
def test_every_tiles_chart_is_printed_without_advice_for_the_screen(study):
    for task in ("samples", "types", "compare"):
        charts = listing.on_screen(study.do(navigation.go_to(task)).context)
        assert len(charts) > 1
        add(study, *(request for _, request in charts))
    add(study, ask_for("held_out", card=3), ask_for("class_map", card=3), ask_for("all_scores"))
    printed = words(study.do(figure.set_sheet("captions", True)).export(export_figure("svg")))
    assert "1 / (1 + CSM)" in printed and "Cells with the" in printed
    assert not re.search("Click|[Pp]oint at|enlarge|Export has|Cannot be drawn", printed)
    assert panels(study)[-2].legend.names == data.TYPES
    assert "Scaled mean" in study.export(export_figure("html")).read_text("utf-8")


def test_rings_are_explained_even_without_captions_or_else_left_out(user, tmp_path):
    noise = data.table(240)
    noise["label"] = np.random.default_rng(0).permutation(noise["label"])
    user.upload(data.saved(noise, tmp_path / "noise.csv")).do(cards.use_published_methods(True))
    add(user, ask_for("picture", card=1))
    svg = user.export(export_figure("svg"))
    assert "Ringed groups" in words(svg) and "stroke-dasharray" in svg.read_text("utf-8")
    user.do(figure.set_sheet("rings", False), figure.set_sheet("captions", True))
    svg = user.export(export_figure("svg"))
    assert "Ringed" not in words(svg) and "stroke-dasharray" not in svg.read_text("utf-8")


def test_a_link_keeps_a_zoom(user):
    user.do(filled(on_screen(user).on_zoom, [-1, 0, -2, 2]))
    _, link = user.do(exporting.make_link()).deliveries[-1]
    user.do(works.open_source(Source(sample="cycle")), works.open_link(link))
    assert on_screen(user).x.span == (-1, 0) and on_screen(user, 0).x.span is None


def test_matplotlib_stays_out_of_the_launch():
    code = "import sys, sciviz_dash.web.app; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


class Read(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = set()
        self.addresses = []
        self.texts = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text.strip())


def test_the_report_stands_alone_and_users_text_stays_text(study):
    name = "<script>alert(1)</script>"
    study.do(labels.rename_class(study.class_id("B"), name), navigation.go_to("types"))
    add(study, ask_for("class_picture")).do(figure.set_subfigure(1, "title", "<u>Mine"))
    report = Read(study.export(export_report()))
    assert not report.tags & {"script", "i", "u", "iframe"} and "img" in report.tags
    assert all(address.startswith("data:") for address in report.addresses)
    headings = {
        "Figure",
        "Samples",
        "Cell types",
        "Comparison",
        ("Can the pictures be trusted?"),
        "Methods",
    }
    assert headings | {name, "d0<i>ctrl</i>", "240", "Quick UMAP (panel a)"} <= set(report.texts)
    prose = " ".join(report.texts)
    assert all(
        part in prose for part in ("<u>Mine", "Test accuracy", "propeller", "720 cells were")
    )


def outdated(user):
    ids = user.context.need(outdated_panels(user.state.source, user.state))
    return "".join("abcdef"[at] for at, own in enumerate(user.state.subfigures) if own.id in ids)


def assert_same_volcano(first, second):
    np.testing.assert_array_equal(first.chart.marks[0].positions, second.chart.marks[0].positions)


@pytest.mark.parametrize("chosen", ["NK", None], ids=["chosen", "shown at first"])
def test_a_panel_of_one_class_never_turns_into_anothers(study, chosen):
    study.do(navigation.go_to("compare"), *[study_commands.choose_class(chosen)] * bool(chosen))
    before, gene = panels(add(study, ask_for("changes"), ask_for("levels")))
    name = before.title.partition(":")[0]
    study.do(labels.unlabel_class(study.class_id(name)))
    assert [panel.title for panel in panels(study)] == [before.title, gene.title]
    assert_same_volcano(panels(study)[0], before)
    assert outdated(study) == "ab"
    assert (
        f"{name} is no longer among the labels" in study.attempt(figure.update_subfigure(1)).notice
    )
    assert outdated(study.do(navigation.dismiss(), works.undo())) == ""


def test_an_update_that_would_lose_a_test_leaves_the_panel_as_it_was(study):
    add(study.do(navigation.go_to("compare")), ask_for("changes", class_name="NK"))
    depths = np.asarray(data.counts(720).X.sum(axis=1))
    study.do(study_commands.set_limit("min_counts", f"{np.quantile(depths, 0.93):.0f}"))
    before = study.state.subfigures
    assert "NK was not tested" in study.attempt(figure.update_subfigure(1)).notice
    assert study.state.subfigures == before


def test_a_panel_keeps_its_gene_when_another_becomes_the_surest(study):
    study.do(navigation.go_to("compare"), study_commands.choose_class("NK"))
    [before] = panels(add(study, ask_for("levels")))
    study.do(study_commands.set_fact("condition", "d0stim", "<i>ctrl</i>"))
    study.do(study_commands.set_fact("condition", "d0<i>ctrl</i>", "stim"))
    assert panels(study)[0].title == before.title
    assert before.title not in dict(listing.on_screen(study.context))


@pytest.mark.parametrize("chosen", ["NK", None])
def test_a_panel_saved_by_the_name_of_its_class_keeps_that_class(study, chosen):
    study.do(navigation.go_to("compare"), *[study_commands.choose_class(chosen)] * bool(chosen))
    state = json.loads(study.state.model_dump_json())
    [before] = panels(add(study, ask_for("changes")))
    old = {"id": 1, "subject": {"kind": "tile", "tile": "changes"}, "state": state}
    old["screen"] = {"task": "compare", "compared_class": chosen}
    stored = {"format": 2, "state": state | {"subfigures": [old]}}
    [panel] = Document.parse(json.dumps(stored).encode()).state.subfigures
    panel = panel.but(basis=study.state.subfigures[0].basis)
    study.workspace.history.commit(study.state.but(subfigures=[panel]))
    class_id = study.reload().class_id(before.title.partition(":")[0])
    study.do(labels.rename_class(class_id, "Mine"), labels.unlabel_class(class_id))
    assert panels(study)[0].title.startswith("Mine:")
    assert_same_volcano(panels(study)[0], before)
    assert "no longer among the labels" in study.attempt(figure.update_subfigure(1)).notice


def test_a_rename_reaches_what_is_coloured_or_split_by_the_column(counts):
    counts.do(cards.colour_card(3, Colouring(kind="column", name="cell_type")))
    add(counts.do(labels.use_column("donor"), selecting.set_style("split_by", "cell_type")), TPCA)
    counts.do(labels.use_column("cell_type"))
    counts.do(labels.rename_class(counts.class_id("NK"), "Killer"))
    counts.do(labels.recolour_class(counts.class_id("T"), "#123456"))
    counts.do(labels.rename_class(counts.class_id("B"), "T"))
    merged = counts.class_id("T")
    counts.do(labels.use_column("donor"))
    for chart in (on_screen(counts), panels(counts)[0].chart):
        groups = chart.marks[0].groups
        assert dict(zip(groups.names, np.bincount(groups.codes), strict=True)) == {
            "Killer": 100,
            "T": 200,
        }
        assert groups.colours[groups.names.index("T")] == "#123456"
        assert {note.words for note in chart.notes} == {"Killer", "T"}
    counts.do(selecting.select_classes("cell_type", (merged,)))
    assert on_screen(counts).marks[0].selected.sum() == 200


def test_a_panel_is_out_of_date_only_if_it_would_now_look_different(study):
    add(study, ask_for("picture", card=0))
    add(study.do(navigation.go_to("compare")), ask_for("composition"))
    add(study.do(labels.use_column("condition")), TPCA).do(labels.use_column("cell_type"))
    assert outdated(study.do(study_commands.set_limit("min_genes", "1"))) == ""
    assert outdated(study.do(data_commands.set_step("n_pcs", "5"))) == "a"
    assert "Update a" in study.do(navigation.go_to("figure")).settle().text("tile-2")
    assert outdated(study.do(figure.update_subfigure(1))) == ""

    # A new design reaches the comparison at once, but not labels that were made of the old one.
    study.do(study_commands.set_fact("condition", "d0stim", "<i>ctrl</i>"))
    assert "c" in outdated(study) and "b" not in outdated(study)
    study.do(figure.update_subfigure(3))
    assert sorted(np.bincount(panels(study)[2].legend.codes)) == [270, 450]
    assert outdated(study.do(study_commands.set_limit("min_counts", "300"))) == "abc"


def test_the_reports_tables_count_the_cells_of_the_figure(counts):
    add(counts.do(labels.show_class(counts.class_id("B"), False)), TPCA)
    texts = Read(counts.do(labels.show_all_classes()).export(export_report())).texts
    assert "50.0%" in texts and "33.3%" not in texts and "B" not in texts
    texts = Read(add(counts, TPCA).export(export_report())).texts
    classes = texts[texts.index("Cell types") :]
    order = ["The cells of panel a", "50.0%", "The cells of panel b", "33.3%"]
    assert sorted(order, key=classes.index) == order
