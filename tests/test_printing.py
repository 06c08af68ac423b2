"""Charts on a sheet, judged from the files themselves and from Matplotlib's own measures."""

import re
import xml.etree.ElementTree as ElementTree
from dataclasses import replace
from io import BytesIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from sciviz_dash.analysis.contrast import contrast
from sciviz_dash.charts import colours, placing, plotly_json, scatter, study
from sciviz_dash.charts.exhibit import Exhibit
from sciviz_dash.charts.printing import lettering, marks
from sciviz_dash.charts.printing.sheet import Part, print_sheet
from sciviz_dash.charts.sheet import Sheet
from sciviz_dash.charts.spec import Axis, Bars, Cells, Chart, Heatmap, categories, short
from sciviz_dash.dataset.labels import palette
from tests.test_study import cells_of, study_of

LONG = [f"Tissue-resident memory CD8 T cell, state {number}" for number in range(32)]


def cloud(names=("B", "NK", "T"), n=600, title="Cells"):
    codes = np.arange(n) % len(names)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n, 2)) + rng.uniform(0, 20, (len(names), 2))[codes]
    groups = colours.Groups("Type", codes, tuple(names), palette(len(names)))
    return Exhibit(title, "A caption.", scatter.plane([Cells(points, groups, 4)]), groups)


def shaded(title):
    cells = cloud().chart.marks[0]
    groups = colours.by_values(title, cells.positions[:, 0])
    return Exhibit("Shaded", "", scatter.plane([replace(cells, groups=groups)]), groups)


def printed(*exhibits, kind="svg", **sheet):
    parts = [part if isinstance(part, Part) else Part(lambda _, e=part: e) for part in exhibits]
    return print_sheet(parts, Sheet(**sheet), kind, 100)


def texts(made):
    nodes = ElementTree.fromstring(made.content).iter()
    return [node.text for node in nodes if node.tag.endswith("}text")]


@pytest.fixture
def drawn(monkeypatch):
    """Where each text and each plot of the last sheet lay, in points, as it was saved."""
    found = {}
    save = Figure.savefig

    def measuring(figure, *arguments, **options):
        written = []
        draw = Text.draw

        def noting(text, renderer):
            draw(text, renderer)
            if text.get_visible() and text.get_text().strip():
                written.append((text.get_text(), Text.get_window_extent(text, renderer)))

        with monkeypatch.context() as patch:
            patch.setattr(Text, "draw", noting)
            figure.canvas.draw()
        found.update(texts=written, sheet=figure.bbox.frozen())
        found["plots"] = [(axes.bbox.frozen(), axes.transData.frozen()) for axes in figure.axes]
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", measuring)
    return found


@pytest.mark.parametrize("width", [89, 183])
def test_every_format_has_the_exact_width_and_font(width):
    exhibits = (cloud(LONG), shaded("LYZ"))
    svg = printed(*exhibits, width=width, font=8).content.decode()
    points = pytest.approx(width / 25.4 * 72, abs=0.01)
    assert float(re.search(r'width="([\d.]+)pt"', svg)[1]) == points
    assert set(re.findall(r"font(?:-size)?: (?:\d00 )?([\d.]+)px", svg)) == {"7", "8", "9.5"}
    pdf = printed(*exhibits, kind="pdf", width=width).content
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == points
    png = Image.open(BytesIO(printed(*exhibits, kind="png", width=width).content))
    assert png.width == pytest.approx(width / 25.4 * 100, abs=1)


@pytest.mark.parametrize("width", [89, 183])
def test_32_long_names_are_whole_on_the_sheet_and_apart(drawn, width):
    cut = [short(name, 14) for name in LONG]
    bars = Chart([Bars(np.arange(32), np.ones(32), 0.8, "#123456")], categories(cut), Axis("%"))
    squares = Heatmap(np.eye(32, 5), None, np.eye(32, 5))
    heat = Chart([squares], categories(list("vwxyz")), categories(cut))
    printed(cloud(LONG), Exhibit("Bars", "", bars), Exhibit("Heat", "", heat), width=width)
    words = [text for text, _ in drawn["texts"]]
    assert [words.count(name) for name in LONG] == [3] * 32
    room = drawn["sheet"].padded(0.5)
    assert all(room.contains(*corner) for _, box in drawn["texts"] for corner in box.corners())
    boxes = [(text, box.padded(-0.3)) for text, box in drawn["texts"]]
    assert [(a, b) for (a, one), (b, two) in combinations(boxes, 2) if one.overlaps(two)] == []
    assert min(box.width for box, _ in drawn["plots"][:3]) > 70


def test_a_legend_is_shared_but_a_colour_bar_stays_by_its_own_panel(drawn):
    exhibits = (cloud(), shaded("LYZ"), cloud(), shaded("CD3E"))
    words = texts(printed(*exhibits))
    assert words.count("NK") == 1 and "Type (a, c)" in words
    places = dict(drawn["texts"])
    plots = [box for box, _ in drawn["plots"] if box.width > 50]
    for gene, plot in (("LYZ", plots[1]), ("CD3E", plots[3])):
        assert 0 < places[gene].x0 - plot.x1 < 15 and plot.y0 < places[gene].y0 < plot.y1
    assert texts(printed(*exhibits, shared_legends=False)).count("NK") == 2


def test_letters_titles_captions_and_sizes_follow_the_sheet(drawn):
    assert {"a", "b", "Cells"} <= set(texts(printed(cloud(), cloud()))) - {"A caption."}
    words = texts(printed(cloud(), cloud(), letters="upper", titles=False, captions=True))
    assert {"A", "A caption."} <= set(words) and not {"a", "Cells"} & set(words)
    printed(Part(lambda _: cloud(), 4, 45), Part(lambda _: cloud(), 2))
    wide, narrow = (box for box, _ in drawn["plots"])
    assert wide.width > 1.9 * narrow.width and wide.height == pytest.approx(45 / 25.4 * 72)


def test_no_name_lies_over_another_class(drawn):
    """A crescent, whose middle is where a second class lies."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(0.6, 5.7, 900)
    crescent = 3 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.3, (900, 2))
    points = np.vstack([crescent, rng.normal((-0.5, 0), 0.6, (600, 2))])
    codes = np.repeat([0, 1], [900, 600])
    groups = colours.Groups("Type", codes, ("Naive", "Memory"), palette(2))
    names = scatter.class_names(points, groups)
    printed(Exhibit("", "", scatter.plane([Cells(points, groups, 4)], names)), width=89)
    [(_, to_points)] = drawn["plots"]
    on_paper = to_points.transform(points)
    for code, name in enumerate(groups.names):
        assert dict(drawn["texts"])[name].count_contains(on_paper[codes != code]) <= 3


def test_many_cells_become_an_image_and_the_user_is_told():
    few = printed(cloud(n=3000))
    assert b"<image" not in few.content and few.notes == []
    many = printed(cloud(n=100_000), shaded("LYZ"))
    assert many.content.count(b"<image") == 1 and len(many.content) < 1e6 and "NK" in texts(many)
    assert "over 20,000 points in panel a," in many.notes[0]


def test_other_scripts_use_the_systems_fonts_or_are_named(monkeypatch):
    """Of Matplotlib's own fonts, STIX has the hiragana “no”, and none has the Chinese for cell."""
    monkeypatch.setattr(lettering, "_USUAL", ("DejaVu Sans",))
    monkeypatch.setattr(lettering, "_other_fonts", lambda: ["DejaVu Serif", "STIXGeneral"])
    made = printed(cloud(("の", "B")), kind="pdf")
    assert b"STIXGeneral" in made.content and made.notes == []
    made = printed(cloud(("B", "T 细胞")))
    assert "can draw “T 细胞”" in made.notes[0] and "T 细胞" in texts(made)


def test_a_3d_chart_is_printed_whole_however_near_its_eye():
    cells = cloud().chart.marks[0]
    solid = replace(cells, positions=np.c_[cells.positions, cells.positions[::-1, 0]])
    chart = scatter.plane([solid], axis_names="xyz")
    usual, near = (
        printed(Exhibit("", "", replace(chart, eye=(at, at, at))), kind="png") for at in (1.5, 0.5)
    )
    np.testing.assert_array_equal(*(Image.open(BytesIO(made.content)) for made in (usual, near)))


def font_sizes(made):
    return [
        float(size) for size in re.findall(rb"font(?:-size)?: (?:\d00 )?([\d.]+)px", made.content)
    ]


def test_a_panel_grows_rather_than_set_type_under_five_points():
    genes = [f"GENE{number}" for number in range(40)]
    squares = Heatmap(np.eye(40), None, np.eye(40))
    heat = Exhibit("", "", Chart([squares], categories(genes), categories(genes)))
    made = printed(Part(lambda _: heat, 2, 25), cloud())
    assert min(font_sizes(made)) >= 5 and "size of panel a was raised" in made.notes[0]
    assert [texts(made).count(gene) for gene in genes] == [2] * 40

    made = printed(heat, width=50)
    assert min(font_sizes(made)) >= 5 and "Only some of the names" in made.notes[0]
    assert (texts(made).count("GENE0"), texts(made).count("GENE1")) == (2, 1)


def test_the_memory_for_a_pdf_grows_with_its_panels_and_not_with_their_square(monkeypatch):
    areas = []
    start = RendererAgg.__init__

    def noting(renderer, width, height, dpi):
        areas.append(width * height * (dpi == 100))
        start(renderer, width, height, dpi)

    monkeypatch.setattr(RendererAgg, "__init__", noting)
    made = printed(*[cloud(n=21_000)] * 6, kind="pdf")
    assert 0 < sum(areas) < made.width * made.height * (100 / 25.4) ** 2


@pytest.mark.parametrize("solid", [False, True], ids=["flat", "3-D"])
def test_cells_as_an_image_lie_where_they_would_as_vectors(monkeypatch, solid):
    cells = cloud(n=3000).chart.marks[0]
    if solid:
        cells = replace(cells, positions=np.c_[cells.positions, cells.positions[::-1, 0]])
    exhibit = Exhibit("", "", scatter.plane([cells], axis_names="xyz"[: 2 + solid]))
    greys = []
    for most in (5000, 2000):
        monkeypatch.setattr(marks, "MOST_AS_VECTORS", most)
        image = Image.open(BytesIO(printed(exhibit, exhibit, kind="png").content))
        greys.append(np.ravel(image.convert("L")))
    assert np.corrcoef(*greys)[0, 1] > 0.99


def close_genes(seed):
    """Tests of genes, of which the surest crowd together."""
    rng = np.random.default_rng(seed)
    effects = np.r_[rng.normal(2.4, 0.3, 8), rng.normal(0, 0.4, 2000)]
    p = np.r_[10 ** -rng.uniform(11, 15, 8), rng.random(2000)]
    columns = {"effect": effects, "p_value": p, "p_adjusted": np.minimum(2000 * p, 1)}
    columns |= {"changed": p < 1e-9, "contamination": "", "few_cells": False, "by_chance": False}
    return pd.DataFrame(columns, [f"IFIT{at}" for at in range(2008)])


@pytest.mark.parametrize("seed", range(4))
def test_no_genes_name_lies_on_a_point_of_a_narrow_volcano(drawn, seed):
    tests = close_genes(seed)
    pair = contrast(study_of(cells_of(sample="abcd", condition="xxyy")))
    printed(Part(lambda _: Exhibit("", "", study.volcano(tests, "", pair)), 2), cloud())
    _, to_points = drawn["plots"][0]
    points = to_points.transform(np.c_[tests["effect"], -np.log10(tests["p_value"])])
    names = [box for words, box in drawn["texts"] if words.startswith("IFIT")]
    assert len(names) >= 6
    assert [box.padded(0.5).count_contains(points) for box in names] == [0] * len(names)


@pytest.mark.parametrize("seed", range(6))
def test_on_screen_a_name_is_among_its_own_cells_or_has_a_leader_to_one(seed):
    rng = np.random.default_rng(seed)
    codes = np.arange(3600) % 12
    points = rng.normal(size=(3600, 2)) + rng.uniform(0, 14, (12, 2))[codes]
    groups = colours.Groups("Type", codes, tuple(f"Type {at}" for at in range(12)), palette(12))
    chart = scatter.plane([Cells(points, groups, 4)], scatter.class_names(points, groups))
    names = placing.for_screen(chart, (300, 300)).notes
    per_pixel = np.ptp(points, axis=0).max() / 300
    assert len(names) >= 9
    for name in names:
        own = codes == groups.names.index(name.words)
        assert np.isclose(points[own], (name.x, name.y)).all(axis=1).any()
        apart = np.abs((points - (name.x, name.y)) / per_pixel - name.shift)
        gaps = (apart - scatter.half_size(name.words, name.size)).max(axis=1)
        assert np.sum(gaps[~own] < 0) <= max(2, np.sum(gaps[own] < 4) / 4)
        assert name.leader or np.mean(own[gaps < 10]) > 0.6


@pytest.mark.parametrize("strange", [{"marks": [object()]}, {"marks": [], "notes": [object()]}])
def test_an_unknown_mark_or_note_fails_in_both_renderers(strange):
    with pytest.raises(AssertionError, match="unreachable"):
        plotly_json.figure(Chart(**strange))
    with pytest.raises(AssertionError, match="unreachable"):
        printed(Exhibit("", "", Chart(**strange)))


@pytest.mark.parametrize("exhibit", [cloud(), shaded("LYZ")], ids=["classes", "values"])
def test_unselected_cells_look_alike_on_paper_and_in_an_interactive_file(exhibit):
    cells = replace(exhibit.chart.marks[0], selected=np.zeros(600, bool))
    chart = scatter.plane([cells])
    svg = printed(Exhibit("", "", chart)).content.decode()
    on_paper = set(re.findall(r"<use [^>]*fill: (#\w+); fill-opacity: ([\d.]+)", svg))
    inks = [trace["unselected"]["marker"] for trace in plotly_json.figure(chart)["data"]]
    assert on_paper == {(ink["color"], str(ink["opacity"])) for ink in inks}
    assert (len(on_paper) > 10) == bool(cells.groups.span)


def test_the_names_of_loadings_that_point_one_way_do_not_overlap(drawn):
    cells = cloud().chart.marks[0]
    loadings = np.array([(1, 0.3), (0.97, 0.32), (0.95, 0.27), (-0.5, 0.5)])
    arrows = scatter.loading_arrows(cells.positions, loadings, [f"CD{at}" for at in range(4)])
    printed(Exhibit("", "", scatter.plane([cells], arrows)), width=89)
    boxes = [box.padded(-0.3) for words, box in drawn["texts"] if words.startswith("CD")]
    assert len(boxes) == 4 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
