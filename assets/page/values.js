// What controls show. Each has the server's value in data-value, and shows that unless an order
// that it gave is still unanswered. So a refused value goes back, and a slow one stays.
import { all, around } from "./dom.js";
import { exchange, send } from "./exchange.js";
import { fitToText } from "./fitting.js";
import { regionOf, regions } from "./regions.js";

/** Inputs with text that the user has typed and not yet sent. @type {WeakSet<Element>} */
export const edited = new WeakSet();

/** A name for a control that outlives its element. @param {HTMLElement} control */
export function nameOf(control) {
  // A slider and its box have the same command.
  const kind = control.dataset.stops ? "slider" : "control";
  return `${regionOf(control)} ${kind} ${control.dataset.command ?? control.ariaLabel}`;
}

/** @param {HTMLElement} control */
export function inputOf(control) {
  return /** @type {HTMLInputElement} */ (control.querySelector("input"));
}

/** Let a name wrap after its underscores, rather than within a word. @param {string} text */
function breakable(text) {
  return String(text).replaceAll("_", "_\u200b");
}

/** The value at a slider's handle. @param {HTMLElement} track @returns {number} */
export function stopOf(track) {
  return JSON.parse(track.dataset.stops ?? "[]")[inputOf(track).valueAsNumber];
}

/**
 * @param {HTMLElement} control
 * @param {unknown} value for the blank in its command
 * @param {string} shows that value in the form of data-value
 * @param {{ seen?: Seen, latestOnly?: boolean }} [about]
 */
export function sendValue(control, value, shows, about = {}) {
  // Each entry of a menu is a whole command.
  const command = control.dataset.command ?? shows;
  control.dataset.shown = breakable(shows);
  send(command, value, { ...about, from: control, control: nameOf(control), shows });
}

/** Text that was selected stays so, or the next key would add to it rather than replace it.
 * @param {HTMLInputElement} input @param {string} text */
function replaceText(input, text) {
  const allSelected = input.selectionStart === 0 && input.selectionEnd === input.value.length;
  input.value = text;
  if (allSelected && input === document.activeElement) input.select();
}

/** @param {HTMLElement} control @param {string} value */
function show(control, value) {
  if (control instanceof HTMLSelectElement) {
    if (control.value !== value) control.value = value;
    fitToText(control);
    return;
  }
  if (control.role === "checkbox") {
    control.ariaChecked = value;
    return;
  }
  control.dataset.shown = breakable(value);
  const input = inputOf(control);
  if (!input || (regions.held && around(control, ".slider, .track")?.contains(regions.held))) return;
  if (input.type === "range") {
    input.value = value;
    input.ariaValueText = String(stopOf(control));
  } else {
    if (input.value !== value && !edited.has(input)) replaceText(input, value);
    fitToText(input);
  }
}

export function showValues() {
  const unanswered = new Map(exchange.outbox.map((outgoing) => [outgoing.control, outgoing.value]));
  for (const control of all("[data-value]")) {
    const given = unanswered.size ? unanswered.get(nameOf(control)) : undefined;
    // A region that has yet to be redrawn does not have the server's values.
    if (given === undefined && regions.isBehind(control)) continue;
    show(control, given ?? control.dataset.value ?? "");
  }
}
