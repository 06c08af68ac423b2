// The pictures along one slider. They are solved ahead of the hand, and its card shows a blend of
// the two on either side of it. So the cells move at the display's rate, whatever a solve takes.
import { all, byId } from "./dom.js";
import { ask, exchange, orderFor, post } from "./exchange.js";
import { between } from "./gliding.js";
import { loadPicture } from "./layers.js";
import { allRasters, GLIDE_MS } from "./raster.js";
import { regions } from "./regions.js";
import { inputOf } from "./values.js";

/** How far to either side of a resting hand pictures are made ready, as a share of the track. */
const READY_WITHIN = 0.08;
/** A hand that has not moved for this long is at rest. */
const RESTING_MS = 150;
const SLOWEST_GLIDE_MS = 90;
const RETRY_MS = 500;
const MOST_KEPT_NUMBERS = 2 ** 25;
/** The server keeps the arrays of one picture at a time, so sliders take turns. @type {Promise<unknown>} */
let turn = Promise.resolve();

/** @typedef {{ picture: Picture, changes: Change[] }} Solved */

export class Drag {
  /** By the number of their stop on the track. @type {Map<number, Solved>} */
  solved = new Map();
  /** Where the hand has lately been. @type {{ stop: number, at: number }[]} */
  trail = [];
  solveMs = 30;
  solving = false;
  /** Until it is held, the slider is only pointed at. */
  held = false;
  ended = false;
  /** The stop that the card is heading for, and how far it has got. Neither need be whole. */
  goal = 0;
  drawn = 0;
  /** @type {Solved | undefined} */
  nearest;

  /** @param {HTMLElement} track @param {number} hand the stop of the picture that the card shows */
  constructor(track, hand) {
    this.track = track;
    this.command = track.dataset.command ?? "";
    /** @type {number[]} */
    this.stops = JSON.parse(track.dataset.stops ?? "[]");
    this.hand = this.goal = this.drawn = hand;
    this.seen = exchange.seen;
    this.card = all(`[data-card="${track.dataset.moves}"]:not(.absent)`).at(0);
    this.raster = this.card && allRasters(this.card).at(0);
    this.basis = this.basisNow();
    const rest = this.raster?.rest;
    if (rest && this.atRest) this.solved.set(hand, { picture: rest, changes: [] });
  }

  get atRest() {
    const drawn = !this.raster?.blend && this.raster?.wanted === this.raster?.cells;
    return drawn && !exchange.outbox.length && !this.card?.matches(".stale");
  }

  /** All that its pictures follow from. Until the card is at rest, any order may be part of that. */
  basisNow() {
    const { layers, frame, notes } = this.raster?.cells ?? {};
    // A lasso's command names the view that it is drawn on.
    const view = [exchange.seen.work, this.raster?.plot.layout.meta?.lasso, this.atRest || exchange.lastNumber];
    const looks = [layers?.map(({ positions }) => positions), frame, notes, byId("page").className];
    return JSON.stringify([view, looks]);
  }

  /** Whether its pictures are still those of its slider. */
  get current() {
    const sameSlider = this.track.isConnected && this.command === this.track.dataset.command;
    return !this.ended && sameSlider && (this.held || this.basis === this.basisNow());
  }

  follow() {
    this.held = true;
    this.hand = inputOf(this.track).valueAsNumber;
    const now = performance.now();
    this.trail = [...this.trail.filter(({ at }) => now - at < RESTING_MS), { stop: this.hand, at: now }];
    this.show();
    void this.solve();
  }

  /** In stops a millisecond. */
  speed() {
    const [first] = this.trail;
    const now = performance.now();
    if (!first || now - this.trail[this.trail.length - 1].at > RESTING_MS) return 0;
    return (this.hand - first.stop) / Math.max(now - first.at, 16);
  }

  /** The stop that is most worth solving now. */
  next() {
    const last = this.stops.length - 1;
    const onTrack = (/** @type {number} */ stop) => Math.min(Math.max(Math.round(stop), 0), last);
    const unsolved = (/** @type {number[]} */ stops) => stops.map(onTrack).find((stop) => !this.solved.has(stop));
    const reach = Math.max(READY_WITHIN * last, 1);
    const lead = this.speed() * this.solveMs;
    const way = Math.sign(lead);
    // By the time that one more picture is here, the hand must not have passed all the others.
    const needed = onTrack(this.hand + 2 * lead + way);
    if (way && ![...this.solved.keys()].some((stop) => way * (stop - needed) >= 0)) {
      return onTrack(needed + lead / 2);
    }
    const isNear = (/** @type {number} */ side) =>
      [...this.solved.keys()].some((stop) => side * (stop - this.hand) > 0 && Math.abs(stop - this.hand) <= reach + 1);
    const sides = [1, -1].filter((side) => !isNear(side)).map((side) => this.hand + side * reach);
    return unsolved([this.hand + lead, this.hand, ...sides]);
  }

  async solve() {
    if (this.solving) return;
    this.solving = true;
    for (let stop = this.next(); stop !== undefined && this.current; stop = this.next()) {
      const began = performance.now();
      const fetching = turn.then(() => this.fetch(/** @type {number} */ (stop))).catch(() => null);
      turn = fetching;
      const solved = await fetching;
      if (solved && this.current) {
        this.solveMs += (performance.now() - began - this.solveMs) / 2;
        this.keep(stop, solved);
        this.show();
      } else if (this.held) {
        const pause = exchange.outbox.length ? 20 : RETRY_MS;
        await new Promise((resolve) => setTimeout(resolve, pause));
      } else {
        break;
      }
    }
    this.solving = false;
  }

  /** @param {number} stop @returns {Promise<Solved | null>} */
  async fetch(stop) {
    // While this waited its turn, a redraw may have given its track to another slider.
    if (!this.current) return null;
    // The pictures follow from the state, so earlier orders must have reached it.
    if (exchange.outbox.length || (regions.held && !this.held)) return null;
    const order = orderFor(this.command, this.stops[stop], { seen: this.seen });
    const frame = { order, card: Number(this.track.dataset.moves) };
    const reply = await post(JSON.stringify({ tab: exchange.tab, frame, seen_at: exchange.seen.at }));
    if (reply?.revision) void ask({ evenIfHeld: true });
    const figure = /** @type {Figure | undefined} */ (reply?.changes.find(({ prop }) => prop === "frame")?.value);
    const cells = figure?.layout.meta.cells;
    if (!reply || !cells) return null;
    return { picture: await loadPicture(cells), changes: reply.changes.filter(({ prop }) => prop !== "frame") };
  }

  /** @param {number} stop @param {Solved} solved */
  keep(stop, solved) {
    this.solved.set(stop, solved);
    const most = Math.max(MOST_KEPT_NUMBERS / solved.picture.positions[0].length, 6);
    const byDistance = [...this.solved.keys()].sort((a, b) => Math.abs(a - this.hand) - Math.abs(b - this.hand));
    for (const far of byDistance.slice(most)) this.solved.delete(far);
  }

  show() {
    if (!this.held || this.ended || !this.solved.size) return;
    const { lower, upper, along } = between([...this.solved.keys()], this.hand);
    const [from, to] = [lower, upper].map((stop) => /** @type {Solved} */ (this.solved.get(stop)));
    this.showTheRest(along > 0.5 ? to : from);
    if (!this.raster) return;
    this.goal = lower + along * (upper - lower);
    // When the hand has outrun the solver, a slower glide lasts until the next picture.
    const pace = this.goal === this.hand ? GLIDE_MS : Math.min(Math.max(this.solveMs / 2, GLIDE_MS), SLOWEST_GLIDE_MS);
    this.raster.onDrawn = (share) => { this.drawn += share * (this.goal - this.drawn); };
    this.raster.glideTo({ from: from.picture, to: to.picture, along, pace });
  }

  /** What is not blended, such as the equation. @param {Solved} nearest */
  showTheRest(nearest) {
    if (nearest === this.nearest) return;
    this.nearest = nearest;
    for (const { id, prop, value } of nearest.changes) {
      if (byId(id).offsetParent) regions.replace(id, prop, value);
    }
  }
}
