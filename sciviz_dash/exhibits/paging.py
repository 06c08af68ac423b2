"""Exhibits of more classes than can be read at once, which are shown a page at a time."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from sciviz_dash.exhibits.subject import Subject


@dataclass(frozen=True)
class Page:
    """The `rows` of a list that are shown. With several pages, this is one of the `titles`."""

    rows: np.ndarray
    titles: tuple[str, ...] = ()
    title: str = ""

    def titled(self, title: str) -> str:
        """Add to a chart's title that it has only some of the classes, if so."""
        return f"{title} ({self.title})" if self.title else title


class Paged(Subject):
    """An exhibit of one `page` of a long list of classes, counted from 1; or with None, of all."""

    page: int | None = Field(default=None, ge=1)

    def page_of(self, n_classes: int, most: int) -> Page:
        """Cut the list into even pages of at `most` so many. Past the end, the last one stands."""
        if self.page is None or n_classes <= most:
            return Page(np.arange(n_classes))
        pages = np.array_split(np.arange(n_classes), -(-n_classes // most))
        titles = tuple(f"{rows[0] + 1} to {rows[-1] + 1} of {n_classes}" for rows in pages)
        at = min(self.page, len(pages)) - 1
        return Page(pages[at], titles, titles[at])
