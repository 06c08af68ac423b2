// Zooms and turns: the server is told of each, and a zoom outlasts a change of the plot's size.
import { host } from "./host.js";
import { rasterOf } from "./raster.js";

/** Each zoomed plot's ranges as the user set them, and its size when it was last drawn.
 * @type {WeakMap<Plot, { across: number[], up: number[], size: string, revision: unknown }>} */
const zooms = new WeakMap();
/** Plots whose zoom is being put back, which is no news to the server. @type {WeakSet<Plot>} */
const restoring = new WeakSet();

/** @param {Plot} plot @param {{ "scene.camera"?: Camera }} change */
export function reportZoom(plot, change) {
  const { meta, scene, xaxis, yaxis } = plot.layout;
  const camera = change["scene.camera"];
  // Plotly notes a turn only in the layout that the scene began with, so a redraw would undo it.
  if (scene && camera) scene.camera = camera;
  rasterOf(plot).follow();
  if (restoring.has(plot) || !Object.keys(change).some((key) => /range|camera/.test(key))) return;
  zooms.delete(plot);
  keepZoom(plot);
  if (!meta?.zoom) return;
  const seen = camera ? Object.values(camera.eye) : xaxis?.autorange === false && [...xaxis.range, ...yaxis.range];
  host.send(meta.zoom, seen || null, { control: meta.zoom, latestOnly: true });
}

/** To keep two scales equal in a new shape, Plotly only ever widens a range. So each change of size
 * would zoom further out, unless it starts again from what the user set.
 * @param {Plot} plot */
export function keepZoom(plot) {
  const { scene, xaxis, yaxis, uirevision: revision } = plot.layout;
  if (scene || !revision || xaxis?.autorange !== false) return void zooms.delete(plot);
  const area = plot.querySelector(".xy > .nsewdrag");
  const size = `${area?.getAttribute("width")} ${area?.getAttribute("height")}`;
  const zoom = zooms.get(plot);
  if (!zoom || zoom.revision !== revision) {
    zooms.set(plot, { across: [...xaxis.range], up: [...yaxis.range], size, revision });
  } else if (zoom.size !== size) {
    zoom.size = size;
    // Plotly is still in the middle of drawing.
    queueMicrotask(async () => {
      restoring.add(plot);
      await window.Plotly.relayout(plot, { "xaxis.range": [...zoom.across], "yaxis.range": [...zoom.up] });
      restoring.delete(plot);
    });
  }
}
