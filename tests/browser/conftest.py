import threading

import pytest

from sciviz_dash.ui.serving import Dashboard
from tests.browser.page import Page


@pytest.fixture
def dashboard(registry):
    dashboard = Dashboard(registry, port=0)
    threading.Thread(target=dashboard.run, kwargs={"browser": False}, daemon=True).start()
    yield dashboard
    dashboard.stop()


@pytest.fixture
def browser(dash_br, tmp_path):
    (tmp_path / "downloads").mkdir()
    return Page(tmp_path / "downloads", dash_br.driver)


@pytest.fixture
def page(browser, dashboard):
    """The opening screen. Every test that uses it also checks the browser's console."""
    yield browser.visit(dashboard.url)
    errors = browser.errors()
    browser.driver.get("about:blank")
    assert errors == []
