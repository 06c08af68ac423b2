import threading
import time

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import procrustes
from selenium.webdriver import ActionChains, Keys

import sciviz_dash as sv
from sciviz_dash.dataset import examples
from sciviz_dash.queries import data as queries
from sciviz_dash.session.incoming import Incoming
from tests import data


def around(points, margin=0.05):
    (left, bottom), (right, top) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def test_the_opening_screen_has_four_pictures_and_fits_without_scrolling(page):
    assert [len(page.points(card)) for card in range(4)] == [700] * 4
    bars = [trace for trace in page.traces("scores") if trace["type"] == "bar"]
    assert [bar["name"] for bar in bars] == ["ssPCA", "supCPM", "HSS-LDA", "tPCA"]
    assert all(len(bar["x"]) == 3 and None not in bar["x"] for bar in bars)
    for card, bar in enumerate(bars):
        assert f"test accuracy {bar['x'][0]:.0%}" in page.text(f"#verdict-{card}")
    assert "guessing gives 20%" in page.text("#labels-verdict")
    assert sum(len(trace["x"]) for trace in page.traces("details-plot")) == 700
    assert len(page.annotations("details-plot")) == 5
    assert sum(len(trace["x"]) for trace in page.traces("stored-plot")) == 700
    scrolling = """return [document.documentElement, ...document.querySelectorAll("aside, .side")]
        .filter((part) => part.scrollHeight > part.clientHeight).map((part) => part.className)"""
    assert page.js(scrolling) == []
    fetched = page.js("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert fetched and all(name.startswith("http://127.0.0.1:") for name in fetched)

    adata = examples.blood_cells()
    spaces = sv.preprocess(adata).spaces
    n_leading = spaces.reduced.shape[1]
    model = sv.SSPCA(lam=0.9, label_term="confusion", placing="blind", n_leading=n_leading)
    expected = model.fit_transform(spaces.wide, adata.obs["lineage"].cat.codes)
    names = [name for trace in page.traces("plot-0") for name in trace["text"]]
    expected = expected[adata.obs_names.get_indexer(names)]
    expected = expected @ orthogonal_procrustes(expected, page.points(0))[0]
    np.testing.assert_allclose(
        page.points(0), expected / np.sqrt(expected.var(axis=0).sum()), atol=1e-3
    )
    # Each class has its colour on the canvas, where Plotly's axes put its middle.
    for trace in page.traces("plot-1"):
        cells = np.column_stack([trace["x"], trace["y"]])
        middle = cells[np.linalg.norm(cells - np.median(cells, axis=0), axis=1).argmin()]
        [[*drawn, alpha]] = page.colours_at("plot-1", [middle])
        assert drawn == pytest.approx(list(bytes.fromhex(trace["colour"][1:])), abs=4)
        assert alpha > 190

    bars = [t for t in page.press("All scores").traces("details-plot") if t["type"] == "bar"]
    assert all(len(bar["x"]) == 13 and None not in bar["x"] for bar in bars)
    assert [any(bar["hatch"]) for bar in bars] == [True, True, True, False]


def test_every_slider_moves_its_picture_while_it_is_held(page):
    sliders = [(0, "Label weight λ", 0.2), (1, "Label weight w", 0.2), (1, "Near focus d", 0.8)]
    sliders += [(1, "Group gap C", 0.8), (3, "Graph weight γ", 0.75), (3, "Sparsity β", 0.8)]
    sliders += [(3, f"ζ {scale}", 0.1 if scale == 1 else 0.95) for scale in range(1, 9)]
    for card, name, fraction in sliders:
        before, other = page.points(card), page.points(2)
        page.hold_slider(name, fraction, f"#card-{card}")
        page.until(lambda: np.abs(page.points(card) - before).max() > 1e-3, 30)  # noqa: B023
        assert not page.all(f"#verdict-{card} button")[0].is_displayed()
        page.let_go()
        after = page.points(card)
        assert all(np.corrcoef(before[:, axis], after[:, axis])[0, 1] > 0.5 for axis in (0, 1)), (
            name
        )
        np.testing.assert_array_equal(page.points(2), other)


def test_cells_glide_through_a_drag_and_settle_on_the_exact_picture(page):
    exact = page.type("Label weight λ, typed", 0).points(0)
    start = page.press("Undo").points(0)
    record = """window.steps = []; const [raster] = sciviz.allRasters(arguments[0]);
        const { draw } = raster;
        raster.draw = function (...given) {
          steps.push([...raster.layers[0].places.slice(0, 100)]); draw.apply(raster, given) }"""
    page.js(record, page.one("#plot-0"))
    page.hold_slider("Label weight λ", 0)
    page.until(lambda: procrustes(page.points(0), exact)[2] < 1e-4, 20)
    assert not any(name.is_displayed() for name in page.all("#plot-0 .annotation"))
    np.testing.assert_array_equal(page.let_go().points(0), exact)
    assert np.abs(exact - start).max() > 0.3
    assert all(name.is_displayed() for name in page.all("#plot-0 .annotation"))
    # However slow the machine, no frame takes the cells the whole way.
    steps = np.array(page.js("return steps"))
    assert len(steps) > 4
    assert np.abs(np.diff(steps, axis=0)).max() < 0.85 * np.ptp(steps, axis=0).max()


def test_the_theme_follows_the_system_in_plots_and_legend_alike(page):
    page.choose("Labels", "cell type").use_theme("dark")
    page.until(lambda: page.js("return sciviz.allRasters()[0].looks.paper") == "#1a1e26", 20)
    traces = {trace["name"]: trace["colour"] for trace in page.settle().traces("plot-0")}
    for entry in page.all("#legend .entry"):
        swatch, name = entry.find_elements("css selector", ".swatch, .name")
        red, green, blue = bytes.fromhex(traces[name.text][1:])
        assert (
            swatch.value_of_css_property("background-color") == f"rgba({red}, {green}, {blue}, 1)"
        )
        assert 0.21 * red + 0.72 * green + 0.07 * blue > 80
    assert "#1a1e26" not in page.press("Export").download("HTML").read_text("utf-8")


def test_one_large_plot_keeps_the_others_as_live_thumbnails(page):
    # The plot of a card that has its controls beside it.
    small = page.one("#plot-3").size["width"]
    page.press("One large plot", "#card-1").press("NK", "#legend")
    assert page.one("#plot-1").size["width"] > 1.7 * small > 3 * page.one("#plot-3").size["width"]
    assert len(page.lit(3)) == 31 and page.annotations("plot-3") == []
    assert page.press("tPCA", "#card-3").one("#plot-3").size["width"] > 1.7 * small
    assert page.key(Keys.ESCAPE).one("#plot-3").size["width"] == small
    page.press("Show as a card")
    assert page.chosen("Embedding") == "X_umap" and not page.all("#stored")[0].is_displayed()


def test_a_zoom_moves_the_cells_with_the_axes_and_is_exported(page):
    [trace] = [trace for trace in page.traces("plot-1") if trace["name"] == "B cell"]
    cells = np.column_stack([trace["x"], trace["y"]])
    before = page.hover_at("plot-1", *cells.mean(axis=0))
    page.js("document.querySelector('#plot-1 [data-title=\"Zoom\"]').click()")
    page.lasso("plot-1", around(cells, 0.1)[::2])
    assert np.abs(np.subtract(page.pixel("plot-1", *cells.mean(axis=0)), before)).max() > 20
    assert page.colours_at("plot-1", cells)[:, 3].min() > 150
    ranges = page.js("return sciviz.allRasters(document.getElementById('plot-1'))[0].ranges")
    points = page.points(1)
    n_outside = np.count_nonzero(((points < ranges[:2]) | (points > ranges[2:])).any(axis=1))
    assert n_outside > 100
    exported = page.press("Export").download("SVG of supCPM")
    assert f"{n_outside} cells lie outside" in exported.read_text("utf-8")


def test_classes_can_be_recoloured_and_a_gene_keeps_their_names(page):
    page.press("Edit labels").press("Colour of NK")
    choose = """const picker = document.getElementById("colour-picker");
        picker.value = "#123456"; picker.dispatchEvent(new Event("change"))"""
    page.js(choose)
    page.settle().press("Move NK up")
    assert [name.text for name in page.all("#legend .name")][2:4] == ["NK", "B cell"]
    [named] = [trace for trace in page.traces("plot-3") if trace["colour"] == "#123456"]
    assert named["name"] == "NK" and len(named["x"]) == 31
    names = page.press("Close").annotations("plot-1")
    page.type("Find a gene or marker", "LYZ")
    assert page.annotations("plot-1") == names and len(names) == 5
    assert len({trace["colour"] for trace in page.traces("plot-1")}) > 30


@pytest.mark.every_engine
def test_typed_values_arrow_keys_undo_and_refusals(page):
    first = page.points(1)
    page.type("Label weight w, typed", 0.2)
    typed = page.points(1)
    assert np.abs(typed - first).max() > 0.01
    page.input("Label weight w").send_keys(Keys.RIGHT)
    page.settle().key(Keys.RIGHT)
    assert page.input("Label weight w, typed").get_attribute("value") == "0.22"
    page.key(Keys.LEFT).key(Keys.LEFT)
    np.testing.assert_array_equal(page.points(1), typed)
    page.type("Label weight w, typed", "7")
    assert "Label weight w must be a number from 0 to 0.95" in page.text(".toast.error")
    assert page.input("Label weight w, typed").get_attribute("value") == "0.2"
    for _ in range(5):
        page.press("Undo")
    np.testing.assert_array_equal(page.points(1), first)
    assert page.input("Label weight w").get_attribute("value") == "70"
    np.testing.assert_array_equal(page.press("Redo").points(1), typed)


def test_a_lasso_lights_the_same_cells_everywhere_and_survives_a_slider(page, tmp_path):
    page.upload(data.saved(data.table(1800), tmp_path / "panel.csv"))
    assert "1,800 cells × 6 features · 3 groups" in page.text("#summary")
    traces = {trace["name"]: trace for trace in page.traces("plot-1")}
    place = {name: np.column_stack([trace["x"], trace["y"]]) for name, trace in traces.items()}
    page.lasso("plot-1", around(place["B"]))
    b_cells = {f"c{at}" for at in range(0, 1800, 3)}
    assert [page.lit(card) for card in range(4)] == [b_cells] * 4
    page.hold_slider("Label weight w", 0.1).let_go()
    assert [page.lit(card) for card in range(4)] == [b_cells] * 4
    page.press("Undo").lasso("plot-1", around(place["T"]), shift=True)
    assert "1,200 cells" in page.text("#selection") and "50%" in page.text("#selection")
    page.lasso("plot-1", around(place["T"]), alt=True)
    assert page.lit(0) == b_cells
    page.key(Keys.ESCAPE)
    assert page.lit(1) == set()
    page.hover_at("plot-1", *place["NK"][0])
    page.js("document.querySelector('#plot-1 [data-title=\"Box Select\"]').click()")
    page.lasso("plot-1", around(place["NK"])[::2])
    assert page.lit(3) == {f"c{at}" for at in range(1, 1800, 3)}


@pytest.mark.every_engine
def test_hover_names_the_cell(page):
    trace = page.traces("plot-0")[0]
    at = int(np.argmax(trace["x"]))
    page.hover_at("plot-0", trace["x"][at], trace["y"][at])
    assert page.text("#plot-0 .hovertext") == trace["text"][at] + trace["name"]


def test_a_click_on_the_elbow_curve_shows_that_size(page):
    page.choose("Examples", "Cytometry panel")
    before, [curve, _] = page.points(2), page.traces("elbow-2")
    assert any("levels off" in note.split(", ") for note in page.annotations("elbow-2"))
    page.click_at("elbow-2", curve["x"][7], curve["y"][7])
    assert page.traces("elbow-2")[1]["x"] == [9]
    assert page.text("#panel-2").startswith("9 markers: ")
    assert np.abs(page.points(2) - before).max() > 0.01
    for metric in ("Silhouette", "Pixel entropy", "Pixel density"):
        page.choose("Separation score", metric)
        assert page.traces("elbow-2")[0]["y"] != curve["y"]
        curve = page.traces("elbow-2")[0]


def test_a_bad_file_is_named_and_the_work_stays(page, tmp_path):
    before = page.points(0)
    whole = data.saved(data.counts(), tmp_path / "whole.h5ad").read_bytes()
    (tmp_path / "cut.h5ad").write_bytes(whole[: len(whole) // 2])
    page.upload(tmp_path / "cut.h5ad")
    assert "cut.h5ad" in page.text(".toast.error") and str(tmp_path) not in page.text(".toast")
    np.testing.assert_array_equal(page.points(0), before)
    (tmp_path / "ambiguous.csv").write_text(
        "CD3;CD4;label\n"
        + "".join(f"1,{400 + at};2,{100 + at * at % 97};{'ab'[at % 2]}\n" for at in range(40))
    )
    page.upload(tmp_path / "ambiguous.csv").press("Decimal: ,", ".toast")
    assert "40 cells × 2 features" in page.text("#summary")


def test_the_review_changes_steps_and_filters(page, tmp_path):
    adata = data.counts()
    adata.layers["logged"] = adata.X.log1p()
    page.upload(data.saved(adata, tmp_path / "counts.h5ad"))
    assert "Normalise to 10,000 counts a cell" in page.text("#features")
    page.press("Review and change").type("Fewest counts a cell", 200)
    kept = int((adata.X.sum(axis=1) >= 200).sum())
    assert len(page.points(0)) == kept < 300 and len(page.all(".histogram .bars")) == 3
    assert f"Left out {300 - kept} cells under 200 counts" in page.text("#features")
    page.type("Fewest counts a cell", 10**6)
    assert "0 remain" in page.text(".toast.error") and len(page.points(0)) == kept
    page.choose("Input", "Layer logged")
    assert page.chosen("Kind of values") == "Log values" and "Normalise" not in page.text(
        "#features"
    )
    page.type("Use only these", "ms4a1, GENE10, GENE20").press("GENE20", ".drawer")
    assert "Use 2 of 240 features" in page.text("#features")
    page.press("Close").choose("Labels", "donor")
    assert {trace["name"] for trace in page.traces("plot-3")} == {"d0", "d1", "d2", "d3"}


@pytest.mark.every_engine
def test_cards_come_and_go_and_show_3d_gates_and_stored_embeddings(page):
    page.press("supCPM", "#methods").press("HSS-LDA", "#methods")
    assert sum(card.is_displayed() for card in page.all(".card")) == 2
    page.choose("Compare with", "From the file").choose("Compare with", "Two features")
    stored = examples.blood_cells().obsm["X_umap"][:, 0]
    assert np.corrcoef(np.sort(page.points(2)[:, 0]), np.sort(stored))[0, 1] > 0.99999
    page.type("Across", "cd79a").type("Up", "NKG7")
    cd79a = examples.blood_cells()[:, "CD79A"].X.toarray().ravel()
    np.testing.assert_allclose(np.sort(page.points(3)[:, 0]), np.sort(cd79a))
    page.press("More settings", "#card-0").press("Three dimensions")
    assert sum(len(trace["z"]) for trace in page.traces("plot-0")) == 700
    page.choose("Colour this card by", "phase").press("Close")
    assert {trace["name"] for trace in page.traces("plot-0")} == {"G1", "S", "G2M"}
    assert len(page.traces("plot-1")) == 5 and "Coloured by phase" in page.text("#about-0")
    assert len(page.press("B cell", "#legend").lit(0)) == 95
    size, width = page.traces("plot-1")[0]["size"], np.ptp(page.points(1)[:, 0])
    page.press("Appearance").type("Point size, typed", 2).choose("A plot for each", "phase")
    assert page.traces("plot-1")[0]["size"] == pytest.approx(2 * size, abs=0.11)
    assert set(page.annotations("plot-1")) == {"G1", "S", "G2M"}
    assert np.ptp(page.points(1)[:, 0]) > 1.5 * width


_PLACES = """const [raster] = sciviz.allRasters(document.getElementById("plot-0"));
const { glplot, dataScale } = raster.plot._fullLayout.scene._scene;
const { model, view, projection } = glplot.cameraParams;
const corners = [raster.canvas, glplot.canvas].map((canvas) => canvas.getBoundingClientRect());
const arrays = [raster.layers[0].places, raster.rest.positions[0], raster.layers[0].ranks];
return [...[...arrays, dataScale, model, view, projection].map((a) => Array.from(a)), ...corners]"""


def in_the_scene(page):
    """Where the first card's cells are on screen, and where Plotly's own matrices put them."""
    places, cells, ranks, scale, *matrices, ours, theirs = page.js(_PLACES)
    model, view, projection = np.reshape(matrices, (3, 4, 4))
    cells = np.reshape(cells, (-1, 3)) * scale
    x, y, _, depth = (np.c_[cells, np.ones(len(cells))] @ model @ view @ projection).T
    expected = np.c_[1 + x / depth, 1 - y / depth] / 2 * (theirs["width"], theirs["height"])
    drawn = np.reshape(places, (-1, 2)) + np.array([ours["x"], ours["y"]])
    return drawn, expected + np.array([theirs["x"], theirs["y"]]), np.corrcoef(ranks, depth)[0, 1]


def test_3d_cells_lie_where_plotly_would_put_them_and_glide(page):
    page.press("More settings", "#card-0").press("Three dimensions").press("Close")
    seen = []

    def agrees():
        drawn, expected, with_depth = in_the_scene(page)
        has_moved = not seen or np.abs(drawn - seen[-1]).max() > 10
        if has_moved and np.abs(drawn - expected).max() < 1.5 and with_depth < -0.99:
            seen.append(drawn)
            return True

    page.until(agrees, 20)
    x, y = seen[0].mean(axis=0)
    time.sleep(0.5)  # Plotly holds a new scene still for this long.
    for control in 0, 0, 2:  # two turns, then a pan
        page.mouse("Moved", x, y, button="none")
        page.mouse("Pressed", x, y, buttons=1, modifiers=control)
        for step in range(1, 9):
            page.mouse("Moved", x + 5 * step, y + 2 * step, buttons=1, modifiers=control)
        page.mouse("Released", x + 40, y + 16, modifiers=control)
        page.settle().until(agrees, 20)
    page.mouse("Wheel", x, y, deltaX=0, deltaY=-120, button="none")
    page.settle().until(agrees, 20)

    named = page.js("return sciviz.allRasters(document.getElementById('plot-0'))[0].notes")
    assert {"B cell", "NK"} < {placed["note"]["words"] for placed in named}
    for clicks in 1, 2:
        page.mouse("Pressed", x, y, buttons=1, clickCount=clicks)
        page.mouse("Released", x, y, clickCount=clicks)
    page.settle().until(agrees, 20)
    np.testing.assert_allclose(seen[-1], seen[0], atol=1)

    page.hold_slider("Label weight λ", 0.1)
    page.until(lambda: np.abs(in_the_scene(page)[0] - seen[-1]).max() > 10, 20)
    page.let_go().until(agrees, 20)
    page.press("Present").until(agrees, 20)

    middle = seen[-1][np.linalg.norm(seen[-1] - np.median(seen[-1], axis=0), axis=1).argmin()]
    page.mouse("Moved", *middle, button="none")
    page.until(lambda: page.text(".cell-label"), 20)
    page.press("Undo").press("Undo")
    assert page.colours_at("plot-0", page.points(0)[::50])[:, 3].all()


def test_a_large_file_is_previewed_then_drawn_and_selected_whole(page, tmp_path, monkeypatch):
    frame = data.table(60_000)
    frame.loc[:2, "CD1"] = 500
    previewed = threading.Event()
    preprocess = queries.preprocess

    def after_the_preview(*arguments, cells, **options):
        if cells is None:
            previewed.wait(120)
        return preprocess(*arguments, cells=cells, **options)

    monkeypatch.setattr(queries, "preprocess", after_the_preview)
    page.all("#picker")[0].send_keys(str(data.saved(frame, tmp_path / "large.csv")))
    page.until(lambda: "Preview on 1,000 of 60,000 cells" in page.text("#status-3"), 100)
    page.until(lambda: sum(len(trace["x"]) for trace in page.traces("plot-3")) == 1000, 100)
    page.until(lambda: page.js("return document.getElementById('page').inert"), 20)
    previewed.set()
    assert "Preview" not in page.settle().text("#app")
    page.press("HSS-LDA", "#methods").press("supCPM", "#methods").press("tPCA", "#methods")
    page.choose("Method of card 1", "Two features").choose("Across", "CD1").choose("Up", "CD2")
    assert len(page.points(0)) == 60_000 and page.text("#plot-0 .outliers") == "3 outside"
    page.lasso("plot-0", [(3, -3), (8, -3), (8, 3), (3, 3)])
    inside = frame.CD1.between(3, 8) & frame.CD2.between(-3, 3)
    assert len(page.lit(0) ^ set(frame.cell_id[inside])) < 60
    page.press("3 outside")
    assert page.colours_at("plot-0", frame.loc[:2, ["CD1", "CD2"]].to_numpy())[:, 3].all()

    page.lasso("details-plot", [(-0.04, -0.04), (1.04, -0.04), (1.04, 1.04), (-0.04, 1.04)])
    assert page.text("#selection .total") == "20,000 cells"
    exported = page.press("Export").download("Coordinates and labels")
    assert len(exported.read_text().splitlines()) == 60_001


@pytest.fixture
def half_uploaded(page, tmp_path, monkeypatch):
    """A large file whose upload stops after its first piece, until the event is set."""
    rng = np.random.default_rng(0)
    kinds = np.repeat(["first", "second", "rare", "third"], [12_000, 9_000, 10, 3_000])
    adata = AnnData(rng.normal(size=(len(kinds), 540)).astype("f4"))
    adata.obs["cell type"] = pd.Categorical(kinds)
    adata.X[:, :4] += 6 * pd.get_dummies(kinds).to_numpy()
    resumed = threading.Event()
    write = Incoming.write

    def held(incoming, offset, piece):
        if offset:
            resumed.wait(120)
        return write(incoming, offset, piece)

    monkeypatch.setattr(Incoming, "write", held)
    page.press("B cell", "#legend")
    page.all("#picker")[0].send_keys(str(data.saved(adata, tmp_path / "large.h5ad")))
    page.until(lambda: "of 24,010 cells" in page.text("#status-3"), 100)
    yield resumed
    resumed.set()


def test_an_h5ad_file_is_previewed_while_it_is_uploaded(page, half_uploaded):
    assert "Uploading large.h5ad" in page.text(".uploading")
    assert "rare" in page.text("#legend")
    page.until(lambda: 900 < sum(len(trace["x"]) for trace in page.traces("plot-3")) <= 1000, 100)
    half_uploaded.set()
    page.until(lambda: "24,010 cells ×" in page.text("#summary"), 100)
    assert "Preview" not in page.settle().text("#app")
    assert len(page.points(3)) == 24_010


def test_cancelling_a_previewed_upload_brings_back_the_work(page, half_uploaded):
    page.until(lambda: page.js("return document.getElementById('page').inert"), 20)
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    page.all(".uploading button")[0].click()
    page.until(lambda: "700 cells" in page.text("#summary"), 100)
    assert "Preview" not in page.settle().text("#app")
    assert len(page.points(3)) == 700
    assert page.text("#selection .total") == "95 cells"
    assert page.press("NK", "#legend").text("#selection .total") == "31 cells"


def test_an_idle_page_readies_its_sliders_and_never_uses_pictures_of_other_settings(page):
    def readied():
        """The picture that the γ slider holds for a move to the right."""
        script = """const [, drag] = [...sciviz.sliders.drags].find(([track]) =>
              track.textContent === "Graph weight γ") ?? [];
            if (!sciviz.sliders.ready || !drag?.current || drag.solved.size < 3) return null;
            return drag.solved.get(Math.max(...drag.solved.keys())).picture.positions[0].join()"""
        return page.until(lambda: page.js(script), 60)

    before = readied()
    page.press("B cell", "#legend")
    assert readied() == before
    page.type("Sparsity β, typed", 0.5)
    assert readied() != before
    page.press("Undo")
    assert readied() == before


def test_a_slider_seized_while_data_opens_shows_that_datas_value(page, monkeypatch, tmp_path):
    seized = threading.Event()
    preprocess = queries.preprocess

    def once_seized(*arguments, **options):
        seized.wait(60)
        return preprocess(*arguments, **options)

    monkeypatch.setattr(queries, "preprocess", once_seized)
    path = data.saved(data.table(173), tmp_path / "slow.csv")
    page.all("#picker")[0].send_keys(str(path))
    page.until(lambda: "Opening" in page.text("#messages"), 20)
    page.hold_slider("Label weight λ", 0.7)
    seized.set()
    page.until(lambda: len(page.points(0)) == 173, 60)
    page.until(lambda: page.input("Label weight λ, typed").get_attribute("value") == "0.9", 20)
    assert not page.let_go().text(".toast.error")
