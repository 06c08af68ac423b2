// A layer of cells: its arrays, fetched as binary, and the ink and rank of each cell.

const UNSELECTED_OPACITY = 0.35;
/** Shared by the plots that name them, for as long as any does. @type {Map<string, WeakRef<ArrayBuffer>>} */
const fetched = new Map();
/** @type {Map<string, Promise<ArrayBuffer>>} */
const fetching = new Map();
const forgetting = new FinalizationRegistry((/** @type {string} */ key) => fetched.get(key)?.deref() ?? fetched.delete(key));

/** Fails if the server has replaced it since. @param {string} key */
export async function buffer(key) {
  const known = fetched.get(key)?.deref() ?? fetching.get(key);
  if (known) return known;
  const arriving = fetch(`buffer/${key}`).then((response) => {
    if (response.status !== 200) throw new Error(`No buffer ${key}`);
    return response.arrayBuffer();
  });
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
 * A cell's rank is its place in the drawing order, and names its ink. Selected cells come last.
 * @param {Layer} layer @param {Uint8Array | null} selected @param {string} grey
 */
export function ranked({ spec, codes }, selected, grey) {
  const { groups, opacity } = spec;
  /** @type {Ink[]} */
  const inks = [
    // Values keep a trace of their colour, since a selection is often compared with the rest.
    ...groups.map(({ colour }) => ({
      rgb: packed(colour, grey, spec.continuous ? 0.7 : 1),
      opacity: Math.min(opacity, UNSELECTED_OPACITY),
    })),
    ...groups.map(({ colour }) => ({ rgb: packed(colour), opacity })),
  ];
  const rankOf = new Uint16Array(Math.max(0, ...groups.map(({ code }) => code)) + 2);
  groups.forEach(({ code }, rank) => { rankOf[code + 1] = rank; });
  const ranks = new Uint16Array(codes.length);
  for (let cell = 0; cell < codes.length; cell++) {
    ranks[cell] = rankOf[codes[cell] + 1] + (selected ? selected[cell] : 1) * groups.length;
  }
  return { inks, ranks };
}
