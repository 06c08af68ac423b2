// A shared file's tiles, and the views that are made of them.
import { all } from "../dom.js";
import { button, folded, Graph, part, swatch } from "./parts.js";

/** What a click on a row does. A gene that the file lacks has nothing to do.
 * @typedef {{ group?: (name: string) => void, gene?: (name: string) => void, genes?: Set<string> }} Clicks */

/** @param {Row} row @param {Clicks} clicks */
function rowOf({ cells: [name, ...others], strong, colour, group, gene }, clicks) {
  let first = [colour && swatch(colour), name];
  if (group !== undefined) first = [part("button", "entry", ...first)];
  if (gene && clicks.genes?.has(gene)) {
    first = [Object.assign(button("link", () => clicks.gene?.(gene), name), { title: "Colour the pictures by it" })];
  }
  const row = part("tr", strong ? "changed" : "", part("td", "", ...first), ...others.map((cell) => part("td", "", cell)));
  if (group !== undefined) {
    row.dataset.group = group;
    row.onclick = () => clicks.group?.(group);
  }
  return row;
}

/** @param {TileSpec} spec @param {Content} content @param {Clicks} [clicks] */
export function tileOf({ title, words, cautions, about, figure, least, key, table }, content, clicks = {}) {
  const graph = figure && new Graph("chart", content.configs.plain).show(() => figure);
  if (graph) Object.assign(graph.element.style, least);
  const body = table && part("table", "",
    part("thead", "", part("tr", "", ...table.headings.map((heading) => part("th", "", heading)))),
    part("tbody", "", ...table.rows.map((row) => rowOf(row, clicks))));
  return part("section", "tile",
    part("div", "top", part("h2", "", title), !!about?.length && folded("?", about)),
    ...words.map((sentence) => part("p", graph || table ? "hint" : "prose", sentence)),
    ...cautions.map((sentence) => part("p", "hint caution", sentence)),
    graph && part("div", "figures", part("div", "figure", graph.element)),
    key && part("div", "key-row", ...key.map(([name, colour]) => part("small", "", swatch(colour), name))),
    body && Object.assign(part("div", "body", body), { tabIndex: 0 }));
}

/**
 * @param {View} view @param {Content} content @param {Pick<Clicks, "gene" | "genes">} ofGenes
 * @returns {Shown}
 */
export function tilesView({ tiles = [], chosen, prose }, content, ofGenes) {
  const element = part("div", prose ? "board reading" : "board");
  /** @type {Map<TileSpec, HTMLElement>} */
  const made = new Map();

  /** @param {string | null | undefined} name */
  function group(name) {
    const wanted = tiles.filter(({ of }) => of === undefined || of === name);
    const elements = wanted.map((spec) => made.get(spec) ?? tileOf(spec, content, { ...ofGenes, group }));
    wanted.forEach((spec, at) => made.set(spec, elements[at]));
    // A tile that stays is not moved, so that it keeps its scroll and the keyboard.
    for (const tile of made.values()) if (!elements.includes(tile)) tile.remove();
    elements.forEach((tile, at) => tile.parentNode || element.insertBefore(tile, element.children[at] ?? null));
    for (const row of all("tr[data-group]", element)) all(".entry", row)[0].ariaPressed = String(row.dataset.group === name);
  }

  group(chosen);
  /** @param {string} name */
  const gene = (name) => ofGenes.genes?.has(name) && ofGenes.gene?.(name);
  return { element, commands: { group, gene } };
}
