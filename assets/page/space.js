// Cells in three dimensions, seen through the camera of the Plotly scene that has their axes.

/** Plotly's, in radians from the top of the scene to its bottom. */
const FIELD_OF_VIEW = Math.PI / 4;
/** Of the box that a picture is fitted into, as in sciviz_dash/charts/framing.py. */
const DIAGONAL = 1.6;
const DEPTHS = 256;
/** So that a name does not hide a small class. */
const ABOVE_PIXELS = 14;

/** @param {Vector} vector */
const listed = ({ x, y, z }) => [x, y, z];
/** @param {number[]} one @param {number[]} other */
const dot = (one, other) => one.reduce((sum, value, axis) => sum + value * other[axis], 0);
/** @param {number[]} one @param {number[]} other */
const cross = ([a, b, c], [d, e, f]) => [b * f - c * e, c * d - a * f, a * e - b * d];
/** @param {number[]} vector */
const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));

/** @param {Camera} camera @param {number} width @param {number} height @returns {Sight} */
export function sightOf({ eye, center = { x: 0, y: 0, z: 0 }, up = { x: 0, y: 0, z: 1 } }, width, height) {
  const from = listed(eye);
  const ahead = unit(listed(center).map((value, axis) => value - from[axis]));
  const right = unit(cross(ahead, listed(up)));
  const focus = height / 2 / Math.tan(FIELD_OF_VIEW / 2);
  return { from, directions: [right, cross(ahead, right), ahead], focus, width, height };
}

/**
 * Three rows that take a cell to its distances right of, below and ahead of the eye, times a weight.
 * @param {Sight} sight @param {number[]} frame the lowest corner, then the highest @param {number} weight
 */
function towardsEye({ from, directions }, frame, weight) {
  const axes = [0, 1, 2];
  const scale = DIAGONAL / (Math.hypot(...axes.map((axis) => frame[axis + 3] - frame[axis])) || 1);
  const origin = axes.map((axis) => (-scale * (frame[axis] + frame[axis + 3])) / 2 - from[axis]);
  const rows = directions.flatMap((direction) => [...direction.map((value) => scale * value), dot(direction, origin)]);
  return Float64Array.from(rows, (value) => weight * value);
}

/**
 * Move a layer's places that share of the way to a blend, and rank near cells over far ones.
 * @param {Inked & { places: Float32Array }} layer @param {number} at its number in the pictures
 * @param {number} share @param {Blend} blend @param {Sight} sight
 * @returns {number} the furthest that any had to go, in pixels
 */
export function stepInSpace({ places, ranks, rankCount }, at, share, { from, to, along }, sight) {
  const first = from.positions[at];
  const second = to.positions[at];
  const a = towardsEye(sight, from.frame, 1 - along);
  const b = towardsEye(sight, to.frame, along);
  const { focus, width, height } = sight;
  const backOfBox = DIAGONAL / 2 - dot(sight.directions[2], sight.from);
  const selectedFrom = rankCount / 2;
  let furthest = 0;
  for (let cell = 0; cell < ranks.length; cell++) {
    const x = first[3 * cell];
    const y = first[3 * cell + 1];
    const z = first[3 * cell + 2];
    const u = second[3 * cell];
    const v = second[3 * cell + 1];
    const w = second[3 * cell + 2];
    const right = a[0] * x + a[1] * y + a[2] * z + a[3] + b[0] * u + b[1] * v + b[2] * w + b[3];
    const below = a[4] * x + a[5] * y + a[6] * z + a[7] + b[4] * u + b[5] * v + b[6] * w + b[7];
    const ahead = a[8] * x + a[9] * y + a[10] * z + a[11] + b[8] * u + b[9] * v + b[10] * w + b[11];
    // A cell behind the eye has no place.
    const size = ahead > 0 ? focus / ahead : NaN;
    const across = width / 2 + size * right;
    const down = height / 2 + size * below;
    const distance = Math.abs(across - places[2 * cell]) + Math.abs(down - places[2 * cell + 1]);
    const jumps = share === 1 || Number.isNaN(distance);
    places[2 * cell] = jumps ? across : places[2 * cell] + share * (across - places[2 * cell]);
    places[2 * cell + 1] = jumps ? down : places[2 * cell + 1] + share * (down - places[2 * cell + 1]);
    if (distance > furthest) furthest = distance;
    const nearness = (((backOfBox - ahead) * DEPTHS) / DIAGONAL) | 0;
    ranks[cell] = nearness + (ranks[cell] < selectedFrom ? 0 : selectedFrom);
  }
  return furthest;
}

/** The names of the weightier picture, where they are seen. @param {Blend} blend @param {Sight} sight
 * @returns {Placed[]} */
export function notesInSpace({ from, to, along }, sight) {
  const [main, other] = along > 0.5 ? [to, from] : [from, to];
  const weight = Math.max(along, 1 - along);
  const toMain = towardsEye(sight, main.frame, weight);
  const toOther = towardsEye(sight, other.frame, 1 - weight);
  return main.notes.flatMap((note) => {
    const twin = other.notes.find(({ words }) => words === note.words) ?? note;
    const [right, below, ahead] = [0, 4, 8].map((row) =>
      dot([...note.at, 1], [...toMain.slice(row)]) + dot([...twin.at, 1], [...toOther.slice(row)]));
    const size = sight.focus / ahead;
    return ahead > 0 ? { note, x: sight.width / 2 + size * right, y: sight.height / 2 + size * below - ABOVE_PIXELS } : [];
  });
}
