// Menus and boxes that are as wide as their text. Browsers without `field-sizing` (Safari before
// 26.2, Firefox before 152) are told that width, in --text-width, for the style sheet to use.
import { make } from "./dom.js";

const NEEDED = !CSS.supports("field-sizing", "content");
const pen = /** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d"));
/** The text that each was last measured with. @type {WeakMap<Element, string>} */
const measured = new WeakMap();

/** @param {HTMLInputElement | HTMLSelectElement} control */
export function fitToText(control) {
  if (!NEEDED) return;
  const text = control instanceof HTMLSelectElement ? control.selectedOptions[0]?.text ?? "" : control.value;
  if (measured.get(control) === text) return;
  measured.set(control, text);
  const { fontWeight, fontSize, fontFamily } = getComputedStyle(control);
  pen.font = `${fontWeight} ${fontSize} ${fontFamily}`;
  // On the page every digit is as wide as a nought, which a canvas cannot be told.
  const { width } = pen.measureText(text.replace(/\d/g, "0"));
  // In ems, since the type grows for a presentation. The spare pixels are for rounding and the caret.
  control.style.setProperty("--text-width", `calc(${width / parseFloat(fontSize)}em + 2px)`);
}
