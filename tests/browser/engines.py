"""The page in Firefox, and in WebKit, which is Safari's engine. Both run on a virtual screen."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import unquote

from PIL import ImageGrab
from selenium.webdriver import ActionChains, FirefoxOptions, Remote, WebKitGTK, WebKitGTKOptions
from selenium.webdriver.remote.file_detector import UselessFileDetector
from selenium.webdriver.support.wait import WebDriverWait
from selenium.webdriver.webkitgtk.service import Service

from tests.browser.marionette import Marionette
from tests.browser.page import PATIENCE, Page

PROGRAMS = {"firefox": ("Xvfb", "firefox-esr"), "webkit": ("Xvfb", "WebKitWebDriver")}
_FIREFOX_SETTINGS = {
    "marionette.port": 0,
    # With no name looked up, nothing outside this machine is called.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.startup.page": 0,
    "browser.aboutwelcome.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    # A PDF would open in a tab of its own, and leave the page in the background.
    "pdfjs.disabled": True,
    "webgl.force-enabled": True,
    # The oldest Firefox that the page is for has neither of these.
    "layout.css.field-sizing.enabled": False,
    "layout.css.style-queries.enabled": False,
}
_NOTE_ERRORS = """window.noted = [];
addEventListener("error", (event) => noted.push(event.message));
addEventListener("unhandledrejection", (event) => noted.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => noted.push(event.blockedURI));"""
_DROP = """const carried = new DataTransfer();
for (const [name, content] of arguments[0]) {
  carried.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
}
const event = new DragEvent("drop", { bubbles: true, cancelable: true, dataTransfer: carried });
document.getElementById("page").dispatchEvent(event);"""
_FETCH_DOWNLOAD = """const [done] = arguments;
fetch(window.offered).then(async (reply) => {
  const reader = new FileReader();
  reader.onload = () => done([reply.headers.get("Content-Disposition"), reader.result]);
  reader.readAsDataURL(await reply.blob());
});"""


class StandardPage(Page):
    """A page that is driven without Chromium's own protocol."""

    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        # The browser is on this machine, and reads chosen files where they are.
        self.driver.file_detector = UselessFileDetector()
        self.driver.set_script_timeout(PATIENCE)
        self.resize(1440, 900)

    def download_to(self, downloads):
        """The folder is fixed when the browser starts, so it is emptied instead."""
        for path in self.downloads.iterdir():
            path.unlink()

    def resize(self, width, height):
        frame = self.js("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        self.driver.set_window_rect(0, 0, width + frame[0], height + frame[1])
        self.until(lambda: self.js("return [innerWidth, innerHeight]") == [width, height], 20)
        return self

    def visit(self, url):
        super().visit(url).js(_NOTE_ERRORS)
        return self

    def begin_drop(self, *paths):
        """These drivers cannot drag from the desktop, so a script makes the drop.

        It cannot make a folder, and gives a folder's files with their paths for names.
        """
        carried = [
            (file.relative_to(path.parent).as_posix(), base64.b64encode(file.read_bytes()).decode())
            for path in paths
            for file in [path, *sorted(path.rglob("*"))]
            if file.is_file()
        ]
        self.js(_DROP, carried)
        return self

    def mouse(self, kind, x, y, **_):
        chain = ActionChains(self.driver, duration=0)
        pointer = chain.w3c_actions.pointer_action
        pointer.move_to_location(round(x), round(y))
        if kind == "Pressed":
            pointer.pointer_down()
        if kind == "Released":
            pointer.pointer_up()
        chain.perform()

    def errors(self):
        return self.js("return window.noted ?? []")

    def forget_everything(self):
        ActionChains(self.driver).reset_actions()
        self.js("if (window.sciviz) sciviz.exchange.outbox = []")
        self.driver.delete_all_cookies()
        self.driver.get("about:blank")
        self.resize(1440, 900)


class WebKitPage(StandardPage):
    def __init__(self, driver, downloads, display):
        super().__init__(driver, downloads)
        self.display = display

    def picture(self):
        """WebKit's driver can wait for ever for a screenshot, so this is read off the display."""
        # The display would also show the tooltip of whatever the pointer rests on.
        self.mouse("Moved", 1, 1)
        self.driver.execute_async_script("setTimeout(arguments[0], 1000)")
        width, top, bottom = self.js("return [innerWidth, outerHeight - innerHeight, outerHeight]")
        return ImageGrab.grab((0, top, width, bottom), xdisplay=self.display)

    def download(self, words, within=".drawer"):
        """WebKit's test browser saves only through a dialog, so the page fetches the file."""
        self.js("""window.offered = null;
            HTMLAnchorElement.prototype.click = function () { offered = this.href }""")
        self.press(words, within).until(lambda: self.js("return offered"), 30)
        disposition, address = self.driver.execute_async_script(_FETCH_DOWNLOAD)
        path = self.downloads / unquote(disposition.split("''")[1])
        path.write_bytes(base64.b64decode(address.split(",")[1]))
        return path


def missing_for(engine):
    """The programs that an engine needs, and that this machine lacks."""
    return [program for program in PROGRAMS.get(engine, ()) if not shutil.which(program)]


@contextmanager
def opened(engine, folder):
    """A page in that engine, which keeps all its files in the folder."""
    downloads = folder / "downloads"
    downloads.mkdir()
    with ExitStack() as cleanup:
        screen = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1200x24", "-nolisten", "tcp"]
        display = cleanup.enter_context(_running(screen, stdout=subprocess.PIPE)).stdout.readline()
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        environment |= {"DISPLAY": f":{int(display)}", "NO_AT_BRIDGE": "1"}
        if engine == "firefox":
            driver = cleanup.enter_context(_firefox(folder, downloads, environment))
            yield StandardPage(driver, downloads)
        else:
            # Painting through a simulated GPU would double the time.
            environment["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"
            service = Service(shutil.which("WebKitWebDriver"), env=environment)
            driver = cleanup.enter_context(WebKitGTK(WebKitGTKOptions(), service))
            yield WebKitPage(driver, downloads, environment["DISPLAY"])


@contextmanager
def _firefox(folder, downloads, environment):
    profile = folder / "profile"
    profile.mkdir()
    settings = _FIREFOX_SETTINGS | {"browser.download.dir": str(downloads)}
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items()]
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--marionette", "--no-remote", "--profile", profile]
    # Firefox heeds the setting for its remote settings only with this.
    environment = environment | {"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with _running(command, env=environment, stdout=subprocess.DEVNULL) as firefox:
        port = Path(profile, "MarionetteActivePort")
        WebDriverWait(None, PATIENCE).until(
            lambda _: firefox.poll() is not None or (port.exists() and port.read_text())
        )
        assert firefox.poll() is None, "Firefox stopped before it could be driven"
        with Remote(Marionette(int(port.read_text())), options=FirefoxOptions()) as driver:
            yield driver


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
