// The page's script. It knows no command by name: controls carry theirs, and #app has the rest.
import { listenToControls } from "./controls.js";
import { byId } from "./dom.js";
import { exchange, send, start } from "./exchange.js";
import { listenToOutlines } from "./outlines.js";
import { listenToPlots } from "./plots.js";
import { allRasters } from "./raster.js";
import { regions } from "./regions.js";
import { drawFromServer } from "./served.js";
import { sliders } from "./sliders.js";
import { listenForUploads } from "./uploads.js";

// Dash draws the page's frame some time after this runs.
function whenDrawn() {
  if (!document.getElementById("app")) return;
  observer.disconnect();
  listenToControls();
  drawFromServer();
  listenToPlots();
  listenToOutlines();
  listenForUploads();
  exchange.afterPaint.push(nameTab);
  start();
}

function nameTab() {
  const { study } = byId("page").dataset;
  if (study) document.title = `${study} · SciViz Dash`;
}

const observer = new MutationObserver(whenDrawn);
observer.observe(document.body, { childList: true, subtree: true });
whenDrawn();

// For the browser's console, tests and benchmarks.
window.sciviz = { allRasters, exchange, regions, send, sliders };
