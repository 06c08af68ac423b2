// Sliders. While one is held its card is redrawn frame by frame; letting go gives the order.
import { all, around, listen } from "./dom.js";
import { ask, exchange, orderFor } from "./exchange.js";
import { regions } from "./regions.js";
import { inputOf, sendValue, stopOf } from "./values.js";

const PLAYED_FRAMES = 50;
const PLAY_PAUSE_MS = 40;
/** What the page showed when the slider was taken. @type {Seen | undefined} */
let takenAt;
/** The slider whose playing the latest press stopped. @type {HTMLElement | null} */
let justStopped = null;
/** The next position of a slider that plays by itself. @type {number | null} */
let playingAt = null;

/** @param {HTMLElement} track */
function take(track) {
  if (regions.held !== track) takenAt = exchange.seen;
  regions.held = track;
}

/** @param {HTMLElement} track */
function slide(track) {
  take(track);
  const value = stopOf(track);
  const typed = around(track, ".slider")?.querySelector(".number input");
  if (typed instanceof HTMLInputElement) typed.value = String(value);
  inputOf(track).ariaValueText = String(value);
  const card = track.dataset.moves;
  if (card === undefined) return;
  // The style sheet hides the scores of a card that is marked so.
  document.querySelector(`[data-card="${card}"]:not(.absent)`)?.toggleAttribute("data-moving", true);
  const order = orderFor(track.dataset.command ?? "", value, { seen: takenAt });
  exchange.frame = { order, card: Number(card) };
  void ask();
}

function letGo() {
  if (!regions.held) return;
  regions.held = null;
  exchange.frame = null;
  playingAt = null;
  void ask();
}

/** Move the slider beside a button from end to end, unless this click stopped it.
 * @param {HTMLElement} button */
export function play(button) {
  const [track] = all(".track", around(button, ".slider") ?? button);
  if (track === justStopped) return false;
  take(track);
  playingAt = 0;
  return true;
}

function playNextFrame() {
  const track = regions.held;
  if (!track || playingAt === null) return;
  const input = inputOf(track);
  const last = Number(input.max);
  if (playingAt > last) return letGo();
  input.valueAsNumber = playingAt;
  playingAt += Math.ceil(last / PLAYED_FRAMES);
  slide(track);
}

export function listenToSliders() {
  for (const type of /** @type {const} */ (["input", "change"])) {
    listen(type, (event, target) => {
      const track = around(target, ".track");
      if (!track) return;
      // Dash would redraw the whole control for each step.
      event.stopPropagation();
      if (type === "input") return slide(track);
      const seen = regions.held === track ? takenAt : undefined;
      regions.held = null;
      exchange.frame = null;
      sendValue(track, stopOf(track), inputOf(track).value, { seen, latestOnly: true });
    });
  }
  // A slider that ends where it began sends no change.
  listen("pointerup", () => setTimeout(() => playingAt === null && letGo()));
  listen("pointercancel", letGo);
  for (const type of /** @type {const} */ (["pointerdown", "keydown"])) {
    listen(type, () => {
      justStopped = playingAt === null ? null : regions.held;
      if (justStopped) letGo();
    });
  }

  exchange.afterPaint.push((reply) => {
    if (playingAt !== null) setTimeout(playNextFrame, PLAY_PAUSE_MS);
    if (regions.held || !reply.revision || exchange.outbox.length) return;
    for (const card of all("[data-moving]")) card.removeAttribute("data-moving");
  });
}
