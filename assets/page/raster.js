// A canvas of cells, kept in step with the axes of a Plotly graph. Plotly has everything else.
// The figure's layout.meta.cells says what to draw: see sciviz_dash/charts/raster.py.
import { all, around, make } from "./dom.js";
import { filling, fittingScale, likewise, step, stepNotes, weighted } from "./gliding.js";
import { inked, loadLayer, loadPicture } from "./layers.js";
import { apart, drawNotes, drawPointers } from "./overlays.js";
import { notesInSpace, sightOf, stepInSpace } from "./space.js";
import { Grid, stampCells } from "./stamping.js";

/** Cells cover two thirds of the way to their goal in this time. */
export const GLIDE_MS = 36;
/** What takes the pointer in a 3-D plot. */
export const SCENE = ".gl-container > div > canvas";
/** A stall must not turn into a jump. */
const LONGEST_STEP_MS = 50;
const ARRIVED_PIXELS = 0.5;
const LARGEST_ZOOMED_POINT = 6;
const RETRY_MS = 700;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/** The latest cells for each graph that has an id, and the figure that they belong to.
 * @type {Map<string, { figure: number, cells: CellsSpec | null }>} */
export const latest = new Map();

/** @typedef {Layer & Inked & { places: Float32Array, grid: Grid }} Drawn */

export class Raster {
  canvas = make("canvas", { className: "cells" });
  outliers = make("button", { className: "outliers", hidden: true, title: "Zoom out to every cell" });
  /** The figure's cells: as asked for, and once loaded. @type {CellsSpec | null} */
  wanted = null;
  /** @type {CellsSpec | null} */
  cells = null;
  /** @type {Picture | null} */
  rest = null;
  /** @type {Drawn[]} */
  layers = [];
  /** @type {Placed[]} */
  notes = [];
  /** The pictures that a slider asks for instead. @type {Blend | null} */
  blend = null;
  /** A lasso's cells, until the server has answered. @type {Uint8Array | null} */
  lassoed = null;
  /** What to do once the figure that was last sent is here. @type {(() => void)[]} */
  waiting = [];
  area = { width: 0, height: 0 };
  /** The axes' left, bottom, right and top. @type {number[]} */
  ranges = [];
  zoomed = false;
  /** Of a plot in three dimensions. @type {Camera | null} */
  camera = null;
  gliding = false;
  drawnAt = 0;
  scheduled = false;
  /** Called after each drawing, with how far the cells went towards their goal. @type {(share: number) => void} */
  onDrawn = () => {};
  /** Called when other cells, or other colours, take the place of those shown. */
  onReplaced = () => {};

  /** @param {Plot} plot */
  constructor(plot) {
    this.plot = plot;
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d", { willReadFrequently: true }));
    this.image = new ImageData(1, 1);
    this.looks = { font: "", paper: "" };
    /** Zooms and glides last while this does. @type {unknown} */
    this.revision = undefined;
    this.outliers.onclick = () => this.showEverything();
  }

  /** Whether more is still to be drawn. */
  get busy() {
    return this.plot.checkVisibility() && (this.scheduled || this.wanted !== this.cells);
  }

  /** Whether cells are on their way. Those that have reached a blend stand still, though `gliding`. */
  get moving() {
    return this.gliding && this.scheduled;
  }

  /** Catch up with Plotly, or with cells that were sent past it. */
  follow() {
    const { meta } = this.plot.layout;
    const sent = latest.get(around(this.plot, ".dash-graph")?.id ?? "");
    const upToDate = !sent || sent.figure === meta?.figure;
    const cells = (sent && upToDate ? sent.cells : meta?.cells) ?? null;
    if (JSON.stringify(cells) !== JSON.stringify(this.wanted)) {
      this.wanted = cells;
      void this.load(cells);
    } else if (this.wanted === this.cells) {
      this.measure();
      if (upToDate) for (const action of this.waiting.splice(0)) action();
    }
  }

  /** @param {() => void} action */
  whenUpToDate(action) {
    this.waiting.push(action);
    this.follow();
  }

  /** @param {CellsSpec | null} cells */
  async load(cells) {
    const specs = cells?.layers ?? [];
    const moved = specs.some((spec, at) => spec.positions !== this.layers[at]?.spec.positions);
    const sameView = this.revision !== undefined && this.revision === this.plot.layout.uirevision;
    // Plotly has put the names where the cells will be.
    if (moved && sameView) this.setGliding(true);
    const loading = Promise.all([cells && loadPicture(cells), Promise.all(specs.map(loadLayer))]);
    const loaded = await loading.catch(() => null);
    if (cells !== this.wanted) return;
    if (!loaded) return this.loadLater(cells);
    const [picture, layers] = loaded;
    const sizes = (/** @type {Layer[]} */ some) => some.map(({ codes }) => codes.length).join();
    const sameCells = sizes(layers) === sizes(this.layers);
    if (!sameCells) this.lassoed = null;
    if (!sameCells || (moved && !sameView)) {
      this.blend = null;
      this.setGliding(false);
    }
    this.onReplaced();
    this.cells = cells;
    this.rest = picture;
    this.revision = this.plot.layout.uirevision;
    this.layers = layers.map((layer, at) => ({
      ...layer,
      ...this.inked(layer, at),
      places: sameCells ? this.layers[at].places : new Float32Array(2 * layer.codes.length),
      grid: this.layers[at]?.grid ?? new Grid(0, 0),
    }));
    const style = getComputedStyle(this.plot);
    this.looks = { font: style.fontFamily, paper: style.getPropertyValue("--paper") };
    this.schedule();
    this.follow();
  }

  /** Try again once the plot is in sight. The server keeps no arrays for a hidden one.
   * @param {CellsSpec | null} cells */
  loadLater(cells) {
    setTimeout(() => {
      if (!this.plot.isConnected || cells !== this.wanted) return;
      if (this.plot.checkVisibility()) void this.load(cells);
      else this.loadLater(cells);
    }, RETRY_MS);
  }

  /** @param {Layer} layer @param {number} at */
  inked(layer, at) {
    return inked(layer, (at ? null : this.lassoed) ?? layer.selected, this.cells?.unselected_colour ?? "");
  }

  /** @param {Uint8Array | null} lassoed */
  showLassoed(lassoed) {
    if (lassoed === this.lassoed || !this.layers.length) return;
    this.lassoed = lassoed;
    Object.assign(this.layers[0], this.inked(this.layers[0], 0));
    this.schedule();
  }

  /** Put the canvas over Plotly's drawing area. */
  measure() {
    const { scene, xaxis, yaxis } = this.plot.layout;
    const [surface] = all(scene ? ".gl-container > div" : ".xy > .nsewdrag", this.plot);
    const [holder] = all(".svg-container", this.plot);
    if (!this.cells || !surface) {
      this.canvas.remove();
      this.outliers.remove();
      return;
    }
    const box = scene
      ? [surface.offsetLeft, surface.offsetTop, surface.offsetWidth, surface.offsetHeight]
      : ["x", "y", "width", "height"].map((name) => Number(surface.getAttribute(name)));
    const [x, y, width, height] = box.map(Math.round);
    const [lines] = all(scene ? ".gl-container" : ":scope > .main-svg", holder);
    const above = scene || this.cells.above_lines;
    const neighbour = above ? lines.nextSibling : lines.previousSibling;
    if (neighbour !== this.canvas) lines[above ? "after" : "before"](this.canvas);
    if (this.outliers.parentNode !== holder) holder.append(this.outliers);
    Object.assign(this.canvas.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
    const pixelsAcross = Math.round(width * Math.min(devicePixelRatio, 2));
    if (pixelsAcross !== this.image.width || width !== this.area.width || height !== this.area.height) {
      this.area = { width, height };
      this.image = new ImageData(Math.max(pixelsAcross, 1), Math.max(Math.round((height * pixelsAcross) / width) || 1, 1));
      this.schedule();
    }
    this.showCamera(scene?.camera ?? null);
    if (!scene) this.showRanges(xaxis.range, yaxis.range, !xaxis.autorange);
  }

  /** @param {Camera | null} camera */
  showCamera(camera) {
    if (JSON.stringify(camera) === JSON.stringify(this.camera)) return;
    this.camera = structuredClone(camera);
    this.zoomed = false;
    this.schedule();
  }

  /** @param {number[]} across @param {number[]} up @param {boolean} zoomed */
  showRanges(across, up, zoomed) {
    const ranges = [across[0], up[0], across[1], up[1]];
    if (ranges.join() === this.ranges.join() && zoomed === this.zoomed) return;
    this.ranges = ranges;
    this.zoomed = zoomed;
    this.schedule();
  }

  /** @param {Blend | null} blend null for the figure's own picture */
  glideTo(blend) {
    const sizes = (/** @type {Picture | null} */ picture) => picture?.positions.map(({ length }) => length).join();
    if (blend === this.blend || (blend && sizes(blend.from) !== sizes(this.rest))) return;
    this.blend = blend;
    this.setGliding(true);
  }

  /** @param {boolean} gliding */
  setGliding(gliding) {
    this.gliding = gliding;
    this.plot.classList.toggle("gliding", gliding);
    this.schedule();
  }

  schedule() {
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame((now) => {
      this.scheduled = false;
      if (!this.rest || !this.area.width || !this.area.height) return;
      // Plotly has gained or lost an axis, and the cells for that are still on their way.
      if (this.rest.frame.length !== (this.camera ? 6 : 4)) return void this.pen.reset();
      const share = this.move(this.rest, now);
      this.draw(this.rest);
      this.onDrawn(share);
    });
  }

  /** One step towards the goal. @param {Picture} rest @param {number} now */
  move(rest, now) {
    const blend = this.blend ?? { from: rest, to: rest, along: 0, pace: GLIDE_MS };
    const elapsed = Math.min(now - this.drawnAt, this.drawnAt ? LONGEST_STEP_MS : 16);
    const share = this.gliding && !stillness.matches ? 1 - Math.exp(-elapsed / blend.pace) : 1;
    const sight = this.camera && sightOf(this.camera, this.area.width, this.area.height);
    const furthest = sight
      ? Math.max(...this.layers.map((layer, at) => stepInSpace(layer, at, share, blend, sight)))
      : this.stepInPlane(rest, share, blend);
    if (sight) this.notes = notesInSpace(blend, sight);

    const arrived = share === 1 || furthest < ARRIVED_PIXELS;
    this.drawnAt = arrived ? 0 : now;
    if (!arrived) this.schedule();
    else if (this.gliding && !this.blend && this.wanted === this.cells) this.setGliding(false);
    return share;
  }

  /** Returns the furthest that a cell had to go. @param {Picture} rest @param {number} share @param {Blend} blend */
  stepInPlane(rest, share, blend) {
    const { width, height } = this.area;
    const shown = filling(this.ranges, width, height);
    const framed = (/** @type {Picture} */ { frame }) => (this.zoomed ? shown : likewise(shown, rest.frame, frame, width, height));
    const toFirst = weighted(framed(blend.from), 1 - blend.along);
    const toSecond = weighted(framed(blend.to), blend.along);
    /** @type {[Picture, Transform][]} */
    const parts = [[blend.from, toFirst], [blend.to, toSecond]];
    this.notes = stepNotes(this.notes, share, blend.along > 0.5 ? parts.reverse() : parts);
    return Math.max(...this.layers.map(({ places }, at) =>
      step(places, share, blend.from.positions[at], toFirst, blend.to.positions[at], toSecond)));
  }

  /** @param {Picture} rest */
  draw(rest) {
    const { canvas, image, pen } = this;
    const { width, height } = this.area;
    // Points grow as the user zooms in.
    const zoom = width / Math.abs(this.ranges[2] - this.ranges[0]) / fittingScale(rest.frame, width, height);
    const growth = this.zoomed && this.plot.layout.meta?.zoom ? Math.sqrt(Math.max(zoom, 1)) : 1;
    image.data.fill(0);
    for (const layer of this.layers) {
      const { size, symbol } = layer.spec;
      if (layer.grid.width !== width || layer.grid.height !== height) layer.grid = new Grid(width, height);
      layer.grid.fill(layer.places, layer.ranks);
      const diameter = Math.min(size * growth, Math.max(size, LARGEST_ZOOMED_POINT));
      stampCells(image, layer.grid, layer.places, layer, diameter, symbol);
    }
    if (canvas.width !== image.width || canvas.height !== image.height) {
      canvas.width = image.width;
      canvas.height = image.height;
    }
    pen.putImageData(image, 0, 0);
    pen.setTransform(image.width / width, 0, 0, image.height / height, 0, 0);
    if (this.camera) drawNotes(pen, apart(pen, this.notes, this.looks), this.looks);
    else if (this.gliding) drawNotes(pen, this.notes, this.looks);
    this.pointToOutliers();
  }

  pointToOutliers() {
    const layers = this.zoomed || this.camera ? [] : this.layers;
    for (const { grid, places, inks, inkOf } of layers) drawPointers(this.pen, grid, places, (cell) => inks[inkOf[cell]]);
    if (this.gliding) return;
    const count = layers.reduce((sum, { grid }) => sum + grid.outside, 0);
    this.outliers.hidden = !count;
    this.outliers.textContent = `${count.toLocaleString("en")} outside`;
  }

  showEverything() {
    const [across, up] = [0, 1].map((axis) => {
      let low = Infinity;
      let high = -Infinity;
      for (const positions of this.rest?.positions ?? []) {
        for (let at = axis; at < positions.length; at += 2) {
          if (positions[at] < low) low = positions[at];
          if (positions[at] > high) high = positions[at];
        }
      }
      return [low - 0.05 * (high - low), high + 0.05 * (high - low)];
    });
    void window.Plotly.relayout(this.plot, { "xaxis.range": across, "yaxis.range": up });
  }
}

/** @type {WeakMap<Element, Raster>} */
const rasters = new WeakMap();

/** @param {Plot} plot */
export function rasterOf(plot) {
  const raster = rasters.get(plot) ?? new Raster(plot);
  rasters.set(plot, raster);
  return raster;
}

/** Those of the graphs within an element. @param {ParentNode} [within] */
export function allRasters(within) {
  return all(".js-plotly-plot", within).flatMap((plot) => rasters.get(plot) ?? []);
}
