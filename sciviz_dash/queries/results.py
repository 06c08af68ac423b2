"""The three answers to a query, and the one place where an exception becomes one of them."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

from sciviz_dash.errors import Interrupted, UserError
from sciviz_dash.io import ReadError
from sciviz_dash.methods.run import Cancelled

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Ready(Generic[T_co]):
    value: T_co


@dataclass(frozen=True)
class Pending:
    job: str


@dataclass(frozen=True)
class Failed:
    """The answer to a query that gave no value, with a message for the user.

    `choices` are reading options, with the values that would settle an ambiguous file.
    """

    message: str
    worth_retrying: bool = False
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)


Result: TypeAlias = Ready[T] | Pending | Failed


class Unavailable(Exception):
    """Stops a function that needs a result which is not there. `outcome` hands on the reason."""

    def __init__(self, reason: Pending | Failed) -> None:
        self.reason = reason


def value_of(result: Result[T]) -> T:
    if isinstance(result, Ready):
        return result.value
    raise Unavailable(result)


def outcome(compute: Callable[[], T]) -> Result[T]:
    """What a function gives, or what stands in its way. A bug is logged, and apologised for."""
    try:
        return Ready(compute())
    except Cancelled:
        raise
    except Unavailable as unavailable:
        return unavailable.reason
    except ReadError as error:
        return Failed(str(error), choices=error.choices)
    except UserError as error:
        return Failed(str(error), isinstance(error, Interrupted))
    except MemoryError:
        return Failed("There is not enough memory for this. Use fewer cells or features.", True)
    except Exception as error:
        # A library's own words may hold paths, so only the system's are passed on.
        if isinstance(error, OSError) and error.errno:
            return Failed(f"The disk could not be used: {os.strerror(error.errno)}.", True)
        logging.getLogger(__name__).exception("Unexpected failure")
        return Failed("Sorry, something went wrong in SciViz. Its terminal has the details.", True)
