// The page's half of the request loop. One request is in flight at a time. Every order is
// numbered, and is sent again with each request until the server has answered it.
import { all, byId, make, pageCommand, randomId } from "./dom.js";
import { redraw, regionOf, regions, showProgress } from "./regions.js";

const BUSY_MS = 120;
const IDLE_MS = 2000;
const RETRY_MS = 700;
const SLOW_MS = 6000;
const GIVE_UP_MS = 20_000;
const KEPT = "sciviz-tab";
const darkness = matchMedia("(prefers-color-scheme: dark)");

export const exchange = {
  tab: randomId(),
  lastNumber: 0,
  /** @type {Outgoing[]} */
  outbox: [],
  /** @type {Seen} */
  seen: { work: null, at: 0 },
  inFlight: false,
  busy: true,
  uploading: false,
  /** What the server made of a dropped file, to preview it by. @type {unknown} */
  excerpt: null,
  /** @type {((reply: Reply, refused: Outgoing[]) => void)[]} */
  afterPaint: [],
};
let timer = 0;
/** @type {Record<string, number[]>} */
let plotSizes = {};

/**
 * @param {string} command JSON, perhaps with a blank for the value
 * @param {unknown} value
 * @param {{ combine?: Combine, seen?: Seen, forLatest?: boolean }} [when]
 * @returns {Order}
 */
export function orderFor(command, value, when = {}) {
  const filled = JSON.parse(command, (_, part) => (part?.blank === true ? value ?? null : part));
  const { work, at } = when.seen ?? exchange.seen;
  return { number: 0, command: filled, work, seen_at: at, combine: when.combine, for_latest: when.forLatest };
}

/**
 * @param {string} command
 * @param {unknown} [value]
 * @param {{ combine?: Combine, seen?: Seen, from?: Element, control?: string,
 *           shows?: string, latestOnly?: boolean, forLatest?: boolean }} [about]
 */
export function send(command, value, about = {}) {
  const last = exchange.outbox.at(-1);
  if (about.latestOnly && last && !last.sent && last.control === about.control) {
    exchange.outbox.pop();
  }
  exchange.outbox.push({
    order: { ...orderFor(command, value, about), number: ++exchange.lastNumber },
    sent: false,
    region: about.from && regionOf(about.from),
    control: about.control,
    value: about.shows,
  });
  void ask();
}

function request() {
  plotSizes = measurePlots();
  return JSON.stringify({
    tab: exchange.tab,
    orders: exchange.outbox.map((outgoing) => outgoing.order),
    shown: regions.shown,
    revision: regions.revision(),
    seen_at: exchange.seen.at,
    plot_sizes: plotSizes,
    dark: darkness.matches,
    excerpt: exchange.excerpt,
    uploading: exchange.uploading,
  });
}

const hasNews = () => exchange.outbox.some((outgoing) => !outgoing.sent);

/** Ask now, or as soon as the request in flight is back. */
export async function ask({ evenIfHeld = false } = {}) {
  // A whole refresh under a held slider would make its cells stumble.
  if (exchange.inFlight || (regions.held && !exchange.outbox.length && !evenIfHeld)) return;
  clearTimeout(timer);
  exchange.inFlight = true;
  const body = request();
  for (const outgoing of exchange.outbox) outgoing.sent = true;

  const reply = await post(body);
  const refused = exchange.outbox.filter(({ order }) => reply?.refused.includes(order.number));
  if (reply) await receive(reply);
  exchange.inFlight = false;
  if (!reply) {
    exchange.busy = true;
    timer = setTimeout(ask, RETRY_MS);
    return;
  }
  for (const listener of exchange.afterPaint) listener(reply, refused);
  const resized = !regions.held && JSON.stringify(plotSizes) !== JSON.stringify(measurePlots());
  exchange.busy = reply.busy || resized || regions.revision() === null;
  if (hasNews()) void ask();
  else timer = setTimeout(ask, exchange.busy ? BUSY_MS : IDLE_MS);
}

/** @param {string} body @returns {Promise<Reply | null>} null, once the page says what is wrong */
export async function post(body) {
  const slow = setTimeout(() => showTrouble("The server is slow to answer; waiting…"), SLOW_MS);
  try {
    const signal = AbortSignal.timeout(GIVE_UP_MS);
    const response = await fetch("exchange", { method: "POST", body, signal });
    if (response.ok) {
      const reply = await response.json();
      showTrouble("");
      return reply;
    }
    // The app's own refusals are plain text. Anything else is from a proxy.
    const ours = response.headers.get("Content-Type")?.startsWith("text/plain");
    const reason = ours ? await response.text() : "The server does not answer; trying again…";
    showTrouble(reason, response.status < 500);
  } catch {
    showTrouble("The connection to the server is lost; trying again…");
  } finally {
    clearTimeout(slow);
  }
  return null;
}

/** @param {string} reason @param {boolean} final whether trying again cannot help */
function showTrouble(reason, final = false) {
  const count = exchange.outbox.length;
  const actions = count === 1 ? "Your last action is" : `Your last ${count} actions are`;
  const words = reason && count ? `${reason} ${actions} ${final ? "not done" : "waiting"}.` : reason;
  const banner = byId("connection");
  if ((banner.firstChild?.textContent ?? "") === words) return;
  banner.replaceChildren(...(words ? [make("span", { textContent: words })] : []));
  if (final) banner.append(make("button", { textContent: "Reload", onclick: () => location.reload() }));
}

/** @param {Reply} reply */
async function receive(reply) {
  const overtaken = () => exchange.outbox.filter(({ order }) => order.number > reply.received);
  await redraw(reply, () => overtaken().map((outgoing) => outgoing.region));
  exchange.outbox = exchange.outbox.filter(
    ({ order }) => order.number > reply.received || reply.waiting.includes(order.number),
  );
  for (const [kind, text] of reply.deliveries) {
    if (kind === "link") void offerLink(`${location.origin}${location.pathname}#view=${text}`);
    else make("a", { href: `download/${text}`, download: "" }).click();
  }
  await painted();
  showProgress(reply.progress);
  if (reply.revision) exchange.seen = { work: reply.work, at: reply.at };
}

// A hidden tab paints nothing, and must not wait for it.
const painted = () => new Promise((resolve) => {
  requestAnimationFrame(() => setTimeout(resolve));
  setTimeout(resolve, 500);
});

// The server spaces the class names for the room that each plot really has.
function measurePlots() {
  const coarse = (/** @type {number} */ length) => 20 * Math.floor(length / 20);
  const plots = all(".measured").filter((plot) => plot.clientHeight);
  return Object.fromEntries(plots.map((plot) => [plot.id, [plot.clientWidth, plot.clientHeight].map(coarse)]));
}

/** @param {string} link */
async function offerLink(link) {
  try {
    await navigator.clipboard.writeText(link);
    send(pageCommand("tell"), "The link is copied. It opens this very view.");
  } catch {
    window.prompt("Copy this link:", link);
  }
}

function followAddress() {
  const [, name, text] = location.hash.match(/^#(view|open)=(.+)/) ?? [];
  if (!name) return;
  history.replaceState(null, "", location.pathname);
  send(pageCommand(name), text);
}

// A reload carries on as the same tab, with its unanswered orders. These are stored only while the
// page is away, so a duplicated tab, which copies the storage, finds none and is a new tab.
function keepForReload() {
  const { tab, lastNumber, outbox } = exchange;
  const seen = { work: null, at: exchange.seen.at };
  sessionStorage.setItem(KEPT, JSON.stringify({ tab, lastNumber, outbox, seen }));
  if (outbox.length) navigator.sendBeacon("exchange", request());
}

export function start() {
  Object.assign(exchange, JSON.parse(sessionStorage.getItem(KEPT) ?? "{}"));
  sessionStorage.removeItem(KEPT);
  window.addEventListener("pagehide", keepForReload);
  window.addEventListener("pageshow", () => sessionStorage.removeItem(KEPT));
  window.addEventListener("beforeunload", (event) => {
    const unsent = exchange.outbox.length && byId("connection").firstChild;
    if (unsent || exchange.uploading) event.preventDefault();
  });
  window.addEventListener("hashchange", followAddress);
  for (const type of ["focus", "resize", "online"]) window.addEventListener(type, () => ask());
  darkness.addEventListener("change", () => ask());
  followAddress();
  void ask();
}
