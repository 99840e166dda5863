"""`tracer html`: whole investigations, by clicks and by keys, in Chromium and in Firefox."""
import re

import pytest
from selenium.webdriver.common.keys import Keys

from harness.browsing import HOSTILE_SPELLINGS, write_hostile, write_pipeline
from harness.scripted import MS, US, Script
from harness.toolchains import GCC, GO_NEW
from harness.web_page import BROWSERS, Page, browser_named

HANDLE, CULPRIT = "main.handle(257, ", 'main.compact("culprit", 300ms'
in_one_browser = pytest.mark.parametrize("browser", BROWSERS[:1], indirect=True)


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with browser_named(request.param) as started:
        yield started


@pytest.fixture
def page(browser):
    page = Page(browser)
    yield page
    assert not page.errors()


def show(page, tracer, *options, fragment=""):
    result = tracer.run("html", "-o", "page.html", *options).checked()
    page.load(tracer.folder / "page.html", fragment)
    return result


def record_culprit(tracer):
    tracer.output("record", "-a", GO_NEW.program("hidden_culprit"))


def write_crowd(directory, idlers=200):
    """The first goroutine waits for the last, with many that sleep between them."""
    script = Script("gc")
    main = script.task("main.main")
    with main.inside("main.main"):
        for _ in range(idlers):
            idler = script.task("main.idle", main)
            with idler.inside("main.idle"), idler.inside("main.doze"):
                idler.wait("select", 100 * MS, unfinished=True)
        with main.inside("main.ask"):
            worker = script.task("main.work", main)
            with worker.inside("main.work"):
                worker.call("main.grind", 80 * MS)
                with worker.inside("main.answer"):
                    worker.work(MS)
                    main.wait("chan receive", worker, line=12)
                    worker.work(MS)
            worker.finish()
        main.call("main.tidy", 19 * MS)
    script.write(directory)


# ---- Investigations ----

def test_from_a_slow_call_to_its_culprit_by_clicks(tracer, page):
    record_culprit(tracer)
    show(page, tracer)
    assert CULPRIT in next(row for row in page.texts("#slow-calls .row") if HANDLE in row)
    page.click("#slow-calls .row", HANDLE)
    assert re.search(r"hidden_culprit.go:\d+$", page.facts()["Source"])
    told = [line.strip() for line in tracer.output("slow", "main.handle").splitlines()]
    waited = next(line for line in told if line.startswith("It waited"))
    assert waited in page.texts("#cause p") and page.is_on_screen("#cause p")
    page.click("#cause a", "Cause")
    assert page.title().startswith(CULPRIT)
    page.back()
    page.click(".button", "As a request")
    assert page.text("#lane-count").startswith("2 of ")
    page.click("#request td", "waiting: sync.Mutex.Lock")
    assert page.texts("#details .line")[-2].startswith(HANDLE)
    page.click("#details dd a", "in " + CULPRIT)
    assert page.title().startswith(CULPRIT)
    page.click_box("#timeline", HANDLE)
    assert page.title().startswith(HANDLE)


def test_from_a_slow_call_to_its_culprit_by_keys(tracer, page):
    record_culprit(tracer)
    show(page, tracer)
    page.press_until(Keys.DOWN, HANDLE)
    page.press(Keys.ENTER, "d")
    page.press_until(Keys.DOWN, "Cause")
    page.press(Keys.ENTER)
    assert page.title().startswith(CULPRIT)
    page.back(by_key=True)
    page.press("2", "w")
    assert page.title() == "Waiting: sync.Mutex.Lock"
    page.press("g")
    assert page.title().startswith(CULPRIT)
    page.press(Keys.DOWN)
    assert page.title() == "time.Sleep(300000000)"
    page.press("r", Keys.END)
    assert page.focused() == "request" and page.title() == "Waiting: sleep"


def test_errors_and_leaks_lead_to_their_calls(tracer, page):
    record_culprit(tracer)
    show(page, tracer)
    page.click("#errors .row", "1 failure in main.check")
    assert "stopped in main.main" in page.text("#details")
    page.click("#details a", "main.check(")
    assert page.title() == 'main.check(37) = error("id 37 is unknown")'
    page.click("#leaks .row", "3 goroutines in main.forgotten")
    assert "waiting: chan receive at hidden_culprit.go" in page.text("#details")
    page.click("#details p a")
    assert page.texts("#details .line")[-1].startswith("main.forgotten(")


def test_a_request_goes_into_the_other_process(tracer, page):
    tracer.output("record", "-a", GO_NEW.program("relay"), "both", "http", "tcp", "127.0.0.1:0")
    show(page, tracer)
    page.press("/", "main.ask(42", Keys.ENTER, Keys.ESCAPE, "r")
    rows = page.column("request", "The request")
    served = next(number for number, row in enumerate(rows) if ", served by goroutine" in row)
    assert any("main.stall()" in row for row in rows[served:])
    assert re.findall(r"main\.work\((\d+)", "".join(rows)) == ["42"]


def test_from_a_hotspot_to_its_callers_and_its_slowest_call(tracer, page):
    write_pipeline(tracer.data)
    show(page, tracer)
    assert page.texts("#hotspots .row") == ["50.0 msmain.load", "40.0 msmain.parse",
                                            "11.0 msmain.send"]
    page.click("#hotspots .row", "main.parse")
    assert page.texts("#callers p") == ["40.0 ms3\u00d7main.main"]
    assert [row[:7] for row in page.texts("#slowest p")] == ["25.0 ms", "10.0 ms", "5.00 ms"]
    assert page.texts(".histogram span") == ["1", "1", "1"]
    page.click(".button", "Flame graph")
    assert page.brightness("#flame", "main.parse") > 2 * page.brightness("#flame", "main.load")
    page.click("#callers a", "main.main")
    assert page.texts("#callees a") == ["main.parse", "main.receive"]
    page.back()
    page.click("#slowest a")
    page.click(".button", "Timeline")
    assert page.facts()["Started"] == "65.000 ms in goroutine 1"
    assert page.text("#search-count") == "2 of 3 matches"


def test_following_a_wait_among_many_lanes_and_coming_back(tracer, page):
    write_crowd(tracer.data)
    show(page, tracer)
    page.click("#tab-timeline")
    page.click_box("#timeline", "chan receive")
    assert page.facts()["Source"] == "/src/prog.go:12"
    assert page.box("#timeline", "main.ask") and not page.box("#timeline", "main.grind")
    page.click(".button", "Go to the waker")
    assert page.title() == "main.answer()" and page.box("#timeline", "main.grind")
    page.back()
    assert page.title() == "Waiting: chan receive" and page.box("#timeline", "main.ask")


def test_lanes_are_found_pinned_and_hidden(tracer, page):
    write_crowd(tracer.data)
    show(page, tracer, fragment="#view=timeline")
    assert page.box("#timeline", "goroutine 22: main.idle"), "idle lanes take one row each"
    page.press("l", "work", Keys.ENTER, Keys.DOWN)
    assert page.text("#lane-count") == "1 of 202 lanes"
    assert page.title() == "goroutine 202: main.work"
    page.press("p", "l", *[Keys.BACKSPACE] * 4, Keys.ENTER)
    assert page.box("#timeline", "main.grind")[1] < page.box("#timeline", "main.ask")[1]
    page.click_box("#timeline", "goroutine 1: ")
    page.press("h")
    assert page.text("#lane-count") == "201 of 202 lanes" and not page.box("#timeline", "main.ask")
    page.click("#show-hidden")
    assert page.box("#timeline", "main.ask")


def test_the_address_keeps_the_state(tracer, page):
    def seen():
        return page.title(), page.text("#period"), page.text("#search-count")

    write_pipeline(tracer.data)
    show(page, tracer)
    page.click("#tab-functions")
    page.click("#functions th", "Total time")
    page.press("2", "/", "PARSE", Keys.ENTER, Keys.ENTER, Keys.ESCAPE, Keys.ENTER)
    assert seen() == ("main.parse()", "62.50 ms to 92.50 ms", "2 of 3 matches")
    before = seen()
    page.reload()
    assert seen() == before
    page.load(tracer.folder / "page.html", page.run("return location.hash"))
    assert seen() == before
    page.press("N", Keys.ESCAPE, "4")
    assert page.facts()["Took"].startswith("5.00 ms")
    assert page.column("functions", "Total time")[:3] == ["100 ms", "61.0 ms", "60.0 ms"]
    page.load(tracer.folder / "page.html",
              "#view=constructor&pick=call-99&from=x&to=-1&pinned=7.x&sort=no&zoom=call-1")
    page.press("2", "3", "4")
    assert len(page.column("functions", "Function")) == 6


def test_search_finds_values(tracer, page):
    record_culprit(tracer)
    show(page, tracer)
    page.press("/", 'compact("tenant-')
    assert page.text("#search-count") == "6 matches"
    page.press("4", Keys.ENTER)
    assert page.title().startswith('main.compact("tenant-4"')
    assert page.box("#timeline", page.title())
    page.click("#tab-functions")
    assert page.column("functions", "Function") == ["main.compact"]


def test_one_calls_value_claims_no_share_of_the_flame_graph(tracer, page):
    record_culprit(tracer)
    show(page, tracer, fragment="#view=flame&search=tenant-4")
    assert "%" not in page.text("#flame-matches")
    page.load(tracer.folder / "page.html", "#view=flame&search=main.compact")
    assert "%" in page.text("#flame-matches")


def test_a_match_in_a_sleeping_lane_shows(tracer, page):
    write_crowd(tracer.data)
    show(page, tracer, fragment="#view=timeline")
    page.press("l", "main.idle", Keys.ENTER)
    assert not page.box("#timeline", "main.doze")
    page.press("/", "main.doze")
    assert page.box("#timeline", "main.doze")


def test_a_request_opens_at_the_goroutine_that_a_brief_call_started(tracer, page):
    script = Script("gc")
    main = script.task("main.main")
    with main.inside("main.main"):
        with main.inside("main.spawn"):
            worker = script.task("main.work", main)
        worker.call("main.grind", 80 * MS)
        main.wait("semacquire", worker)
        worker.finish()
    script.write(tracer.data)
    show(page, tracer)
    page.press("/", "main.main", Keys.ENTER, Keys.ESCAPE, "r")
    assert any("main.grind" in row for row in page.column("request", "The request"))


def test_the_keys_work_after_what_had_the_focus_is_gone(tracer, page):
    write_pipeline(tracer.data)
    show(page, tracer)
    page.press(Keys.BACKSPACE, "/", "main.parse", Keys.ENTER, Keys.ESCAPE, "r", *[Keys.ESCAPE] * 3)
    assert page.focused() == "timeline"


def test_a_double_click_zooms_the_flame_graph_once(tracer, page):
    write_pipeline(tracer.data)
    show(page, tracer, fragment="#view=flame")
    page.point_at("#flame", "main.parse").double_click().perform()
    assert page.title() == "main.parse"


def test_the_keys_reach_the_flame_graph_and_the_table(tracer, page):
    write_pipeline(tracer.data)
    show(page, tracer)
    page.press("3", Keys.DOWN, Keys.DOWN)
    assert page.title() == "main.produce", "the heaviest comes first"
    page.press(Keys.RIGHT, Keys.DOWN, Keys.ENTER)
    assert page.title() == "main.parse" and not page.box("#flame", "main.produce")
    page.press("4", Keys.RIGHT, Keys.HOME)
    assert page.column("functions", "Calls")[0] == "3" and page.title() == "main.parse"
    page.press(Keys.TAB)
    assert page.focused() == "details", "the table is one tab stop"
    page.press("?")
    assert "Backspace" in page.facts()


def test_details_are_copied(tracer, page):
    write_pipeline(tracer.data)
    show(page, tracer)
    page.press("/", "main.load", Keys.ENTER)
    page.run("navigator.clipboard.writeText = async (text) => { document.body.title = text; }")
    page.click("#copy")
    copied = page.run("return document.body.title")
    assert re.match(r"main.load\(\)\nTook\s+50.0 ms", copied) and "main.produce()" in copied


# ---- It does not mislead ----

def test_a_filtered_page_says_so_and_keeps_the_clock(tracer, page):
    write_pipeline(tracer.data)
    show(page, tracer, "--goid", 1, "-r", "50ms~95ms", "-F", "main.main")
    assert page.text("#warning") == "Filtered: -F main.main --goid 1 -r 50ms~95ms"
    page.press("/", "main.parse", Keys.ENTER, Keys.ENTER)
    assert page.text("#period") == "50.00 ms to 95.00 ms"
    assert page.facts()["Started"] == "65.000 ms in goroutine 1"
    page.click("#details .line a", "main.main")
    assert page.facts()["Started"] == "0.000 ms in goroutine 1"
    assert page.facts()["State"] == "35.0 ms running, 10.0 ms blocked, within the period shown"
    show(page, tracer, "-F", "main.absent")
    assert page.text("#totals").startswith("0 calls")
    page.press("2", Keys.DOWN, "3", Keys.DOWN, "4", Keys.DOWN)


@in_one_browser
def test_a_cause_draws_on_all_but_what_was_dropped(tracer, page):
    record_culprit(tracer)
    show(page, tracer, "--where", "id == 257")
    assert page.text("#warning") == "Filtered: --where 'id == 257'"
    assert CULPRIT in page.text("#slow-calls")
    for hiding in (["-N", "main.compact"], ["--no-args"]):
        assert r'\"culprit\"' not in tracer.output("html", *hiding)


def test_a_zoomed_flame_graph_keeps_every_caller(tracer, page):
    script = Script("gc")
    task = script.task()
    names = [f"example.com/long/import/path/deep.(*Type).level{number:02}" for number in range(20)]
    for name in names:
        task.enter(name)
    task.work(MS)
    for name in names:
        task.leave()
    script.write(tracer.data)
    show(page, tracer, fragment="#view=flame")
    page.click_box("#flame", names[-1])
    rows = [page.box("#flame", name)[1] for name in names[::3]]
    assert [round((y - rows[0]) / 17) for y in rows] == list(range(0, 20, 3))
    assert page.texts("#details .line")[0] == "deep.(*Type).level18"


@in_one_browser
def test_recursion_counts_once_among_callers(tracer, page):
    script = Script()
    task = script.task()
    with task.inside("main"), task.inside("f"), task.inside("f"), task.inside("f"):
        task.work(MS)
    script.write(tracer.data)
    show(page, tracer)
    page.click("#hotspots .row", "f")
    assert sorted(page.texts("#callers p")) == ["1.00 ms1\u00d7main", "1.00 ms2\u00d7f"]


@pytest.mark.parametrize("name", BROWSERS)
def test_matches_stand_out_in_the_dark(tracer, name):
    write_pipeline(tracer.data)
    with browser_named(name, dark=True) as browser:
        page = Page(browser)
        show(page, tracer, fragment="#view=flame&search=parse")
        assert page.run("return matchMedia('(prefers-color-scheme: dark)').matches")
        assert page.brightness("#flame", "main.parse") > 4 * page.brightness("#flame", "main.load")


@in_one_browser
def test_a_filtered_recording_says_so(tracer, page):
    tracer.output("record", "-D", 1, GCC.build("int main(void) { return 0; }"))
    show(page, tracer)
    assert page.texts("#notes li") == ["the trace was filtered when recorded: -D 1"]


def test_untimed_trace_shows_counts(tracer, page):
    write_pipeline(tracer.data, timed=False)
    show(page, tracer)
    assert page.texts("[role=tab]") == ["Summary", "Flame graph", "Functions"]
    page.press("2", "4")
    assert page.texts("#functions th") == ["Function", "Calls"]
    page.press("3")
    page.click_box("#flame", "main.parse\n3 calls")
    page.press("f")
    assert page.texts("#callers p") == ["3\u00d7main.main"]


def test_hostile_names_stay_text(tracer, page):
    write_hostile(tracer.data)
    show(page, tracer)
    page.click("#notes a")
    assert page.texts("#notes li") == HOSTILE_SPELLINGS
    titles = []
    page.press("4")
    for _ in HOSTILE_SPELLINGS:
        page.press(Keys.DOWN)
        titles.append(page.title())
    assert sorted(titles) == sorted(HOSTILE_SPELLINGS)
    page.press("2", "n", "r")
    assert page.browser.title == "prog - tracer" and not page.run("return document.images.length")


@in_one_browser
def test_values_stay_text(tracer, page):
    program = GCC.build("""
        __attribute__((noipa)) int take(const char *text) { return 7; }
        int main(int argc, char **argv) { return take(argv[1]) - 7; }""")
    tracer.run("record", "-a", program, '</script>"\n\udcff').checked()
    for options, title in ([], r'take("</script>\"\n\xff") = 7'), (["--no-args"], "take()"):
        show(page, tracer, *options)
        page.press("/", "take", Keys.ENTER)
        assert page.title() == title


# ---- Large traces ----

@in_one_browser
def test_the_room_goes_to_what_explains_a_slow_call(tracer, page):
    """The slow call's parts, and each function's slowest call, are briefer than 90,000 others."""
    script = Script("gc")
    busy, server = script.task("main.busy"), script.task("main.serve")
    for number in range(90_000):
        busy.call("main.routine", MS + number % 7)
    busy.call("main.rare", 10)
    for steps in [1] * 20 + [40]:
        with server.inside("main.request"):
            for _ in range(steps):
                server.call("main.step", 500 * US)
    script.write(tracer.data)
    assert "summary" in show(page, tracer).stderr
    assert "80,000 of 90,082 calls" in page.text("#notes")
    page.click("#slow-calls .row", "main.request")
    page.press("r")
    assert not any("more call" in row for row in page.column("request", "The request"))
    page.press("/", "main.step")
    assert page.text("#search-count") == "40 matches on this page"
    page.press(*[Keys.BACKSPACE] * 4, "rare", Keys.ESCAPE, "4", Keys.DOWN)
    assert page.texts("#slowest p")[0].startswith("10 ns main.rare()")


@in_one_browser
def test_an_outlier_shows_in_the_histogram(tracer, page):
    script = Script()
    task = script.task()
    for time in [10] * 5000 + [900 * MS]:
        task.call("f", time)
    script.write(tracer.data)
    show(page, tracer)
    page.click("#hotspots .row")
    assert [text for text in page.texts(".histogram span") if text] == ["5,000", "1"]
    assert page.is_on_screen(".histogram div:last-child i")


@in_one_browser
def test_long_names_and_deep_calls_still_fit(tracer, page):
    script = Script()
    task = script.task()
    for number in range(3000):
        task.call(f"f{number}" + "<" * 1500, US + number)
    for _ in range(2500):
        task.enter("down")
    task.call("bottom", MS)
    for _ in range(2500):
        task.leave()
    script.write(tracer.data)
    show(page, tracer)
    assert (tracer.folder / "page.html").stat().st_size < 10**7
    assert "of 3,002 functions" in page.text("#notes")
    assert page.text("#totals").startswith("5,501 calls")
    page.click("#hotspots .row", "bottom")
    assert page.texts("#slowest p")[0].startswith("None fitted on this page")


@in_one_browser
def test_allocations(tracer, page):
    tracer.output("record", "--allocs", GO_NEW.program("allocating"), "both")
    show(page, tracer, fragment="#view=functions&search=main.both")
    assert page.column("functions", "Objects") == ["600"]


def test_the_file_is_private_and_always_the_same(tracer):
    write_crowd(tracer.data)
    tracer.run("html", "-o", "page.html").checked()
    assert (tracer.folder / "page.html").stat().st_mode & 0o077 == 0
    assert tracer.output("html") == (tracer.folder / "page.html").read_text()
    assert "cannot write" in tracer.run("html", "-o", "missing/page.html").refusal()
