// Cells to pixels, fast enough for a million in each frame.
// Only the uppermost cell of each screen pixel is stamped, as strongly as all that lie there.

/** A cell's place within a pixel is kept to a quarter. */
const PHASES = 4;
const MOST_COUNTED = 32;
/** @type {Map<string, Stamp>} */
const stamps = new Map();

/** @typedef {{ width: number, cover: Float32Array }} Stamp how much of each pixel a point covers */

/** @param {number} diameter in the canvas's pixels @param {string} symbol @returns {Stamp} */
function stampFor(diameter, symbol) {
  const known = stamps.get(`${symbol} ${diameter}`);
  if (known) return known;
  const radius = diameter * (symbol === "diamond" ? 0.65 : 0.5);
  const width = Math.ceil(2 * radius + 0.75);
  const cover = new Float32Array(PHASES * PHASES * width * width).map((_, at) => {
    const phase = Math.floor(at / (width * width));
    const x = (at % width) + 1 - width / 2 - ((phase % PHASES) + 0.5) / PHASES;
    const y = (Math.floor(at / width) % width) + 1 - width / 2 - (Math.floor(phase / PHASES) + 0.5) / PHASES;
    const inside = symbol === "diamond"
      ? (radius - Math.abs(x) - Math.abs(y)) * Math.SQRT1_2
      : radius - Math.hypot(x, y);
    return Math.min(Math.max(inside + 0.5, 0), 1);
  });
  stamps.set(`${symbol} ${diameter}`, { width, cover });
  return { width, cover };
}

/** Which cell is uppermost at each screen pixel, and how many lie there. */
export class Grid {
  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    /** For each pixel: the uppermost cell's rank plus one, that cell, and the count. */
    this.slots = new Int32Array(3 * width * height);
    /** Cells beyond the edge, and a few of them to point at. */
    this.outside = 0;
    /** @type {number[]} */
    this.strays = [];
  }

  /** @param {Float32Array} places x and y in screen pixels @param {Uint16Array} ranks */
  fill(places, ranks) {
    const { width, height, slots } = this;
    const strays = [];
    let outside = 0;
    slots.fill(0);
    for (let cell = 0; cell < ranks.length; cell++) {
      const x = places[2 * cell];
      const y = places[2 * cell + 1];
      if (x >= 0 && x < width && y >= 0 && y < height) {
        const slot = 3 * ((y | 0) * width + (x | 0));
        slots[slot + 2]++;
        if (ranks[cell] >= slots[slot]) {
          slots[slot] = ranks[cell] + 1;
          slots[slot + 1] = cell;
        }
      } else if (!Number.isNaN(x + y) && outside++ < 500) {
        strays.push(cell);
      }
    }
    this.outside = outside;
    this.strays = strays;
  }

  /** The slots in use, lowest rank first. @param {number} ranks how many there are */
  inOrder(ranks) {
    const { slots } = this;
    const starts = new Int32Array(ranks + 2);
    for (let slot = 0; slot < slots.length; slot += 3) if (slots[slot]) starts[slots[slot] + 1]++;
    for (let rank = 1; rank < starts.length; rank++) starts[rank] += starts[rank - 1];
    const ordered = new Int32Array(starts[ranks + 1]);
    for (let slot = 0; slot < slots.length; slot += 3) if (slots[slot]) ordered[starts[slots[slot]]++] = slot;
    return ordered;
  }

  /** @param {Float32Array} places @param {number} x @param {number} y @param {number} reach */
  nearest(places, x, y, reach) {
    let found = { cell: -1, distance: reach };
    for (let row = Math.max(y - reach, 0) | 0; row < Math.min(y + reach, this.height); row++) {
      for (let column = Math.max(x - reach, 0) | 0; column < Math.min(x + reach, this.width); column++) {
        const slot = 3 * (row * this.width + column);
        if (!this.slots[slot]) continue;
        const cell = this.slots[slot + 1];
        const distance = Math.hypot(places[2 * cell] - x, places[2 * cell + 1] - y);
        if (distance < found.distance) found = { cell, distance };
      }
    }
    return found;
  }
}

/**
 * Lay the grid's cells over what the image has.
 * @param {ImageData} image @param {Grid} grid @param {Float32Array} places
 * @param {Inked} inked @param {number} diameter in screen pixels @param {string} symbol
 */
export function stampCells(image, grid, places, { inks, inkOf, rankCount }, diameter, symbol) {
  const { width, height } = image;
  const { slots } = grid;
  const pixels = new Int32Array(image.data.buffer);
  const ratio = width / grid.width;
  const { width: side, cover } = stampFor(Math.round(5 * diameter * ratio) / 5, symbol);
  const strengths = new Float32Array(MOST_COUNTED + 1);
  const ordered = grid.inOrder(rankCount);
  let opacity = -1;
  for (let at = 0; at < ordered.length; at++) {
    const slot = ordered[at];
    const ink = inks[inkOf[slots[slot + 1]]];
    if (ink.opacity !== opacity) {
      opacity = ink.opacity;
      for (let count = 1; count <= MOST_COUNTED; count++) strengths[count] = 1 - (1 - opacity) ** count;
    }
    const strength = 255 * strengths[Math.min(slots[slot + 2], MOST_COUNTED)];
    const x = places[2 * slots[slot + 1]] * ratio + 0.5 - side / 2;
    const y = places[2 * slots[slot + 1] + 1] * ratio + 0.5 - side / 2;
    const left = Math.floor(x);
    const top = Math.floor(y);
    const phase = (((y - top) * PHASES) | 0) * PHASES + (((x - left) * PHASES) | 0);
    const redBlue = ink.rgb & 0xff00ff;
    const green = ink.rgb & 0xff00;
    for (let row = Math.max(-top, 0); row < side && top + row < height; row++) {
      for (let column = Math.max(-left, 0); column < side && left + column < width; column++) {
        const alpha = (strength * cover[(phase * side + row) * side + column]) | 0;
        if (!alpha) continue;
        const pixel = (top + row) * width + left + column;
        const below = pixels[pixel];
        const total = alpha + ((((below >>> 24) * (255 - alpha)) / 255) | 0);
        // The point's share of the new colour, in 256ths. Red and blue are mixed in one product.
        const share = ((alpha << 8) / total) | 0;
        const rest = 256 - share;
        pixels[pixel] = (total << 24)
          | (((Math.imul(redBlue, share) + Math.imul(below & 0xff00ff, rest)) >>> 8) & 0xff00ff)
          | (((green * share + (below & 0xff00) * rest) >>> 8) & 0xff00);
      }
    }
  }
}
