// Moving a gate: a line whose trace has a command in `meta` can be dragged by any of its edges.
import { around, listen } from "./dom.js";
import { send } from "./exchange.js";
import { filling } from "./gliding.js";
import { rasterOf } from "./raster.js";

const REACH_PIXELS = 6;
const SVG = "http://www.w3.org/2000/svg";
const ghost = document.createElementNS(SVG, "svg");
const edges = ghost.appendChild(document.createElementNS(SVG, "path"));
const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
ghost.classList.add("moving-outline");
pen.lineWidth = 2 * REACH_PIXELS;

/** The outline under the pointer, as a path in the window's pixels.
 * @param {PointerEvent} event @param {Element} target */
function outlineAt(event, target) {
  const plot = /** @type {Plot | null} */ (around(target, ".js-plotly-plot"));
  const movable = (plot?.data ?? []).flatMap(({ meta }) => meta?.drag ? [meta] : []);
  if (!plot || !movable.length) return null;
  const { canvas, ranges, area } = rasterOf(plot);
  const corner = canvas.getBoundingClientRect();
  const to = filling(ranges, area.width, area.height);
  for (const { drag, corners } of movable.reverse()) {
    const pixels = corners.map(([x, y]) => [corner.x + to.across * x + to.x, corner.y + to.down * y + to.y]);
    const path = `M${pixels.join("L")}`;
    if (pen.isPointInStroke(new Path2D(path), event.x, event.y)) return { drag, path, to };
  }
  return null;
}

export function listenToOutlines() {
  /** @type {(NonNullable<ReturnType<typeof outlineAt>> & { x: number, y: number }) | null} */
  let held = null;
  listen("pointerdown", (event, target) => {
    const outline = event.button === 0 && outlineAt(event, target);
    if (!outline) return;
    // With no mouse events to follow, Plotly starts no lasso.
    event.preventDefault();
    held = { ...outline, x: event.x, y: event.y };
    edges.setAttribute("d", outline.path);
    edges.removeAttribute("transform");
    document.body.append(ghost);
  });
  listen("pointermove", (event, target) => {
    if (held) edges.setAttribute("transform", `translate(${event.x - held.x} ${event.y - held.y})`);
    const over = held || (!event.buttons && outlineAt(event, target));
    around(target, ".js-plotly-plot")?.classList.toggle("over-outline", Boolean(over));
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    listen(type, (event) => {
      if (held && type === "pointerup" && (event.x !== held.x || event.y !== held.y)) {
        send(held.drag, [(event.x - held.x) / held.to.across, (event.y - held.y) / held.to.down]);
      }
      held = null;
      ghost.remove();
    });
  }
}
