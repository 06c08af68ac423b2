// A redraw may replace the control that has the keyboard, or reuse its element for another.
// So the control is remembered by its command, with any typing, and is given the keyboard back.
import { all, around, byId, isTextBox, listen } from "./dom.js";
import { regionOf } from "./regions.js";
import { inputOf, nameOf, setText } from "./values.js";

const CONTROLS = "[data-command], select";

/**
 * `typed` is the text in a box that the user has edited and not yet sent.
 * @typedef {{ name: string, region?: string, inInput: boolean, typed: string | null,
 *             caret: [number | null, number | null] }} Focus
 */
export const focus = {
  /** @type {Focus | null} */
  now: null,
  /** True while the keyboard is being put back, which is not the user leaving a box. */
  restoring: false,
};
// It runs straight after each change to the region, and so before the next key.
const observer = new MutationObserver(restore);

/** @param {HTMLElement} target */
function remember(target) {
  const control = around(target, CONTROLS);
  const inInput = target instanceof HTMLInputElement;
  const region = regionOf(control);
  focus.now = control && { name: nameOf(control), region, inInput, typed: null, caret: [0, 0] };
  rememberCaret();
  observer.disconnect();
  const watched = { subtree: true, childList: true, attributeFilter: ["value", "data-command"] };
  if (region) observer.observe(byId(region), watched);
}

function rememberCaret() {
  const box = document.activeElement;
  if (focus.now && isTextBox(box)) focus.now.caret = [box.selectionStart, box.selectionEnd];
}

function restore() {
  if (!focus.now?.region) return;
  const { name, region, inInput, typed, caret } = focus.now;
  const control = all(CONTROLS, byId(region)).find((found) => nameOf(found) === name);
  const element = control && inInput ? inputOf(control) : control;
  focus.restoring = true;
  if (element) {
    const moved = element !== document.activeElement;
    const reset = isTextBox(element) && typed !== null && element.value !== typed;
    if (moved) element.focus({ preventScroll: true });
    if (reset) setText(element, typed);
    if (isTextBox(element) && (moved || reset)) element.setSelectionRange(...caret);
  } else if (inInput && isTextBox(document.activeElement)) {
    // Its element is now another control's, which must not get the typing.
    around(document.activeElement, ".box")?.focus();
    focus.now = null;
  } else if (document.activeElement === document.body) {
    all(".drawer")[0]?.focus();
  }
  focus.restoring = false;
}

export function listenToFocus() {
  listen("focusin", (_, target) => {
    const control = around(target, CONTROLS);
    // Coming back from another window is not entering afresh.
    const same = control && nameOf(control) === focus.now?.name && isTextBox(target) && focus.now.inInput;
    if (!focus.restoring && !same) remember(target);
  });
  listen("pointerdown", (_, target) => {
    if (!around(target, CONTROLS)) setTimeout(() => around(document.activeElement, CONTROLS) || remember(target));
  });
  listen("input", (event, target) => {
    if (!event.isTrusted || !isTextBox(target)) return;
    if (!focus.now) remember(target);
    if (focus.now) focus.now.typed = target.value;
    rememberCaret();
  });
  for (const type of /** @type {const} */ (["keyup", "pointerup"])) listen(type, rememberCaret);
}
