// The panel beside a shared file's cards: what colours the cells, its legend, and the selection.
import { combineFor, make } from "../dom.js";
import { buffer } from "../layers.js";
import { button, fill, part, swatch } from "./parts.js";

const MOST_MATCHES = 12;
const GROUPS_LISTED = 3;

/** @param {Entry} entry @param {string} amount */
function entryParts({ colour, name }, amount) {
  return [swatch(colour), part("span", "name", name), part("span", "count", amount)];
}

/** @param {Colouring} colouring */
async function codesOf({ inks }) {
  return new Int16Array(await buffer(inks.codes));
}

export class Key {
  menu = make("select", { ariaLabel: "Colour by" });
  search = make("input", { type: "text", autocomplete: "off", spellcheck: false });
  matches = make("div", { id: "search-results" });
  legend = make("div", { id: "legend" });
  summary = make("div", { id: "selection" });
  /** @type {Uint8Array | null} */
  selection = null;
  /** @type {(colouring: Colouring) => void} */
  onColoured = () => {};
  /** @type {(selection: Uint8Array | null) => void} */
  onSelected = () => {};

  /** @param {ExploreSpec} spec */
  constructor(spec) {
    const { colourings, genes } = spec;
    this.spec = spec;
    this.colouring = colourings[spec.colouring];
    this.genes = colourings.filter(({ kind }) => kind === "gene").sort((a, b) => a.title.localeCompare(b.title, "en", { numeric: true }));
    const option = (/** @type {Colouring} */ own) => new Option(own.title || "One colour", String(colourings.indexOf(own)));
    const listed = Object.assign(part("optgroup", "", ...this.genes.map(option)), { label: genes[0].toUpperCase() + genes.slice(1) });
    fill(this.menu, ...colourings.filter(({ kind }) => kind !== "gene").map(option), this.genes.length > 0 && listed);
    this.menu.onchange = () => this.colour(colourings[Number(this.menu.value)]);
    this.search.placeholder = this.search.ariaLabel = `Search ${genes}…`;
    this.search.oninput = () => this.suggest();
    this.search.addEventListener("keydown", ({ key }) => key === "Enter" && this.matches.querySelector("button")?.click());
    const choosing = part("div", "section", part("h2", "", "Colour by"), this.menu,
      this.genes.length > 0 && part("label", "box", this.search), this.matches);
    this.element = part("aside", "key-panel", choosing, this.legend, part("div", "selecting", this.summary));
    this.element.ariaLabel = "Legend and selection";
    this.colour(this.colouring);
    void this.select(null);
    if (spec.selection) void buffer(spec.selection).then((bytes) => this.select(new Uint8Array(bytes)));
  }

  /** Offer the genes whose names have the text: the shortest that start with it first. */
  suggest() {
    const text = this.search.value.trim().toLowerCase();
    const place = (/** @type {Colouring} */ { title }) => title.toLowerCase().indexOf(text);
    const matching = this.genes.filter((gene) => text && place(gene) >= 0)
      .sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)) || a.title.length - b.title.length);
    const lacking = text && !matching.length && part("p", "hint", `Only some ${this.spec.genes} are in this file. Ask its sender to add that one.`);
    fill(this.matches, lacking, ...matching.slice(0, MOST_MATCHES).map((gene) => button("", () => this.colour(gene), gene.title)));
  }

  /** @param {Colouring} colouring */
  colour(colouring) {
    const [labels] = this.spec.colourings;
    const { ramp, ends = [] } = colouring;
    this.colouring = colouring;
    this.menu.value = String(this.spec.colourings.indexOf(colouring));
    this.search.value = "";
    this.suggest();
    const scale = ramp && part("div", "ramp");
    if (scale) scale.style.background = `linear-gradient(90deg, ${ramp})`;
    // Under a scale, the labels can still be clicked to select their cells.
    const groups = ramp ? labels : colouring;
    const entries = (groups.title && groups.entries || []).map((entry) => Object.assign(
      button("entry", (event) => this.selectGroup(groups, entry.code, combineFor(event)), ...entryParts(entry, entry.size.toLocaleString("en"))),
      { title: `Select ${entry.name}. Shift adds; Alt subtracts.` }));
    fill(this.legend, scale, scale && part("div", "ends", ...ends.map((end) => part("span", "", end))),
      scale && labels.title && button("link", () => this.colour(labels), `Colour by ${labels.title}`),
      part("div", "entries", ...entries));
    this.onColoured(colouring);
  }

  /** @param {Colouring} groups @param {number} code @param {Combine} combine */
  async selectGroup(groups, code, combine) {
    const codes = await codesOf(groups);
    const before = combine && this.selection;
    const selection = new Uint8Array(codes.length).map((_, cell) =>
      (codes[cell] === code ? Number(combine !== "subtract") : before?.[cell] ?? 0));
    // A second click on the one selected group lets it go.
    const isSame = !combine && this.selection?.every((lit, cell) => lit === selection[cell]);
    await this.select(isSame || !selection.includes(1) ? null : selection);
  }

  /** @param {Uint8Array | null} selection */
  async select(selection) {
    this.selection = selection;
    this.onSelected(selection);
    if (!selection) return void fill(this.summary, part("p", "hint", "Each dot is a cell. Draw around some, or click a name, to see them in every plot."));
    const [labels] = this.spec.colourings;
    const codes = await codesOf(labels);
    if (selection !== this.selection) return;
    /** @type {Map<number, number>} */
    const sizes = new Map();
    selection.forEach((lit, cell) => lit && sizes.set(codes[cell], (sizes.get(codes[cell]) ?? 0) + 1));
    const count = selection.reduce((sum, lit) => sum + lit, 0);
    const groups = (labels.title && labels.entries || []).map((entry) => ({ ...entry, size: sizes.get(entry.code) ?? 0 }))
      .filter(({ size }) => size).sort((a, b) => b.size - a.size);
    const total = part("strong", "total", count === 1 ? "1 cell" : `${count.toLocaleString("en")} cells`);
    fill(this.summary, part("div", "section",
      part("div", "row", total, part("span", "", this.spec.subset ? "shown" : "selected"), button("link", () => this.select(null), "Clear")),
      part("ul", "makeup",
        ...groups.slice(0, GROUPS_LISTED).map((entry) => part("li", "", ...entryParts(entry, `${Math.round((100 * entry.size) / count)}%`))),
        groups.length > GROUPS_LISTED && part("li", "", `and ${groups.length - GROUPS_LISTED} more`))));
  }
}
