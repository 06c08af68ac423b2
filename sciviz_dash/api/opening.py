"""`sv.open`: files, an AnnData or a saved workspace, as a `Work`."""

from collections.abc import Mapping
from typing import Any

from sciviz_dash.api.driver import Driver, Progress
from sciviz_dash.api.files import Given, OneOrMore
from sciviz_dash.api.starting import start
from sciviz_dash.api.work import Work
from sciviz_dash.steps.recipe import Recipe


def open(
    data: OneOrMore | None = None,
    *,
    sample_sheet: Given | None = None,
    label_table: Given | None = None,
    label: str | None = None,
    steps: Mapping[str, Any] | Recipe | None = None,
    example: str | None = None,
    quiet: bool = False,
    progress: Progress | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Work:
    """Open data exactly as the page does when it is dropped there.

    Parameters
    ----------
    data
        A file, a folder or a list of them; an AnnData or a DataFrame, of which a copy is taken; or
        a saved `.sciviz` file. Several unlabelled samples of genes open clustered, and corrected
        for batch if their design shows that to be safe.
    sample_sheet, label_table
        A table about the samples, and one about the cells: each a path or a DataFrame.
    label
        The column of classes, in place of the guess.
    steps
        Settings in place of those that are guessed, such as `{"kind": "logged"}`, or a recipe.
    example
        Instead of data, one of the page's examples, such as "blood" or "study".
    quiet
        Whether to keep the messages in `work.messages` without printing them.
    progress
        Called with a fraction and a few words during long work.
    scheduler
        The address of a Dask cluster, for auto-tune and for the passes over a large file. Its
        workers must see that file and the storage folder under the same paths.
    **options
        Reading options, as for `sv.read`.

    Returns
    -------
    The `Work`: the whole analysis, which can do all that the page can.

    Raises
    ------
    UserError
        If the files cannot be opened. A `ReadError` has the `choices` that would settle it.
    """
    driver = Driver(quiet=quiet, progress=progress, scheduler=scheduler)
    tables = {"sample_sheet": sample_sheet, "label_table": label_table}
    start(driver, data, **tables, label=label, steps=steps, example=example, **options)
    return Work(driver)
