"""Making labels by clustering, and editing classes."""

from functools import partial
from typing import Literal

import numpy as np
from dash import html

from sciviz_dash.queries.data import class_codes, features
from sciviz_dash.session.commands import labels as commands
from sciviz_dash.session.commands.navigation import set_screen
from sciviz_dash.session.context import Context
from sciviz_dash.web.controls import (
    Markup,
    block,
    button,
    choice,
    colour_well,
    hint,
    icon,
    slider,
    text_box,
    tick,
)

_ALGORITHMS: dict[Literal["leiden", "kmeans"], str] = {"leiden": "Leiden", "kmeans": "k-means"}
_RESOLUTIONS = [step / 20 for step in range(1, 61)]


def clusters(context: Context) -> Markup:
    settings = context.screen.clustering
    labels = context.state.labels
    spaces: dict[int | None, str] = {None: f"The {context.need(features(context.data)).space_name}"}
    spaces |= {card: f"The {view.title} picture" for card, view in context.views.items()}
    space = context.screen.cluster_on if context.screen.cluster_on in spaces else None
    find = commands.find_clusters
    if settings.algorithm == "leiden":
        help = "Higher gives more clusters."
        fineness = slider("Resolution", _RESOLUTIONS, settings.resolution, find, help)
    else:
        fineness = slider("Clusters", list(range(2, 41)), settings.n_clusters, find)
    count = None
    if labels and (labels.clustering or labels.sub_clustering):
        n_clusters = len(np.unique(context.need(class_codes(context.data, labels.packed))))
        count = html.P(f"{n_clusters} clusters.")
    return [
        choice("Algorithm", _ALGORITHMS, settings.algorithm, commands.choose_clustering),
        choice("Cluster on", spaces, space, partial(set_screen, "cluster_on")),
        fineness,
        button("Find clusters", find(None), kind="primary"),
        count,
        hint(
            "Clusters become a new set of labels; the file's own stay as they are. Clustering "
            "divides even pure noise, so the verdict above the pictures says whether real gaps "
            "lie between them. If not, ask for fewer clusters."
        ),
    ]


def classes(context: Context) -> Markup:
    labels = context.state.required_labels()
    parts: list[Markup] = [
        hint(
            f"Type to rename. Give two {labels.noun.plural} one name to merge them. Untick to "
            "hide one. Click a colour to change it."
        )
    ]
    if context.state.subset:
        parts.append(
            hint("A new name here also goes to cells that are not re-embedded.", "caution")
        )
    for code, (class_id, name) in enumerate(zip(labels.ids, labels.classes, strict=True)):
        shown = tick(
            html.Span(f"Show {name}", className="unseen"),
            code not in labels.hidden,
            partial(commands.show_class, class_id),
            f"Hidden {labels.noun.plural} are left out of the pictures and scores",
        )
        box = text_box(f"Rename {name}", name, partial(commands.rename_class, class_id))
        recolour = partial(commands.recolour_class, class_id)
        colour = colour_well(f"Colour of {name}", labels.colours[code], recolour)
        last = code == len(labels.ids) - 1
        actions = [
            icon("↑", commands.move_class(class_id, -1), f"Move {name} up", disabled=code == 0),
            icon("↓", commands.move_class(class_id, 1), f"Move {name} down", disabled=last),
            icon("∅", commands.unlabel_class(class_id), f"Mark {name} as unlabelled"),
        ]
        parts.append(block("class-row", shown, colour, box, *actions, id=f"class-{class_id}"))
    in_order = labels.coloured_in_order
    help = "For times, doses or stages"
    parts.append(tick("Colours follow the order", in_order, commands.colour_classes_in_order, help))
    if labels.column:
        words = f"These labels were clustered from these {context.state.recipe.noun.plural}"
        help = "Such labels always predict well, so they are tested for gaps between them instead"
        parts.append(tick(words, labels.derived, commands.mark_as_clustered, help))
    return parts
