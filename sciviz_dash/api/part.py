"""What every part of a work's interface is built on."""

import os
from pathlib import Path

import pandas as pd

from sciviz_dash.api import notebook
from sciviz_dash.api.arguments import Destination
from sciviz_dash.api.driver import Driver
from sciviz_dash.errors import UserError
from sciviz_dash.session.subjects import ExhibitRequest


class Part:
    """The methods of a work are written in parts, one for each of the page's concerns."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def _destination(self, path: Destination, *suffixes: str) -> Path:
        """Check where a result is to go, before any time is spent on it."""
        target = Path(path if isinstance(path, os.PathLike) else str(path)).expanduser()
        if target.suffix.lower() not in suffixes:
            raise UserError(f"The name of this file must end in {' or '.join(suffixes)}.")
        if not target.parent.is_dir():
            raise UserError(f"There is no folder {target.parent}.")
        inputs = map(self._driver.workspace.uploads.users_path, self._driver.state.files)
        if target.exists() and any(own and own.exists() and target.samefile(own) for own in inputs):
            raise UserError(f"{target} is an input, and would be overwritten. Choose another name.")
        return target

    def _with_plots(self, table: pd.DataFrame, *requests: ExhibitRequest) -> pd.DataFrame:
        return notebook.with_plots(table, self._driver.context, requests)
