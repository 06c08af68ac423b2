// A redraw may replace the control that has the keyboard, or reuse its element for another.
// So the control is remembered by its command, and is given the keyboard back.
import { all, around, byId, isTextBox, listen } from "./dom.js";
import { regionOf } from "./regions.js";
import { inputOf, nameOf } from "./values.js";

const CONTROLS = "[data-command], select";

export const focus = {
  /** @type {{ name: string, region?: string, inInput: boolean } | null} */
  now: null,
  /** True while the page moves the keyboard, which is not the user leaving a box. */
  restoring: false,
};

/** @param {HTMLElement} target */
function remember(target) {
  const control = around(target, CONTROLS);
  const inInput = target instanceof HTMLInputElement;
  focus.now = control && { name: nameOf(control), region: regionOf(control), inInput };
}

/** Give the keyboard back, if one of these changes to the page took it. @param {MutationRecord[]} changes */
export function restoreFocus(changes) {
  if (!focus.now?.region) return;
  const { name, region, inInput } = focus.now;
  if (!changes.some(({ target }) => byId(region)?.contains(target))) return;
  const control = all(CONTROLS, byId(region)).find((candidate) => nameOf(candidate) === name);
  const element = control && inInput ? inputOf(control) : control;
  if (element === document.activeElement) return;
  if (isTextBox(element)) {
    const { selectionStart, selectionEnd, selectionDirection } = element;
    element.focus({ preventScroll: true });
    element.setSelectionRange(selectionStart, selectionEnd, selectionDirection ?? undefined);
  } else if (element) {
    element.focus({ preventScroll: true });
  } else if (document.activeElement === document.body) {
    all(".drawer")[0]?.focus();
  }
}

export function listenToFocus() {
  listen("focusin", (_, target) => focus.restoring || remember(target));
  listen("pointerdown", (_, target) => {
    if (!around(target, CONTROLS)) setTimeout(() => around(document.activeElement, CONTROLS) || remember(target));
  });
}
