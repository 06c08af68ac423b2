from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference results, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference.json").exists():
        pytest.skip("the reference data is not on this machine")
    return folder
