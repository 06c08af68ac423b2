"""Making labels by clustering, and editing classes."""

from typing import Any

from dash import html

from sciviz_dash.ui.controls import button, choice, do, hint, slider, swatch, text_box, tick
from sciviz_dash.workspace import reports
from sciviz_dash.workspace.scene import Scene

_RESOLUTIONS = [step / 20 for step in range(1, 61)]


def clusters(scene: Scene) -> list[Any]:
    settings, labels = scene.screen.clustering, scene.labels
    spaces = {"": f"The {scene.features.space_name}"}
    spaces |= {str(at): f"The {reports.title(view)} picture" for at, view in enumerate(scene.views)}
    if settings.algorithm == "leiden":
        label, name, stops = "Resolution", "resolution", _RESOLUTIONS
    else:
        label, name, stops = "Clusters", "n_clusters", list(range(2, 41))
    action = do("find_clusters", name=name)
    return [
        choice(
            "Algorithm",
            {"leiden": "Leiden", "kmeans": "k-means"},
            settings.algorithm,
            do("clustering", name="algorithm"),
        ),
        choice("Cluster on", spaces, scene.screen.cluster_on, do("show", name="cluster_on")),
        slider(label, stops, getattr(settings, name), action, "Higher gives more clusters."),
        button("Find clusters", do("find_clusters"), kind="primary"),
        html.P(f"{len(set(scene.y.tolist()))} clusters.") if labels and labels.clustering else None,
        hint(
            "Clusters become a new set of labels; the file's own stay as they are. Clustering "
            "splits even pure noise, so each card says which splits are sharper than that. "
            "If they are not, ask for fewer clusters."
        ),
    ]


def classes(scene: Scene) -> list[Any]:
    labels = scene.classes
    rows = [
        html.Div(
            [
                tick(
                    html.Span(f"Show {name}", className="unseen"),
                    do("show_class", name=name),
                    code not in labels.hidden,
                    "Hidden classes are left out of the pictures and scores",
                ),
                swatch(labels.colours[code]),
                text_box(f"Rename {name}", name, do("rename_class", name=name)),
            ],
            className="class-row",
        )
        for code, name in enumerate(labels.classes)
    ]
    return [
        hint("Type to rename. Give two classes one name to merge them. Untick to hide."),
        *rows,
        tick(
            "These labels were clustered from these features",
            do("mark_derived"),
            labels.derived,
            "Such labels are tested against clustered noise instead of on held-out cells",
        )
        if labels.column
        else None,
    ]
