"""A card as a Python script, and the function that such a script calls."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from pprint import pformat

import pandas as pd

from sciviz_dash.errors import UserError
from sciviz_dash.queries.data import dataset, features
from sciviz_dash.queries.pictures import picture
from sciviz_dash.queries.views import UNCHECKED, File, View
from sciviz_dash.runtime.solver import Solver
from sciviz_dash.session import migrations
from sciviz_dash.session.disk import digest_of
from sciviz_dash.session.document import FORMAT

_SCRIPT = '''"""Reproduces a SciViz Dash picture.

Run it beside the original files: python PATH/TO/sciviz-dash/start.py THIS_FILE.py
"""

import sciviz_dash as sv

# Labels and chosen cells appear as compressed text, with one entry for each cell of the file.
view = {view}

coordinates = sv.reproduce(view, folder=".")
coordinates.to_csv("coordinates.csv")
'''


def script(view: View) -> str:
    """Users' text enters only through `pformat`, so it stays text."""
    fields = view.but(second_file=None).model_dump(mode="json", exclude_defaults=True)
    fields = {"format": FORMAT, **fields, "settings": view.values}
    return _SCRIPT.format(view=pformat(fields, width=96, sort_dicts=False, compact=True))


def reproduce(view: Mapping[str, object], folder: str | Path = ".") -> pd.DataFrame:
    """The coordinates of an exported view, from the original files in `folder`."""
    fields = json.loads(json.dumps(view))
    version = fields.pop("format", 1)
    if version > FORMAT:
        raise UserError("This script is from a newer SciViz Dash. Upgrade to run it.")
    for older in range(version, FORMAT):
        migrations.VIEWS[older](fields)
    parsed = View.model_validate_json(json.dumps(fields))

    @cache
    def original(file: File) -> Path:
        path = Path(folder, *file.folder, file.name)
        if not path.is_file():
            raise UserError(f"There is no file {path}.")
        if file.digest not in (UNCHECKED, digest_of(path, afresh=True)):
            raise UserError(
                f"{path} is not the original file: its content has changed, so labels could land "
                "on the wrong cells. Use the original, or open this one and export a new script."
            )
        return path

    solver = Solver(original)
    found = solver.need(picture(parsed))
    names = solver.need(dataset(parsed.data.source)).adata.obs_names
    cells = names[solver.need(features(parsed.data)).rows].rename("cell")
    return pd.DataFrame(found.coordinates, cells, found.axis_names)
