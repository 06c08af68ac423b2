"""Each marker's role: of lineage, of state, or not used."""

from dash import html

from sciviz_dash.queries.data import features
from sciviz_dash.session.commands import roles as commands
from sciviz_dash.session.commands.roles import MarkerRole
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import Markup, block, hint, link, section, text_box, toggle

_ROLES: dict[MarkerRole, str] = {"lineage": "Lineage", "state": "State", "unused": "Not used"}


def marker_roles(context: Context) -> Markup:
    """List the markers, each with a button for each role."""
    recipe = context.state.recipe
    rows = [
        block(
            "role",
            html.Span(name, title=name),
            [
                toggle(
                    title,
                    commands.give_role(name, role),
                    role == commands.role_of(recipe, name),
                )
                for role, title in _ROLES.items()
            ],
            role="group",
            aria_label=f"Role of {name}",
        )
        for name in context.need(features(context.data)).expression.names
    ]
    return section(
        "Marker roles",
        hint(
            "Lineage markers say what a cell is, and make the clusters and pictures. State markers "
            "say how it responds. Compare tests both."
        ),
        *rows,
        text_box(
            "Cluster on only these", None, commands.use_as_lineage, "Cluster on only: CD3, CD4, …"
        ),
        link("Suggest roles again", commands.suggest_roles()),
    )
