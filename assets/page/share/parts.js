// The small parts of a shared file, in the page's own markup. All text goes in as text.
import { make } from "../dom.js";

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {string} className @param {Child[]} children
 */
export function part(tag, className, ...children) {
  return fill(Object.assign(make(tag), { className }), ...children);
}

/** @template {HTMLElement} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
  return element;
}

/** @param {string} className @param {(event: MouseEvent) => unknown} onclick @param {Child[]} children */
export function button(className, onclick, ...children) {
  return Object.assign(part("button", className, ...children), { onclick });
}

/** @param {string} colour */
export function swatch(colour) {
  const dot = part("span", "swatch");
  dot.style.background = colour;
  return dot;
}

/** A small mark that shows its sentences when it is pointed at, or has the keyboard.
 * @param {string} mark @param {string[]} sentences */
export function folded(mark, sentences) {
  const unfolded = part("div", "unfolded", ...sentences.map((words) => part("p", "", words)));
  return Object.assign(part("div", "folded", part("span", "mark", mark), unfolded), { tabIndex: 0, role: "note" });
}

/** A Plotly graph that fills its element, and is drawn whenever that has a new size. */
export class Graph {
  plot = /** @type {Plot} */ (/** @type {HTMLElement} */ (make("div")));
  /** @type {((width: number, height: number) => StoredFigure) | null} */
  figureFor = null;
  /** The size that the figure was last drawn at. */
  drawnAt = "";
  onDrawn = () => {};

  /** @param {string} className @param {object} config */
  constructor(className, config) {
    this.config = config;
    this.element = part("div", `dash-graph ${className}`, this.plot);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {(width: number, height: number) => StoredFigure} figureFor */
  show(figureFor) {
    this.figureFor = figureFor;
    this.drawnAt = "";
    this.draw();
    return this;
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height || !this.figureFor || this.drawnAt === `${width} ${height}`) return;
    this.drawnAt = `${width} ${height}`;
    // Plotly writes into the figure that it is given.
    const { data, layout } = structuredClone(this.figureFor(width, height));
    void window.Plotly.react(this.plot, { data, layout: { ...layout, width, height }, config: this.config }).then(this.onDrawn);
  }
}
