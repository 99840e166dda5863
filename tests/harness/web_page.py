"""Works the page of `tracer html` in a real browser, as a person would."""
import contextlib
import os
import shutil
from pathlib import Path
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

from harness.consumers import installed
from harness.paths import TOOL_CACHE

BROWSERS = ["chromium", "firefox"]
WIDTH, HEIGHT = 1280, 720
CHROMIUM_FLAGS = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                  "disable-background-networking", "disable-component-update",
                  "disable-dev-shm-usage", "host-resolver-rules=MAP * ~NOTFOUND"]
FIREFOX_PREFERENCES = {"network.dns.disabled": True, "network.trr.mode": 5,
                       "network.connectivity-service.enabled": False,
                       "network.captive-portal-service.enabled": False}
# Gives the middle of the first box on a canvas whose tip starts with a text.
FIND_BOX = """
    const [canvas, wanted] = arguments, tip = document.getElementById("tip");
    const { left, top, right, bottom } = canvas.getBoundingClientRect();
    const holds = (clientX, clientY) => {
      canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
      return !tip.hidden && tip.textContent.startsWith(wanted);
    };
    for (let y = Math.ceil(top) + 6; y < bottom; y += 8) {
      const hits = [];
      for (let x = Math.ceil(left) + 2; x < right; x += 12) {
        if (holds(x, y)) hits.push(x);
        else if (hits.length) break;
      }
      if (hits.length) return [hits[hits.length >> 1], y];
    }
    return null;"""


def start_chromium(dark: bool) -> Any:
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "install chromium and chromium-driver"
    options: Any = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in CHROMIUM_FLAGS + ["no-sandbox"] * (os.geteuid() == 0) + ["force-dark-mode"] * dark:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(service=ChromeService(driver), options=options)


def start_firefox(dark: bool) -> Any:
    firefox = shutil.which("firefox-esr")
    assert firefox, "install firefox-esr"
    options: Any = webdriver.FirefoxOptions()
    options.binary_location = firefox
    options.add_argument("-headless")
    for name, value in {**FIREFOX_PREFERENCES, "ui.systemUsesDarkTheme": int(dark)}.items():
        options.set_preference(name, value)
    driver = installed(TOOL_CACHE / "geckodriver" / "bin" / "geckodriver")
    return webdriver.Firefox(service=FirefoxService(str(driver), log_path=os.devnull),
                             options=options)


@contextlib.contextmanager
def browser_named(name: str, dark: bool = False) -> Iterator[Any]:
    """With a window of WIDTH by HEIGHT inside."""
    with (start_chromium if name == "chromium" else start_firefox)(dark) as browser:
        browser.set_window_size(WIDTH, HEIGHT)
        width, height = browser.execute_script("return [innerWidth, innerHeight]")
        browser.set_window_size(2 * WIDTH - width, 2 * HEIGHT - height)
        yield browser


class Page:
    def __init__(self, browser: Any) -> None:
        self.browser = browser

    def load(self, file: Path, fragment: str = "") -> None:
        self.browser.get("about:blank")
        self.browser.get(file.as_uri() + fragment)
        self.watch()

    def reload(self) -> None:
        assert not self.errors()
        self.settle()
        self.browser.refresh()
        self.watch()

    def watch(self) -> None:
        self.run("""
            const note = (event) => document.body.dataset.errors += event.message ?? event.type;
            document.body.dataset.errors = "";
            addEventListener("error", note);
            addEventListener("securitypolicyviolation", note);""")
        assert self.text("#details"), "the page's script did not finish"

    def errors(self) -> str:
        """Of the script, and any attempt to load something."""
        logged = self.browser.get_log("browser") if self.browser.name != "firefox" else []
        severe = [entry["message"] for entry in logged if entry["level"] == "SEVERE"]
        return "".join([self.run("return document.body.dataset.errors ?? ''"), *severe])

    def settle(self) -> None:
        """Lets the page's timers that are due within 100 ms run, such as the address's."""
        self.browser.execute_async_script("setTimeout(() => setTimeout(arguments[0], 101), 101)")

    def back(self, by_key: bool = False) -> None:
        self.run("""document.body.dataset.back = "";
            addEventListener("popstate", () => { document.body.dataset.back = "done"; })""")
        if by_key:
            self.press("\ue003")
        else:
            self.run("history.back()")
        self.browser.execute_async_script("""const [done] = arguments;
            (function look() { document.body.dataset.back ? done() : setTimeout(look, 10); })()""")

    def run(self, script: str, *arguments: Any) -> Any:
        return self.browser.execute_script(script, *arguments)

    def find(self, selector: str) -> Any:
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector: str) -> list[str]:
        return list(self.run("return [...document.querySelectorAll(arguments[0])]"
                             ".filter(e => e.checkVisibility()).map(e => e.textContent)", selector))

    def text(self, selector: str) -> str:
        return str(self.run("return document.querySelector(arguments[0]).innerText", selector))

    def title(self) -> str:
        """Of what is picked."""
        return "".join(self.texts("#details h2"))

    def facts(self) -> dict[str, str]:
        return dict(zip(self.texts("#details dt"), self.texts("#details dd")))

    def column(self, table: str, heading: str) -> list[str]:
        return self.texts(f"#{table} td:nth-child({self.texts(f'#{table} th').index(heading) + 1})")

    def is_on_screen(self, selector: str) -> bool:
        return bool(self.run("""
            const part = document.querySelector(arguments[0]), box = part.getBoundingClientRect();
            const seen = document.elementFromPoint(box.x + box.width / 2, box.bottom - 1);
            return part.contains(seen)""", selector))

    def click(self, selector: str, holding: str = "") -> None:
        """The first that is shown and holds that text."""
        found = self.run("return [...document.querySelectorAll(arguments[0])].find("
                         "e => e.checkVisibility() && e.textContent.includes(arguments[1]))",
                         selector, holding)
        assert found, f"no {selector} holds {holding!r}: {self.texts(selector)}"
        found.click()

    def box(self, canvas: str, tip: str) -> Any:
        """Where the canvas has a box whose tip starts so, or None."""
        return self.run(FIND_BOX, self.find(canvas), tip)

    def actions(self) -> Any:
        untyped: Any = webdriver.ActionChains
        return untyped(self.browser, duration=0)

    def point_at(self, canvas: str, tip: str) -> Any:
        place = self.box(canvas, tip)
        assert place, f"{canvas} shows no {tip!r}"
        chain = self.actions()
        chain.w3c_actions.pointer_action.move_to_location(*place)
        return chain

    def click_box(self, canvas: str, tip: str) -> None:
        self.point_at(canvas, tip).click().perform()

    def brightness(self, canvas: str, tip: str) -> int:
        """How far the top edge of a box stands out from the page."""
        return int(self.run("""
            const [canvas, [x, y]] = arguments, { left, top } = canvas.getBoundingClientRect();
            const row = Math.floor((y - top) / 17) * 17 + 2;
            const pixel = canvas.getContext("2d").getImageData(x - left, row, 1, 1).data;
            const paper = getComputedStyle(document.body).backgroundColor.match(/\\d+/g);
            return [0, 1, 2].reduce((sum, i) => sum + Math.abs(pixel[i] - paper[i]), 0)""",
                            self.find(canvas), self.box(canvas, tip)))

    def press(self, *keys: str) -> None:
        self.actions().send_keys(*keys).perform()

    def focused(self) -> str:
        return str(self.run("const it = document.activeElement; return it.id || it.textContent"))

    def press_until(self, key: str, text: str) -> None:
        """Until what has the focus holds that text."""
        for _ in range(60):
            self.press(key)
            if text in self.focused():
                return
        raise AssertionError(f"the keys do not reach {text!r}")
