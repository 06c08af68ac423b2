"""One server, and one browser of each engine, do for all tests. Each test is a new user.

A test runs in Chromium. One that is marked `every_engine` also runs in Firefox and WebKit.
"""

import os
import threading

import pytest

from sciviz_dash.session.registry import Registry
from sciviz_dash.web.serving import Dashboard
from tests.browser import engines
from tests.browser.page import ECONOMIES, Page


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_engine"):
        metafunc.parametrize("engine", ["chromium", *engines.PROGRAMS])


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    # With an engine's tests in one stretch, few of the test processes have to start it.
    items.sort(key=_other_engine_of)


def _other_engine_of(item):
    engine = item.callspec.params.get("engine") if hasattr(item, "callspec") else None
    return engine if engine in engines.PROGRAMS else ""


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
    page = Page(tmp_path_factory.mktemp("downloads"), *ECONOMIES)
    yield page
    page.driver.quit()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with engines.opened("firefox", tmp_path_factory.mktemp("firefox")) as page:
        yield page


@pytest.fixture(scope="session")
def webkit(tmp_path_factory):
    with engines.opened("webkit", tmp_path_factory.mktemp("webkit")) as page:
        yield page


@pytest.fixture
def engine():
    return "chromium"


@pytest.fixture
def browser(engine, request, served, tmp_path):
    if missing := engines.missing_for(engine):
        # Debian has them all. Other systems may not, but CI must never pass without them.
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"{engine} needs {' and '.join(missing)}")
    page = request.getfixturevalue(engine)
    (tmp_path / "downloads").mkdir()
    page.download_to(tmp_path / "downloads")
    yield page
    page.forget_everything()
    served.close()


@pytest.fixture
def page(browser, dashboard):
    """The opening screen. Every test that uses it also checks the browser's console."""
    yield browser.visit(dashboard.url)
    assert [error for error in browser.errors() if "ERR_INTERNET_DISCONNECTED" not in error] == []
