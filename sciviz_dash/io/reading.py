"""What the user asked of one reading, and the record of what it did."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from anndata import AnnData

from sciviz_dash.io.errors import ReadError, listed
from sciviz_dash.io.releases import Convention, includes


def was_read_with(adata: AnnData, convention: Convention) -> bool:
    """Tell whether data was read by a convention, which older saved work goes without."""
    release = adata.uns.get("sciviz", {}).get("options", {}).get("conventions")
    return includes(release, convention)


@dataclass(frozen=True)
class Computed:
    """The `folder` for what is computed from large files, and a name for the files' `content`."""

    folder: Path
    content: str = ""


@dataclass
class Reading:
    asked: dict[str, str | None] = field(default_factory=dict)
    annotations: Sequence[str] = ()
    features: Sequence[str] = ()
    computed: Computed | None = None  # given if large matrices are to stay on disk
    format: str = ""
    notes: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, list[str]] = field(default_factory=dict)

    def follows(self, convention: Convention) -> bool:
        """Tell whether to read by a convention, which older saved work goes without."""
        return includes(self.asked.get("conventions"), convention)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def choose(
        self, option: str, among: Sequence[str], guess: str | None, question: str = ""
    ) -> str:
        """The value asked for, or else the guess. With neither, the user gets the question."""
        choices = {option: list(among)}
        value = self.asked.get(option) or guess
        if value is None:
            raise ReadError(f"{question} Set {option} to one of {listed(among)}.", choices)
        if value not in among:
            raise ReadError(f"“{value}” is not a choice for {option}: {listed(among)}.", choices)
        self.options[option] = value
        self.choices |= choices
        return value

    def include(self, samples: dict[str, "Reading"]) -> None:
        """Take over the samples' records. A note that is not true of all names its sample."""
        self.format = ", ".join(dict.fromkeys(sample.format for sample in samples.values()))
        for name, sample in samples.items():
            for note in sample.notes:
                of_all = all(note in other.notes for other in samples.values())
                self.note(note if of_all else f"{name}: {note}")
            self.options = sample.options | self.options
            self.choices = sample.choices | self.choices

    def record(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("format", "notes", "options", "choices")}
