// Text boxes. One with a value sends it on being left; one without sends on Enter, and empties.
// Enter and Escape both leave the box, so that Ctrl+Z then undoes the work and not the typing.
import { all, around, byId, isTextBox, listen } from "./dom.js";
import { ask, exchange } from "./exchange.js";
import { inputOf, sendValue, setText } from "./values.js";

/** What the box in use held, and what work was shown, when the user entered it. */
let entered = { text: "", work: /** @type {string | null} */ (null) };
/** The search box whose first suggestion is wanted, once it arrives. @type {HTMLElement | null} */
let choosing = null;

/** Whether the user has typed something here since entering. @param {HTMLElement} target */
export function isEdited(target) {
  return isTextBox(target) && target.value !== entered.text;
}

/** @param {HTMLElement} target */
export function leave(target) {
  around(target, ".box")?.focus();
}

/** @param {HTMLInputElement} input @param {HTMLElement} box */
function confirm(input, box) {
  if (box.dataset.suggests) {
    choosing = box;
    void ask();
  } else if (box.dataset.value === undefined && input.value.trim()) {
    sendValue(box, input.value, "", { work: entered.work });
    setText(input, "");
  }
  leave(input);
}

export function listenToBoxes() {
  listen("focusin", (_, target) => {
    if (isTextBox(target)) entered = { text: target.value, work: exchange.work };
  });
  listen("focusout", (_, target) => {
    const box = around(target, ".box");
    if (!box || !isTextBox(target)) return;
    if (box.dataset.value !== undefined && isEdited(target)) {
      entered.text = target.value;
      sendValue(box, target.value, target.value, { work: entered.work });
    } else {
      setTimeout(ask); // Its region may have been waiting.
    }
  });
  listen("input", (_, target) => {
    const box = around(target, "[data-suggests]");
    if (box) sendValue(box, inputOf(box).value, "", { latestOnly: true });
  });
  listen("keydown", (event, target) => {
    const box = around(target, ".box");
    if (!box || !isTextBox(target) || event.isComposing) return;
    if (event.key === "Enter") confirm(target, box);
    if (event.key === "Escape" && isEdited(target)) {
      event.stopImmediatePropagation();
      setText(target, entered.text);
      leave(target);
    }
  });
  // A suggestion that is taken empties its search box.
  listen("click", (_, target) => {
    for (const box of all("[data-suggests]")) {
      const taken = around(target, "button") && byId(box.dataset.suggests ?? "").contains(target);
      if (taken) setTimeout(() => setText(inputOf(box), ""));
    }
  });
  exchange.afterPaint.push(() => {
    if (!choosing || exchange.outbox.some((outgoing) => !outgoing.sent)) return;
    all("button", byId(choosing.dataset.suggests ?? ""))[0]?.click();
    choosing = null;
  });
}
