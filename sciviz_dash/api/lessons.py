"""`sv.share_lesson`: a lesson as one file."""

import os
from pathlib import Path

from sciviz_dash.api import arguments
from sciviz_dash.api.arguments import Destination
from sciviz_dash.api.driver import Driver
from sciviz_dash.api.part import Part
from sciviz_dash.errors import UserError
from sciviz_dash.exports.share.lesson import write_lesson
from sciviz_dash.session import lessons
from sciviz_dash.session.disk import atomically


def share_lesson(lesson: str | os.PathLike[str], path: Destination) -> None:
    """Write a lesson as one HTML file, which a class can open without any set-up.

    Parameters
    ----------
    lesson
        The name of a built-in lesson's file, such as "1-tour", or the path of your own .toml file.
    path
        A file that ends in .html.
    """
    driver = Driver()
    target = Part(driver)._destination(path, ".html")
    given = Path(lesson).expanduser()
    if given.suffix != ".toml":
        built_in = lessons.load()
        chosen = built_in[arguments.one_of(str(lesson), built_in, "lesson")]
    elif given.is_file():
        chosen = lessons.load(given.parent)[given.stem]
    else:
        raise UserError(f"There is no file {given}.")
    with atomically(target) as temporary:
        write_lesson(driver.results(), temporary, chosen)
