"""Driving the dashboard as a user does, and reading back what is drawn."""

import io
import json
import os
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

# Seconds. The slowest steps take a minute or two on a busy machine.
PATIENCE = 240
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
# One process for every page keeps Plotly compiled from one test to the next.
_ONE_RENDERER = (
    "BackForwardCache,RenderDocument,ProactivelySwapBrowsingInstance,SpareRendererForSitePerProcess"
)
# Chromium's own toolbar is a web page too, which nobody sees here.
_TOOLBAR = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton"
ECONOMIES = (
    f"disable-features={_ONE_RENDERER},{_TOOLBAR}",
    "disable-site-isolation-trials",
    "process-per-site",
    # Compositing through a simulated GPU would take a third of the time.
    "disable-gpu-compositing",
)
_PLOT = "document.querySelector(`#${arguments[0]} .js-plotly-plot`)"

_UNTIL_QUIET = """const [done] = arguments;
let calm = 0;
(function look() {
  const { busy, inFlight, outbox } = window.sciviz.exchange;
  const drawing = () => window.sciviz.allRasters().some((raster) => raster.busy);
  // Plotly follows a change of size only after a pause.
  const surfaces = ".dash-graph .svg-container > svg:first-of-type";
  const resizing = () => [...document.querySelectorAll(surfaces)]
    .some((svg) => {
      const { clientWidth, clientHeight } = svg.closest(".dash-graph");
      const [width, height] = [svg.width.baseVal.value, svg.height.baseVal.value];
      return clientHeight > 9 && Math.hypot(width - clientWidth, height - clientHeight) > 3;
    });
  // Dash loads Plotly only when it is needed, and draws each figure some time after it is sent.
  const unplotted = () => [...document.querySelectorAll(".dash-graph")]
    .some((graph) => graph.checkVisibility() && !graph.querySelector(".svg-container"));
  const behind = () => Object.entries(window.sciviz.regions.shown).some(([region, key]) => {
    if (!key?.figure) return false;
    const graph = document.getElementById(region.replace(/[.]figure$/, ""));
    const drawn = graph?.querySelector(".js-plotly-plot")?.layout?.meta?.figure;
    return !graph || (graph.checkVisibility() && drawn !== key.figure);
  });
  const waiting = busy || inFlight || outbox.length || document.querySelector(".uploading");
  calm = waiting || drawing() || behind() || unplotted() || resizing() ? 0 : calm + 1;
  calm > 4 ? done() : setTimeout(look, 10);
})()"""

# A raster's cells are read back as a trace for each colour. Those of a plot at rest are where the
# figure has them; moving ones are where they are on screen, in the units of the axes.
_TRACES = """const [id, withNames, done] = arguments;
const graph = document.getElementById(id) ?? document.querySelector(id);
const [raster] = graph ? sciviz.allRasters(graph) : [];
const plotted = (graph?.querySelector(".js-plotly-plot")?._fullData ?? [])
  .filter((t) => t.marker?.size !== 0 || t.mode !== "markers")
  .map((t) => ({
    name: t.name, type: t.type, text: t.text, customdata: t.customdata,
    colour: t.marker?.color, size: t.marker?.size, hatch: t.marker?.pattern?.shape,
    symbol: t.marker?.symbol,
    x: Array.from(t.x ?? []), y: Array.from(t.y ?? []), z: Array.from(t.z ?? []) }));
const rastered = (raster?.layers ?? []).map(async (layer, at) => {
  const { spec, codes, places, inkOf, selected } = layer;
  const [left, bottom, right, top] = raster.ranges, { width, height } = raster.area;
  const axes = raster.camera ? 3 : 2;
  const positions = !raster.gliding || raster.camera ? raster.rest.positions[at]
    : places.map((place, i) =>
      i % 2 ? top - place / height * (top - bottom) : left + place / width * (right - left));
  const listed = withNames && spec.names && await fetch(`buffer/${spec.names}`);
  const names = listed?.status === 200 && await listed.json();
  return spec.groups.map(({ code, name, colour }) => {
    const cells = [...codes.keys()].filter((cell) => codes[cell] === code);
    const lit = [...cells.keys()].filter((i) => inkOf[cells[i]] >= spec.groups.length);
    return { name, type: "raster", colour, size: spec.size, symbol: spec.symbol,
      text: names ? cells.map((cell) => names[cell]) : undefined,
      selected: selected || raster.lassoed ? lit : null,
      x: cells.map((cell) => positions[axes * cell]),
      y: cells.map((cell) => positions[axes * cell + 1]),
      z: raster.camera ? cells.map((cell) => positions[3 * cell + 2]) : [] };
  });
});
Promise.all(rastered).then((cells) => done(JSON.stringify(
  raster?.cells?.above_lines ? [...plotted, ...cells.flat()] : [...cells.flat(), ...plotted])))"""


def chrome_options(*flags):
    """The Chromium on PATH, with software WebGL, and with nothing fetched from outside."""
    os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")
    if driver := shutil.which("chromedriver"):
        os.environ["SE_CHROMEDRIVER"] = driver
    options = ChromeOptions()
    options.binary_location = next(filter(None, map(shutil.which, _BROWSERS)), "")
    for flag in (
        *("headless=new", "use-angle=swiftshader", "enable-unsafe-swiftshader", "disable-quic"),
        *("disable-background-networking", "disable-component-update", "disable-sync"),
        *("no-first-run", "disable-dev-shm-usage"),
        *flags,
    ):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return options


class Page:
    def __init__(self, downloads, *flags):
        self.driver = Chrome(chrome_options(*flags))
        self.driver.set_script_timeout(PATIENCE)
        # Selenium would give up on the driver before the driver gives up on a script.
        self.driver.command_executor.client_config.timeout = 2 * PATIENCE
        self.download_to(downloads)
        self.resize(1440, 900)

    def download_to(self, downloads):
        self.downloads = Path(downloads)
        self.driver.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
        )

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        return self

    def use_theme(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        return self

    def visit(self, url):
        self.driver.get(url)
        self.until(lambda: self.js("return window.sciviz?.exchange.seen.work"))
        return self.settle()

    def js(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, condition, seconds=PATIENCE):
        wait = WebDriverWait(self.driver, seconds, 0.02, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def settle(self):
        """Wait until no request, upload or job is under way."""
        self.driver.execute_async_script(_UNTIL_QUIET)
        return self

    def all(self, css):
        return self.driver.find_elements("css selector", css)

    def one(self, css):
        return self.until(lambda: next((e for e in self.all(css) if e.is_displayed()), None), 20)

    def text(self, css):
        return " ".join(element.get_attribute("textContent") for element in self.all(css))

    def button(self, words, within="body"):
        """The visible button whose text or name is these words, or else starts with them."""
        script = """const [words, within] = arguments;
            const name = (b) => (b.ariaLabel ?? b.textContent).trim();
            const seen = [...document.querySelectorAll(`${within} button`)]
                .filter((b) => b.offsetParent);
            return seen.find((b) => name(b) === words)
                ?? seen.find((b) => name(b).startsWith(words))"""
        return self.until(lambda: self.js(script, words, within), 20)

    def press(self, words, within="body", *, holding=None):
        button = self.button(words, within)
        if holding:
            ActionChains(self.driver).key_down(holding).click(button).key_up(holding).perform()
        else:
            button.click()
        return self.settle()

    def pick(self, menu, option, within="body"):
        """Choose from a menu, and do not wait."""
        Select(self.one(f'{within} select[aria-label="{menu}"]')).select_by_visible_text(option)
        return self

    def choose(self, menu, option, within="body"):
        return self.pick(menu, option, within).settle()

    def chosen(self, menu, within="body"):
        return Select(self.one(f'{within} select[aria-label="{menu}"]')).first_selected_option.text

    def input(self, name, within="body"):
        script = """return [...document.querySelectorAll(`${arguments[1]} label`)]
            .find((label) => label.textContent === arguments[0])?.querySelector('input')"""
        return self.until(lambda: self.js(script, name, within), 20)

    def type(self, name, value, within="body"):
        box = self.input(name, within)
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(str(value), Keys.ENTER)
        return self.settle()

    def key(self, key):
        ActionChains(self.driver).send_keys(key).perform()
        return self.settle()

    def hold_slider(self, name, fraction, within="body"):
        """Put the handle at a fraction of its track, and keep the button down."""
        track = self.input(name, within)
        # Chromium's driver gives an upright slider the size that it had before it was turned.
        box = self.js("return arguments[0].getBoundingClientRect().toJSON()", track)
        along = round((fraction - 0.5) * (max(box["width"], box["height"]) - 8))
        offset = (along, 0) if box["width"] > box["height"] else (0, -along)
        chain = ActionChains(self.driver, duration=0)
        chain.move_to_element_with_offset(track, *offset).click_and_hold().perform()
        return self

    def let_go(self):
        ActionChains(self.driver).release().perform()
        return self.settle()

    def upload(self, *paths, into=None):
        """Give files to the picker, as the system's file dialog would.

        `into` is the title of a part of the open drawer; without it they are opened as data.
        """
        script = """const picker = document.getElementById('picker');
            const parts = [...document.querySelectorAll('.drawer .section')];
            const part = parts.find((part) => part.firstChild.textContent === arguments[0]);
            const use = part?.querySelector('[data-upload]').dataset.upload;
            picker.dataset.use = use ?? document.getElementById('app').dataset.drop"""
        self.js(script, into)
        self.all("#picker")[0].send_keys("\n".join(map(str, paths)))
        return self.settle()

    def drop(self, *paths):
        """Drag files or folders from the desktop onto the page."""
        self.begin_drop(*paths)
        return self.settle()

    def begin_drop(self, *paths):
        """Let go of them over the page, and do not wait for their upload."""
        dragged = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            event = {"type": kind, "x": 100, "y": 100, "data": dragged}
            self.driver.execute_cdp_cmd("Input.dispatchDragEvent", event)
        return self

    def download(self, words, within=".drawer"):
        before = set(self.downloads.glob("*"))
        self.press(words, within)
        assert not self.text(".toast.error")

        def finished():
            fresh = set(self.downloads.glob("[!.]*")) - before
            # Firefox puts an empty file where the finished one will be.
            whole = (path for path in fresh if path.suffix not in (".crdownload", ".part"))
            return next((path for path in whole if path.stat().st_size), None)

        return self.until(finished, 30)

    def traces(self, graph, *, names=True):
        """`graph` is an id, or else a CSS selector."""
        return json.loads(self.driver.execute_async_script(_TRACES, graph, names))

    def points(self, card):
        traces = self.traces(f"plot-{card}", names=False)
        # Between two data sets, a plot may have no cells for a moment.
        places = [np.column_stack([t["x"], t["y"]]) for t in traces]
        return np.vstack([np.empty((0, 2)), *places]).astype(float)

    def colours_at(self, graph, points):
        """What the raster's canvas really has at these points, as red, green, blue and alpha."""
        script = """const [id, places] = arguments;
            const canvas = document.querySelector(`#${id} canvas.cells`);
            const { x, y } = canvas.getBoundingClientRect(), pen = canvas.getContext("2d");
            return places.map((at) => [...pen.getImageData(at[0] - x, at[1] - y, 1, 1).data])"""
        return np.array(self.js(script, graph, [self.pixel(graph, *point) for point in points]))

    def lit(self, card):
        """The names of the cells that a plot shows as selected."""
        traces = self.traces(f"plot-{card}")
        return {t["text"][at] for t in traces for at in t.get("selected") or ()}

    def annotations(self, graph):
        return self.js(f"return ({_PLOT}.layout.annotations ?? []).map((a) => a.text)", graph)

    def pixel(self, graph, x, y, axes=""):
        script = f"""const plot = {_PLOT}, box = plot.getBoundingClientRect();
            const [, x, y, n] = arguments;
            const {{ [`xaxis${{n}}`]: h, [`yaxis${{n}}`]: v }} = plot._fullLayout;
            return [box.left + h._offset + h.l2p(x), box.top + v._offset + v.l2p(y)]"""
        return self.js(script, graph, float(x), float(y), axes)

    def mouse(self, kind, x, y, **options):
        event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "clickCount": 1}
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event | options)

    def hover_at(self, graph, x, y, axes=""):
        at = self.pixel(graph, x, y, axes)
        for nudge in (1, 0):
            self.mouse("Moved", at[0] + nudge, at[1], button="none")
            time.sleep(0.15)
        return at

    def click_at(self, graph, x, y, axes=""):
        at = self.hover_at(graph, x, y, axes)
        self.mouse("Pressed", *at)
        self.mouse("Released", *at)
        return self.settle()

    def lasso(self, graph, corners, **keys):
        self.begin_lasso(graph, corners, **keys)
        time.sleep(0.3)
        return self.settle()

    def begin_lasso(self, graph, corners, *, shift=False, alt=False):
        """Draw it, and do not wait for its selection."""
        path, keys = [self.pixel(graph, *corner) for corner in corners], 8 * shift + alt
        self.mouse("Moved", *path[0], button="none")
        self.mouse("Pressed", *path[0], modifiers=keys)
        for at in path[1:]:
            self.mouse("Moved", *at, buttons=1, modifiers=keys)
            time.sleep(0.06)
        self.mouse("Released", *path[-1], modifiers=keys)

    def go_offline(self, offline=True):
        self.driver.execute_cdp_cmd("Network.enable", {})
        speeds = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self.driver.execute_cdp_cmd(
            "Network.emulateNetworkConditions", speeds | {"offline": offline}
        )
        return self

    @contextmanager
    def uploads_held(self):
        """Meanwhile, the page's uploads begin but none of their bytes leave."""
        self.js("""window.held = [];
            window.realSend = XMLHttpRequest.prototype.send;
            XMLHttpRequest.prototype.send = function (body) {
              // A request that has not been sent reports nothing when it is aborted.
              this.abort = () => { this.aborted = true; this.onloadend(); };
              held.push([this, body]);
            }""")
        yield self
        self.js("""XMLHttpRequest.prototype.send = realSend;
            for (const [request, body] of held) if (!request.aborted) request.send(body)""")

    def forget_everything(self):
        """Be a new visitor: one blank tab, online, at the usual size, with no cookie."""
        first, *others = self.driver.window_handles
        for handle in others:
            self.driver.switch_to.window(handle)
            self.driver.close()
        self.driver.switch_to.window(first)
        ActionChains(self.driver).reset_actions()
        self.js("if (window.sciviz) sciviz.exchange.outbox = []")
        self.driver.get("about:blank")
        self.go_offline(False).use_theme("light").resize(1440, 900)
        self.driver.execute_cdp_cmd("Page.setBypassCSP", {"enabled": False})
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        # While this is on, the driver is told of every request.
        self.driver.execute_cdp_cmd("Network.disable", {})
        self.errors()

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def picture(self):
        """The pixels that the page shows."""
        return Image.open(io.BytesIO(self.driver.get_screenshot_as_png()))

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))
        return self
