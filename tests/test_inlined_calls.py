"""What an ordinary go build shows of the calls that were inlined."""
import re

import pytest

from harness.toolchains import GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

on_gc = pytest.mark.parametrize(
    "toolchain",
    [GO_OLD, GO_NEW, *(pytest.param(go, marks=pytest.mark.long) for go in OTHER_GC_TOOLCHAINS)],
    ids=str)

# Only `real` and the methods are too large to be inlined.
PROGRAM = """package main
import ("fmt"; "os"; "time")
type store interface{ get(key string) string }
type slow struct{ pause time.Duration }
func (s slow) get(key string) string { time.Sleep(s.pause); return key }
var kept store = slow{time.Millisecond}
var hook = os.Getppid

func real(n int) int { defer func() {}(); return n + 1 }
func inner(n int) int { return real(n) }
func outer(n int) int { return inner(n) }
func other(n int) int { return real(n) }
func fetch() string { return kept.get("a") }
func untraced() int { return hook() }
func main() {
    sum := outer(1) + other(2)
    untraced()
    sum += real(3)
    fmt.Println(sum, fetch())
}
"""


def replay(tracer):
    """Without the margin."""
    return re.findall(r"\] \| (.*)", tracer.output("replay", "--no-event", "-H", "main.real.func1"))


@on_gc
def test_real_calls_stand_under_their_inlined_callers(tracer, toolchain):
    said = tracer.record_unchanged(toolchain.build(PROGRAM))
    assert re.search(r"inlining hides .* of [56] of the program's own functions; --go", said.stderr)
    assert replay(tracer) == """\
main.main() {
  main.outer() { /* inlined */
    main.inner() { /* inlined */
      main.real();
    } /* main.inner */
  } /* main.outer */
  main.other() { /* inlined */
    main.real();
  } /* main.other */
  main.real();
  main.fetch() { /* inlined */
    main.slow.get() {
      time.Sleep();
    } /* main.slow.get */
  } /* main.fetch */
  fmt.Println(); /* inlined */
} /* main.main */""".splitlines()

    counts = tracer.call_counts()
    assert counts["main.real"] == 3 and counts["fmt.Println (inlined)"] == 1
    assert not {"main.outer", "main.inner", "fmt.Fprintln"} & counts.keys()
    trace = tracer.dump()
    assert [(call.depth, call.inlined_callers) for call in trace.named("main.real")] == [
        (1, ["main.outer", "main.inner"]), (1, ["main.other"]), (1, None)]
    assert trace.one("fmt.Fprintln").inlined_callers == ["fmt.Println"]
    assert "fmt.Fprintln" in tracer.output("report", "--json")


def test_an_inlined_function_selects_its_calls(tracer):
    program = GO_NEW.build(PROGRAM)
    tracer.run("record", "-a", program).checked()
    for pattern, wanted in [("main.inner", ["1"]), ("main.o.*", ["1", "2"]),
                            ("main.real", ["1", "2", "3"])]:
        assert [call.args for call in tracer.dump("-F", pattern).named("main.real")] == wanted
    for pattern in ("fmt.Println", "fmt.Fprintln"):
        assert [call.name for call in tracer.dump("-F", pattern).calls] == ["fmt.Fprintln"]
    assert [call.args for call in tracer.dump("-N", "main.inner").named("main.real")] == ["2", "3"]
    assert not tracer.dump("-H", "fmt.Println").named("fmt.Fprintln")
    trace = tracer.record("-a", "-F", "main.other", "-D", 1, program)
    assert [call.args for call in trace.calls] == ["2"]
    tracer.run("record", program).checked()
    assert "(inlined)" not in tracer.output("report", "--diff", "tracer.data")


@on_gc
@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",)], ids=["plain", "stripped"])
def test_a_wrapper_has_its_methods_arguments(tracer, toolchain, flags):
    trace = tracer.record("-a", toolchain.build("""package main
        import "os"
        type value struct{ a, b int }
        type outer struct{ x int; value }
        func (v value) Add(x int) int { return v.a*os.Getppid() + x }
        var adders = []interface{ Add(int) int }{value{1, 2}, &outer{7, value{1, 2}}}
        var bound = value{1, 2}.Add
        func main() { adders[0].Add(100); adders[1].Add(100); bound(100) }""", *flags))
    shown = [call.args for call in trace.named("main.value.Add")]
    assert len(shown) == 3 and "x: 7" not in str(shown)
    assert all(re.fullmatch(r".+, (100|raw\(0x64\))", args) for args in shown if args), shown


def test_values_stay_with_the_call_that_had_them(tracer):
    tracer.run("record", "-a", GO_NEW.build(PROGRAM)).checked()
    assert re.search(r"fmt.Println\(\) { /\* inlined \*/\n.*fmt.Fprintln\(.+\) = \(4, nil\)",
                     tracer.output("replay", "--no-event"))
    assert tracer.dump().one("main.slow.get").results == '"a"'


def test_the_probe_that_tells_the_caller_can_be_saved(tracer):
    trace = tracer.record("--no-inlined", GO_NEW.build(PROGRAM))
    assert [call.inlined_callers for call in trace.named("main.real")] == [None] * 3


def test_a_wait_stands_under_its_inlined_caller_without_its_library_call(tracer):
    tracer.run("record", "--no-libcall", GO_NEW.build("""package main
        import "time"
        func nap() { time.Sleep(time.Millisecond) }
        func main() { nap() }""")).checked()
    assert re.search(r"main.nap\(\) { /\* inlined \*/\n.*\|     /\* .* sleep.*\n.*} /\* main.nap",
                     tracer.output("replay"))


@on_gc
def test_every_register_outlasts_the_probes_in_inlined_code(tracer, toolchain):
    """Copies call routines that spare all registers, and each callee is in another one."""
    names = [f"v{number}" for number in range(13)]
    kinds = [", ".join(names[:count]) for count in range(1, 10)]
    parts = [f"""
        var hook{n} = func({kind} int) int {{ return v0 + v{n} }}
        func call{n}({kind} int) int {{ return hook{n}({kind}) }}"""
             for n, kind in enumerate(kinds)]
    tracer.record_unchanged(toolchain.build(f"""package main
        import ("fmt"; "os"; "regexp")
        type big struct{{ words [40]int }}
        func copied(from *big) big {{ return *from }}
        {"".join(parts)}
        func mix(from, to *big) int {{
            {"; ".join(f"{name} := from.words[{n}] + len(os.Args)" for n, name in enumerate(names))}
            *to = copied(from)
            sum := {" ^ ".join(f"{name}*{n + 3}" for n, name in enumerate(names))}
            return sum + {" + ".join(f"call{n}({kind})" for n, kind in enumerate(kinds))}
        }}
        func main() {{
            from := big{{[40]int{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}}}}
            fmt.Println(mix(&from, new(big)), regexp.MustCompile(`(?i)^(\\s*):(\\S+):\\s*$`))
        }}"""), options=("-P", "."))
