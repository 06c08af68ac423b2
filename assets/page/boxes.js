// Text boxes. One with a value sends it on being left; one without sends on Enter, and empties.
// Enter and Escape both leave the box, so that Ctrl+Z then undoes the work and not the typing.
import { all, around, byId, isTextBox, listen } from "./dom.js";
import { ask, exchange } from "./exchange.js";
import { focus } from "./focus.js";
import { regions } from "./regions.js";
import { inputOf, nameOf, sendValue, setText, showValues } from "./values.js";

/** What the page showed when typing began in each box. @type {Map<string, Seen>} */
const begun = new Map();
/** The search box whose first suggestion is wanted, once it arrives. @type {HTMLElement | null} */
let choosing = null;

/** Whether the user has typed something that is not yet sent. */
export const isTyping = () => typeof focus.now?.typed === "string";

/** @param {HTMLElement} target */
export function leave(target) {
  around(target, ".box")?.focus();
}

/** @param {HTMLElement} box @param {string} text */
function sendText(box, text) {
  if (focus.now) focus.now.typed = null;
  sendValue(box, text, text, { seen: begun.get(nameOf(box)) });
  begun.delete(nameOf(box));
}

/** @param {HTMLInputElement} input @param {HTMLElement} box */
function confirm(input, box) {
  if (box.dataset.suggests) {
    choosing = box;
    void ask();
  } else if (box.dataset.value !== undefined) {
    if (isTyping()) sendText(box, input.value);
  } else if (input.value.trim()) {
    sendText(box, input.value);
    setText(input, "");
  }
  leave(input);
}

/** @param {HTMLInputElement} input @param {HTMLElement} box */
function cancel(input, box) {
  if (focus.now) focus.now.typed = null;
  begun.delete(nameOf(box));
  if (box.offsetParent) leave(input);
  setText(input, box.dataset.value ?? "");
  showValues();
}

/** Refused text comes back to be put right. Text for something that is gone goes too.
 * @param {Outgoing[]} refused */
function tidyUp(refused) {
  for (const box of all(".box:not([data-value], [data-suggests])")) {
    const input = inputOf(box);
    const text = refused.find((outgoing) => outgoing.control === nameOf(box))?.value;
    if (text && !input.value) setText(input, text);
    if (input.value && !box.offsetParent && !exchange.outbox.length) cancel(input, box);
  }
}

export function listenToBoxes() {
  listen("focusout", (event, target) => {
    const box = around(target, ".box[data-value]");
    // A redraw that removes a box takes the keyboard from it too, but gives it to nothing.
    const byUser = event.relatedTarget || regions.pressed || !document.hasFocus();
    if (!box || !byUser || focus.restoring || focus.now?.name !== nameOf(box)) return;
    if (focus.now.typed !== null) sendText(box, focus.now.typed);
  });
  listen("input", (event, target) => {
    const box = around(target, ".box");
    if (!box) return;
    const { value } = inputOf(box);
    if (box.dataset.suggests) sendValue(box, value, "", { latestOnly: true });
    else if (!value && box.dataset.value === undefined) begun.delete(nameOf(box));
    else if (event.isTrusted && !begun.has(nameOf(box))) begun.set(nameOf(box), exchange.seen);
  });
  listen("keydown", (event, target) => {
    const box = around(target, ".box");
    if (!box || !isTextBox(target) || event.isComposing) return;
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
    if (!choosing || exchange.outbox.some((outgoing) => !outgoing.sent)) return;
    all("button", byId(choosing.dataset.suggests ?? ""))[0]?.click();
    choosing = null;
  });
}
