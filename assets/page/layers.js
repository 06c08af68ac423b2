// A layer of cells: its arrays, fetched as binary, and the ink and rank of each cell.
import { host } from "./host.js";

/** A class with a smaller share of the cells is drawn over the others. */
const RARE = 0.005;
const SHUFFLED_RANKS = 256;
/** Shared by the plots that name them, for as long as any does. @type {Map<string, WeakRef<ArrayBuffer>>} */
const fetched = new Map();
/** @type {Map<string, Promise<ArrayBuffer>>} */
const fetching = new Map();
const forgetting = new FinalizationRegistry((/** @type {string} */ key) => fetched.get(key)?.deref() ?? fetched.delete(key));

/** Fails if the host no longer has it. @param {string} key */
export async function buffer(key) {
  const known = fetched.get(key)?.deref() ?? fetching.get(key);
  if (known) return known;
  const arriving = host.array(key);
  fetching.set(key, arriving);
  const bytes = await arriving.finally(() => fetching.delete(key));
  fetched.set(key, new WeakRef(bytes));
  forgetting.register(bytes, key);
  return bytes;
}

/** @param {CellsSpec} cells @returns {Promise<Picture>} */
export async function loadPicture(cells) {
  const buffers = await Promise.all(cells.layers.map((layer) => buffer(layer.positions)));
  return { positions: buffers.map((bytes) => new Float32Array(bytes)), frame: cells.frame, notes: cells.notes };
}

/** @param {LayerSpec} spec @returns {Promise<Layer>} */
export async function loadLayer(spec) {
  const [codes, selected] = await Promise.all([buffer(spec.codes), spec.selected && buffer(spec.selected)]);
  return { spec, codes: new Int16Array(codes), selected: selected ? new Uint8Array(selected) : null };
}

/** As a canvas holds it: red is the lowest byte. @param {string} colour @param {string} other @param {number} share of the other */
function packed(colour, other = colour, share = 0) {
  return [1, 3, 5].reduce((sum, at, place) => {
    const [own, theirs] = [colour, other].map((hex) => parseInt(hex.slice(at, at + 2), 16));
    return sum + (Math.round(own + share * (theirs - own)) << (8 * place));
  }, 0);
}

/**
 * Each cell's ink, and its rank in the drawing order. Selected cells come last.
 * High values lie over low ones. Classes are shuffled, so that mixed ones look mixed, but for the rare.
 * @param {Layer} layer @param {Uint8Array | null} selected @param {string} grey @returns {Inked}
 */
export function inked({ spec, codes }, selected, grey) {
  const { groups, opacity, continuous, dimming } = spec;
  /** @type {Ink[]} */
  const inks = [
    ...groups.map(({ colour }) => ({ rgb: packed(colour, grey, dimming.share), opacity: dimming.opacity })),
    ...groups.map(({ colour }) => ({ rgb: packed(colour), opacity })),
  ];
  const groupOf = new Uint16Array(Math.max(0, ...groups.map(({ code }) => code)) + 2);
  groups.forEach(({ code }, group) => { groupOf[code + 1] = group; });
  const sizes = new Int32Array(groupOf.length);
  for (let cell = 0; cell < codes.length; cell++) sizes[codes[cell] + 1]++;
  const shuffled = sizes.map((size, at) => Number(!continuous && at > 0 && size > RARE * codes.length));
  const lowest = groupOf.map((group, at) => (shuffled[at] ? 1 : at ? SHUFFLED_RANKS + 1 + group : 0));
  const half = SHUFFLED_RANKS + 1 + groups.length;

  const inkOf = new Uint16Array(codes.length);
  const ranks = new Uint16Array(codes.length);
  for (let cell = 0; cell < codes.length; cell++) {
    const at = codes[cell] + 1;
    const lit = selected ? selected[cell] : 1;
    inkOf[cell] = groupOf[at] + lit * groups.length;
    // The top byte of a multiplicative hash.
    ranks[cell] = lowest[at] + shuffled[at] * (Math.imul(cell, 0x9e3779b1) >>> 24) + lit * half;
  }
  return { inks, inkOf, ranks, rankCount: 2 * half };
}
