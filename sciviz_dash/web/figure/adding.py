"""The button that stands by every chart."""

from sciviz_dash.session.commands.figure import add_to_figure
from sciviz_dash.session.sheet import Subject
from sciviz_dash.web.controls import Markup, button


def add_button(subject: Subject, name: str = "") -> Markup:
    """Its sign is drawn by the style sheet. `name` tells it from others that are near."""
    label = f"Add to figure: {name}" if name else "Add to figure"
    return button(None, add_to_figure((subject,)), "Add to figure", "icon add", aria_label=label)
