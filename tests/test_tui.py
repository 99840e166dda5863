"""`tracer tui`, driven through a tmux server of its own."""
import re
import shlex

import pytest

from harness.browsing import HOSTILE_SPELLINGS, write_hostile, write_pipeline
from harness.paths import TRACER
from harness.process import run, start, wait_until
from harness.scripted import SECOND, Script
from harness.toolchains import GCC

COUNTING = """
__attribute__((noipa)) int leaf(int n) { return n; }
__attribute__((noipa)) void batch(int first)
{
    for (int n = first; n < first + 200000; n++)
        leaf(n);
}
int main(void) { batch(0); batch(200000); return leaf(-1) + 1; }
"""


class Terminal:
    def __init__(self, folder):
        self.folder = folder
        self.tmux = ["tmux", "-u", "-S", "socket", "-f", "/dev/null"]

    def ask(self, *words):
        return run([*self.tmux, *words], self.folder).checked().stdout

    def open(self, *options, locale="C.UTF-8", editor="false"):
        command = shlex.join(["env", f"LC_ALL={locale}", f"EDITOR={editor}", str(TRACER), "tui",
                              *options])
        self.ask("new-session", "-d", "-x", 110, "-y", 24, f"{command}; echo status $?; cat")
        self.expect(lambda: self.lines[0], "the first screen")

    def expect(self, condition, what):
        def look():
            self.lines = [line.rstrip() for line in self.ask("capture-pane", "-p").splitlines()]
            return condition()
        try:
            wait_until(look, what, 30)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *self.lines])) from None

    def rows(self):
        """Each row's words, without its figures and marks."""
        return [re.sub(r"^[> ]*([\d.]+( +[num]?s)? +)*(- )?", "", line)
                for line in self.lines[2:-1] if line]

    def cursor(self):
        lines = [line for line in self.lines[2:-1] if line]
        return next((row for row, line in zip(self.rows(), lines) if line[0] == ">"), None)

    def press(self, keys="", title="", cursor=None, rows=None, shows=""):
        """Sends keys, and waits for a screen that is as described."""
        if keys:
            self.ask("send-keys", "--", *keys.split())
        self.expect(lambda: title in self.lines[0] and cursor in (None, self.cursor()) and
                    rows in (None, self.rows()) and shows in "\n".join(self.lines),
                    f"{title!r} {cursor!r} {rows!r} {shows!r} after {keys!r}")


@pytest.fixture
def terminal(tracer):
    made = Terminal(tracer.folder)
    with start([*made.tmux, "-D"], tracer.folder, {"SHELL": "/bin/sh", "TMUX": None}):
        wait_until((tracer.folder / "socket").exists, "tmux")
        yield made


def test_graph_folds_sorts_and_searches(tracer, terminal):
    write_pipeline(tracer.data)
    terminal.open("--no-event")
    terminal.press(title="Call graph", shows="100.000 ms", rows=[
        "main.main", "main.receive", "main.parse", "main.produce", "main.load", "main.send"])
    terminal.press("s s s", shows="*Calls")
    terminal.expect(lambda: "main.parse main.receive" in " ".join(terminal.rows()), "the order")
    terminal.press("s Enter", rows=["+ main.main", "main.produce", "main.load", "main.send"])
    terminal.press("n l", cursor="main.load")
    terminal.press("/ S E N D Enter", cursor="main.send")
    terminal.press("N", cursor="main.send", shows="not found below")
    terminal.press("u g", title="Call graph of main.produce",
                   rows=["main.produce", "main.load", "main.send"])
    terminal.press("G", cursor="main.main")
    terminal.press("q", shows="status 0")


def test_report_info_and_help(tracer, terminal):
    write_pipeline(tracer.data)
    terminal.open("-s", "self")
    terminal.press("R", title="Report", cursor="main.receive", shows="*Self time")
    terminal.press("s", cursor="main.parse", shows="*Calls")
    terminal.press("Enter", title="Call graph of main.parse")
    terminal.press("I", title="1 warning", shows="one function was left untraced")
    terminal.press("h", title="Keys", shows="to its waker")
    terminal.press("q", title="Information")


def test_columns_of_the_report_are_chosen(tracer, terminal):
    write_pipeline(tracer.data)
    terminal.open("-F", "main.parse", "-f", "total")
    terminal.press("f", shows="R shows that")
    terminal.press("R", title="Report", shows="Total time")
    terminal.press("f", title="Columns", cursor="[x] total")
    terminal.press("Enter / p 9 9 Enter", cursor="[ ] p99")
    terminal.press("Enter f", title="Report", shows=">  25.000 ms  main.parse")
    terminal.press("f h q q q", shows="status 0")


def test_source_line_opens_in_the_editor(tracer, terminal):
    name = "-a $b; c.c"
    (tracer.folder / name).write_text("")
    (tracer.folder / "editor").write_text('printf "[%s]" "$@"; read -r line; exit "$line"')
    script = Script()
    thread = script.task()
    for function, file in (("here", name), ("absent", "absent.c")):
        script.add("function", function, function, "prog", file, 7, 16, False, 0)
        script.functions[function] = len(script.functions) + 1
        thread.call(function, 1)
    script.write(tracer.data)
    terminal.open(editor="sh editor")
    terminal.press(cursor="here")
    terminal.press("O", shows=f"[+7][./{name}]")
    terminal.press("1 Enter", title="Call graph", shows="the editor failed")
    terminal.press("Down O", cursor="absent", shows="no source file")


def test_cursor_hides_no_digit_of_a_late_time(tracer, terminal):
    script = Script()
    thread = script.task()
    thread.call("early", 1234 * SECOND)
    thread.call("late", 1)
    script.write(tracer.data)
    terminal.open()
    terminal.press("L", shows="late();")
    terminal.press("j", shows=">1234.000000000")


def test_enter_on_a_wait_goes_to_the_waker(tracer, terminal):
    write_pipeline(tracer.data)
    wait = "/* 60.0 ms chan receive, woken by goroutine 2 in main.send */"
    terminal.open()
    terminal.press("T", title="Goroutines",
                   rows=["main.main", "main.produce, from goroutine 1"])
    terminal.press("Enter", title="Replay of goroutine 1", rows=[
        "main.main() {", "/* go: started goroutine 2 */", "main.receive() {", wait,
        "} /* main.receive */", *["main.parse();"] * 3, "} /* main.main */"])
    terminal.press("j j j", cursor=wait)
    terminal.press("Enter", title="goroutine 2 (main.produce)", cursor="main.send();")
    terminal.press("BSpace", title="goroutine 1", cursor=wait)
    terminal.press("u", cursor="main.receive() {")
    terminal.press("Enter", cursor="main.receive() {...};")
    terminal.expect(lambda: wait not in terminal.rows(), "the wait to be folded away")
    terminal.press("k", cursor="/* go: started goroutine 2 */")
    terminal.press("Enter", title="goroutine 2", cursor="main.produce() {")
    terminal.press("[", title="goroutine 1")


@pytest.mark.parametrize("clock", ["auto", "none"])
def test_replay_moves_through_a_long_trace(tracer, terminal, clock):
    (tracer.folder / "counting.c").write_text(COUNTING)
    program = GCC.build(tracer.folder / "counting.c")
    tracer.run("record", "-a", "--no-libcall", "--no-event", "--clock", clock, program).checked()
    terminal.open()
    terminal.press("L", cursor="main() {")
    terminal.press("j", cursor="batch(0) {", shows="counting.c:3")
    terminal.press("/ ( 4 0 0 0 0 ) Enter", cursor="leaf(40000) = 40000;")
    terminal.press("/ n o n e Enter", shows="not found below", cursor="leaf(40000) = 40000;")
    terminal.press("End", cursor="} = 0; /* main */")
    terminal.press("/ ( 3 4 0 0 0 0 ) Enter", shows="not found below", cursor="} = 0; /* main */")
    terminal.press("P", rows=[f"leaf({n}) = {n};" for n in range(340000, 340021)])
    terminal.press("Home", cursor="main() {")
    folded = ["main() {", "batch(0) {...};", "batch(200000) {...};", "leaf(-1) = -1;",
              "} = 0; /* main */"]
    terminal.press("c", rows=folded)
    terminal.press("End", rows=folded, cursor=folded[-1])


def test_no_line_is_lost_or_doubled_between_batches(tracer, terminal):
    """Thousands of calls share each time, so a time alone does not name a line."""
    script = Script()
    task = script.task()
    for number in range(40000):
        task.call(f"f{number}_", 1000 if number % 3000 == 0 else 0)
    script.write(tracer.data)
    terminal.open()
    terminal.press("L", cursor="f0_();")
    for number in (8185, 16380, 32760):
        terminal.press(f"/ {' '.join(f'f{number + 20}_')} Enter",
                       rows=[f"f{n}_();" for n in range(number, number + 21)])
    terminal.press("End", cursor="f39999_();")
    for number in (29990, 20990, 2990):
        terminal.press(f"/ {' '.join(f'f{number}_')}", shows=f"search: f{number}_")
        terminal.press("Escape", shows="prog.c:")
        terminal.press("P", rows=[f"f{n}_();" for n in range(number, number + 21)])


def test_long_table_is_sorted_too(tracer, terminal):
    script = Script("gc")
    for number in range(50001):
        task = script.task("main.longest" if number == 777 else "main.other")
        task.call("main.work", 2 if number == 777 else 1)
        task.finish()
    script.write(tracer.data)
    terminal.open()
    for key, column in [("T", "*ID"), ("s", "*Calls"), ("s", "*Lifetime")]:
        terminal.press(key, title="Goroutines", shows=column)
    terminal.press(cursor="main.longest")


def test_source_line_and_filters(tracer, terminal):
    (tracer.folder / "counting.c").write_text(COUNTING.replace("200000", "2"))
    tracer.run("record", GCC.build(tracer.folder / "counting.c")).checked()
    terminal.open("-F", "leaf")
    terminal.press(cursor="leaf", shows="counting.c:2  __attribute__((noipa)) int leaf(int n)")
    terminal.ask("kill-session")
    write_pipeline(tracer.data)
    terminal.open("-r", "70ms~80ms")
    terminal.press("L", rows=["main.main() {", "main.parse();", "} /* main.main */"])
    terminal.press("End", cursor="} /* main.main */",
                   rows=["main.main() {", "main.parse();", "} /* main.main */"])


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_hostile_names_stay_text(tracer, terminal, locale):
    write_hostile(tracer.data)
    names = [name if locale != "C" else name.replace("\u4e16\u754c", r"\u4e16\u754c")
             for name in HOSTILE_SPELLINGS]
    terminal.open(locale=locale)
    terminal.press(title="Call graph", rows=names)
    terminal.press("T", title="Goroutines", shows=names[2])
    terminal.press("j j Enter", title=names[2], cursor=f"{names[2]}() {{")
    terminal.press("I", rows=[f"warning: {name}" for name in names])
    for size in (1, 3, 60):
        terminal.ask("resize-window", "-x", size, "-y", size)
    terminal.press("q", shows="status 0")


def test_refusals(tracer):
    write_pipeline(tracer.data)
    assert "needs a terminal" in tracer.run("tui").refusal()
    assert "nothing" in tracer.run("tui", "-s", "nothing").refusal()
