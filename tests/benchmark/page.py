"""The web page of a large real trace: how long it takes to make, to open and to answer."""
import functools
from pathlib import Path

from benchmark.bench import Bench
from benchmark.table import Figure, Rows, Target
from harness.paths import TRACER
from harness.real_programs import HUGO, write_hugo_site
from harness.web_page import BROWSERS, Page, browser_named

rows = Rows()

# Each has its step's time: from the event until the frame after it has been drawn.
TIME_STEPS = """
    const [steps, done] = arguments, times = [];
    const frame = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
    const acts = {
      press: (key) => document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true })),
      type(letter) {
        const box = document.getElementById("search");
        box.value += letter;
        box.dispatchEvent(new Event("input"));
      },
    };
    (async () => {
      for (const [act, key] of steps) {
        await frame();
        const start = performance.now();
        acts[act](key);
        await frame();
        times.push(performance.now() - start);
      }
      done(times);
    })();"""
# Anything that is painted before the script has run is only the empty frame.
PAINTED_AT = """
    const [done] = arguments, [load] = performance.getEntriesByType("navigation");
    new PerformanceObserver((seen) => done(Math.max(load.domContentLoadedEventEnd,
      ...seen.getEntries().map((entry) => entry.startTime))))
      .observe({ type: "paint", buffered: true });"""


def presses(*keys: str) -> list[tuple[str, str]]:
    return [("press", key) for key in keys]


SEARCH = [("type", letter) for letter in "render"] + presses("n", "n", "Escape", "Escape")
STEPS = {
    "sort": presses("4", *["ArrowRight"] * 11, "s"),
    "search": [step for view in "1234" for step in presses(view) + SEARCH],
    "zoom": presses("2", *"++++++----0", "3", *["ArrowDown", "Enter"] * 5, "0"),
}


@functools.cache
def hugo_page(bench: Bench) -> Path:
    write_hugo_site(bench.folder / "site", bench.size(60, 2))
    bench.once([TRACER, "record", "-d", "hugo", "-P", ".", HUGO, "--quiet", "--source", "site"])
    bench.once([TRACER, "html", "-d", "hugo", "-o", "hugo.html"])
    return bench.folder / "hugo.html"


@functools.cache
def page_times(bench: Bench, browser_name: str) -> dict[str, float]:
    """In milliseconds. Each is the slowest step of its kind, in the best of three fresh loads."""
    rounds = []
    with browser_named(browser_name) as browser:
        page = Page(browser)
        for _ in range(bench.size(3, 1)):
            page.load(hugo_page(bench))
            times = {"paint": browser.execute_async_script(PAINTED_AT)}
            page.settle()
            for kind, steps in STEPS.items():
                times[kind] = max(browser.execute_async_script(TIME_STEPS, steps))
            assert not page.errors(), page.errors()
            rounds.append(times)
    return {kind: min(times[kind] for times in rounds) for kind in rounds[0]}


def in_both(bench: Bench, kind: str) -> Figure:
    times = {name: page_times(bench, name)[kind] for name in BROWSERS}
    return Figure(max(times.values()),
                  text=", ".join(f"{name} {time:.0f} ms" for name, time in times.items()))


@rows.add("s")
def page_make(bench: Bench) -> Figure:
    """html of hugo with -P ., about 3 million calls"""
    return Figure(bench.seconds(TRACER, "html", "-d", hugo_page(bench).with_name("hugo")),
                  "report", bench.seconds(TRACER, "report", "-d", "hugo"))


@rows.add("ms", Target(1000))
def page_paint(bench: Bench) -> Figure:
    """first paint of that page"""
    return in_both(bench, "paint")


@rows.add("ms", Target(100))
def page_sort(bench: Bench) -> Figure:
    """its slowest sort of the functions"""
    return in_both(bench, "sort")


@rows.add("ms", Target(100))
def page_search(bench: Bench) -> Figure:
    """its slowest answer to a letter or a step of a search, in any view"""
    return in_both(bench, "search")


@rows.add("ms", Target(100))
def page_zoom(bench: Bench) -> Figure:
    """its slowest zoom of either picture"""
    return in_both(bench, "zoom")
