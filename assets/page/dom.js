// Small helpers for the document.

/**
 * Listeners capture, so that they hear an event before Dash or Plotly can stop it.
 * @template {keyof DocumentEventMap} K
 * @param {K} type
 * @param {(event: DocumentEventMap[K], target: HTMLElement) => void} listener
 */
export function listen(type, listener) {
  document.addEventListener(type, (event) => {
    if (event.target instanceof Element) listener(event, /** @type {HTMLElement} */ (event.target));
  }, true);
}

/** @param {string} selector @param {ParentNode} within @returns {HTMLElement[]} */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/** @param {Element | null} element @param {string} selector */
export function around(element, selector) {
  return /** @type {HTMLElement | null} */ (element?.closest(selector) ?? null);
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

/** @param {unknown} element @returns {element is HTMLInputElement} */
export function isTextBox(element) {
  return element instanceof HTMLInputElement && element.type === "text";
}

/** A command that no control carries. @param {string} name */
export function pageCommand(name) {
  return byId("app").dataset[name] ?? "";
}

/** @param {MouseEvent} event @returns {Combine} */
export function combineFor(event) {
  if (event.shiftKey) return "add";
  return event.altKey ? "subtract" : undefined;
}

/** The address may be plain HTTP, where `crypto.randomUUID` is missing. */
export function randomId() {
  return [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");
}
