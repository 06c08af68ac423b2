"""One server, and one browser of each engine, do for all tests. Each test is a new user.

A test runs in Chromium. One that is marked `every_engine` also runs in Firefox and WebKit.
"""

import os
import threading

import flask
import pytest

from sciviz_dash.session.registry import Registry
from sciviz_dash.web import serving
from sciviz_dash.web.app import create_app
from tests.browser import engines
from tests.browser.page import ECONOMIES, Page

_LASTING_PATHS = ("/assets/", "/_dash-component-suites/")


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


def _app_with_lasting_files(*arguments):
    """Make the app, and let browsers keep its scripts and styles, which no test changes.

    Asking whether each of them has changed takes a fifth of the time of a visit.
    """
    app = create_app(*arguments)

    @app.server.after_request
    def let_it_be_kept(response):
        if response.status_code == 200 and flask.request.path.startswith(_LASTING_PATHS):
            response.headers["Cache-Control"] = "max-age=86400"
        return response

    return app


@pytest.fixture(scope="session")
def dashboard(served):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(serving, "create_app", _app_with_lasting_files)
        dashboard = serving.Dashboard(served, port=0)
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
