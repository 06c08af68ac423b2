// Lassos, clicks and zooms. Each figure names its actions in layout.meta.
(() => {
  const { page, send, combineFor } = window.sciviz;
  let combine;

  function outline({ lassoPoints, range }) {
    if (lassoPoints) return lassoPoints.x.map((x, at) => [x, lassoPoints.y[at]]);
    const [[left, right], [bottom, top]] = [range.x, range.y];
    return [[left, bottom], [right, bottom], [right, top], [left, top]];
  }

  function connect(plot) {
    const actionFor = (name) => plot.layout.meta?.[name];
    // Dash would copy every selected point into its store; the outline is all that is needed.
    for (const name of ["plotly_selected", "plotly_deselect", "plotly_click"]) plot.removeAllListeners(name);

    plot.on("plotly_selected", async (event) => {
      if (!actionFor("lasso") || !(event?.lassoPoints || event?.range)) return;
      const action = { ...actionFor("lasso"), polygon: outline(event), combine };
      // An outline left in place would select again when the points move.
      await window.Plotly.relayout(plot, { selections: [] });
      forgetSelection(plot);
      send(action);
    });
    plot.on("plotly_deselect", () => forgetSelection(plot));
    plot.on("plotly_doubleclick", () => forgetSelection(plot));

    plot.on("plotly_click", ({ points: [point] }) => {
      if (!actionFor("click") || point.customdata === undefined) return;
      const action = { ...actionFor("click"), value: point.customdata };
      send(action.do.startsWith("select_") ? { ...action, combine } : action);
    });

    plot.on("plotly_relayout", (change) => {
      if (!actionFor("zoom") || !Object.keys(change).some((key) => key.includes("range"))) return;
      const { xaxis, yaxis } = plot.layout;
      const box = xaxis.autorange ? null : [...xaxis.range, ...yaxis.range];
      send({ ...actionFor("zoom"), box }, `zoom ${actionFor("zoom").card}`);
    });
  }

  // Plotly has changed what looks selected, so the server must say again what is.
  function forgetSelection(plot) {
    const region = `${plot.closest(".dash-graph").id}.figure`, keys = page.shown[region];
    page.shown[region] = Array.isArray(keys) ? keys.with(2, null) : null;
    page.revision = null;
  }

  for (const type of ["pointerover", "pointerdown"]) {
    document.addEventListener(type, (event) => {
      const plot = event.target.closest?.(".js-plotly-plot");
      if (type === "pointerdown") combine = combineFor(event);
      if (!plot?.on || plot.connectedTo === plot._ev) return;
      plot.connectedTo = plot._ev;
      connect(plot);
    }, true);
  }
})();
