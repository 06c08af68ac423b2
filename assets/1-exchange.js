// The page's half of the one callback: a queue of actions, and a single request in flight.
window.sciviz = (() => {
  const BUSY_MS = 120, IDLE_MS = 2000, SILENCE_MS = 3000, GIVE_UP_MS = 60000;
  const page = {
    queue: [], shown: {}, work: null, revision: null, number: 0,
    inFlight: false, busy: true, held: false, lost: false, afterPaint: [],
  };
  let timer;
  const setProps = (id, props) => window.dash_clientside.set_props(id, props);

  // Of several waiting values for one control, only the latest matters.
  function send(action, control) {
    page.queue = page.queue.filter((entry) => !control || entry.control !== control);
    page.queue.push({ action, control });
    pump();
  }

  function pump() {
    if (page.inFlight || (page.held && !page.queue.length)) return;
    clearTimeout(timer);
    page.inFlight = true;
    const { shown, work, revision } = page;
    const actions = page.queue.splice(0).map((entry) => entry.action);
    const frame = actions.length === 1 && actions[0].draft;
    if (!frame) page.sizes = graphSizes();
    const data = { number: ++page.number, actions, shown: { ...shown }, sizes: page.sizes, work, revision };
    // A callback wakes every component on the page several times, which is a third of a frame's time.
    if (frame) {
      const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(data) };
      fetch("frame", request).then((response) => response.json()).then(receive, () => {});
    } else {
      setProps("request", { data });
    }
    timer = setTimeout(() => watch(page.number, Date.now()), SILENCE_MS);
  }

  // The server spaces the class names for the room that each plot really has.
  function graphSizes() {
    const graphs = [...document.querySelectorAll(".plot, #details-plot")].filter((graph) => graph.clientHeight);
    const coarse = (length) => 20 * Math.floor(length / 20);
    return Object.fromEntries(graphs.map((graph) => [graph.id, [graph.clientWidth, graph.clientHeight].map(coarse)]));
  }

  // A failed callback gives no reply, so silence is checked against a route that always answers.
  async function watch(number, since) {
    const alive = await fetch("alive").then((reply) => reply.ok, () => false);
    if (!page.inFlight || number !== page.number) return;
    if (alive && (page.lost || Date.now() - since > GIVE_UP_MS)) {
      page.inFlight = page.held = false;
      return pump();
    }
    if (!alive) showConnection(false);
    timer = setTimeout(() => watch(number, since), 1000);
  }

  function showConnection(connected) {
    if (page.lost !== connected) return;
    page.lost = !connected;
    document.getElementById("connection").textContent = connected ? "" :
      "The connection to the server is lost. Your work is saved up to the last change; trying again…";
  }

  function receive(reply) {
    if (!reply) return start();
    if (reply.number !== page.number) return;
    clearTimeout(timer);
    showConnection(true);
    // Controls drawn before the user's latest move would jump back under their hand.
    const overtaken = page.held || page.queue.some((entry) => entry.control);
    for (const { id, prop, key, value } of reply.changes) {
      if (overtaken && /^(controls|drawer)/.test(id)) continue;
      setProps(id, { [prop]: value });
      page.shown[`${id}.${prop}`] = key;
    }
    Object.assign(page, { work: reply.work, busy: reply.busy, revision: overtaken ? null : reply.revision });
    if (reply.download) Object.assign(document.createElement("a"), { href: reply.download, download: "" }).click();
    if (reply.link) offerLink(`${location.origin}${location.pathname}#view=${reply.link}`);
    painted().then(() => {
      page.inFlight = false;
      page.busy ||= !page.held && JSON.stringify(page.sizes) !== JSON.stringify(graphSizes());
      page.afterPaint.forEach((listener) => listener(reply));
      if (page.queue.length) pump();
      else if (!page.inFlight) timer = setTimeout(pump, page.busy ? BUSY_MS : IDLE_MS);
    });
  }

  // A hidden tab paints nothing, and must not wait for it.
  const painted = () => new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 500);
  });

  async function offerLink(link) {
    const button = [...document.querySelectorAll("[data-action*=make_link]")].pop();
    if (button) button.dataset.link = link;
    try {
      await navigator.clipboard.writeText(link);
      send({ do: "announce", text: "The link is copied. It opens this very view." });
    } catch {
      window.prompt("Copy this link:", link);
    }
  }

  function start() {
    const link = location.hash.match(/^#view=(.+)/);
    if (!link) return void setTimeout(pump);
    history.replaceState(null, "", location.pathname);
    setTimeout(() => send({ do: "open_link", text: link[1] }));
  }

  // The next reply redraws the region around an element, even if the server's side is unchanged.
  function forget(element) {
    for (let at = element; at; at = at.parentElement) delete page.shown[`${at.id}.children`];
  }

  window.addEventListener("hashchange", start);
  for (const type of ["focus", "resize"]) window.addEventListener(type, () => page.number && pump());
  window.dash_clientside = { ...window.dash_clientside, sciviz: { receive: (reply) => void receive(reply) } };
  return { page, send, pump, forget };
})();
