// Where cells are on screen, and their steps towards a blend of two pictures.

/** The two stops on either side of a slider's handle, and how far it is `along` between them.
 * @param {number[]} known the stops that have a picture @param {number} hand */
export function between(known, hand) {
  const stops = known.toSorted((a, b) => a - b);
  const lower = stops.findLast((stop) => stop <= hand) ?? stops[0];
  const upper = stops.find((stop) => stop >= hand) ?? stops[stops.length - 1];
  return { lower, upper, along: upper === lower ? 0 : (hand - lower) / (upper - lower) };
}

/** From a plot's units to its pixels. @param {number[]} frame left, bottom, right, top
 * @param {number} width @param {number} height @returns {Transform} */
export function filling([left, bottom, right, top], width, height) {
  const across = width / (right - left);
  const down = height / (bottom - top);
  return { across, down, x: -left * across, y: -top * down };
}

/** The scale at which a frame just fits, with equal axes. @param {number[]} frame
 * @param {number} width @param {number} height */
export function fittingScale([left, bottom, right, top], width, height) {
  return Math.min(width / Math.max(right - left, 1e-9), height / Math.max(top - bottom, 1e-9));
}

/** Frame another picture just as Plotly framed this one, so that no drag starts with a jump.
 * @param {Transform} shown @param {number[]} frame its frame @param {number[]} other
 * @param {number} width @param {number} height @returns {Transform} */
export function likewise(shown, frame, other, width, height) {
  const growth = fittingScale(other, width, height) / fittingScale(frame, width, height);
  const across = growth * shown.across;
  const down = growth * shown.down;
  return {
    across,
    down,
    x: shown.x + (shown.across * (frame[0] + frame[2]) - across * (other[0] + other[2])) / 2,
    y: shown.y + (shown.down * (frame[1] + frame[3]) - down * (other[1] + other[3])) / 2,
  };
}

/** @param {Transform} transform @param {number} weight @returns {Transform} */
export function weighted({ across, down, x, y }, weight) {
  return { across: weight * across, down: weight * down, x: weight * x, y: weight * y };
}

/**
 * Move each place that share of the way to the sum of two weighted pictures.
 * @param {Float32Array} places @param {number} share
 * @param {Float32Array} first @param {Transform} toFirst
 * @param {Float32Array} second @param {Transform} toSecond
 * @returns {number} the furthest that any had to go, in pixels
 */
export function step(places, share, first, toFirst, second, toSecond) {
  const { across: firstAcross, down: firstDown } = toFirst;
  const { across: secondAcross, down: secondDown } = toSecond;
  const x = toFirst.x + toSecond.x;
  const y = toFirst.y + toSecond.y;
  let furthest = 0;
  if (share === 1) places.fill(0);
  for (let at = 0; at < places.length; at += 2) {
    const right = firstAcross * first[at] + secondAcross * second[at] + x - places[at];
    const lower = firstDown * first[at + 1] + secondDown * second[at + 1] + y - places[at + 1];
    places[at] += share * right;
    places[at + 1] += share * lower;
    const distance = Math.abs(right) + Math.abs(lower);
    if (distance > furthest) furthest = distance;
  }
  return furthest;
}

/**
 * The same for the names. They are those of the weightier picture.
 * @param {Placed[]} before @param {number} share @param {[Picture, Transform][]} parts weightier first
 * @returns {Placed[]}
 */
export function stepNotes(before, share, parts) {
  return parts[0][0].notes.map((note) => {
    let x = note.shift[0];
    let y = -note.shift[1];
    for (const [picture, to] of parts) {
      const [across, up] = (picture.notes.find(({ words }) => words === note.words) ?? note).at;
      x += to.across * across + to.x;
      y += to.down * up + to.y;
    }
    const was = before.find((placed) => placed.note.words === note.words) ?? { x, y };
    return { note, x: was.x + share * (x - was.x), y: was.y + share * (y - was.y) };
  });
}
