"""Python, the page's own orders and the page's exported script all lead to the same results."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from sciviz_dash.exports import exporting
from sciviz_dash.queries.pictures import picture
from sciviz_dash.session import suggesting
from sciviz_dash.session.commands import cards, cell_types, gating, labels, navigation, study, works
from sciviz_dash.session.commands.figure import add_to_figure
from sciviz_dash.session.subjects import ask_for
from sciviz_dash.web.explore.plots import card_chart
from tests import data
from tests.api import journeys
from tests.study_walk import filled

TABLES = ("samples", "abundance", "changes", "cells")
pytestmark = pytest.mark.slow


def donors_on_the_page(user, folder, donors_files):
    paths, truth = donors_files
    *files, sheet = (Path(shutil.copy(path, folder)) for path in paths)
    lists = folder / "markers.gmt"
    lists.write_text("\n".join("\t".join([n, "", *own]) for n, own in journeys.MARKERS.items()))
    user.upload(*files, sheet).do(study.apply_suggested_limits()).upload(lists)
    user.do(cell_types.accept_all(suggesting.sure_offers(user.context)))
    user.do(navigation.go_to("compare"), study.choose_class("Monocytes"))
    charts = [ask_for("picture", card=1), *map(ask_for, ("class_markers", "shares", "changes"))]
    user.do(add_to_figure(tuple(charts)))
    named = pd.Series(user.names, user.adata.obs_names).dropna()
    assert (truth[named.index[named == "Monocytes"]] == "Monocyte").mean() > 0.95


def tubes_on_the_page(user, folder, _):
    paths = data.blood_tubes(folder / "tubes")
    dropped = [user.workspace.uploads.add_path(path, ("tubes", path.parent.name)) for path in paths]
    user.do(
        works.open_files(tuple(dropped)),
    ).do(cards.set_method(0, "features"))
    for name, parent, x, y, corners in journeys.GATES:
        ids = {gate.name: gate.id for gate in user.state.gates}
        user.do(gating.enter_gate(ids.get(parent)))
        user.do(cards.set_parameter(0, "x", x), cards.set_parameter(0, "y", y))
        context = user.context
        chart = card_chart(context, context.state.card(0), context.need(picture(context.views[0])))
        user.do(filled(chart.on_lasso, corners)).do(labels.name_selection(name))
    user.do(gating.enter_gate(None), cards.set_method(0, "sspca"), gating.use_gates_as_labels())
    user.do(cards.set_parameter(2, "size", 3), gating.compare_gates())
    charts = [ask_for(name, card=2) for name in ("picture", "elbow", "loadings")]
    user.do(add_to_figure((*charts, ask_for("gates"))))


@pytest.mark.parametrize(
    ("name", "on_the_page"), [("donors", donors_on_the_page), ("tubes", tubes_on_the_page)]
)
def test_a_journey_gives_the_pages_numbers_and_figure(
    name, on_the_page, user, tmp_path, donors_files
):
    folder = tmp_path / "study"
    folder.mkdir()
    on_the_page(user, folder, donors_files)
    expected = {name: user.export(exporting.export_table(name)).read_text() for name in TABLES}
    figure = imread(user.export(exporting.export_figure("png")))
    assert pd.read_csv(user.export(exporting.export_table("abundance")))["changed"].any()

    root = Path(__file__).parents[2]
    code = f"import runpy, sys; sys.path[0] = {str(root)!r}; "
    code += f"runpy.run_path({journeys.__file__!r}, run_name='__main__')"
    imported = subprocess.check_output([sys.executable, "-c", code, name], cwd=folder, text=True)
    assert imported == "[]\n"
    for table in TABLES:
        assert (folder / "python" / f"{table}.csv").read_text() == expected[table], table
    np.testing.assert_array_equal(imread(folder / "python" / "figure.png"), figure)

    repeated = user.run_script(folder)["work"]
    for table in TABLES:
        assert (folder / "results" / f"{table}.csv").read_text() == expected[table], table
    assert (folder / "results" / "figure.pdf").read_bytes().startswith(b"%PDF")
    repeated.figure.save(tmp_path / "repeated.png")
    np.testing.assert_array_equal(imread(tmp_path / "repeated.png"), figure)
    scripts = (user.script_in(folder), folder / "python" / "script.py")
    steps = [re.findall(r"^work\..*", script.read_text("utf-8"), re.M) for script in scripts]
    assert steps[0] == steps[1] and len(steps[0]) > 10
