// Buttons, ticks, menus and keys. Each control has its command in data-command.
import { isTyping, leave, listenToBoxes } from "./boxes.js";
import { all, around, byId, combineFor, listen, make, pageCommand } from "./dom.js";
import { ask, exchange, send } from "./exchange.js";
import { focus, listenToFocus, restoreFocus } from "./focus.js";
import { fillBoxes } from "./inputs.js";
import { regions } from "./regions.js";
import { listenToSliders, play } from "./sliders.js";
import { sendValue, showValues } from "./values.js";

const colourPicker = make("input", { type: "color", id: "colour-picker", className: "unseen", tabIndex: -1, ariaHidden: "true" });

/** Dash has no input for colours. @param {HTMLElement} well */
function chooseColour(well) {
  const { left, bottom } = well.getBoundingClientRect();
  Object.assign(colourPicker.style, { left: `${left}px`, top: `${bottom}px` });
  document.body.append(colourPicker);
  colourPicker.value = well.dataset.colour ?? "";
  const command = well.dataset.choose ?? "";
  colourPicker.onchange = () => send(command, colourPicker.value);
  // It opens where it is laid out.
  colourPicker.getBoundingClientRect();
  colourPicker.showPicker();
}

/** @param {MouseEvent} event @param {HTMLElement} target */
function click(event, target) {
  const well = around(target, "[data-colour]");
  if (well) return chooseColour(well);
  const control = around(target, "[data-command]");
  if (!control?.matches("button, tr")) return;
  if (control.dataset.confirm && !window.confirm(control.dataset.confirm)) return;
  if (control.role === "checkbox") {
    const ticked = control.ariaChecked !== "true";
    control.ariaChecked = String(ticked);
    sendValue(control, ticked, String(ticked));
    return;
  }
  if ("play" in control.dataset && !play(control)) return;
  send(control.dataset.command ?? "", null, { combine: combineFor(event) });
}

/** @param {KeyboardEvent} event @param {HTMLElement} target */
function shortcut(event, target) {
  const key = event.key?.toLowerCase();
  let name = key === "escape" ? "escape" : null;
  if ((event.ctrlKey || event.metaKey) && ["z", "y"].includes(key) && !isTyping()) {
    name = event.shiftKey || key === "y" ? "redo" : "undo";
    event.preventDefault();
  }
  // The work beneath a preview is out of sight.
  if (!name || byId("page").inert) return;
  leave(target);
  send(pageCommand(name));
}

/** @type {Element | null} */
let opener = null;
/** @type {string | null} */
let openDrawer = null;

// The keyboard goes into a drawer that opens, and back when it closes.
function followDrawer() {
  const [drawer] = all(".drawer");
  const title = drawer?.ariaLabel ?? null;
  if (title === openDrawer) return;
  if (!openDrawer) opener = document.activeElement;
  openDrawer = title;
  const next = drawer ?? opener;
  if (next instanceof HTMLElement && !drawer?.contains(document.activeElement)) next.focus();
}

/** This runs straight after each change to the page, and so before the next key.
 * @param {MutationRecord[]} changes */
function followRedraw(changes) {
  const ofControls = changes.filter(({ target }) => !around(/** @type {Element} */ (target), ".dash-graph"));
  if (!ofControls.length) return;
  focus.restoring = true;
  fillBoxes();
  restoreFocus(ofControls);
  focus.restoring = false;
  showValues();
}

/** Let the region that was under the user's hand catch up. */
function release() {
  regions.pressed = null;
  if (regions.revision() === null) void ask();
}

export function listenToControls() {
  fillBoxes();
  const watched = { subtree: true, childList: true, attributeFilter: ["data-command", "data-value", "data-placeholder"] };
  new MutationObserver(followRedraw).observe(byId("app"), watched);
  listenToFocus();
  listenToBoxes();
  listenToSliders();
  listen("click", click);
  listen("keydown", shortcut);
  listen("change", (_, menu) => {
    if (menu instanceof HTMLSelectElement && menu.value) sendValue(menu, null, menu.value);
  });
  listen("pointerdown", (_, target) => {
    // An open menu swallows the release.
    regions.pressed = target instanceof HTMLSelectElement ? null : target;
  });
  // An accent or a Chinese word takes several keys, and a redraw would end it halfway.
  listen("compositionstart", (_, target) => {
    regions.pressed = target;
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel", "compositionend"])) {
    listen(type, () => setTimeout(release));
  }
  exchange.afterPaint.push((reply) => {
    if (!reply.whole) return;
    // A preview is only to look at: orders would go to the work that is still open beneath it.
    byId("page").inert = Boolean(byId("page").dataset.preview);
    showValues();
    followDrawer();
  });
}
