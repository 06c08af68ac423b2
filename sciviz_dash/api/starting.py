"""Opening data in a driver that has nothing open."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from sciviz_dash.api import arguments
from sciviz_dash.api.driver import Driver
from sciviz_dash.api.files import Given, OneOrMore
from sciviz_dash.dataset.examples import EXAMPLES
from sciviz_dash.errors import UserError
from sciviz_dash.queries.views import Companion, File, ReadOptions, Source
from sciviz_dash.session.commands.works import open_data
from sciviz_dash.steps.recipe import Recipe


def start(
    driver: Driver,
    data: OneOrMore | None = None,
    *,
    label: str | None = None,
    steps: Mapping[str, Any] | Recipe | None = None,
    example: str | None = None,
    **options: Any,
) -> None:
    """Open data, with the arguments of `sv.open`."""
    if (data is None) == (example is None):
        raise UserError("Give the data to open, or else an example.")
    if not isinstance(steps, Mapping | Recipe | None):
        raise UserError("Give the steps as a dict of settings, or as a recipe.")
    sample_sheet = options.pop("sample_sheet", None)
    label_table = options.pop("label_table", None)
    source = Source(sample=example and arguments.one_of(example, EXAMPLES, "example"))
    for name, value in options.items():
        option = arguments.one_of(name, ReadOptions.model_fields, "reading option")
        is_list = isinstance(getattr(source.options, option), tuple)
        source = source.read_with(option, arguments.several(value) if is_list else value)
    if data is not None:
        source = source.but(files=driver.files(data))
    if sample_sheet is not None:
        source = source.but(sample_sheet=_one_file(driver, sample_sheet))
    if label_table is not None:
        table = Companion(**dict(_one_file(driver, label_table))).but(join=source.options.join)
        source = source.but(label_table=table)
    column = None if label is None else str(label)
    driver.do(partial(open_data, source=source, label=column, steps=steps))


def _one_file(driver: Driver, table: Given) -> File:
    first, *others = driver.files(table)
    if others:
        raise UserError(f"A table must be one file, but {1 + len(others)} were given.")
    return first
