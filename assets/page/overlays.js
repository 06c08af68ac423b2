// What a raster draws over its cells: names that move with them, and pointers to those outside.

const LINE_HEIGHT = 1.3;

/** Also sets the pen's font. @param {CanvasRenderingContext2D} pen @param {Note} note @param {string} font */
function measured(pen, note, font) {
  pen.font = `${note.size}px ${font}`;
  const lines = note.words.split("\n");
  const width = Math.max(...lines.map((line) => pen.measureText(line).width));
  return { lines, width, height: LINE_HEIGHT * note.size * lines.length };
}

/** Those that overlap no earlier one. @param {CanvasRenderingContext2D} pen @param {Placed[]} placed
 * @param {{ font: string }} looks */
export function apart(pen, placed, { font }) {
  const boxes = placed.map((one) => ({ ...one, ...measured(pen, one.note, font) }));
  /** @type {typeof boxes} */
  const kept = [];
  for (const box of boxes) {
    const overlaps = kept.some(({ x, y, width, height }) =>
      2 * Math.abs(x - box.x) < width + box.width && 2 * Math.abs(y - box.y) < height + box.height);
    if (!overlaps) kept.push(box);
  }
  return kept;
}

/** As Plotly draws them at rest. @param {CanvasRenderingContext2D} pen @param {Placed[]} placed
 * @param {{ font: string, paper: string }} looks */
export function drawNotes(pen, placed, { font, paper }) {
  Object.assign(pen, { textBaseline: "middle", textAlign: "center", strokeStyle: paper, lineWidth: 3, lineJoin: "round" });
  for (const { note, x, y } of placed) {
    const { lines, width, height } = measured(pen, note, font);
    const middle = x + ({ left: 0.5, center: 0, right: -0.5 })[note.across] * width;
    const top = y - (note.above ? height : height / 2);
    pen.fillStyle = note.colour;
    lines.forEach((line, row) => {
      const baseline = top + (row + 0.5) * LINE_HEIGHT * note.size;
      pen.globalAlpha = 0.9;
      pen.strokeText(line, middle, baseline);
      pen.globalAlpha = 1;
      pen.fillText(line, middle, baseline);
    });
  }
}

/** An arrowhead at the edge, towards each cell that lies beyond it.
 * @param {CanvasRenderingContext2D} pen @param {import("./stamping.js").Grid} grid
 * @param {Float32Array} places @param {(cell: number) => Ink} inkOf */
export function drawPointers(pen, { width, height, strays }, places, inkOf) {
  const taken = new Set();
  for (const cell of strays) {
    const right = places[2 * cell] - width / 2;
    const down = places[2 * cell + 1] - height / 2;
    const reach = Math.min((width / 2 - 1) / Math.abs(right), (height / 2 - 1) / Math.abs(down));
    const x = width / 2 + reach * right;
    const y = height / 2 + reach * down;
    const spot = `${Math.round(x / 12)} ${Math.round(y / 12)}`;
    if (taken.has(spot)) continue;
    taken.add(spot);
    const { rgb } = inkOf(cell);
    const angle = Math.atan2(down, right);
    pen.fillStyle = `rgb(${rgb & 255} ${(rgb >> 8) & 255} ${rgb >> 16})`;
    pen.beginPath();
    pen.moveTo(x, y);
    for (const turn of [-0.45, 0.45]) pen.lineTo(x - 7 * Math.cos(angle + turn), y - 7 * Math.sin(angle + turn));
    pen.fill();
  }
}
