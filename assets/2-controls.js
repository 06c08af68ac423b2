// Buttons, menus, boxes and sliders: each sends the action in its data-action attribute.
(() => {
  const { page, send, pump, forget } = window.sciviz;
  const holderOf = (element) => element.closest?.("[data-action]");
  const actionOf = (holder) => JSON.parse(holder.dataset.action);
  const stopsOf = (holder) => JSON.parse(holder.dataset.stops);
  const listen = (type, listener) => document.addEventListener(type, listener, true);
  let playing = null;

  window.sciviz.combineFor = (event) => event.shiftKey ? "add" : event.altKey ? "subtract" : undefined;

  listen("click", (event) => {
    const holder = holderOf(event.target);
    if (!holder?.matches("button, tr")) return;
    if (holder.dataset.confirm && !window.confirm(holder.dataset.confirm)) return;
    const action = actionOf(holder);
    if (action.do.startsWith("select_")) action.combine = window.sciviz.combineFor(event);
    if (holder.closest("#search-results")) clear(document.querySelector("[data-instant] input"));
    send(action);
    if ("play" in holder.dataset) playing = { card: action.card, name: action.name, at: 0 };
  });

  listen("input", (event) => {
    const input = event.target, holder = holderOf(input);
    if (holder && "instant" in holder.dataset) send({ ...actionOf(holder), value: input.value }, "search");
    if (input.type !== "range") return;
    // Dash would redraw the whole control for each step.
    event.stopPropagation();
    slide(input);
  });

  function slide(input) {
    const holder = holderOf(input), action = actionOf(holder), value = stopsOf(holder)[input.value];
    const box = holder.closest(".slider")?.querySelector(".number input");
    if (box) box.value = value;
    input.setAttribute("aria-valuetext", value);
    page.held = true;
    if (!("live" in holder.dataset)) return;
    hideScoresOf(action.card);
    send({ ...action, value, draft: true }, holder.dataset.action);
  }

  function hideScoresOf(card) {
    const parts = [`#verdict-${card}`, `#scores .bars:nth-of-type(${card + 1})`];
    if (document.querySelector(`#card-${card}.focused`)) {
      parts.push(":is(.tab-rs, .tab-verdict, .tab-held_out, .tab-shuffled, .tab-loadings) > .content");
    }
    for (const part of parts) document.querySelector(part)?.toggleAttribute("data-outdated", true);
  }

  function release() {
    if (!page.held) return;
    page.held = false;
    pump();
  }

  listen("change", (event) => {
    const input = event.target, holder = holderOf(input);
    if (!holder || "instant" in holder.dataset || "submit" in holder.dataset) return;
    const ranged = input.type === "range";
    if (ranged) event.stopPropagation();
    page.held = false;
    forget(holder);
    const value = ranged ? stopsOf(holder)[input.value] : input.value;
    send({ ...actionOf(holder), value }, holder.dataset.action);
  });
  // A slider that ends where it began sends no change.
  listen("pointerup", () => setTimeout(() => playing || release()));
  listen("pointercancel", release);
  listen("pointerdown", stopPlaying);

  listen("keydown", (event) => {
    stopPlaying();
    const input = event.target, holder = holderOf(input);
    const typing = input.matches?.("input:not([type=range])");
    if (event.key === "Enter" && typing && holder?.dataset.enter) {
      page.pickFirstOf = holder.dataset.enter;
      pump();
    } else if (event.key === "Enter" && typing && "submit" in holder.dataset && input.value.trim()) {
      send({ ...actionOf(holder), value: input.value });
      clear(input);
    } else if (event.key === "Escape") {
      send({ do: "escape" });
    } else if ((event.ctrlKey || event.metaKey) && !typing && /^[zy]$/i.test(event.key)) {
      event.preventDefault();
      send({ do: event.shiftKey || /y/i.test(event.key) ? "redo" : "undo" });
    }
  });

  // React notices a new value only through the native setter and an event.
  function clear(input) {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, "");
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function playNextFrame() {
    const tracks = [...document.querySelectorAll(`#controls-${playing.card} .track`)];
    const holder = tracks.find((track) => actionOf(track).name === playing.name);
    const input = holder?.querySelector("input");
    if (!input || playing.at > input.max) return stopPlaying();
    Object.assign(playing, { input, from: playing.from ?? input.value });
    input.value = playing.at;
    playing.at += Math.ceil(input.max / 50);
    slide(input);
  }

  function stopPlaying() {
    if (!playing) return;
    const { input, from } = playing;
    playing = null;
    if (input) {
      input.value = from;
      forget(input);
    }
    release();
  }

  function matchServer() {
    if (page.held || page.queue.length) return;
    for (const menu of document.querySelectorAll("select[data-value]")) {
      // Setting a menu that is open would move its highlight.
      if (menu.value !== menu.dataset.value && (!page.inFlight || !menu.matched)) menu.value = menu.dataset.value;
      menu.matched = true;
    }
    for (const holder of document.querySelectorAll(".track")) {
      const input = holder.querySelector("input");
      input?.setAttribute("aria-valuetext", stopsOf(holder)[input.value]);
    }
  }

  let opener = null, openDrawer = null;
  function followDrawer() {
    const drawer = document.querySelector(".drawer"), name = drawer?.dataset.drawer ?? null;
    if (name === openDrawer) return;
    if (!openDrawer) opener = document.activeElement;
    openDrawer = name;
    (drawer ?? opener)?.focus();
  }

  page.afterPaint.push((reply) => {
    if (!page.held && reply.revision) {
      for (const part of document.querySelectorAll("[data-outdated]")) part.removeAttribute("data-outdated");
    }
    matchServer();
    followDrawer();
    if (page.pickFirstOf && !page.queue.length) {
      document.querySelector(`#${page.pickFirstOf} button`)?.click();
      page.pickFirstOf = null;
    }
    if (playing) setTimeout(() => playing && playNextFrame(), 40);
  });
})();
