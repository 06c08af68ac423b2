"""`sv.reproduce`, which the scripts that releases 0.1 and 0.2 exported call."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import UNCHECKED, File, View
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session import migrations
from sciviz_dash.session.disk import digest_of
from sciviz_dash.session.document import FORMAT


def require_original(path: Path, digest: str | None) -> None:
    """Refuse a file that is missing, or whose SHA-256 does not start with these digits."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if digest and not digest_of(path, afresh=True).startswith(digest):
        raise not_the_original(path)


def not_the_original(path: Path) -> UserError:
    return UserError(
        f"{path} is not the original file: its content has changed, so labels could land "
        "on the wrong cells. Use the original, or open this one and export a new script."
    )


def reproduce(view: Mapping[str, object], folder: str | Path = ".") -> pd.DataFrame:
    """Draw the card of a script that release 0.1 or 0.2 exported.

    Parameters
    ----------
    view
        The card, as that script holds it.
    folder
        Where the original files are. One whose content has changed is refused.

    Returns
    -------
    The coordinates of each cell in use, by its id.
    """
    fields = json.loads(json.dumps(view))
    version = fields.pop("format", 1)
    if version > FORMAT:
        raise UserError("This script is from a newer SciViz Dash. Upgrade to run it.")
    for older in range(version, FORMAT):
        migrations.VIEWS[older](fields)
    parsed = View.model_validate_json(json.dumps(fields))

    @cache
    def original(file: File) -> Path:
        digest = None if file.digest == UNCHECKED else file.digest
        path = Path(folder, *file.folder, file.name)
        require_original(path, digest)
        return path

    solver = Solver(original)
    fitted = solver.need(picture(parsed))
    names = solver.need(dataset(parsed.data.source)).adata.obs_names
    cells = names[solver.need(features(parsed.data)).rows].rename("cell")
    return pd.DataFrame(fitted.coordinates, cells, fitted.axis_names)
