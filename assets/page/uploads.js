// Files go to the server in pieces, so that neither side ever holds a whole one in memory.
import { all, around, listen, make, pageCommand, randomId } from "./dom.js";
import { ask, exchange, send } from "./exchange.js";

const PIECE = 16 * 2 ** 20;
// While the server stores one piece, the browser reads and sends the next.
const PIECES_AT_ONCE = 3;
// An excerpt may be 20 MB, which would hold up a small file for little gain.
const SMALLEST_PREVIEWED = 50e6;
// From here on, an upload takes long enough to be worth sparing.
const SMALLEST_WITH_ADVICE = 1e9;
const BAR_STEPS = 24;
const TRIES = 5;
const RETRY_MS = 700;
/** @typedef {{ file: File, name: string }} Named */
/** Drops take turns, so that a table reaches the server after the data that it was dropped after. */
let lastInLine = Promise.resolve();
let dropsInLine = 0;

/** @param {() => void} cancel */
function progressToast(cancel) {
  const words = make("span");
  const bar = make("progress", { max: 1, value: 0, ariaLabel: "Upload" });
  const toast = make("div", { className: "toast working uploading" });
  toast.append(words, bar, make("button", { textContent: "Cancel", onclick: cancel }));
  all(".toasts")[0].append(toast);
  return { toast, words, bar };
}

/** Unlike fetch, this tells how much has gone. Null if no answer came.
 * @param {string} address @param {Blob} body @param {AbortSignal} signal
 * @param {(bytes: number) => void} sent @returns {Promise<XMLHttpRequest | null>} */
function post(address, body, signal, sent) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  signal.addEventListener("abort", abort);
  request.upload.onprogress = ({ loaded }) => sent(loaded);
  return new Promise((resolve) => {
    request.onloadend = () => {
      signal.removeEventListener("abort", abort);
      resolve(request.status ? request : null);
    };
    request.open("POST", address);
    request.send(body);
  });
}

/** The server takes a piece twice as if once.
 * @param {string} address @param {Blob} body @param {AbortSignal} signal @param {(bytes: number) => void} advance */
async function postPiece(address, body, signal, advance = () => {}) {
  let counted = 0;
  const sent = (/** @type {number} */ bytes) => {
    advance(bytes - counted);
    counted = bytes;
  };
  for (let tried = 0; tried < TRIES && !signal.aborted; tried++) {
    const answer = await post(address, body, signal, sent);
    if (answer) return answer.status === 200 ? JSON.parse(answer.responseText) : { error: answer.responseText };
    if (!signal.aborted) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  return null;
}

/** @param {Named} named @param {string} batch */
const queryOf = ({ file, name }, batch) => new URLSearchParams({ batch, name, size: `${file.size}` });

/** @param {Named} named @param {string} batch @param {AbortSignal} signal
 * @param {(bytes: number) => void} advance */
async function sendFile(named, batch, signal, advance) {
  const interrupted = new Error(`The upload of ${named.name} was interrupted. Nothing was changed.`);
  let next = 0;
  /** @type {object | undefined} */
  let stored;
  async function sendNext() {
    const address = `upload?${queryOf(named, batch)}&offset=${next}`;
    const body = named.file.slice(next, next + PIECE);
    next += PIECE;
    const reply = await postPiece(address, body, signal, advance);
    if (stored) return;
    if (!reply) throw interrupted;
    if (reply.error) throw new Error(reply.error);
    stored = reply.file;
  }
  async function sendRest() {
    while (next < named.file.size) await sendNext();
  }
  // The first goes alone, since the server decides on it whether there is room.
  await sendNext();
  await Promise.all(Array.from({ length: PIECES_AT_ONCE }, sendRest));
  if (!stored) throw interrupted;
  return stored;
}

/** Sends the parts that the server asks for, until it has some cells to show or gives up.
 * @param {Named} named @param {string} batch @param {AbortSignal} signal */
async function sendExcerpt(named, batch, signal) {
  /** @type {[number, number][]} */
  let wanted = [];
  do {
    const body = new Blob(wanted.map(([start, end]) => named.file.slice(start, end)));
    const reply = await postPiece(`excerpt?${queryOf(named, batch)}`, body, signal);
    if (reply?.refusal) throw new Error(reply.refusal);
    if (reply?.excerpt && !signal.aborted) exchange.excerpt = reply.excerpt;
    wanted = reply?.wanted ?? [];
  } while (wanted.length);
  void ask();
}

/** Store the files of one drop on the server.
 * @param {Named[]} files @param {boolean} previewed @param {AbortSignal} signal
 * @param {{ toast: HTMLElement, words: HTMLElement, bar: HTMLProgressElement }} progress */
async function sendAll(files, previewed, signal, { toast, words, bar }) {
  const total = files.reduce((sum, { file }) => sum + file.size, 0) || 1;
  const batch = randomId();
  let sent = 0;
  const advance = (/** @type {number} */ bytes) => {
    sent += bytes;
    // Each step repaints the page, on a core that the upload could use.
    const value = Math.floor((BAR_STEPS * sent) / total) / BAR_STEPS;
    if (value !== bar.value) bar.value = value;
  };
  if (total > SMALLEST_WITH_ADVICE) {
    const advice = "A file that is already on the machine that runs SciViz needs no upload. Name it at launch, or put it in the library folder.";
    toast.append(make("small", { textContent: advice }));
  }
  const stored = [];
  for (const named of files) {
    words.textContent = `Uploading ${named.file.name}…`;
    if (previewed && files.length === 1 && total > SMALLEST_PREVIEWED) await sendExcerpt(named, batch, signal);
    stored.push(await sendFile(named, batch, signal, advance));
  }
  return stored;
}

/** Upload files once earlier drops are through, then give the order that uses them.
 * @param {Named[] | Promise<Named[]>} listing a folder takes a moment to list
 * @param {string} command what to do with the files once they are stored */
function upload(listing, command) {
  const { seen } = exchange;
  const control = new AbortController();
  const progress = progressToast(() => {
    control.abort();
    progress.toast.remove();
  });
  progress.words.textContent = "Your next file is waiting its turn…";
  dropsInLine += 1;
  exchange.uploading = true;
  lastInLine = lastInLine.then(async () => {
    const earlierExcerpt = exchange.excerpt;
    /** @type {object[]} */
    let stored = [];
    let trouble = "";
    try {
      stored = await sendAll(await listing, command === pageCommand("drop"), control.signal, progress);
    } catch (error) {
      trouble = control.signal.aborted ? "The upload was cancelled." : /** @type {Error} */ (error).message;
      exchange.excerpt = earlierExcerpt;
      control.abort();
    }
    dropsInLine -= 1;
    exchange.uploading = dropsInLine > 0;
    progress.toast.remove();
    // The server must hear of a lost upload, or it would join the next table to the wrong data.
    if (trouble) send(pageCommand("lost"), trouble, { seen });
    else if (stored.length) send(command, stored, { seen, forLatest: true });
  });
}

/** @param {Iterable<File>} files @returns {Named[]} */
const byOwnName = (files) => [...files].map((file) => ({ file, name: file.name }));

/**
 * Every file under a dropped folder. Each is named by its path, which tells samples and conditions apart.
 * @param {FileSystemEntry} entry
 * @returns {Promise<Named[]>}
 */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const children = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const more = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!more.length) break;
    children.push(...more);
  }
  // A disk lists files in any order, and the order of the cells follows that of the files.
  children.sort((one, other) => (one.name < other.name ? -1 : 1));
  return (await Promise.all(children.map(filesIn))).flat();
}

/** @param {DragEvent} event @param {HTMLElement} target */
function drop(event, target) {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const command = around(target, "[data-upload]")?.dataset.upload ?? pageCommand("drop");
  const loose = byOwnName(event.dataTransfer?.files ?? []);
  const entries = [...event.dataTransfer?.items ?? []].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const folders = entries.some((entry) => entry.isDirectory);
  if (folders) upload(Promise.all(entries.map(filesIn)).then((files) => files.flat()), command);
  else if (loose.length) upload(loose, command);
}

export function listenForUploads() {
  exchange.afterPaint.push((reply) => {
    const settled = !reply.busy && !exchange.outbox.length && !exchange.uploading;
    if (settled) exchange.excerpt = null;
  });
  const picker = make("input", { type: "file", id: "picker", hidden: true, multiple: true });
  document.body.append(picker);
  listen("click", (_, target) => {
    const button = around(target, "[data-upload]");
    if (!button) return;
    picker.dataset.use = button.dataset.upload;
    picker.multiple = "several" in button.dataset;
    picker.click();
  });
  picker.addEventListener("change", () => {
    upload(byOwnName(picker.files ?? []), picker.dataset.use ?? pageCommand("drop"));
    picker.value = "";
  });
  listen("dragover", (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer?.types.includes("Files"));
  });
  listen("dragleave", (event) => {
    if (!event.relatedTarget) document.body.classList.remove("dropping");
  });
  listen("drop", drop);
}
