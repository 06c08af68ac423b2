// Lassos, clicks and zooms. Each figure has its commands in layout.meta.
import { all, around, byId, combineFor, listen } from "./dom.js";
import { host } from "./host.js";
import { listenToPointing, showLasso } from "./pointing.js";
import { rasterOf, SCENE } from "./raster.js";
import { keepZoom, reportZoom } from "./zooms.js";

const CAMERA_MS = [0, 150];
/** @typedef {{ x: number[], y: number[] }} Corners */
/** @type {Combine} */
let combine;
/** Plotly gives a graph a new `on` whenever it drops the listeners. @type {WeakSet<object>} */
const connected = new WeakSet();
/** What has been put in place of Plotly's own `resize`. @type {WeakSet<object>} */
const resizers = new WeakSet();

/** @param {Corners | undefined} lasso @param {Corners | undefined} box */
function outlineOf(lasso, box) {
  if (lasso) return lasso.x.map((x, at) => [x, lasso.y[at]]);
  if (!box) return null;
  const [left, right] = box.x;
  const [bottom, top] = box.y;
  return [[left, bottom], [right, bottom], [right, top], [left, top]];
}

/** Clicks and lassos. @param {Plot} plot @param {NonNullable<Plot["on"]>} on */
function connectChoosing(plot, on) {
  // Dash would copy every selected point into its store; the outline is all that is needed.
  // It would also redraw after each turn, and for half a second Plotly would ignore the next.
  for (const name of ["plotly_selected", "plotly_deselect", "plotly_click", "plotly_relayout"]) {
    plot.removeAllListeners(name);
  }
  on("plotly_relayout", reportZoom.bind(null, plot));
  on("plotly_selected", (/** @type {{ lassoPoints?: Corners, range?: Corners }} */ drawn) => {
    const command = plot.layout.meta?.lasso;
    const outline = outlineOf(drawn?.lassoPoints, drawn?.range);
    if (!command || !outline) return;
    showLasso(rasterOf(plot), outline, combine);
    host.send(command, outline, { combine });
    // An outline left in place would select again when the plot changes. The cells come first.
    requestAnimationFrame(() => setTimeout(() => window.Plotly.relayout(plot, { selections: [] })));
  });
  on("plotly_click", (/** @type {{ points: { customdata?: unknown }[] }} */ clicked) => {
    const command = plot.layout.meta?.click;
    const value = clicked.points[0].customdata;
    if (command && value !== undefined) host.send(command, value, { combine });
  });
}

/** Drawing and zooming. @param {Plot} plot @param {NonNullable<Plot["on"]>} on */
function connectAxes(plot, on) {
  const raster = rasterOf(plot);
  on("plotly_afterplot", () => {
    raster.follow();
    keepZoom(plot);
  });
  on("plotly_relayouting", (/** @type {Record<string, number> & { "scene.camera"?: Camera }} */ change) => {
    if (change["scene.camera"]) return raster.showCamera(change["scene.camera"]);
    const [across, up] = ["xaxis", "yaxis"].map((axis, at) =>
      [0, 1].map((end) => change[`${axis}.range[${end}]`] ?? raster.ranges[at + 2 * end]));
    // While a box is being drawn to zoom into, the axes have not moved yet.
    if (!all(".zoombox", plot).length) raster.showRanges(across, up, true);
  });
  on("plotly_relayout", reportZoom.bind(null, plot));
  raster.follow();
  keepZoom(plot);
}

/** Plotly reports a scene's camera before it has stopped, and again for any release of the mouse. */
function askForCameras() {
  for (const type of /** @type {const} */ (["wheel", "pointerup"])) {
    listen(type, (_, target) => {
      if (!target.matches(SCENE)) return;
      for (const delay of CAMERA_MS) setTimeout(() => target.dispatchEvent(new MouseEvent("mouseup")), delay);
    });
  }
}

/** Dash asks Plotly to resize each new graph, which would draw all of it again at the same size. */
function skipNeedlessResizes() {
  const { Plots } = window.Plotly;
  if (resizers.has(Plots.resize)) return;
  const { resize } = Plots;
  Plots.resize = (plot) => (fillsItsRoom(plot) ? Promise.resolve(plot) : resize(plot));
  resizers.add(Plots.resize);
}

/** @param {Plot} plot */
function fillsItsRoom(plot) {
  const [surface] = all(".svg-container > svg", plot);
  const room = getComputedStyle(plot);
  // Plotly ignores a change of up to a pixel.
  return /** @type {const} */ (["width", "height"]).every((side) =>
    Math.abs(Number(surface?.getAttribute(side)) - parseFloat(room[side])) <= 1);
}

export function listenToPlots() {
  listenToPointing();
  askForCameras();
  listen("dblclick", (_, target) => {
    const plot = /** @type {Plot | null} */ (target.matches(SCENE) ? around(target, ".js-plotly-plot") : null);
    if (plot) void window.Plotly.relayout(plot, { "scene.camera": structuredClone(plot.layout.meta?.home) });
  });
  // A graph may turn up in any region.
  new MutationObserver(() => {
    for (const plot of /** @type {Plot[]} */ (all(".js-plotly-plot"))) {
      if (!plot.on || connected.has(plot.on)) continue;
      connected.add(plot.on);
      skipNeedlessResizes();
      connectAxes(plot, plot.on);
    }
  }).observe(byId("app"), { childList: true, subtree: true });

  // Dash adds its listeners after Plotly has drawn, so they are replaced only when needed.
  /** @type {WeakSet<object>} */
  const choosing = new WeakSet();
  for (const type of /** @type {const} */ (["pointerover", "pointerdown"])) {
    listen(type, (event, target) => {
      if (type === "pointerdown") combine = combineFor(event);
      const plot = /** @type {Plot | null} */ (around(target, ".js-plotly-plot"));
      if (!plot?.on || choosing.has(plot.on)) return;
      choosing.add(plot.on);
      connectChoosing(plot, plot.on);
    });
  }
}
