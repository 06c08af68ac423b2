"""What the user wants a shared file to hold."""

from sciviz_dash.records import Record

MOST_GENES = 100


class ShareWish(Record):
    """The `columns` to colour by, or None for those in use, and `genes` beyond the usual ones.

    Cells' ids and the names of samples, donors and batches stay out unless they are asked for.
    """

    columns: tuple[str, ...] | None = None
    genes: tuple[str, ...] = ()
    compare: bool = True
    cell_ids: bool = False
    sample_names: bool = False
