"""Selecting cells by drawing around them."""

from sciviz_dash.charts import rs_plot
from sciviz_dash.dataset.gates import within_outline
from sciviz_dash.errors import UserError
from sciviz_dash.exhibits.card_plot import CardPlot, Corners
from sciviz_dash.exhibits.structure import rs_scores_of
from sciviz_dash.queries.data import class_codes
from sciviz_dash.queries.pictures import picture
from sciviz_dash.session import edits
from sciviz_dash.session.commands.selecting import select
from sciviz_dash.session.context import Context
from sciviz_dash.session.turn import Turn, command


@command("work")
def lasso(turn: Turn, card_id: int, drawn_on: str, corners: Corners) -> None:
    """Select within an outline on a card, whose picture had the key `drawn_on`."""
    state = turn.state
    card = state.card(card_id)
    _require_same_picture(drawn_on, turn.picture_key(card_id))
    fitted = turn.need(picture(turn.views[card_id]))
    plot = CardPlot(turn, card, fitted, state.colouring, state.style)
    inside = within_outline(plot.points(), corners)
    select(turn, edits.over_file(turn, state, inside), plot.as_gate(corners, inside))


@command("work")
def lasso_rs(turn: Turn, card_id: int, drawn_on: str, grid: rs_plot.Grid, corners: Corners) -> None:
    """Select within an outline on a card's RS plot, which had the key `drawn_on`."""
    _require_same_picture(drawn_on, rs_key(turn, card_id))
    rs = turn.need(rs_scores_of(turn.state, turn.state.card(card_id)))
    y = turn.need(class_codes(turn.data, turn.state.packed_labels))
    points, _ = rs_plot.layout(rs, y, grid)
    select(turn, edits.over_file(turn, turn.state, rs.rows[within_outline(points, corners)]))


def rs_key(context: Context, card_id: int) -> str:
    """Give a key that stays equal for as long as a card's RS scores do."""
    return str(hash(rs_scores_of(context.state, context.state.card(card_id))))


def _require_same_picture(drawn_on: str, now: str) -> None:
    if drawn_on != now:
        raise UserError("The picture changed under that lasso, so please draw it again.")
