// Hovering over a raster's cells, and lighting those of a lasso before the server has answered.
import { around, byId, listen } from "./dom.js";
import { filling } from "./gliding.js";
import { host } from "./host.js";
import { allRasters, rasterOf, SCENE } from "./raster.js";

/** @typedef {import("./raster.js").Raster} Raster */
const REACH_PIXELS = 12;
const label = document.createElementNS("http://www.w3.org/2000/svg", "svg");
label.classList.add("cell-label");
/** The cell under the pointer. */
let hovered = "";

function unhover() {
  hovered = "";
  label.remove();
}

/** Plotly renders HTML. @param {string} text */
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** @param {Raster} raster @param {PointerEvent} event */
async function hover(raster, event) {
  const area = raster.canvas.getBoundingClientRect();
  const [nearest] = raster.layers
    .map((layer) => ({ layer, ...layer.grid.nearest(layer.places, event.x - area.x, event.y - area.y, REACH_PIXELS) }))
    .sort((one, other) => one.distance - other.distance);
  if (!nearest || nearest.cell < 0) return unhover();
  const { layer: { spec, codes, places }, cell } = nearest;
  const wanted = `${spec.positions} ${cell}`;
  if (wanted === hovered) return;
  hovered = wanted;
  // The pointer may lie still while the cells beneath it are replaced.
  raster.onReplaced = unhover;
  const name = spec.names && await host.cellName(spec.names, cell);
  if (wanted !== hovered) return;
  const group = spec.groups.find(({ code }) => code === codes[cell]);
  const style = getComputedStyle(raster.plot);
  const x = raster.canvas.offsetLeft + places[2 * cell];
  raster.canvas.parentElement?.append(label);
  window.Plotly.Fx.loneHover({
    x,
    y: raster.canvas.offsetTop + places[2 * cell + 1],
    text: (name ? `<b>${inert(name)}</b><br>` : "") + inert(group?.name ?? ""),
    color: raster.looks.paper,
    borderColor: group?.colour,
    fontColor: style.color,
    fontFamily: raster.looks.font,
    fontSize: 12,
    idealAlign: x > area.width / 2 ? "left" : "right",
  }, { container: label, outerContainer: label, gd: raster.plot });
}

/** @param {Raster} raster @param {number[][]} outline in the plot's units */
function within({ area: { width, height }, ranges, layers: [{ places }] }, outline) {
  const to = filling(ranges, width, height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }));
  for (const [x, y] of outline) pen.lineTo(to.across * x + to.x, to.down * y + to.y);
  pen.fill("evenodd");
  const { data } = pen.getImageData(0, 0, width, height);
  const inside = new Uint8Array(places.length / 2);
  for (let cell = 0; cell < inside.length; cell++) {
    const x = places[2 * cell];
    const y = places[2 * cell + 1];
    if (x >= 0 && x < width && y >= 0 && y < height) inside[cell] = data[4 * ((y | 0) * width + (x | 0)) + 3] >> 7;
  }
  return inside;
}

/** To the nearest pixel, in every plot of the same cells. A server's exact answer replaces it.
 * @param {Raster} raster @param {number[][]} outline @param {Combine} held */
export function showLasso(raster, outline, held) {
  if (!raster.layers.length) return;
  const before = raster.lassoed ?? raster.layers[0].selected;
  const combine = held ?? (before ? byId("page").dataset.combine : "new");
  let lassoed = within(raster, outline);
  if (combine === "add") lassoed = lassoed.map((inside, cell) => inside | (before?.[cell] ?? 0));
  if (combine === "subtract") lassoed = lassoed.map((inside, cell) => (1 - inside) & (before?.[cell] ?? 0));
  if (!lassoed.includes(1)) return;
  for (const other of allRasters()) {
    if (other.plot.layout.meta?.lasso && other.layers[0]?.codes.length === lassoed.length) other.showLassoed(lassoed);
  }
}

export function listenToPointing() {
  listen("pointermove", (event, target) => {
    const plot = /** @type {Plot | null} */ (target.matches(`.xy > .nsewdrag, ${SCENE}`) ? around(target, ".js-plotly-plot") : null);
    if (plot && !event.buttons && !rasterOf(plot).moving) void hover(rasterOf(plot), event);
    else unhover();
  });
  for (const type of /** @type {const} */ (["pointerout", "pointerdown", "wheel"])) listen(type, unhover);
}
