// Redrawing the page's regions, but never one that is under the user's hand: its rows could
// shift between a press and its click, or a slider could jump back.
import { all, around, byId } from "./dom.js";
import { allRasters, latest } from "./raster.js";

const CELLS_FIRST_MS = 120;

/** @type {string | null} */
let revision = null;
/** Regions that were not redrawn when they should have been. @type {Set<string>} */
const skipped = new Set();

export const regions = {
  /** The key of what each "id.property" holds. @type {Record<string, Key>} */
  shown: {},
  /** The slider that is being dragged or played. @type {HTMLElement | null} */
  held: null,
  /** What the pointer went down on. @type {Element | null} */
  pressed: null,

  /** What the server last drew, or null if the page has something else and can be put right. */
  revision() {
    const inUse = regionsInUse();
    return [...skipped].some((region) => !inUse.includes(region)) ? null : revision;
  },

  /** @param {Element} element */
  isBehind: (element) => skipped.size > 0 && skipped.has(regionOf(element) ?? ""),

  /** Show something for now, which the next reply puts right.
   * @param {string} id @param {string} prop @param {unknown} value */
  replace(id, prop, value) {
    window.dash_clientside.set_props(id, { [prop]: value });
    regions.shown[`${id}.${prop}`] = 0;
    revision = null;
  },
};

/** @param {Element | null} element @returns {string | undefined} */
export function regionOf(element) {
  const named = around(element, "[id]");
  if (!named) return undefined;
  return `${named.id}.children` in regions.shown ? named.id : regionOf(named.parentElement);
}

function regionsInUse() {
  return [regions.held, regions.pressed].map(regionOf);
}

/** Cells that only change their looks are drawn before Dash takes its time over the rest.
 * @param {Change[]} changes */
async function redrawCells(changes) {
  for (const { id, key, value } of changes) {
    latest.set(id, { figure: Object(key).figure, cells: /** @type {CellsSpec} */ (value) });
    regions.shown[`${id}.figure`] = key;
  }
  const rasters = changes.flatMap(({ id }) => allRasters(byId(id)));
  const loaded = rasters.map((raster) => new Promise((resolve) => raster.whenUpToDate(() => resolve(null))));
  await new Promise((resolve) => {
    void Promise.all(loaded).then(() => requestAnimationFrame(() => setTimeout(resolve)));
    setTimeout(resolve, CELLS_FIRST_MS);
  });
}

/** @param {Reply} reply @param {() => (string | undefined)[]} overtaken regions with newer orders */
export async function redraw(reply, overtaken) {
  const ofCells = reply.changes.filter(({ prop }) => prop === "cells");
  if (ofCells.length) await redrawCells(ofCells);
  const inUse = [...regionsInUse(), ...overtaken()];
  // A whole refresh has every region that still differs, and so replaces the list.
  if (reply.whole) skipped.clear();
  for (const { id, prop, key, value } of reply.changes) {
    if (prop === "children" && inUse.includes(id)) {
      skipped.add(id);
    } else if (prop !== "cells") {
      if (prop === "figure") {
        const { figure = 0, cells = null } = /** @type {Figure} */ (value).layout.meta;
        latest.set(id, { figure, cells });
      }
      window.dash_clientside.set_props(id, { [prop]: value });
      regions.shown[`${id}.${prop}`] = key;
    }
  }
  revision = reply.revision;
}

/** @param {Reply["progress"]} progress */
export function showProgress(progress) {
  for (const working of all("[data-job]")) {
    const [fraction, message] = progress[working.dataset.job ?? ""] ?? [0, "Working"];
    const [words, bar] = all(".doing, progress", working);
    const title = words.dataset.title || message;
    const vague = [title, "Working", "Next in line"].includes(message);
    const text = vague ? `${title}…` : `${title}: ${message.toLowerCase()}…`;
    // Writing the same again would repaint the page, and take a core from the job.
    if (words.textContent !== text) words.textContent = text;
    if (bar.getAttribute("value") !== String(fraction)) bar.setAttribute("value", String(fraction));
  }
}
