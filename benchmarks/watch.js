// Records what the user does and what the page draws, with the time of each. See browser.py.
const log = (window.watched = { events: [], drawings: [], solves: [], labels: [] });
for (const type of ["input", "pointerup", "pointermove", "wheel", "click"]) {
  document.addEventListener(type, ({ timeStamp, target }) => {
    log.events.push({ type, at: timeStamp, stop: target.valueAsNumber });
  }, true);
}

// A drawing counts from the end of the frame that shows it.
const { putImageData } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.putImageData = function (...given) {
  putImageData.apply(this, given);
  const graph = this.canvas.closest(".dash-graph");
  if (!graph) return;
  const { places } = sciviz.allRasters(graph)[0].layers[0];
  const some = Array.from(places.subarray(0, 400));
  // The frame has ended when a task runs, or the next frame does. Busy frames can put off any task.
  const ended = Promise.race([scheduler.postTask(() => {}), new Promise(requestAnimationFrame)]);
  queueMicrotask(async () => {
    const stop = sciviz.sliders.drag?.drawn;
    await ended;
    log.drawings.push({ graph: graph.id, at: performance.now(), some, stop });
  });
};

const { Drag } = await import("/assets/page/drag.js");
const { fetch: solve } = Drag.prototype;
Drag.prototype.fetch = async function (stop) {
  const began = performance.now();
  const solved = await solve.call(this, stop);
  if (solved && this.held) log.solves.push(performance.now() - began);
  return solved;
};

new MutationObserver(() => {
  if (!document.querySelector(".cell-label .hovertext")) return;
  requestAnimationFrame(() => setTimeout(() => log.labels.push(performance.now())));
}).observe(document.body, { childList: true, subtree: true });
