"""Exhibits: asking for them, storing them, and their independence of the page."""

import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from sciviz_dash.dataset.simulations import RESPONSE_GENES
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.catalogue import EXHIBITS
from sciviz_dash.exports import exporting
from sciviz_dash.exports.figure import all_exhibits
from sciviz_dash.exports.outdated import rests_on_work
from sciviz_dash.queries.views import Source
from sciviz_dash.session import turn
from sciviz_dash.session.command import Command
from sciviz_dash.session.commands import (
    cards,
    figure,
    labels,
    navigation,
    pathways,
    selecting,
    study,
    works,
)
from sciviz_dash.session.context import Context
from sciviz_dash.session.document import Document
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.subjects import ask_for, options_of, subject_for
from sciviz_dash.web import layout, tasks
from sciviz_dash.web.details import tabs
from sciviz_dash.web.tiles import Content, Tile
from tests import data
from tests.test_docs import ROOT, blocks


@pytest.fixture
def donors(user):
    return user.attempt(works.open_source(Source(sample="study"))).do(navigation.dismiss())


def add_buttons(user, region):
    quoted = re.findall(r'"data-command": ("\[\\"add_to_figure.*?\]")', user.text(region))
    return [Command(json.loads(text)) for text in quoted]


def test_the_ids_that_saved_figures_hold_stay():
    assert set(EXHIBITS) >= {
        *("picture", "class_picture", "scores", "all_scores", "tuning", "loadings", "elbow"),
        *("curve", "rs_plot", "class_map", "phase_one", "graph", "shuffled", "held_out", "gates"),
        *("selection_marker", "class_markers", "cell_cycle", "quality", "correction"),
        *("composition", "shares", "changes", "levels"),
        *("pathways", "pathway_genes", "pathway_scores"),
    }


def test_every_subject_is_stored_and_can_be_asked_for_again_on_a_fresh_screen(donors):
    name = donors.state.labels.classes[1]
    donors.do(pathways.paste_gene_list(" ".join(RESPONSE_GENES)))
    donors.select(name).do(cards.fit_on_class(3, donors.state.labels.column, donors.class_id(name)))
    donors.do(selecting.set_style("size", 2), selecting.colour_by_feature("IFI6"))
    donors.do(navigation.zoom(3, donors.context.frame_of(3), (-1, 0, -2, 2)))
    donors.do(navigation.enlarge(3, "loadings"), study.choose_class(name))
    donors.do(navigation.set_screen("versus", donors.state.labels.ids[0]))
    context = donors.context
    subjects = [subject_for(context, ask_for(exhibit)) for exhibit in EXHIBITS.keys() - {"curve"}]
    panels = [figure.new_subfigure(context, subject) for subject in subjects]

    later = donors.do(cards.set_method(3, "pca"), selecting.set_style("size", 1)).state
    fresh = Context(later, Screen(), context.results)
    for panel in panels:
        stored = Document(state=later.but(subfigures=[panel])).model_dump_json()
        assert Document.parse(stored.encode()).state.subfigures == (panel,)
        options = json.loads(json.dumps(options_of(fresh, panel.subject)))
        assert subject_for(fresh, ask_for(panel.subject.exhibit, **options)) == panel.subject


def test_a_request_takes_names_as_a_person_writes_them(counts):
    context = counts.context
    subject = subject_for(context, ask_for("picture", card="supcpm", colouring="ms4a1"))
    assert (subject.card, subject.colouring.name) == (counts.state.card(1), "MS4A1")
    assert subject_for(context, ask_for("elbow")).card.method == "hsslda"
    assert subject_for(context, ask_for("class_picture", marked="NK")).marked == counts.class_id(
        "NK"
    )
    assert options_of(context, subject_for(context, ask_for("picture"))) == {"card": "sspca"}


@pytest.mark.parametrize(
    ("exhibit", "options", "words"),
    [
        ("volcano", {}, "no exhibit “volcano”. There are: picture"),
        ("changes", {"gene": "X"}, "no option “gene”. It takes: class_name, feature"),
        ("changes", {"class_name": "Bee"}, "no group “Bee” here. There are: B, NK, T"),
        ("elbow", {"card": "tpca"}, "tPCA has no “elbow”"),
        ("picture", {"colouring": "MS4A"}, "Did you mean MS4A1"),
        ("picture", {"card": 9}, "no card 9"),
        ("loadings", {"most": 0}, "“most” must be at least 1"),
        ("selection_marker", {"feature": "MS4A"}, "Did you mean MS4A1"),
        ("class_markers", {"genes": ["MS4A1", "Nope"]}, "no feature “Nope”"),
    ],
)
def test_a_wrong_request_says_what_there_is(counts, exhibit, options, words):
    with pytest.raises(UserError, match=words):
        subject_for(counts.context, ask_for(exhibit, **options))


def test_a_panel_rests_on_the_work_until_the_work_would_draw_it_otherwise(counts):
    [panel] = counts.do(figure.add_to_figure((ask_for("picture", card=3),))).state.subfigures
    assert rests_on_work(counts.do(study.choose_conditions("a", "b")).context, panel)
    assert not rests_on_work(counts.do(labels.use_column("donor")).context, panel)


def test_renaming_and_moving_tiles_breaks_no_saved_figure(donors, monkeypatch):
    donors.do(navigation.go_to("compare")).settle()
    for region in tasks.tile_regions():
        donors.do(*add_buttons(donors, region))
    before = donors.export(exporting.export_figure("png")).read_bytes()
    saved = donors.export(exporting.export_workspace())
    assert len(donors.state.subfigures) == 4

    tiles = reversed(tasks.TILES["compare"].values())
    renamed = {
        f"new-{at}": Tile("New", tile.content)
        for at, tile in enumerate(tiles)
        if isinstance(tile, Tile)
    }
    monkeypatch.setitem(tasks.TILES, "compare", {})
    monkeypatch.setitem(tasks.TILES, "samples", renamed)
    donors.do(works.open_source(Source(sample="noise"))).upload(saved)
    assert donors.export(exporting.export_figure("png")).read_bytes() == before


def test_a_seventh_tile_of_a_new_exhibit_needs_only_what_the_docs_say(donors, monkeypatch):
    exhibit_file, tile_file, entry = blocks("architecture.md", "python")
    names = {"__name__": __name__}
    exec(exhibit_file + tile_file, names)
    monkeypatch.setitem(EXHIBITS, "class_sizes", names["ClassSizes"])
    monkeypatch.setitem(tasks.TILES, "compare", dict(tasks.TILES["compare"]))
    exec(entry, vars(tasks) | {"sizes": SimpleNamespace(**names)})

    donors.do(navigation.go_to("compare")).settle()
    assert "tile-6" in layout.layout() and "Small classes" in donors.text("tile-6")
    donors.do(*add_buttons(donors, "tile-6")).upload(donors.export(exporting.export_workspace()))
    [panel] = all_exhibits(donors.context)
    assert panel.chart.marks[0].heights.sum() == len(donors.features.rows)


def test_a_tile_among_the_details_needs_one_entry_and_may_go_again(user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(tabs.DETAILS, "new", Tile("New", lambda context: Content(body="A new tile")))
        user.do(navigation.enlarge(None, "new")).settle()
        assert "A new tile" in user.text("details-body")
    assert tabs.current(user.context) == "rs"


def test_the_web_layer_declares_no_command():
    homes = {handler.function.__module__ for handler in turn._HANDLERS.values()}
    assert "sciviz_dash.session.commands.lassos" in homes
    assert [home for home in homes if home.startswith("sciviz_dash.web")] == []


_WITHOUT_DASH = """
import sys
from pathlib import Path
from sciviz_dash.exports.figure import save_figure
from sciviz_dash.exports.report import write_report
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session.context import Context
from sciviz_dash.session.document import Document

document = Document.parse(Path("work.json").read_bytes())
context = Context(document.state, document.screen, Solver(lambda file: Path(file.name)))
for name in ("a.pdf", "a.svg", "a.png"):
    save_figure(context, Path(name))
write_report(context, Path("a.html"))
sys.exit(" ".join({"dash", "flask", "plotly"} & set(sys.modules)) or None)
"""


@pytest.mark.slow
def test_the_figure_and_the_report_are_made_without_dash_as_the_page_makes_them(user, tmp_path):
    user.upload(data.saved(data.counts(), tmp_path / "counts.h5ad"))
    user.do(figure.add_to_figure((ask_for("picture", card="tpca"), ask_for("class_markers"))))
    (tmp_path / "work.json").write_text(Document(state=user.state).model_dump_json(), "utf-8")
    root = {"PYTHONPATH": str(ROOT)}
    subprocess.run(
        [sys.executable, "-c", _WITHOUT_DASH], cwd=tmp_path, env=os.environ | root, check=True
    )
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    for name, command in {
        "a.png": exporting.export_figure("png"),
        "a.html": exporting.export_report(),
    }.items():
        assert (tmp_path / name).read_bytes() == user.export(command).read_bytes()
