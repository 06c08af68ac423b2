"""The stored form of a piece of work: versioned JSON, with no pickle and no code."""

import base64
import json
import zlib

from pydantic import Field

from sciviz_dash.errors import UserError
from sciviz_dash.io import ReadError
from sciviz_dash.records import Record
from sciviz_dash.session import migrations
from sciviz_dash.session.screen import Screen
from sciviz_dash.session.state import State, new_work_id

FORMAT = 4
LARGEST = 2**27


class Receipt(Record):
    """What the server remembers of a tab's orders. It is saved, so that a restart repeats nothing.

    It has the number of the tab's last command, when that tab last changed labels or the selection,
    and when one of its commands last failed.

    `opened` is the id of the last work that the tab opened. `undelivered` are the numbers of its
    exports that may not have reached it.
    """

    done: int = 0
    changed_at: float = 0
    failed_at: float = 0
    in_lesson: bool = False
    opened: str | None = None
    undelivered: tuple[int, ...] = ()


class Document(Record):
    """A piece of work as it is stored.

    `saved_format` is the format that it had before it was migrated. It is not stored again.
    """

    format: int = FORMAT
    saved_format: int = Field(default=FORMAT, exclude=True)
    state: State
    screen: Screen = Screen()
    receipts: dict[str, Receipt] = Field(default_factory=dict)

    @classmethod
    def parse(cls, text: bytes) -> "Document":
        try:
            fields = json.loads(text)
            version = int(fields["format"])
            if version <= FORMAT:
                for older in range(version, FORMAT):
                    migrations.DOCUMENTS[older](fields)
                fields |= {"format": FORMAT, "saved_format": version}
                document = cls.model_validate_json(json.dumps(fields))
                return document.but(screen=document.screen.as_saved())
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ReadError("This is not a SciViz workspace, or it is damaged.") from error
        raise ReadError(
            f"This workspace has format {version}, from a newer SciViz Dash; this one reads "
            f"up to format {FORMAT}. Upgrade SciViz Dash to open it."
        )

    def as_copy(self, *, scratch: bool = False) -> "Document":
        """Copy the work under a new id, so it cannot overwrite the original's later changes."""
        return self.but(state=self.state.but(id=new_work_id(), scratch=scratch))

    def as_link(self) -> str:
        """The document as text for an address. Only examples travel this way."""
        if self.state.files:
            raise UserError("Links work for the examples. For your own data, save a workspace.")
        return base64.urlsafe_b64encode(zlib.compress(self.model_dump_json().encode(), 9)).decode()

    @classmethod
    def from_link(cls, text: str) -> "Document":
        try:
            unpacked = zlib.decompressobj().decompress(base64.urlsafe_b64decode(text), LARGEST)
        except (ValueError, zlib.error):
            unpacked = b""
        if not unpacked.endswith(b"}"):
            raise UserError("This link is cut short or damaged.")
        document = cls.parse(unpacked)
        if document.state.files:
            raise UserError("A link cannot name a file.")
        return document
