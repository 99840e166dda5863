"""Go's values: limits, wild pointers, errors and times, and choosing values with -A and -R."""
import itertools
import re
import stat

import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GCCGO, GO_LATEST, GO_NEW, GO_OLD, GO_TOOLCHAINS

KINDS = PROGRAMS / "values" / "kinds.go"
on_each = pytest.mark.parametrize(
    "toolchain", [*GO_TOOLCHAINS, pytest.param(GO_LATEST, marks=pytest.mark.long)], ids=str)


def shown(trace, name):
    call = trace.named(f"main.{name}")[0]
    return call.args, call.results


def all_arguments(trace, name):
    return [call.args for call in trace.named(f"main.{name}")]


@on_each
def test_kinds(tracer, toolchain):
    said = tracer.run("record", "-a", toolchain.build(KINDS), env={"TZ": "UTC"}).checked().stdout
    trace = tracer.dump()
    assert shown(trace, "Lookup") == ('"alice", [1, 2, 3], &{X: 1, Y: 2}', "42, nil")
    assert shown(trace, "Point.Moved") == ("{X: 1, Y: 2}, 3", "{X: 4, Y: 5}")
    assert shown(trace, "Set.Has") == ("map(len 2), 2", "true")
    assert re.fullmatch(r'&\{Name: "first", Next: 0x[0-9a-f]+\}', shown(trace, "Chain")[0])
    assert all_arguments(trace, "Hold") == [
        "main.Point{X: 1, Y: 2}", '[]string(["a", "b"])', "interface(?)",
        r'string("\x1b[2J\u202e\xff")']
    assert all_arguments(trace, "Fail") == [
        *re.findall(r"Fail\t(.*)", said), '&main.Refusal{Code: 403, Why: "not yours"}',
        "(*main.Refusal)(nil)",
        '&fs.PathError{Op: "read", Path: "x", Err: &main.Refusal{Code: 1, Why: "no"}}']
    assert all_arguments(trace, "Moment") == re.findall(r"Moment\t(.*)", said)

    # Values are those of the moment, and an unwound call has no result.
    assert shown(trace, "Overwrite") == ('[]byte("abc")', '[]byte("Xbc")')
    assert shown(trace, "Explode") == ("7", None)
    assert shown(trace, "Guard") == ("7", "true")

    assert shown(trace, "Wild")[0] == ", ".join(
        ["<unreadable 0x10>"] * 3 + ["<unreadable interface>", "map(<unreadable 0x10>)",
                                     "<unreadable 0x10>"])
    zeros = ", ".join("0" * 16)
    assert shown(trace, "Long")[0] == (
        f'"{"a" * 127}"...+173, [{zeros}, ...+84], []byte("' + r"\x00" * 128 + '"...+2)')
    assert shown(trace, "Big")[0] == f"{{Before: 1, Middle: [{zeros}, ...+84], ...}}, 2"


@pytest.mark.parametrize("toolchain", (GCCGO, GO_NEW), ids=str)
def test_limits_can_be_raised(tracer, toolchain):
    trace = tracer.record("-a", "--max-string=1K", "--max-items=100", "--max-bytes=1000",
                          toolchain.build(KINDS))
    zeros = ", ".join("0" * 100)
    assert shown(trace, "Long")[0].startswith(f'"{"a" * 127}é{"b" * 171}", [{zeros}], ')
    assert shown(trace, "Big")[0] == f'{{Before: 1, Middle: [{zeros}], After: "end"}}, 2'


@on_each
def test_racing_pointers_never_fault(tracer, toolchain):
    tracer.record_unchanged(toolchain.build(PROGRAMS / "values" / "racing.go"), options=("-a",))
    arguments = all_arguments(tracer.dump(), "Look")
    assert len(arguments) == 5000 and all(text.startswith("&{Text: ") for text in arguments)


@on_each
def test_names_and_fields(tracer, toolchain):
    result = tracer.run(
        "record", "-A", "main.Serve@r.URL.Path,id/x,r.Y,nothing", "-R", "main.Serve@err",
        "-A", "main.Lookup@arg3,arg1/s", "-R", "main.Point.Moved@retval.Y",
        "-A", "main.Big@wide.After", "-R", "main.Guard", "-A", "main.Absent",
        toolchain.build(KINDS)).checked()
    trace = tracer.dump()
    assert [(call.args, call.results) for call in trace.named("main.Serve")[3:5]] == [
        ('"/even", 0x4, -4', "nil"), ("<unreadable 0>, 0x5, -5", 'error("no URL")')]
    assert shown(trace, "Lookup") == ('&{X: 1, Y: 2}, "alice"', None)
    assert shown(trace, "Point.Moved") == (None, "5")
    assert shown(trace, "Big") == ('"end"', None)
    assert shown(trace, "Guard") == (None, "true")
    assert shown(trace, "Chain") == (None, None)
    assert result.stderr.count("nothing of main.Serve was not recorded") == 1
    assert result.stderr.count("-A main.Absent matches no traced function") == 1


@pytest.mark.parametrize("toolchain, flag", [(GCCGO, "-g0"), (GO_OLD, "-ldflags=-s -w"),
                                             (GO_NEW, "-ldflags=-s -w"),
                                             (GO_NEW, "-gcflags=all=-dwarf=false")], ids=str)
def test_without_dwarf(tracer, toolchain, flag):
    result = tracer.run(
        "record", "-a", "-A", "main.Lookup@arg1/string,arg2/[]i",
        "-R", "main.Lookup@retval/i,retval2/error",
        "-R", "main.Serve@retval1/string,retval2/error", "-A", "main.Hold@arg1/any",
        toolchain.build(KINDS, flag)).checked()
    trace = tracer.dump()
    assert result.stderr.count("has no DWARF") == 1
    assert shown(trace, "Chain") == ("?" if toolchain.kind == "gc" else None, None)
    assert shown(trace, "Lookup") == ('"alice", [1, 2, 3]', "42, nil")
    assert shown(trace, "Hold") == ("main.Point{X: 1, Y: 2}", None)
    assert [call.results for call in trace.named("main.Serve")[3:5]] == [
        '"/even", nil', '"", error("no URL")']


@on_each
def test_library_calls(tracer, toolchain):
    trace = tracer.record("-a", toolchain.build(KINDS))
    call = trace.named("strings.Repeat")[0]
    assert call.lib and call.args == '"a", 127'
    assert trace.one("strconv.Atoi").results == (
        r'0, error("strconv.Atoi: parsing \"4x\": invalid syntax")')


def test_trace_is_private_and_needs_no_binary(tracer, tmp_path):
    program = tmp_path / "kinds"
    program.write_bytes(GO_NEW.build(KINDS).read_bytes())
    program.chmod(0o755)
    tracer.run("record", "-a", program).checked()
    program.unlink()
    assert shown(tracer.dump(), "Hold")[0] == "main.Point{X: 1, Y: 2}"
    for path in (tracer.data, *tracer.data.iterdir()):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path


@pytest.mark.parametrize("option, complaint", [
    ("-Af@arg0", "names no value"), ("-Af@", "names no value"), ("-Af@arg1/q", "unknown format"),
    ("-Rf@retval/i12", "unknown format"), ("-Af@arg1%rzz", "bad location"),
    ("-Af@arg1/string%rdi", "needs 2 registers"), ("--max-string=1M", "give 1 to 16384"),
    ("--max-items=0", "at least 1")])
def test_bad_options_are_refused(tracer, option, complaint):
    result = tracer.run("record", "-a", option, GO_NEW.build(KINDS)).checked(1)
    assert complaint in result.stderr and result.stderr.count("\n") == 1
    assert not result.stdout and not tracer.data.exists()


def test_results_missing_from_dwarf_do_not_shift_the_rest(tracer):
    trace = tracer.record("-a", GO_NEW.build("""package main
var Sequence = func(yield func(int) bool) { yield(1) }
//go:noinline
func Find() (_ int, name string) { for n := range Sequence { return n, "found" }; return 0, "" }
func main() { Find() }
"""))
    assert trace.one("main.Find").results in ("?", '1, "found"')


# Types, with how the value of each is shown.
NOTHING = {"[0]int": "[]", "[0]float32": "[]", "[0]float64": "[]", "[0][9]float64": "[]",
           "[0]struct{}": "[]", "[2][0]float64": "[[], []]", "struct{}": "{}"}
FLOATS = {"float64": "1.5", "complex64": "(1+2i)", "complex128": "(1+2i)",
          "[1]complex128": "[(1+2i)]"}


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
def test_floats_beside_values_of_no_size(tracer, toolchain):
    """gccgo cannot compile a last result of no size."""
    source = ["package main", "var Calls []func()",
              "func main() { for _, call := range Calls { call() } }"]
    wanted = []
    for n, (empty, number, step) in enumerate(itertools.product(NOTHING, FLOATS, (1, -1))):
        fields = [f"E {empty}", f"N {number}"][::step]
        value = re.sub(r"\[(.*)\]", number + r"{\1}", FLOATS[number])
        source += [f"type T{n} struct {{ {'; '.join(fields)} }}",
                   f"func F{n}(t T{n}, i int, f float64) (e {empty}, n {number}) {{",
                   "n = t.N; return }",
                   f"var V{n} = F{n}",
                   f"func call{n}() {{ var t T{n}; t.N = {value}; V{n}(t, 7, 8.5) }}",
                   f"func init() {{ Calls = append(Calls, call{n}) }}"]
        struct = ", ".join([f"E: {NOTHING[empty]}", f"N: {FLOATS[number]}"][::step])
        wanted.append((f"{{{struct}}}, 7, 8.5", f"{NOTHING[empty]}, {FLOATS[number]}"))
    trace = tracer.record("-a", toolchain.build("\n".join(source)))
    assert [shown(trace, f"F{n}") for n in range(len(wanted))] == wanted
