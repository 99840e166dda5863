"""Values as the text views show them: summaries, operands, the width of a line, and --full."""
import re

import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GC_TOOLCHAINS, GCCGO, GO_NEW, GO_TOOLCHAINS, OTHER_GC_TOOLCHAINS

VALUES = PROGRAMS / "values"
# Go 1.17's DWARF lacks results.
OTHERS = [pytest.param(go, marks=pytest.mark.long)
          for go in OTHER_GC_TOOLCHAINS if go.name != "go1.17"]
on_each = pytest.mark.parametrize("toolchain", [*GO_TOOLCHAINS, *OTHERS], ids=str)


def record(tracer, program, *options):
    return tracer.run("record", "-a", *options, program).checked().stdout


def lines(tracer, *options):
    """Replay's calls, each on one line with its results, in the order that they ended."""
    calls, entered = [], []
    text = tracer.output("replay", "-f", "none", "--no-event", "--by-goroutine", *options)
    for line in map(str.strip, text.splitlines()):
        line = line.removesuffix(" /* inlined */")
        if line.endswith(" {"):
            entered.append(line[:-2])
        elif line.startswith("}"):
            calls.append(entered.pop() + re.sub(r";? /\* \S+ \*/$", "", line[1:]))
        elif line.endswith(";"):
            calls.append(line[:-1])
    return calls


def arguments(calls, name):
    return [call[len(name) + 6:-1] for call in calls if call.startswith(f"main.{name}(")]


@on_each
def test_channel_shows_what_it_passes(tracer, toolchain):
    record(tracer, toolchain.build(VALUES / "channel.go"))
    calls = lines(tracer)
    assert 'chan(len 0, cap 0) <- "ping"' in calls and '<-chan(len 0, cap 0) = "ping"' in calls
    assert 'sent: string("ping"))' in tracer.output("replay", "--full")
    assert tracer.dump("--where", 'sent == "ping"').count("runtime.chansend1") == 1
    assert not tracer.dump("--where", 'received == "pong"').count("runtime.chanrecv1")
    receive = tracer.dump().one("runtime.chanrecv1")
    assert re.fullmatch(r"&\{qcount: 0, .*\}, 0x[0-9a-f]+", receive.args)
    assert receive.results is None


@on_each
def test_context_shows_its_deadline_and_values(tracer, toolchain):
    program = toolchain.build(VALUES / "context.go")
    record(tracer, program)
    shown, = arguments(lines(tracer), "get")
    assert re.fullmatch(r'ctx\([\d.]+.?s (left|overdue), "request-id": "abc"\), 42', shown)
    assert tracer.dump().one("main.get").args.startswith("&context.timerCtx{cancelCtx: ")
    record(tracer, program, "--clock", "none")
    assert arguments(lines(tracer), "get")[0].startswith("ctx(until 2")


@on_each
def test_request_shows_its_path_and_is_selected_by_it(tracer, toolchain):
    program = toolchain.build(VALUES / "request.go")
    record(tracer, program)
    shown, = arguments(lines(tracer, "--where", 'r.URL.Path ~ "/api"'), "serve")
    assert shown.startswith("&httptest.ResponseRecorder{") and shown.endswith("}, GET /api/x")
    assert not arguments(lines(tracer, "--where", 'r.URL.Path ~ "/other"'), "serve")
    assert 'Path: "/api/x"' in arguments(lines(tracer, "--full"), "serve")[0]
    assert re.search(r'&\{Method: "GET", URL: 0x[0-9a-f]+, ', tracer.dump().one("main.serve").args)
    assert max(map(len, tracer.output("replay").splitlines())) <= 120
    assert re.search(r"(?m)^.{,109}GET /api/x\)", tracer.output("slow", "main.serve"))
    assert "GET /api/x)" in tracer.output("html", "-o", "-")
    assert "GET /api/x)" in tracer.output("probe", "main.serve", program)
    assert "URL: 0x" in tracer.output("probe", "--json", "main.serve", program)


def test_condition_on_what_was_not_recorded_says_how_to_record_it(tracer):
    program = GO_NEW.build("""package main
type Node struct { Name string; Next *Node }
//go:noinline
func Visit(n *Node) { println(n.Name) }
func main() { Visit(&Node{"head", &Node{"tail", nil}}); Visit(&Node{"alone", nil}) }
""")
    record(tracer, program, "--max-string", "4")

    def said(condition):
        return tracer.run("replay", "--where", condition).checked().stderr

    assert "larger --max-string" in said('n.Name == "alone"')
    assert "--where" not in said('n.Name == "head"') + said('n.Name < "b" && n.Next == nil')
    advice = re.search(r"n.Next.Name of main.Visit was not recorded.* with (-A) '(.*)'",
                       said('n.Next.Name == "tail"'))
    record(tracer, program, *advice.groups())
    assert tracer.dump("--where", 'n.Next.Name == "tail"').count("main.Visit") == 1
    assert not said('n.Next.Name == "tail"')


@on_each
def test_summaries(tracer, toolchain):
    said = record(tracer, toolchain.build(VALUES / "summaries.go"))
    calls = [re.sub(r"(1h0m0s|59m\d+s) left", "1h left", call) for call in lines(tracer)]
    assert arguments(calls, "Context") == [
        "ctx()", 'ctx(1h left, main.key(1): "one")',
        'ctx("k": 2, main.own{Context: ctx(1h left, main.key(1): "one"), ...})',
        'ctx(canceled, main.key(1): "one")', "ctx(deadline exceeded)", "ctx(...)"]
    assert arguments(calls, "Request") == [
        "POST https://example.com/a/b?c=d", r'POST "/x\"), \x1b"', "nil"]
    assert arguments(calls, "Response") == ["http.Response(404, 9 bytes)"]
    assert arguments(calls, "Any") == [
        'url("https://example.com/a/b?c=d")', 'atomic("held")', 'bytes.Buffer("unread")',
        'strings.Builder("built")']
    for name in ("Conn", "Address", "Fail", "Big"):
        assert arguments(calls, name) == re.findall(rf"(?m)^{name}\t(.+)", said) != []
    assert arguments(calls, "File") == ['file("/dev/stdin"), file("/dev/stderr")']
    if toolchain.name != "go1.16":  # where a WaitGroup's count has no fixed place
        assert arguments(calls, "Locks") == ["Mutex(unlocked), RWMutex(unlocked), WaitGroup(0)",
                                             "Mutex(locked), RWMutex(2 reading), WaitGroup(3)"]
    assert arguments(calls, "Reflected") == ["reflect.Value(struct)"]
    assert tracer.dump().named("main.Fail")[1].args.startswith("&net.DNSError{")

    # Zeros and depth go before a number or an error does, and --full has them all.
    assert arguments(calls, "Crowded") == [
        '&{Name: "first", ...}, 177, {Name: "first", ...}, error("quote 177: not found")']
    assert arguments(lines(tracer, "--full"), "Crowded") == [tracer.dump().one("main.Crowded").args]


@pytest.mark.parametrize("toolchain", [*GC_TOOLCHAINS, *OTHERS], ids=str)
def test_maps_show_entries_that_they_have(tracer, toolchain):
    record(tracer, toolchain.build(VALUES / "summaries.go"))
    calls = lines(tracer)
    assert arguments(calls, "Names") == ["map(len 0)", 'map{"one": 1, "two": 2}']
    assert arguments(calls, "Set") == ["map{{X: 1, Y: 2}: {}}"]
    assert len(arguments(calls, "Squares")) == 2000
    for added, shown in enumerate(arguments(calls, "Squares"), 1):
        pairs = [(int(key), int(value)) for key, value in re.findall(r"(\d+): (\d+)", shown)]
        length = added - added // 3
        assert len(dict(pairs)) == len(pairs) == min(length, 4), shown
        assert all(key <= added and key % 3 and value == key * key for key, value in pairs), shown
        assert shown.endswith(f", ...+{length - 4}}}") == (length > 4)
    assert tracer.dump().named("main.Names")[1].args == "map(len 2)"


@on_each
def test_channels_and_buffers(tracer, toolchain):
    record(tracer, toolchain.build(VALUES / "operands.go"), "-N", "main.grow")
    calls = lines(tracer, "-N", "errors.New")
    keeps_unused = toolchain is GCCGO  # gc has the runtime throw such a value away
    assert calls[:calls.index("main.Kinds()")] == [
        "chan(len 0, cap 1) <- &main.Point{X: 1, Y: 2}",
        "<-chan(len 1, cap 1) = &main.Point{X: 1, Y: 2}",
        "chan(len 0, cap 1) <- main.Point{X: 3, Y: 4}", "close(chan(len 1, cap 1))",
        "<-chan(len 1, cap 1) = (main.Point{X: 3, Y: 4}, true)",
        "<-chan(len 0, cap 1) = (main.Point{X: 0, Y: 0}, false)",
        'chan(len 0, cap 1) <- error("no")',
        "<-chan(len 1, cap 1)" + ' = error("no")' * keeps_unused,
        "chan(len 0, cap 1) <- {}"]
    assert [call for call in calls if call.startswith("select")] == [
        f"select = {case}" for case in (
            "sent 7", "default", 'received "in"', "received" + ' "unseen"' * keeps_unused,
            "closed")]
    assert re.findall(r"(?m)Read\w*\(.*(\[\]byte.*)", "\n".join(calls)) == [
        '[]byte(len 8)) = (3 "abc", nil)', '[]byte(len 8)) = (3 "def", nil)',
        '[]byte(len 512)' + (", 512" if "io.ReadAtLeast" in str(calls) else "") +
        ') = (5 "hello", error("unexpected EOF"))']

    # A waiting receive may lose its place in the probes' table, but never shows another's value.
    pairs = re.findall(r"(?m)^<-chan\(len 0, cap 0\) = (.*)\n(?:.*\n)*?main.Receive.* = (.*)",
                       "\n".join(calls))
    assert len(pairs) == 50 and all(seen in (returned, "?") for seen, returned in pairs)
    assert sum(seen == "?" for seen, _ in pairs) <= 5


def test_channel_of_a_stripped_program(tracer):
    record(tracer, GO_NEW.build(VALUES / "channel.go", "-ldflags=-s -w"))
    assert '<-chan(len 0, cap 0) = "ping"' in lines(tracer)


def test_types_of_later_libraries(tracer):
    record(tracer, GO_NEW.build("""package main
import ("context"; "errors"; "fmt"; "io"; "os"; "sync/atomic"; "testing"; "time")
//go:noinline
func Take(v any) { fmt.Sprint(1) }
//go:noinline
func Context(ctx context.Context) { fmt.Sprint(1) }
//go:noinline
func Test(t *testing.T) { fmt.Sprint(1) }
func main() {
    _, missing := os.Open("/no/file")
    Take(errors.Join(io.EOF, missing, fmt.Errorf("step 3: %w", io.EOF)))
    ctx, stop := context.WithTimeout(context.WithValue(context.TODO(), "k", "v"), time.Hour)
    stop()
    Context(context.WithoutCancel(ctx))
    var count atomic.Int64
    count.Add(-4)
    Take(&count)
    testing.Main(func(_, _ string) (bool, error) { return true, nil },
        []testing.InternalTest{{"TestSum", Test}}, nil, nil)
}
"""))
    calls = lines(tracer)
    assert arguments(calls, "Take") == [
        r'error("EOF\nopen /no/file: no such file or directory\nstep 3: EOF")', "atomic(-4)"]
    assert arguments(calls, "Context") == ['ctx("k": "v")']
    assert arguments(calls, "Test") == ['testing.T("TestSum")']


@pytest.mark.parametrize("toolchain", (GCCGO, GO_NEW), ids=str)
def test_namesakes_of_library_types_are_not_summarised(tracer, toolchain):
    record(tracer, toolchain.build("""package main
type Request struct { Method, RequestURI string }
type Value struct { v int }
//go:noinline
func Take(r *Request, v Value) { println(r, v.v) }
func main() { Take(&Request{"GET", "/"}, Value{1}) }
"""))
    assert arguments(lines(tracer), "Take") == ['&{Method: "GET", RequestURI: "/"}, {v: 1}']


def test_import_paths_are_shortened_where_that_is_unambiguous(tracer):
    record(tracer, GO_NEW.build("""package main
import (html "html/template"; "net/url"; text "text/template")
func main() { html.New("a"); text.New("b").Parse(""); url.Parse("c") }
"""))
    for options, parse in (((), "url.Parse"), (("--full",), "net/url.Parse")):
        names = [call.partition('("')[0] for call in lines(tracer, *options)]
        assert "html/template.New" in names and parse in names
    assert tracer.dump("-F", "url.Parse").count("net/url.Parse") == 1


@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
def test_a_map_that_changes_meanwhile_shows_no_entry_that_it_never_had(tracer, toolchain):
    tracer.run("record", "-A", "main.size", "-F", "main.size", "--no-libcall", toolchain.build("""
        package main
        import "sync"
        var mu sync.Mutex
        func size(m map[int]int) int { mu.Lock(); defer mu.Unlock(); return len(m) }
        func main() {
            m := map[int]int{}
            go func() { for i := 1; ; i++ { mu.Lock(); m[i] = i; delete(m, i-2); mu.Unlock() } }()
            for seen := 0; seen < 50000; { if size(m) > 0 { seen++ } }
        }""")).checked()
    entries = re.findall(r"(\d+): (\d+)", tracer.output("replay", "-f", "none", "--no-event"))
    assert entries and not [pair for pair in entries if pair[1] not in (pair[0], "0")]


def test_a_url_is_spelled_as_go_spells_it(tracer):
    said = record(tracer, GO_NEW.build("""package main
        import ("fmt"; "net/url")
        func show(u *url.URL) { defer fmt.Println(u) }
        func main() {
            for _, text := range []string{"/a%3Fx=1", "/a?x=1", "/a%2Fb", "file:///x", "file:/x",
                "http://a/?", "mailto:a@b"} {
                parsed, _ := url.Parse(text)
                show(parsed)
            }
        }"""))
    assert re.findall(r'main.show\(url\("(.*)"\)', tracer.output("replay")) == said.split()
