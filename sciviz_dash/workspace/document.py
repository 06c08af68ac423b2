"""The stored form of a piece of work: versioned JSON, with no pickle and no code."""

import base64
import json
import zlib

from pydantic import ValidationError

from sciviz_dash.records import Record
from sciviz_dash.workspace.state import Screen, State

FORMAT = 1
LARGEST = 2**27


class Document(Record):
    format: int = FORMAT
    state: State
    screen: Screen = Screen()

    @classmethod
    def parse(cls, text: bytes) -> "Document":
        try:
            version = int(json.loads(text)["format"])
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError("This is not a SciViz workspace, or it is damaged.") from error
        if version > FORMAT:
            raise ValueError(
                f"This workspace has format {version}, from a newer SciViz Dash; this one reads "
                f"up to format {FORMAT}. Upgrade SciViz Dash to open it."
            )
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise ValueError(f"This workspace is damaged: {error.errors()[0]['msg']}.") from error

    def as_link(self) -> str:
        """The document as text for an address. Only samples travel this way."""
        if self.state.files:
            raise ValueError("Links work for the samples. For your own data, save a workspace.")
        return base64.urlsafe_b64encode(zlib.compress(self.model_dump_json().encode(), 9)).decode()

    @classmethod
    def from_link(cls, text: str) -> "Document":
        try:
            unpacked = zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), LARGEST)
        except (ValueError, zlib.error):
            unpacked = b""
        if not unpacked.endswith(b"}"):
            raise ValueError("This link is cut short or damaged.")
        document = cls.parse(unpacked)
        if document.state.files:
            raise ValueError("A link cannot name a file.")
        return document
