"""The errors that are meant for people. Any other exception is a bug: it is logged, not shown."""


class UserError(ValueError):
    """Something that the user can put right, in a sentence that says how."""


class Interrupted(UserError):
    """Work that stopped through no fault of its input, so that running it again may succeed."""


class FileGone(Interrupted):
    """A file that was being read a block at a time has moved or changed."""
