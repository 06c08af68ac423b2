// Text boxes. One with a value sends it on being left; one without sends on Enter, and empties.
// Enter and Escape both leave the box, so that Ctrl+Z then undoes the work and not the typing.
import { all, around, byId, isTextBox, listen, pageCommand } from "./dom.js";
import { ask, exchange, send } from "./exchange.js";
import { fitToText } from "./fitting.js";
import { focus } from "./focus.js";
import { dropLostInputs } from "./inputs.js";
import { regions } from "./regions.js";
import { edited, inputOf, nameOf, sendValue, showValues } from "./values.js";

/** Safari ends a composed word before the Enter that accepts it, which only this code gives away. */
const COMPOSING_KEY = 229;
/** What the page showed when typing began in each box. @type {Map<string, Seen>} */
const begun = new Map();
/** The search box whose first suggestion is wanted, once it arrives. @type {HTMLElement | null} */
let choosing = null;

/** Whether the user has typed something that is not yet sent. */
export const isTyping = () => edited.has(document.activeElement ?? document.body);

/** @param {HTMLElement} target */
export function leave(target) {
  around(target, ".box")?.focus();
}

/** @param {HTMLInputElement} input @param {HTMLElement} box */
function sendText(input, box) {
  edited.delete(input);
  sendValue(box, input.value, input.value, { seen: begun.get(nameOf(box)) });
  begun.delete(nameOf(box));
}

/** @param {HTMLInputElement} input @param {HTMLElement} box */
function confirm(input, box) {
  if (box.dataset.suggests) {
    choosing = box;
    void ask();
  } else if (box.dataset.value !== undefined) {
    if (edited.has(input)) sendText(input, box);
  } else if (input.value.trim()) {
    sendText(input, box);
    input.value = "";
  }
  leave(input);
}

/** @param {HTMLInputElement} input @param {HTMLElement} box */
function cancel(input, box) {
  edited.delete(input);
  begun.delete(nameOf(box));
  if (box.offsetParent) leave(input);
  input.value = box.dataset.value ?? "";
  if (box.dataset.suggests) sendValue(box, "", "", { latestOnly: true });
  showValues();
}

/** Refused text comes back to be put right. Text for something that is gone goes too.
 * @param {Outgoing[]} refused */
function tidyUp(refused) {
  for (const box of all(".box:not([data-value], [data-suggests])")) {
    const input = inputOf(box);
    const text = refused.find((outgoing) => outgoing.control === nameOf(box))?.value;
    if (text && !input.value) input.value = text;
    if (input.value && !box.offsetParent && !exchange.outbox.length) cancel(input, box);
  }
}

/** The keyboard can be taken from a box without the user leaving it, as when a preview begins. */
function sendLeftText() {
  for (const box of all(".box[data-value]")) {
    const input = inputOf(box);
    if (edited.has(input) && input !== document.activeElement) sendText(input, box);
  }
}

/** Say so if the box that the user was typing in has gone. */
function tellOfLostText() {
  for (const [name, input] of dropLostInputs()) {
    begun.delete(name);
    if (name !== focus.now?.name || !edited.has(input)) continue;
    const words = `The box that you were typing in has gone, so “${input.value}” was not entered.`;
    // With nothing counted as seen, this clears no other message.
    send(pageCommand("warn"), words, { seen: { work: null, at: 0 } });
  }
}

export function listenToBoxes() {
  listen("focusout", (event, target) => {
    const box = around(target, ".box[data-value]");
    // A redraw that removes a box takes the keyboard from it too, but gives it to nothing.
    const byUser = event.relatedTarget || regions.pressed || !document.hasFocus();
    if (box && byUser && !focus.restoring && isTextBox(target) && edited.has(target)) sendText(target, box);
  });
  // The first click in a name selects it, so that typing replaces it. A second places the cursor.
  listen("mousedown", (event, target) => {
    if (!around(target, ".naming") || !isTextBox(target) || target === document.activeElement) return;
    event.preventDefault();
    target.focus();
    target.select();
  });
  listen("input", (_, target) => {
    const box = around(target, ".box");
    if (!box) return;
    edited.add(target);
    fitToText(inputOf(box));
    const { value } = inputOf(box);
    if (box.dataset.suggests) sendValue(box, value, "", { latestOnly: true });
    else if (!value && box.dataset.value === undefined) begun.delete(nameOf(box));
    else if (!begun.has(nameOf(box))) begun.set(nameOf(box), exchange.seen);
  });
  listen("keydown", (event, target) => {
    const box = around(target, ".box");
    if (!box || !isTextBox(target) || event.isComposing || event.keyCode === COMPOSING_KEY) return;
    if (event.key === "Enter") confirm(target, box);
    if (event.key === "Escape" && isTyping()) {
      event.stopImmediatePropagation();
      cancel(target, box);
    }
  });
  // A suggestion that is taken empties its search box.
  listen("click", (_, target) => {
    for (const box of all("[data-suggests]")) {
      if (!around(target, "button") || !byId(box.dataset.suggests ?? "").contains(target)) continue;
      setTimeout(() => cancel(inputOf(box), box));
    }
  });
  exchange.afterPaint.push((_, refused) => {
    tidyUp(refused);
    sendLeftText();
    tellOfLostText();
    if (!choosing || exchange.outbox.some((outgoing) => !outgoing.sent)) return;
    all("button", byId(choosing.dataset.suggests ?? ""))[0]?.click();
    choosing = null;
  });
}
