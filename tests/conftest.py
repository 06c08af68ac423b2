from pathlib import Path

import pytest

REFERENCE_DATA = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which is not part of the repository."""
    if not (REFERENCE_DATA / "reference.json").exists():
        pytest.skip("the reference data is not on this machine")
    return REFERENCE_DATA


@pytest.fixture(autouse=True)
def no_unexpected_failure(caplog):
    """The app survives a bug by logging it; a test must not."""
    yield
    failures = [r for r in caplog.get_records("call") if r.name.startswith("sciviz_dash")]
    assert [record.exc_info for record in failures] == []


@pytest.fixture(scope="session")
def runtime():
    """Shared by all tests, as by all users of a server, so that samples are fitted once."""
    from sciviz_dash.runtime.jobs import Runtime

    return Runtime()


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
