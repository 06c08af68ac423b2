// A card of a shared file. Its slider blends stored pictures, as the page blends solved ones.
import { make } from "../dom.js";
import { between } from "../gliding.js";
import { loadPicture } from "../layers.js";
import { GLIDE_MS, rasterOf } from "../raster.js";
import { button, fill, folded, Graph, part, swatch } from "./parts.js";

/** A handle that is let go this near a judged picture, as a part of the track, goes to it. */
const SNAP = 0.025;
/** About how much of a graph its cells cover. */
const COVERED = 0.85;

export class Card {
  notes = part("div", "notes");
  value = part("strong", "value");
  markers = part("p", "hint chosen");
  equation = part("div", "equation");
  verdict = part("div", "verdict");
  handle = make("input", { type: "range", min: "0", step: "1", className: "dash-input-element" });
  /** By their stops. @type {Map<number, Picture>} */
  pictures = new Map();
  held = false;
  /** @type {Uint8Array | null} */
  selection = null;
  /** Called when the cells leave a judged picture, or come to one. */
  onMoved = () => {};

  /** @param {CardSpec} spec @param {Content} content @param {Colouring} colouring @param {() => void} enlarge */
  constructor(spec, content, colouring, enlarge) {
    const { title, colour, summary, extension, settings, slider, poses, home } = spec;
    this.spec = spec;
    this.colouring = colouring;
    this.hand = home;
    /** The judged picture that Plotly has, which the cells may have left. */
    this.pose = /** @type {Pose} */ (poses.find(({ stop }) => stop === home));
    this.graph = new Graph("plot", content.configs.cells);
    this.elbow = this.pose.judged?.elbow && new Graph("", content.configs.plain);
    this.raster = rasterOf(this.graph.plot);
    this.graph.onDrawn = () => this.raster.whenUpToDate(() => this.follow());

    const badge = extension && Object.assign(part("span", "badge", "extended"), { title: extension });
    const sign = Object.assign(button("icon", enlarge, "⤢"), { title: "One large plot, or all the cards", ariaLabel: `Enlarge ${title}` });
    const purpose = part("span", "gap", part("small", "", summary));
    const head = part("div", "head", swatch(colour), part("strong", "method", title), badge, purpose, sign);
    const curve = this.elbow && part("div", "side", part("div", "elbow", this.elbow.element), this.markers);
    const controls = part("div", "beneath",
      slider ? this.slider(slider) : this.markers, settings.length > 0 && folded("Settings", settings));
    this.element = part("section", this.pose.judged?.markers ? "card with-elbow" : "card",
      part("div", "top", head, this.notes), part("div", "stage", part("div", "plots", this.graph.element), curve), controls, this.equation, this.verdict);
    this.element.ariaLabel = title;
    this.draw();
    this.describe();
    void this.loadPictures();
  }

  /** What is said of the picture on screen, which is nothing unless it is a judged one. */
  get judged() {
    return this.hand === this.pose.stop ? this.pose.judged : undefined;
  }

  /** @param {NonNullable<CardSpec["slider"]>} slider */
  slider({ label, help, values }) {
    const { handle } = this;
    Object.assign(handle, { max: values.length - 1, value: this.hand });
    handle.oninput = () => this.moveTo(handle.valueAsNumber);
    handle.onpointerdown = () => { this.held = true; };
    // Some browsers tell the handle nothing of a release that happens away from it.
    for (const type of ["pointerup", "pointercancel", "mouseup"]) {
      addEventListener(type, () => this.held && setTimeout(() => this.letGo()));
    }
    const track = part("label", "track", part("span", "unseen", label), handle);
    return Object.assign(part("div", "slider", part("span", "label", label), track, this.value), { title: help });
  }

  async loadPictures() {
    const loaded = await Promise.all(this.spec.poses.map(({ cells }) => loadPicture(cells)));
    this.pictures = new Map(loaded.map((picture, at) => [this.spec.poses[at].stop, picture]));
    this.follow();
  }

  letGo() {
    this.held = false;
    const { poses, slider } = this.spec;
    const stops = poses.filter(({ judged }) => judged).map(({ stop }) => stop);
    const [nearest] = stops.sort((a, b) => Math.abs(a - this.hand) - Math.abs(b - this.hand));
    const reach = stops.length === poses.length ? Infinity : SNAP * (slider?.values.length ?? 0);
    this.moveTo(Math.abs(nearest - this.hand) <= reach ? nearest : this.hand);
  }

  /** @param {number} stop */
  moveTo(stop) {
    this.hand = this.handle.valueAsNumber = stop;
    const reached = this.spec.poses.find((pose) => pose.stop === stop && pose.judged);
    if (reached && reached !== this.pose && !this.held) {
      this.pose = reached;
      this.draw();
    }
    this.follow();
    this.describe();
    this.onMoved();
  }

  /** Go to the stored picture whose value is nearest. @param {number} value */
  moveNear(value) {
    const distance = (/** @type {Pose} */ { stop }) => Math.abs(Number(this.spec.slider?.values[stop]) - value);
    this.moveTo(this.spec.poses.toSorted((a, b) => distance(a) - distance(b))[0].stop);
  }

  /** @param {Colouring} colouring */
  colour(colouring) {
    this.colouring = colouring;
    this.draw();
  }

  /** @param {Uint8Array | null} selection */
  select(selection) {
    this.selection = selection;
    this.raster.showLassoed(selection);
  }

  draw() {
    if (!this.pose.judged) return;
    const { cells, judged: { figure, roomier, elbow } } = this.pose;
    const layers = [{ ...cells.layers[0], ...this.colouring.inks }];
    const meta = { ...figure.layout.meta, cells: { ...cells, layers, notes: this.named(cells.notes) } };
    this.graph.show((width, height) => {
      const fitting = roomier.findLast(({ pixels }) => pixels[0] <= COVERED * width && pixels[1] <= COVERED * height);
      const annotations = this.named(fitting?.names ?? figure.layout.annotations);
      return { ...figure, layout: { ...figure.layout, meta, annotations } };
    });
    if (elbow) this.elbow?.show(() => elbow);
  }

  /** The labels' names would pass for those of another column's colours.
   * @template T @param {T[]} names */
  named(names) {
    return this.spec.named && this.colouring.kind === "column" && this.colouring.entries ? [] : names;
  }

  /** Send the cells towards the handle. */
  follow() {
    this.raster.showLassoed(this.selection);
    if (!this.pictures.size) return;
    const isLoaded = this.raster.cells?.layers[0].positions === this.pose.cells.layers[0].positions;
    if (this.judged && isLoaded) return this.raster.glideTo(null);
    const { lower, upper, along } = between([...this.pictures.keys()], this.hand);
    const [from, to] = [lower, upper].map((stop) => /** @type {Picture} */ (this.pictures.get(stop)))
      .map((picture) => ({ ...picture, notes: this.named(picture.notes) }));
    this.raster.glideTo({ from, to, along, pace: GLIDE_MS });
  }

  describe() {
    const { judged, spec: { slider, home } } = this;
    this.value.textContent = this.handle.ariaValueText = slider?.values[this.hand] ?? "";
    this.element.classList.toggle("unjudged", !judged);
    if (judged) {
      const { notes, mark, equation, markers } = judged;
      fill(this.notes, notes.length > 0 && folded(mark, notes));
      fill(this.equation, equation);
      fill(this.markers, markers && part("strong", "", `${markers.length} markers: `), markers?.join(", "));
    }
    if (judged?.verdict) return void fill(this.verdict, verdictLine(judged.verdict));
    if (judged || !slider) return void fill(this.verdict);
    const words = this.pose.judged?.verdict ? "Blended from stored pictures, and not tested." : "Blended from stored pictures.";
    fill(this.verdict, part("span", "waiting", `${words} `, button("link", () => this.moveTo(home), `Back to ${slider.values[home]}`)));
  }
}

/** How the picture shows the labels, with the whole verdict folded in. @param {NonNullable<Judged["verdict"]>} verdict */
function verdictLine({ tone, sign, headline, evidence, words }) {
  const brief = headline ? evidence : evidence.charAt(0).toUpperCase() + evidence.slice(1);
  const lines = part("span", "lines", headline && part("strong", "", headline), part("span", "", headline || brief ? brief : "About the test"));
  const line = part("div", `folded graded ${tone}`, sign && part("span", "sign", sign), lines, words && part("div", "unfolded", words));
  return Object.assign(line, { tabIndex: 0, role: "note" });
}
