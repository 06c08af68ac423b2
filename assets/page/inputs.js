// The input element of each text box. The server sends only the box, and this script puts an input
// in it. So no redraw can touch its text: the same element moves to wherever its box is drawn next.
import { all, make } from "./dom.js";
import { nameOf } from "./values.js";

/** By the name of their box. @type {Map<string, HTMLInputElement>} */
const inputs = new Map();
/** The command of the box that each was made for. @type {WeakMap<Element, string | undefined>} */
const commands = new WeakMap();

/** Give each box its own input. A redraw may have made the box anew, or reused it for another. */
export function fillBoxes() {
  const boxes = all(".box");
  for (const box of boxes) {
    const input = box.querySelector("input");
    if (input && commands.get(input) !== box.dataset.command) input.remove();
  }
  for (const box of boxes) {
    const input = box.querySelector("input") ?? box.appendChild(inputFor(box));
    const placeholder = box.dataset.placeholder ?? "";
    if (input.placeholder !== placeholder) input.placeholder = placeholder;
  }
}

/** @param {HTMLElement} box */
function inputFor(box) {
  const kept = inputs.get(nameOf(box));
  if (kept && !kept.isConnected) return kept;
  const input = make("input", { type: "text", value: box.dataset.value ?? "", autocomplete: "off", spellcheck: false });
  // Safari would otherwise correct the names of genes.
  input.setAttribute("autocorrect", "off");
  inputs.set(nameOf(box), input);
  commands.set(input, box.dataset.command);
  return input;
}

/** Forget the inputs whose boxes have gone, and return them by name. */
export function dropLostInputs() {
  const lost = new Map([...inputs].filter(([, input]) => !input.isConnected));
  for (const name of lost.keys()) inputs.delete(name);
  return lost;
}
