import gc
from pathlib import Path

import pytest

REFERENCE_DATA = Path(__file__).resolve().parents[2] / "shared"


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the libraries and the tests themselves, which stay to the end, from the collector.

    Going through them takes a third of a second, and the app collects whenever it closes a file.
    """
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which is not part of the repository."""
    if not (REFERENCE_DATA / "reference.json").exists():
        pytest.skip("the reference data is not on this machine")
    return REFERENCE_DATA


@pytest.fixture(scope="session", autouse=True)
def own_storage(tmp_path_factory):
    """No test may touch what the user has stored."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCIVIZ_STORAGE", str(tmp_path_factory.mktemp("default storage")))
        yield


@pytest.fixture(autouse=True)
def no_unexpected_failure(caplog):
    """The app survives a bug by logging it; a test must not."""
    yield
    failures = [r for r in caplog.get_records("call") if r.name.startswith("sciviz_dash")]
    assert [record.exc_info for record in failures] == []


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    """Shared by all tests, as by all users of a server, so that samples are fitted once."""
    from sciviz_dash.runtime.jobs import Runtime

    return Runtime(computed=tmp_path_factory.mktemp("computed"))


@pytest.fixture
def registry(tmp_path, runtime):
    from sciviz_dash.session.registry import Registry

    registry = Registry(tmp_path / "storage", runtime=runtime)
    yield registry
    registry.close()


@pytest.fixture
def user(registry):
    from tests.user import User

    return User(registry)


@pytest.fixture
def counts(user, tmp_path):
    """A user who has opened counts of three clear types, from four donors."""
    from tests import data

    return user.upload(data.saved(data.counts(), tmp_path / "counts.h5ad"))


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few hundred cells behave as an atlas does: in many blocks, on disk."""
    from sciviz_dash.io import sizing
    from sciviz_dash.methods.on_disk import matrix

    monkeypatch.setattr(sizing, "MOST_VALUES_IN_MEMORY", 0)
    monkeypatch.setattr(matrix, "VALUES_IN_A_BLOCK", 20_000)
    monkeypatch.setattr(matrix, "MOST_VALUES_LOADED", 30_000)
