"""What each event on the page does. Importing a module here registers its actions."""

from sciviz_dash.ui.actions import cards, data, exports, labels, navigation, selecting
from sciviz_dash.ui.actions.registry import perform

__all__ = ["cards", "data", "exports", "labels", "navigation", "perform", "selecting"]
