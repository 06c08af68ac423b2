"""One browser and one server do for all tests. Each test is a new user, with a new cookie."""

import threading

import pytest

from sciviz_dash.session.registry import Registry
from sciviz_dash.web.serving import Dashboard
from tests.browser.page import Page


def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def served(tmp_path_factory, runtime):
    return Registry(tmp_path_factory.mktemp("storage"), runtime=runtime)


@pytest.fixture(scope="session")
def dashboard(served):
    dashboard = Dashboard(served, port=0)
    threading.Thread(target=dashboard.run, kwargs={"browser": False}, daemon=True).start()
    yield dashboard
    dashboard.stop()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    # Compositing through a simulated GPU would take a third of the time.
    page = Page(tmp_path_factory.mktemp("downloads"), "disable-gpu-compositing")
    yield page
    page.driver.quit()


@pytest.fixture
def browser(chromium, served, tmp_path):
    (tmp_path / "downloads").mkdir()
    chromium.download_to(tmp_path / "downloads")
    yield chromium
    chromium.forget_everything()
    served.close()


@pytest.fixture
def page(browser, dashboard):
    """The opening screen. Every test that uses it also checks the browser's console."""
    yield browser.visit(dashboard.url)
    assert [error for error in browser.errors() if "ERR_INTERNET_DISCONNECTED" not in error] == []
