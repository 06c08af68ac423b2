// Lassos, clicks and zooms. Each figure has its commands in layout.meta.
import { around, combineFor, listen } from "./dom.js";
import { send } from "./exchange.js";
import { regions } from "./regions.js";

/** @typedef {{ x: number[], y: number[] }} Corners */
/** @type {Combine} */
let combine;
/** Plotly gives a graph a new `on` whenever it drops the listeners. @type {WeakSet<object>} */
const connected = new WeakSet();

/** @param {Corners | undefined} lasso @param {Corners | undefined} box */
function outlineOf(lasso, box) {
  if (lasso) return lasso.x.map((x, at) => [x, lasso.y[at]]);
  if (!box) return null;
  const [left, right] = box.x;
  const [bottom, top] = box.y;
  return [[left, bottom], [right, bottom], [right, top], [left, top]];
}

// Plotly has changed what looks selected, so the server must say again what is.
/** @param {Plot} plot */
function forgetSelection(plot) {
  regions.forget(around(plot, ".dash-graph")?.id ?? "", "selection");
}

/** @param {Plot} plot @param {NonNullable<Plot["on"]>} on */
function connect(plot, on) {
  // Dash would copy every selected point into its store; the outline is all that is needed.
  for (const name of ["plotly_selected", "plotly_deselect", "plotly_click"]) {
    plot.removeAllListeners(name);
  }
  on("plotly_selected", async (/** @type {{ lassoPoints?: Corners, range?: Corners }} */ drawn) => {
    const command = plot.layout.meta?.lasso;
    const outline = outlineOf(drawn?.lassoPoints, drawn?.range);
    if (!command || !outline) return;
    // An outline left in place would select again when the points move.
    await window.Plotly.relayout(plot, { selections: [] });
    forgetSelection(plot);
    send(command, outline, { combine });
  });
  on("plotly_deselect", () => forgetSelection(plot));
  on("plotly_doubleclick", () => forgetSelection(plot));

  on("plotly_click", (/** @type {{ points: { customdata?: unknown }[] }} */ clicked) => {
    const command = plot.layout.meta?.click;
    const value = clicked.points[0].customdata;
    if (command && value !== undefined) send(command, value, { combine });
  });

  on("plotly_relayout", (/** @type {object} */ change) => {
    const { meta, xaxis, yaxis } = plot.layout;
    if (!meta?.zoom || !Object.keys(change).some((key) => key.includes("range"))) return;
    const box = xaxis.autorange ? null : [...xaxis.range, ...yaxis.range];
    send(meta.zoom, box, { control: meta.zoom, latestOnly: true });
  });
}

export function listenToPlots() {
  for (const type of /** @type {const} */ (["pointerover", "pointerdown"])) {
    listen(type, (event, target) => {
      if (type === "pointerdown") combine = combineFor(event);
      const plot = /** @type {Plot | null} */ (around(target, ".js-plotly-plot"));
      if (!plot?.on || connected.has(plot.on)) return;
      connected.add(plot.on);
      connect(plot, plot.on);
    });
  }
}
