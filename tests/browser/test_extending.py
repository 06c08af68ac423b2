import numpy as np

from sciviz_dash import methods
from sciviz_dash.methods import catalogue
from tests.documented import install_step
from tests.test_docs import blocks


def test_a_method_added_as_the_docs_say_needs_no_ui_code(page, tmp_path, monkeypatch):
    module, entry = blocks("add-a-method.md", "python")
    (tmp_path / "isomap.py").write_text(module)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    monkeypatch.setattr(catalogue, "METHODS", dict(catalogue.METHODS))
    exec(entry, vars(catalogue))

    before = page.press("Appearance").press("Close").choose("Method of card 1", "Isomap").points(0)
    page.hold_slider("Neighbours", 0.9).let_go()
    assert before.shape == (700, 2) and np.abs(page.points(0) - before).max() > 0.01
    assert (
        "test accuracy" in page.text("#verdict-0") and page.traces("scores")[0]["name"] == "Isomap"
    )
    [curve] = page.choose("More details", "Spectrum").traces("details-plot")
    assert curve["name"] == "Spectrum" and curve["y"] == sorted(curve["y"], reverse=True)
    assert '"isomap"' in page.press("Export").download("Python script").read_text()


def test_a_step_added_as_the_docs_say_needs_no_ui_code(page, tmp_path, monkeypatch):
    install_step(tmp_path, monkeypatch)
    before = page.points(0)
    page.press("Review and change").press("Leave out ribosomal genes")
    assert "ribosomal" in page.text("#features") and np.abs(page.points(0) - before).max() > 1e-3
    assert "no_ribosomal=True" in page.press("Export").download("Python script").read_text()
