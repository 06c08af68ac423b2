// Unpacking what a shared file holds, a part at a time: see sciviz_dash/exports/share/arrays.py.
import { byId } from "../dom.js";

const TYPES = { "<f4": Float32Array, "<i2": Int16Array, u1: Uint8Array };
/** @type {Map<string, Promise<string[]>>} */
const names = new Map();

/** @param {string} key */
function inflated(key) {
  const text = atob(byId(`packed-${key}`).textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const inflating = new DecompressionStream("deflate");
  const writer = inflating.writable.getWriter();
  // A damaged part fails the reading too, which is where it is reported.
  writer.write(bytes).then(() => writer.close()).catch(() => {});
  return new Response(inflating.readable);
}

/** @type {Promise<Content>} */
export const content = Promise.resolve("content").then((key) => inflated(key).json());

/** @param {string} key @returns {Promise<ArrayBuffer>} */
export async function array(key) {
  const { type, low, step } = (await content).scales[key];
  const planes = new Uint8Array(await inflated(key).arrayBuffer());
  const values = new TYPES[type](planes.length / 2);
  const cells = values.length / low.length;
  for (let axis = 0; axis < low.length; axis++) {
    for (let cell = 0; cell < cells; cell++) {
      const at = axis * cells + cell;
      values[cell * low.length + axis] = low[axis] + step[axis] * (256 * planes[at] + planes[values.length + at]);
    }
  }
  return values.buffer;
}

/** @param {string} key @param {number} cell */
export async function cellName(key, cell) {
  const listed = names.get(key) ?? inflated(key).json();
  names.set(key, listed);
  return (await listed)[cell];
}
