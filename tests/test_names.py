"""A function is selected by the name that its source gives it, and by any that a view prints."""
import csv
import random
import re
from pathlib import Path

import pytest

from harness.paths import BUILD, PROGRAMS
from harness.process import Caps, run
from harness.real_programs import HUGO, write_hugo_site
from harness.toolchains import GC_TOOLCHAINS, GCC, GCCGO, GO_NEW, GXX

SOURCES = PROGRAMS / "uftrace"
LOAD = "gopkg.in/conf.v3.Load"


def printed_names(tracer, *options):
    return set(tracer.call_counts(*options))


def selected(tracer, pattern, *options):
    return printed_names(tracer, "-F", pattern, "-D", "1", *options)


@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
def test_a_package_is_known_by_its_real_path_and_its_own_name(tracer, toolchain):
    program = toolchain.build(PROGRAMS / "go/dotted", "-gcflags=all=-l")
    assert not tracer.run("record", "-P", "gopkg.in/conf.v3", "-P", "store.", program).stderr
    assert printed_names(tracer) >= {LOAD, "gopkg.in/conf.v3.fill", "example.com/go-kv.open"}
    for pattern in (LOAD, "conf.Load", "gopkg.in/conf%2ev3.Load", "conf.v3.Load", r"conf\.v3\.L.*"):
        assert selected(tracer, pattern) == {LOAD}, pattern
    assert selected(tracer, "store.Get") == {"example.com/go-kv.Get"}
    assert selected(tracer, "^main.gr..e$") == {"main.größe"}
    assert selected(tracer, "main.gr??e", "--match", "glob") == {"main.größe"}
    # What other programs read keeps the linker's spelling.
    assert tracer.dump().count("gopkg.in/conf%2ev3.Load") == 1
    assert '"gopkg.in/conf%2ev3.Load"' in tracer.output("report", "--csv")


def test_generic_instances_are_short_and_can_be_pasted_back(tracer):
    trace = tracer.record(GO_NEW.build(PROGRAMS / "go/generic_names.go", "-gcflags=-l"))
    instances = {name for name in printed_names(tracer) if name.startswith("main.Keep[")}
    assert len(instances) == 4 and all(len(name) < 30 for name in instances)
    for name in instances:
        assert selected(tracer, name) == {name}
    for name in (name for name in trace.by_name if name.startswith("main.Keep[")):
        assert set(tracer.dump("-F", name).by_name) == {name}
    assert selected(tracer, "main.Keep") == selected(tracer, "main.Keep[T]") == instances
    assert len(selected(tracer, "main.Keep[int]")) == len(selected(tracer, "main.Keep[byte]")) == 1
    # The program does not say which shape a declared type has.
    for pattern in ("main.Keep[Row]", "main.Keep[main.Row]"):
        assert selected(tracer, pattern) == instances
    assert len(selected(tracer, "main.(*Table[K, V]).Put")) == 1


def write_gopath(root):
    def function(name, body):
        return f"//go:noinline\nfunc {name}() int {{ return {body} }}\n"

    for path, text in {
        "corp/app/main.go": 'package main\nimport ("corp/app/util"; "other/lib")\n'
                            "func main() { util.Help(); lib.Help() }\n",
        "corp/app/util/u.go": "package util\n" + function("Help", "deep()") + function("deep", 1),
        "other/lib/l.go": "package lib\n" + function("Help", "deep()") + function("deep", 2),
    }.items():
        (root / "src" / path).parent.mkdir(parents=True)
        (root / "src" / path).write_text(text)


def build_in_gopath(toolchain, root, *flags):
    environment = {**toolchain.environment(), "GO111MODULE": "off", "GOPATH": str(root)}
    run([toolchain.command, "build", *flags, "-o", root / "app", "corp/app"], root, environment,
        Caps(memory=None, seconds=600)).checked()


def link_by_hand(toolchain, root):
    """As Bazel does: no build information, and folders from the top of the workspace."""
    listing = toolchain.go("list", "-export", "-deps", "-f",
                           "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}",
                           "runtime", cwd=root).stdout
    (root / "external").mkdir()
    (root / "src/other").rename(root / "external/other")
    (root / "config").write_text(f"{listing}packagefile corp/app/util=util.a\n"
                                 "packagefile other/lib=lib.a\n")
    for package, archive, source in (("corp/app/util", "util.a", "src/corp/app/util/u.go"),
                                     ("other/lib", "lib.a", "external/other/lib/l.go"),
                                     ("main", "main.a", "src/corp/app/main.go")):
        toolchain.go("tool", "compile", "-p", package, "-importcfg", "config", "-trimpath", root,
                     "-pack", "-o", archive, source, cwd=root).checked()
    toolchain.go("tool", "link", "-importcfg", "config", "-o", "app", "main.a", cwd=root).checked()


@pytest.mark.parametrize("toolchain", GC_TOOLCHAINS, ids=str)
@pytest.mark.parametrize("way", ["GOPATH", "-trimpath", "-ldflags=-s", "by hand"])
def test_own_code_is_found_without_a_module(tracer, toolchain, way):
    write_gopath(tracer.folder)
    if way == "by hand":
        link_by_hand(toolchain, tracer.folder)
    else:
        build_in_gopath(toolchain, tracer.folder, *([way] if way[0] == "-" else []))
    said = tracer.run("record", "./app").checked().stderr
    assert "package main and 1 more" in said and "-P other/lib" in said
    assert tracer.dump().parents("corp/app/util.deep") == {"corp/app/util.Help"}
    assert "other/lib.deep" not in printed_names(tracer)
    assert tracer.record("-P", "other/lib", "./app").count("other/lib.deep") == 1


def test_a_function_that_was_folded_away_is_not_said_not_to_exist(tracer):
    tracer.record(GO_NEW.build(
        "package main\nfunc next(n int) int { return n + 1 }\nfunc main() { println(next(1)) }"))
    said = tracer.run("replay", "-F", "main.next").checked().stderr
    assert "may have been inlined" in said and "exist" not in said


def test_a_full_name_gets_no_second_pair_of_brackets(tracer):
    tracer.record(GXX.build(SOURCES / "shapes.cc"))
    for pattern in ("geometry::add(int, int)", "_ZN8geometry3addEii"):
        assert tracer.output("replay", "--demangle", "full", "-f", "none", "-F",
                             pattern) == "geometry::add(int, int);\n"


def test_plt_and_the_program_are_modules(tracer):
    program = GCC.build(SOURCES / "calls.c", more=[SOURCES / "measure.c"])
    assert set(tracer.record("-F", "get.*@plt", program).by_name) == {"getpid", "getppid"}
    assert set(tracer.record("-U", ".@plt", "-F", "leaf", program).by_name) == {"leaf"}
    assert set(tracer.record("-U", "leaf@calls", "-F", "inner", program).by_name) == {
        "inner", "nap", "usleep"}
    trace = tracer.record("-A", "[nu].*p@arg1/u,plt", "-R", "twice@calls", program)
    assert {call.name: call.args for call in trace.calls if call.args} == {"usleep": "2000"}
    assert [call.results for call in trace.named("twice")] == ["0", "2", "4"]
    assert not selected(tracer, "leaf@plt")


def llvm():
    return max(Path("/usr/lib").glob("*/libLLVM*.so.*"))


@pytest.mark.parametrize("program, least", [
    (lambda: Path(GO_NEW.command), 10_000),
    (lambda: GCCGO.program("gauges", "-static-libgo"), 2_000),
    (llvm, 30_000),
    pytest.param(lambda: HUGO, 40_000, marks=pytest.mark.long),
], ids=["go", "gccgo", "LLVM", "hugo"])
def test_every_spelling_of_every_function_selects_it(size, program, least):
    assert GO_NEW.version
    one_in = size(20, 1)
    *faults, count = run([BUILD / "tests/paste_names", program(), one_in],
                         caps=Caps(seconds=900)).checked().stdout.splitlines()
    assert faults == [] and int(count) * one_in > least


@pytest.mark.parametrize("job", ["C++", pytest.param("hugo", marks=pytest.mark.long)])
def test_the_names_that_report_prints_select_their_calls(tracer, size, job):
    if job == "hugo":
        write_hugo_site(tracer.folder, pages=1)
        tracer.run("record", "-P", "github.com/", "-P", "gopkg.in/", HUGO, "--quiet").checked()
    else:
        tracer.run("record", GXX.build(
            "#include <map>\n#include <regex>\nint main() { std::map<std::string, int> seen;\n"
            'return seen["a"] += !std::regex_match("ab", std::regex("a[b-c]+|d")); }')).checked()
    for style in ("simple", "full", "no") if job == "C++" else ("simple",):
        counts = tracer.call_counts("--demangle", style, "--no-sched")
        odd = sorted(name for name in counts if re.search(r"[^\w:./*()]", name))
        names = random.Random(1).sample(odd or sorted(counts), min(len(odd) or 30, size(30, 300)))
        assert len(counts) > 300
        for name in names:
            table = tracer.output("report", "--demangle", style, "-F", name, "-f", "call")
            assert f" {counts[name]}  {name}\n" in table, name


def test_csv_names_select_their_calls(tracer):
    tracer.record(GO_NEW.build(PROGRAMS / "go/generic_names.go", "-gcflags=-l"))
    for row in csv.DictReader(tracer.output("report", "--csv").splitlines()):
        assert tracer.dump("-F", row["name"]).count(row["name"]) == int(row["calls"])
