// Sliders. While one is held its card follows the hand; letting go gives the order.
import { all, around, listen } from "./dom.js";
import { Drag } from "./drag.js";
import { ask, exchange } from "./exchange.js";
import { fitToText } from "./fitting.js";
import { allRasters } from "./raster.js";
import { regions } from "./regions.js";
import { inputOf, sendValue, stopOf } from "./values.js";

const PLAY_MS = 4000;
/** A pointer that only passes over a slider starts no work. */
const POINTED_AT_MS = 60;
/** Long enough for cells to have glided to rest. */
const IDLE_MS = 400;
/** Summed over the sliders, each of which keeps two pictures. */
const MOST_READY_CELLS = 16e6;
/** What the page showed when the slider was taken. @type {Seen | undefined} */
let takenAt;
/** Whether that was before the page's own earlier orders had been answered. */
let takenEarly = false;
/** The slider whose playing the latest press stopped. @type {HTMLElement | null} */
let justStopped = null;
let playing = false;
let idleTimer = 0;

export const sliders = {
  /** Of the slider that is held. @type {Drag | null} */
  drag: null,
  /** Of that one, and of those that are ready to be. @type {Map<HTMLElement, Drag>} */
  drags: new Map(),
  /** Whether every slider has the pictures that it starts with. */
  ready: false,
};

/** @param {HTMLElement} track */
function dragOf(track) {
  for (const [other, drag] of sliders.drags) {
    drag.ended = !drag.current;
    if (drag.ended) sliders.drags.delete(other);
  }
  const drag = sliders.drags.get(track) ?? new Drag(track, Number(track.dataset.value));
  sliders.drags.set(track, drag);
  return drag;
}

/** While nothing else goes on, fetch the pictures that a slider would otherwise keep a hand waiting for. */
async function makeReady() {
  let cells = 0;
  for (const track of all(".card .track[data-moves]").filter(({ offsetParent }) => offsetParent)) {
    if (regions.held || exchange.busy || exchange.outbox.length || document.hidden) return;
    const drag = dragOf(track);
    cells += drag.raster?.layers[0]?.codes.length ?? 0;
    if (cells <= MOST_READY_CELLS) await drag.solve();
  }
  sliders.ready = [...sliders.drags.values()].every((drag) => drag.current && drag.atRest);
}

/** @param {Reply} reply */
function makeReadyIfIdle(reply) {
  clearTimeout(idleTimer);
  if (reply.whole) sliders.ready = false;
  const idle = !reply.busy && !Object.keys(reply.progress).length;
  if (idle && !sliders.ready) idleTimer = setTimeout(makeReady, IDLE_MS);
}

/** @param {HTMLElement} track */
function take(track) {
  if (regions.held !== track) {
    takenAt = exchange.seen;
    takenEarly = exchange.outbox.length > 0 || exchange.uploading;
  }
  regions.held = track;
}

/** @param {HTMLElement} track */
function slide(track) {
  take(track);
  const value = stopOf(track);
  const typed = around(track, ".slider")?.querySelector(".number input");
  if (typed instanceof HTMLInputElement) {
    typed.value = String(value);
    fitToText(typed);
  }
  inputOf(track).ariaValueText = String(value);
  if (track.dataset.moves === undefined) return;
  const drag = dragOf(track);
  if (sliders.drag && sliders.drag !== drag) sliders.drag.ended = true;
  sliders.drag = drag;
  // The style sheet hides the scores of a card that is marked so.
  drag.card?.toggleAttribute("data-moving", true);
  drag.follow();
}

function release() {
  regions.held = null;
  playing = false;
  if (sliders.drag) sliders.drag.ended = true;
  sliders.drag = null;
}

function letGo() {
  if (!regions.held) return;
  release();
  void ask();
}

/** Move the slider beside a button from end to end, unless this click stopped it.
 * @param {HTMLElement} button */
export function play(button) {
  const [track] = all(".track", around(button, ".slider") ?? button);
  if (track === justStopped) return false;
  take(track);
  playing = true;
  let began = 0;
  requestAnimationFrame(function playOn(now) {
    if (!playing || regions.held !== track) return;
    // It waits at the start for the first picture.
    if (sliders.drag?.held && sliders.drag.solved.has(0)) began ||= now;
    const along = began && (now - began) / PLAY_MS;
    if (along > 1) return letGo();
    inputOf(track).valueAsNumber = Math.round(along * Number(inputOf(track).max));
    slide(track);
    requestAnimationFrame(playOn);
  });
  return true;
}

/** A slider that was seized before the data that the user asked for had opened is let go. @param {Reply} reply */
function yieldToNewWork(reply) {
  if (!regions.held || !takenEarly || reply.work === takenAt?.work) return;
  regions.pressed = null;
  letGo();
}

/** Once a card's own picture is the one for its sliders, its cells go there. @param {Reply} reply */
function settle(reply) {
  if (regions.held || !reply.revision || exchange.outbox.length) return;
  for (const card of all("[data-moving]")) card.removeAttribute("data-moving");
  for (const raster of allRasters()) {
    if (!raster.blend || around(raster.plot, ".stale")) continue;
    raster.whenUpToDate(() => regions.held || exchange.outbox.length || raster.glideTo(null));
  }
}

export function listenToSliders() {
  listen("pointerover", (_, target) => {
    const track = around(target, ".track[data-moves]");
    if (track) setTimeout(() => regions.held || !track.matches(":hover") || dragOf(track).solve(), POINTED_AT_MS);
  });
  for (const type of /** @type {const} */ (["input", "change"])) {
    listen(type, (event, target) => {
      const track = around(target, ".track");
      if (!track) return;
      // Dash would redraw the whole control for each step.
      event.stopPropagation();
      if (type === "input") return slide(track);
      const seen = regions.held === track ? takenAt : undefined;
      release();
      sendValue(track, stopOf(track), inputOf(track).value, { seen, latestOnly: true });
    });
  }
  // A slider that ends where it began sends no change.
  listen("pointerup", () => setTimeout(() => playing || letGo()));
  listen("pointercancel", letGo);
  for (const type of /** @type {const} */ (["pointerdown", "keydown"])) {
    listen(type, () => {
      justStopped = playing ? regions.held : null;
      if (justStopped) letGo();
    });
  }
  exchange.afterPaint.push(yieldToNewWork, settle, makeReadyIfIdle);
}
