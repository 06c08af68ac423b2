// Returns a sentence for each piece of text on the page that is cut off or overprinted.
// Text that has only scrolled out of a list is neither.
const SLACK = 1.5;
const faults = [];
const name = (element) => element.closest("[id]")?.id;
const isSeen = (element) =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && !element.closest(".unseen");

/** The part of a line's box that its letters fill, as four corners. */
function inked(box) {
  const spare = 0.2 * box.height;
  const [left, top, right, bottom] = [box.left, box.top + spare, box.right, box.bottom - spare];
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

/** Plotly slants tick labels, whose upright boxes would seem to overlap. */
function slanted(element) {
  // For one line of several, WebKit's getBBox gives the box of them all.
  const [first, last] = [0, element.getNumberOfChars() - 1].map((at) => element.getExtentOfChar(at));
  const corners = inked(new DOMRect(first.x, first.y, last.x + last.width - first.x, first.height));
  return corners.map((corner) => {
    const point = new DOMPoint(...corner).matrixTransform(element.getScreenCTM());
    return [point.x, point.y];
  });
}

function bounds(corners) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
}

/** Two convex shapes overlap unless an edge of one parts them. */
function overlap(one, other) {
  return [one, other].every((shape) => [0, 1].every((at) => {
    const edge = [shape[at + 1][0] - shape[at][0], shape[at + 1][1] - shape[at][1]];
    const [first, second] = [one, other].map((corners) =>
      corners.map(([x, y]) => (x * edge[0] + y * edge[1]) / Math.hypot(...edge)));
    return Math.min(Math.max(...first), Math.max(...second)) - Math.max(Math.min(...first), Math.min(...second)) > 0.5;
  }));
}

/** "whole", "scrolled" out of sight, or the element that cuts it off. */
function visibility(element, box) {
  let whole = "whole";
  for (let outer = element; outer; outer = outer.parentElement) {
    const style = getComputedStyle(outer);
    const framed = outer.matches("html, button, .card, .tile, .scores, #details, #lesson, header, .side");
    if (outer instanceof SVGElement ? !outer.matches("svg") : style.overflowY === "visible" && !framed) continue;
    const edge = outer.matches("html") ? new DOMRect(0, 0, innerWidth, innerHeight) : outer.getBoundingClientRect();
    if (box.left < edge.left - SLACK || box.right > edge.right + SLACK) return outer;
    if (whole === "scrolled" || (box.top > edge.top - SLACK && box.bottom < edge.bottom + SLACK)) continue;
    // A list may leave out whole buttons or markers for which it has no room.
    if (element.matches("button, .one-line > small") && box.top >= edge.bottom && !framed) return "scrolled";
    // A card's controls must all be in sight.
    if (style.overflowY !== "auto" || outer.matches(".side")) return outer;
    whole = "scrolled";
  }
  return whole;
}

const lines = [];
const texts = document.createTreeWalker(document.querySelector(arguments[0]), NodeFilter.SHOW_TEXT);
while (texts.nextNode()) {
  const element = texts.currentNode.parentElement;
  const words = texts.currentNode.data.trim();
  if (!words || element.closest("select, style") || !isSeen(element) || getComputedStyle(element).fontSize === "0px") continue;
  const range = document.createRange();
  range.selectNode(texts.currentNode);
  const shapes = element instanceof SVGElement ? [slanted(element)] : [...range.getClientRects()].map((box) => inked(box));
  for (const corners of shapes) {
    const seen = visibility(element, bounds(corners));
    if (seen === "whole") lines.push({ element, words, corners, node: texts.currentNode });
    else if (seen !== "scrolled") faults.push(`“${words}” in #${name(element)} is cut off by ${seen.id || seen.getAttribute("class")}`);
  }
}
lines.forEach((line, at) => {
  for (const other of lines.slice(0, at)) {
    const beneathHeading = [line, other].filter(({ element }) => element.closest("thead")).length === 1;
    if (other.node === line.node || beneathHeading || !overlap(line.corners, other.corners)) continue;
    faults.push(`“${line.words}” in #${name(line.element)} overprints “${other.words}”`);
  }
});

// Menus and boxes have no text nodes to measure. A menu wraps, so only its place can cut it.
const pen = document.createElement("canvas").getContext("2d");
for (const control of document.querySelectorAll(`${arguments[0]} :is(select, input[type=text])`)) {
  const style = getComputedStyle(control);
  // A box with clear letters has its text written over it, wrapped.
  if (!isSeen(control) || style.color === "rgba(0, 0, 0, 0)") continue;
  const words = control.selectedOptions?.[0]?.text ?? (control.value || control.placeholder);
  const room = control.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
  pen.font = `${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const wrapped = control.matches("select") && control.clientHeight > 2.2 * parseFloat(style.fontSize);
  const seen = visibility(control.parentElement, control.getBoundingClientRect());
  if ((pen.measureText(words).width > room + SLACK && !wrapped) || typeof seen !== "string") {
    faults.push(`“${words}” in #${name(control)} does not fit its control`);
  }
}
return [...new Set(faults)];
