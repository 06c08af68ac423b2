"""Which release brought which convention.

Releases 0.1 and 0.2 stored labels by position alone, so their work is read as they read it. Later
work has its cells' ids, and so a further change to a reader needs no line here.
"""

from typing import Literal, get_args

Convention = Literal[
    "pipeline folders",
    "companion tables",
    "table layouts",
    "cytometry channels",
    "values decide the steps",
    "modalities",
    "fields of view",
    "lists of R objects",
    "marked compensation",
    "genes named like antibodies",
    "merged cells",
    "classes as people count",
    "series of conditions",
]

# The values of the reading option `conventions`, oldest first. "basic" is release 0.1.
Release = Literal["basic", "0.2", "all"]
RELEASES: tuple[Release, ...] = get_args(Release)

BROUGHT_BY: dict[Convention, Release] = {
    # One copy of each sample, named after its folder; h5mu and R files; peaks.bed.
    "pipeline folders": "0.2",
    # Label tables and sample sheets that come with the data.
    "companion tables": "0.2",
    # Long tables, gene symbols, positions, and rows that are not cells.
    "table layouts": "0.2",
    # Channels that are annotations, spellings of markers, and $COMP without names.
    "cytometry channels": "0.2",
    # Each file is compensated and transformed only if its values need it.
    "values decide the steps": "0.2",
    # Antibodies, spike-ins and controls, by their names.
    "modalities": "0.2",
    # A column `fov` is no feature, even where there are no positions.
    "fields of view": "all",
    # Each object in a list is a sample.
    "lists of R objects": "all",
    # Channels named as compensated, and values that have lost their detector's steps.
    "marked compensation": "all",
    # The worm's adt-1 is a gene.
    "genes named like antibodies": "all",
    # A workbook's merged cell holds for each of its rows.
    "merged cells": "all",
    # Levels that were only sorted letter by letter put "Type 2" before "Type 10".
    "classes as people count": "all",
    # A column of times or doses is the condition, and so parts each donor into samples.
    "series of conditions": "all",
}


def includes(release: str | None, convention: Convention) -> bool:
    """Tell whether a release reads files by a convention. None stands for this release."""
    order: tuple[str, ...] = RELEASES
    return order.index(release or "all") >= order.index(BROUGHT_BY[convention])
