// The server as the host of the drawing code.
import { exchange, send } from "./exchange.js";
import { host } from "./host.js";
import { allRasters } from "./raster.js";

const fetcher = new Worker(new URL("fetcher.js", import.meta.url));

/** Fails if the server has replaced it since. @param {string} key @returns {Promise<ArrayBuffer>} */
function array(key) {
  const { port1, port2 } = new MessageChannel();
  fetcher.postMessage(new URL(`buffer/${key}`, location.href).href, [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      if (data) resolve(data);
      else reject(new Error(`No buffer ${key}`));
    };
  });
}

/** The page is not sent a million names. @param {string} key @param {number} cell */
function cellName(key, cell) {
  return fetch(`buffer/${key}/${cell}`).then((reply) => reply.text(), () => "");
}

/** A lasso's cells give way to the server's exact answer. */
function dropAnsweredLassos() {
  if (exchange.outbox.length) return;
  for (const raster of allRasters()) {
    const { lassoed } = raster;
    if (lassoed) raster.whenUpToDate(() => raster.lassoed === lassoed && raster.showLassoed(null));
  }
}

export function drawFromServer() {
  Object.assign(host, { array, cellName, send });
  exchange.afterPaint.push(dropAnsweredLassos);
}
