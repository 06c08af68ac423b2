"""The cell-cycle tab: cyclical LDA above, and trends along pseudotime below."""

from sciviz_dash.analysis.cell_cycle import trend
from sciviz_dash.dataset.labels import palette
from sciviz_dash.ui.controls import button, choice, do, upload
from sciviz_dash.ui.details.panel import Panel, companion, drawn
from sciviz_dash.ui.figures import style
from sciviz_dash.ui.figures.colouring import Groups
from sciviz_dash.workspace.scene import Scene


def cycle(scene: Scene, panel: Panel) -> None:
    state = scene.state
    columns = {"": "Not known"} | {name: name for name in scene.label_columns}
    panel.tools = [
        choice("Divisions", columns, state.divisions, do("set_divisions")),
        upload("Own gene sets", "gene_sets", "A column for each phase in order, or a GMT file"),
    ]
    found = scene.cell_cycle()
    panel.tools += [
        button("Colour by pseudotime", do("colour_by", value="pseudotime")),
        button("Use phases as labels", do("phases_as_labels")),
    ]
    source = state.gene_sets.name if state.gene_sets else "Macosko et al. 2015"
    panel.caption = (
        f"LDA of the phase scores, from {sum(found.genes_found)} genes ({source}). "
        "Cells that do not cycle get an angle too. Colour by a gene to see its trend."
    )
    phases, rows = tuple(found.scores.columns), drawn(scene, panel)
    groups = Groups("Phase", found.phase[rows], phases, palette(len(phases)))
    figure = companion(scene, panel, found.coordinates[rows], groups)

    kind, _, name = state.colouring.partition(":")
    curves = [
        (p, found.scores[p].to_numpy(), c) for p, c in zip(phases, groups.colours, strict=True)
    ]
    title = "Phase score"
    if kind == "feature" and name in scene.features.expression.names:
        values = scene.result(scene.findings.feature_values, scene.data, name)
        curves, title = [(name, values, style.ACCENT)], style.text(name)
    for label, values, colour in curves:
        means = trend(found.angle, values)
        x, y = means.index.to_numpy(dtype=float), means.to_numpy(dtype=float)
        figure["data"].append(
            style.line(x, y, colour, 2, name=style.text(label), xaxis="x2", yaxis="y2")
        )
    layout = figure["layout"]
    layout["yaxis"]["domain"] = [0.4, 1]
    layout["xaxis2"] = style.axis("Pseudotime, degrees", anchor="y2", dtick=90)
    layout["yaxis2"] = style.axis(title, anchor="x2", domain=[0, 0.36])
