from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference.json").exists():
        pytest.skip("the reference data is not on this machine")
    return folder


@pytest.fixture(scope="session")
def caches():
    """Shared by all tests, as by all users of a server, so that samples are fitted once."""
    from sciviz_dash.workspace.cache import Caches

    return Caches()


@pytest.fixture
def registry(tmp_path, caches, caplog):
    from sciviz_dash.workspace.registry import Registry

    registry = Registry(tmp_path / "storage")
    registry.caches = caches
    yield registry
    # The app survives unexpected failures by logging them; a test must not.
    failures = [r for r in caplog.get_records("call") if r.name.startswith("sciviz_dash")]
    assert [record.exc_info for record in failures] == []


@pytest.fixture
def user(registry):
    from tests.user import User

    user = User(registry)
    yield user
    user.workspace.close()


def pytest_setup_options():
    from tests.browser.page import chrome_options

    return chrome_options()
