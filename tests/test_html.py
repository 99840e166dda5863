"""`tracer html`, as Chromium shows it."""
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness.browsing import HOSTILE_SPELLINGS, write_hostile, write_pipeline
from harness.scripted import US, Script
from harness.toolchains import GCC, GO_NEW

QUIET = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
         "disable-background-networking", "disable-component-update", "disable-dev-shm-usage",
         "host-resolver-rules=MAP * ~NOTFOUND", "window-size=1200,1400"]
LABEL_WIDTH, AXIS_HEIGHT, ROW = 170, 20, 17


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "install chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in QUIET + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service(driver), options=options) as started:
        yield started


class Page:
    def __init__(self, browser, tracer):
        self.browser, self.tracer = browser, tracer
        self.path = tracer.folder / "page.html"

    def open(self, *options):
        result = self.tracer.run("html", "-o", self.path, *options).checked()
        self.browser.get(self.path.as_uri())
        return result

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def column(self, table, heading):
        number = self.texts(f"#{table} th").index(heading) + 1
        return [text.split("  ")[0] for text in self.texts(f"#{table} td:nth-child({number})")]

    def point(self, canvas, share, y, left=0):
        """Moves the pointer to a share of the canvas's width; gives the lines of the tip."""
        target = self.find(canvas)
        width, height = target.size["width"], target.size["height"]
        webdriver.ActionChains(self.browser, duration=0).move_to_element_with_offset(
            target, left + share * (width - left) - width / 2, y - height / 2).perform()
        return self.find("#tip").text.split("\n")

    def point_at_timeline(self, share, row):
        return self.point("#timeline", share, AXIS_HEIGHT + (row + 0.5) * ROW, LABEL_WIDTH)

    def click(self):
        webdriver.ActionChains(self.browser, duration=0).click().perform()


@pytest.fixture
def page(browser, tracer):
    yield Page(browser, tracer)
    # Errors of the script land here, and so does any attempt to load something.
    assert browser.get_log("browser") == []


def test_tables(tracer, page):
    write_pipeline(tracer.data)
    page.open()
    assert page.texts("#notes li") == ["one function was left untraced"]
    assert page.path.stat().st_mode & 0o077 == 0
    assert tracer.output("html") == page.path.read_text()
    page.find("#functions th:nth-child(1)").click()
    assert list(zip(page.column("functions", "Function"), page.column("functions", "Total time"))
                )[:3] == [("main.main", "100 ms"), ("main.produce", "61.0 ms"),
                          ("main.receive", "60.0 ms")]
    page.find("#search").send_keys("PARSE")
    assert page.column("functions", "Calls") == ["3"]
    page.find("#functions tbody tr").click()
    assert page.column("slowest", "Duration") == ["25.0 ms", "10.0 ms", "5.00 ms"]
    assert page.column("latency", "Calls") == ["1", "1", "1"]
    assert page.column("latency", "From")[0] == "4.19 ms"
    page.find("#slowest tbody tr").click()
    assert page.find("#period").text == "30.0 ms shown"
    assert page.point_at_timeline(0.5, 2)[0] == "main.parse"


def test_timeline_and_flame_graph(tracer, page):
    write_pipeline(tracer.data)
    page.open()
    assert page.point_at_timeline(0.3, 0)[0] == (
        "60.0 ms chan receive, woken by goroutine 2 in main.send")
    assert page.point_at_timeline(0.3, 2)[0] == "main.receive"
    assert page.point_at_timeline(0.95, 2)[:2] == ["main.parse", "10.0 ms, from 90.000 ms"]
    page.find("#zoom-in").click()
    assert page.point_at_timeline(0.95, 2)[:2] == ["main.parse", "25.0 ms, from 65.000 ms"]

    assert page.point("#flame", 0.9, 1.5 * ROW)[:3] == ["main.produce", "1 call",
                                                        "61.0 ms in total"]
    assert page.point("#flame", 0.1, 2.5 * ROW)[:2] == ["main.parse", "3 calls"]
    page.click()
    assert page.point("#flame", 0.9, 2.5 * ROW)[0] == "main.parse"


def test_filters_apply(tracer, page):
    write_pipeline(tracer.data)
    page.open("--goid", 2, "-r", "55ms~")
    assert sorted(page.column("functions", "Function")) == ["main.produce", "main.send"]
    assert page.find("#period").text == "45.0 ms shown"
    page.open("-F", "main.absent")
    assert page.find("#summary").text.startswith("0 calls")


def test_a_filtered_recording_says_so(tracer, page):
    tracer.output("record", "-D", 1, GCC.build("int main(void) { return 0; }"))
    page.open()
    assert page.texts("#notes li") == ["the trace was filtered when recorded: -D 1"]


def test_untimed_trace_shows_counts(tracer, page):
    write_pipeline(tracer.data, timed=False)
    page.open()
    assert page.texts("#functions th") == ["Calls", "Function"]
    assert not page.find("#timeline").is_displayed()
    assert page.point("#flame", 0.1, 2.5 * ROW)[:2] == ["main.parse", "3 calls"]


def test_hostile_names_stay_text(tracer, page):
    write_hostile(tracer.data)
    page.open()
    assert sorted(page.column("functions", "Function")) == sorted(HOSTILE_SPELLINGS)
    assert page.texts("#notes li") == HOSTILE_SPELLINGS
    assert HOSTILE_SPELLINGS[0] in page.point_at_timeline(0.5, 0)[0]
    assert page.browser.title == "prog - tracer" and not page.texts("img")


def test_slowest_calls_have_their_values(tracer, page):
    program = GCC.build("""
        __attribute__((noipa)) int take(const char *text) { return 7; }
        int main(int argc, char **argv) { return take(argv[1]) - 7; }""")
    tracer.run("record", "-a", program, '</script>"\n\udcff').checked()
    page.open()
    assert r'take("</script>\"\n\xff") = 7' in page.column("slowest", "Call")
    page.open("--no-args")
    assert "take()" in page.column("slowest", "Call")


@pytest.mark.parametrize("functions, padding, calls, said", [
    (10, 0, 90_000, "longest 80000 of 90000 calls"),
    (3000, 1500, 3000, "of 3000 functions")], ids=["many calls", "long names"])
def test_big_trace_is_summarised_and_says_so(tracer, page, functions, padding, calls, said):
    script = Script()
    task = script.task()
    for number in range(calls):
        task.call(f"f{number % functions}" + "<" * padding, US + number)
    script.write(tracer.data)
    assert "summary" in page.open().stderr
    assert page.path.stat().st_size < 10**7
    assert said in page.find("#notes").text
    assert page.find("#summary").text.startswith(f"{calls:,} calls")


def test_unwritable_page(tracer):
    write_pipeline(tracer.data)
    assert "cannot write" in tracer.run("html", "-o", "missing/page.html").refusal()


def test_allocations(tracer, page):
    tracer.output("record", "--allocs", GO_NEW.program("allocating"), "both")
    page.open()
    page.find("#search").send_keys("main.both")
    assert page.column("functions", "Objects") == ["600"]
