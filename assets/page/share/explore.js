// Explore in a shared file: linked cards, with their key and their scores.
import { Card } from "./card.js";
import { Key } from "./key.js";
import { fill, part } from "./parts.js";
import { tileOf } from "./tiles.js";

/** @param {Remark} remark */
function verdictOnLabels({ tone, sign, headline, evidence }) {
  const said = part("div", `said ${tone}`, sign && part("span", "sign", sign), part("p", "", part("strong", "", `${headline}. `), evidence));
  return Object.assign(part("div", "", said), { id: "labels-verdict" });
}

export class Explore {
  /** The card that has all the room. @type {Card | null} */
  large = null;
  details = part("div", "beside");
  /** @type {TileSpec | null} */
  detailed = null;

  /** @param {ExploreSpec} spec @param {Content} content */
  constructor(spec, content) {
    this.content = content;
    this.key = new Key(spec);
    /** @type {Card[]} */
    this.cards = spec.cards.map((card, at) => new Card(card, content, this.key.colouring, () => this.enlarge(this.cards[at])));
    this.cards.forEach((card, at) => {
      card.element.id = `card-${at}`;
      card.graph.element.id = `plot-${at}`;
      card.onMoved = () => this.describe();
    });
    this.key.onColoured = (colouring) => this.cards.forEach((card) => card.colour(colouring));
    this.key.onSelected = (selection) => this.cards.forEach((card) => card.select(selection));
    this.scores = spec.scores && tileOf(spec.scores, content);
    this.scores?.append(part("p", "hint absence", "Scores are hidden while a slider is away from the value that was shared."));
    this.scores?.classList.add("comparing");
    this.grid = part("div", "linked", ...this.cards.map(({ element }) => element));
    this.grid.dataset.cards = String(this.cards.length);
    this.element = part("div", "exploring",
      part("div", "above", spec.verdict && verdictOnLabels(spec.verdict), spec.subset && part("p", "hint subset", spec.subset)),
      this.grid, this.details, part("div", "column", this.key.element, this.scores));
    /** @type {Shown["commands"]} */
    this.commands = {
      // The lasso has already lit its cells in every plot.
      lasso: () => this.key.select(this.cards.map(({ raster }) => raster.lassoed).find((lit) => lit && lit !== this.key.selection) ?? this.key.selection),
      size: (/** @type {number} */ size) => this.cards.find(({ spec: { slider }, elbow }) => slider && elbow)?.moveNear(size),
      escape: () => (this.large ? this.enlarge(this.large) : this.key.select(null)),
    };
    this.describe();
  }

  /** Give a card all the room, or else bring the others back. @param {Card} card */
  enlarge(card) {
    this.large = card === this.large ? null : card;
    for (const other of this.cards) other.element.hidden = Boolean(this.large) && other !== this.large;
    this.grid.dataset.cards = String(this.large ? 1 : this.cards.length);
  }

  /** Show scores and details only beside the pictures that they are of. */
  describe() {
    const moved = this.cards.filter(({ hand, spec }) => hand !== spec.home);
    this.scores?.classList.toggle("away", moved.length > 0);
    const focus = this.cards.find(({ pose }) => pose?.judged?.details);
    const details = focus?.pose?.judged?.details ?? null;
    if (details !== this.detailed) fill(this.details, details && tileOf(details, this.content));
    this.detailed = details;
    this.details.classList.toggle("away", !focus?.judged || moved.some((card) => card !== focus));
  }

  /** @param {string} name */
  showGene(name) {
    const gene = this.key.genes.find(({ title }) => title === name);
    if (gene) this.key.colour(gene);
  }
}
