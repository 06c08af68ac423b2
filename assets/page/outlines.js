// Moving and reshaping a gate. A trace with a command in `meta` can be dragged: a closed line by any
// of its edges, and the dots that are the gate's handles one at a time.
import { around, listen } from "./dom.js";
import { send } from "./exchange.js";
import { filling } from "./gliding.js";
import { rasterOf } from "./raster.js";

const REACH_PIXELS = 6;
const HANDLE_REACH_PIXELS = 9;
const SVG = "http://www.w3.org/2000/svg";
const ghost = document.createElementNS(SVG, "svg");
const edges = ghost.appendChild(document.createElementNS(SVG, "path"));
const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
ghost.classList.add("moving-outline");
pen.lineWidth = 2 * REACH_PIXELS;

/** What a drag from here would take hold of. `path` gives its ghost once moved by so many pixels.
 * @param {PointerEvent} event @param {Element} target */
function gripAt(event, target) {
  const plot = /** @type {Plot | null} */ (around(target, ".js-plotly-plot"));
  const movable = (plot?.data ?? []).flatMap(({ meta }) => meta?.drag ? [meta] : []);
  if (!plot || !movable.length) return null;
  const { canvas, ranges, area } = rasterOf(plot);
  const origin = canvas.getBoundingClientRect();
  const to = filling(ranges, area.width, area.height);
  const traces = movable.reverse().map(({ drag, corners }) => ({
    drag,
    ofHandles: String(corners[0]) !== String(corners.at(-1)),
    pixels: corners.map(([x, y]) => [origin.x + to.across * x + to.x, origin.y + to.down * y + to.y]),
  }));

  const [nearest] = traces
    .filter(({ ofHandles }) => ofHandles)
    .flatMap((trace) => trace.pixels.map(([x, y], at) => ({ ...trace, at, away: Math.hypot(x - event.x, y - event.y) })))
    .filter(({ away }) => away <= HANDLE_REACH_PIXELS)
    .sort((first, second) => first.away - second.away);
  if (nearest) {
    const { drag, pixels, at } = nearest;
    const [x, y] = pixels[at];
    /** @type {(across: number, down: number) => string} */
    const path = (across, down) => `M${pixels.at(at - 1)}L${x + across},${y + down}L${pixels[(at + 1) % pixels.length]}`;
    return { drag, to, handle: [at], path };
  }

  for (const { drag, pixels } of traces.filter(({ ofHandles }) => !ofHandles)) {
    /** @type {(across: number, down: number) => string} */
    const path = (across, down) => `M${pixels.map(([x, y]) => [x + across, y + down]).join("L")}`;
    if (pen.isPointInStroke(new Path2D(path(0, 0)), event.x, event.y)) return { drag, to, handle: [], path };
  }
  return null;
}

export function listenToOutlines() {
  /** @type {(NonNullable<ReturnType<typeof gripAt>> & { x: number, y: number }) | null} */
  let held = null;
  listen("pointerdown", (event, target) => {
    const grip = event.button === 0 && gripAt(event, target);
    if (!grip) return;
    // With no mouse events to follow, Plotly starts no lasso.
    event.preventDefault();
    held = { ...grip, x: event.x, y: event.y };
    edges.setAttribute("d", grip.path(0, 0));
    document.body.append(ghost);
  });
  listen("pointermove", (event, target) => {
    if (held) edges.setAttribute("d", held.path(event.x - held.x, event.y - held.y));
    const over = held || (!event.buttons && gripAt(event, target)) || null;
    const plot = around(target, ".js-plotly-plot");
    plot?.classList.toggle("over-outline", over?.handle.length === 0);
    plot?.classList.toggle("over-handle", over?.handle.length === 1);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    listen(type, (event) => {
      if (held && type === "pointerup" && (event.x !== held.x || event.y !== held.y)) {
        send(held.drag, [...held.handle, (event.x - held.x) / held.to.across, (event.y - held.y) / held.to.down]);
      }
      held = null;
      ghost.remove();
    });
  }
}
