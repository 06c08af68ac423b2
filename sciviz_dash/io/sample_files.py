"""The files of one sample, and where they lie."""

import re
from dataclasses import dataclass, replace

from sciviz_dash.io import conventions
from sciviz_dash.io.reading import Reading
from sciviz_dash.io.sources import PlainFile, stem
from sciviz_dash.io.tenx_mtx import Trio, prefix

TABLES = ("text", "excel", "parquet")


@dataclass(frozen=True)
class SampleFiles:
    """The file, or files, that one sample is read from.

    `layers` are other matrices of the same cells, and `layer` is what each one counts. `member` is
    the sample's name within a file that holds several.
    """

    source: PlainFile
    kind: str
    trio: Trio | None = None
    layer: str = ""
    layers: tuple["SampleFiles", ...] = ()
    member: str = ""

    @property
    def file(self) -> "SampleFiles":
        """The whole file that it is in."""
        return replace(self, member="")

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(map(stem, self.source.folder))

    @property
    def place(self) -> tuple[str, ...]:
        """The names of its folders, and then its own."""
        own = prefix(self.source) if self.kind == "mtx" else self.source.stem
        if self.layer:
            own = re.sub(rf"(?i)[_.-]*{self.layer}", "", own).strip("_.- ")
        return tuple(filter(None, (*self.folders, own, self.member)))

    def telling_place(self, reading: Reading) -> list[str]:
        """Its `place`, without the names that a pipeline gives to every sample."""
        of_any = reading.follows("pipeline folders")
        standard = conventions.STANDARD_NAMES if of_any else conventions.CELL_RANGER_NAMES
        return [short for part in self.place if (short := re.sub(standard, "", part))] or ["sample"]

    @property
    def path(self) -> str:
        """The file's path as it is shown to the user."""
        return "/".join((*self.source.folder[1:], self.source.name))
