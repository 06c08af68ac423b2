// The script of a shared file. It hosts the page's own drawing code on what the file holds.
import { byId, listen } from "../dom.js";
import { host } from "../host.js";
import { listenToPlots } from "../plots.js";
import { allRasters } from "../raster.js";
import { Explore } from "./explore.js";
import { button, fill, part } from "./parts.js";
import { array, cellName, content } from "./payload.js";
import { tilesView } from "./tiles.js";

const page = byId("page");
/** Each view keeps its zooms, sliders and selection while another is shown. @type {Map<View, Shown>} */
const made = new Map();
/** @type {Shown | undefined} */
let shown;

/** @param {View} view @param {Content} held @returns {Shown} */
function shownFor(view, held) {
  const [first] = held.views;
  const colourings = first.lesson ? [] : first.explore?.colourings ?? [];
  const genes = new Set(colourings.filter(({ kind }) => kind === "gene").map(({ title }) => title));
  /** @param {string} name */
  function gene(name) {
    show(held, first);
    if (shown instanceof Explore) shown.showGene(name);
  }
  const own = made.get(view) ?? (view.explore ? new Explore(view.explore, held) : tilesView(view, held, { gene, genes }));
  made.set(view, own);
  return own;
}

/** The step's text, and its move: made by a slider if one can, or else by showing its outcome.
 * @param {Content} held @param {View} step @param {View} view the step, or that outcome */
function lessonBar(held, step, view) {
  const { text, move } = step.lesson ?? {};
  const number = held.views.indexOf(step);
  const card = shown instanceof Explore ? shown.cards.find(({ spec }) => typeof spec.slider?.invited === "number") : undefined;
  let shortcut = card && button("link", () => card.moveTo(card.spec.slider?.invited ?? 0), "Show me");
  if (step.moved) shortcut = button("link", () => show(held, step, view === step ? step.moved : step), view === step ? "Show me" : "Put it back");
  const standIn = step.moved && view === step && part("small", "", " (in this shared copy, the link does it for you)");
  /** @param {string} className @param {string} words @param {View | undefined} other */
  const turn = (className, words, other) => Object.assign(button(className, () => other && show(held, other), words), { disabled: !other });
  return part("section", "teaching",
    part("div", "", part("p", "", text), move && part("p", "", part("strong", "", "Try: "), `${move} `, shortcut, standIn)),
    part("div", "row", turn("", "Back", held.views[number - 1]), turn(held.views[number + 1] ? "primary" : "", "Next", held.views[number + 1]),
      part("small", "", `${number + 1} of ${held.views.length}`)));
}

/** @param {Content} held @param {View} step a tab, or a lesson's step @param {View} [view] what it shows now */
function show(held, step, view = step) {
  const pressed = document.activeElement instanceof HTMLButtonElement && document.activeElement.textContent;
  shown = shownFor(view, held);
  const tabs = held.views.filter(({ name }) => name).map((other) =>
    Object.assign(button("tab", () => show(held, other), other.name), { ariaPressed: String(other === step) }));
  const header = part("header", "", part("h1", "", "SciViz"),
    Object.assign(part("strong", "title", held.title), { title: held.title }), part("span", "facts", view.facts),
    Object.assign(part("nav", "", ...tabs), { id: "views", ariaLabel: "Views" }));
  page.classList.toggle("of-lesson", Boolean(step.lesson));
  fill(page, header, step.lesson && lessonBar(held, step, view), shown.element);
  // The keyboard stays on the button that was pressed, though that has been made anew.
  [...page.querySelectorAll("button")].find(({ textContent }) => textContent === pressed)?.focus();
}

/** @param {string} command @param {unknown} [value] */
function send(command, value) {
  shown?.commands[command]?.(/** @type {never} */ (value));
}

Object.assign(host, { array, cellName, send });
listenToPlots();
listen("keydown", ({ key }) => key === "Escape" && send("escape"));
content.then((held) => show(held, held.views[0])).catch((error) => {
  fill(page, part("p", "", "This file could not be opened. It may be damaged, or this browser may be too old."));
  throw error;
});

// For the browser's console, tests and benchmarks.
window.sciviz = { allRasters };
