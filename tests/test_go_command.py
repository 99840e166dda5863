"""--go, and the folder of traces that go test makes of several packages."""
import collections
import os
import re
import shutil
from pathlib import Path

import pytest

from harness.paths import TRACER
from harness.process import run
from harness.toolchains import BUILD_CAPS, GO_NEW, GO_OLD

on_gc = pytest.mark.parametrize("toolchain", [GO_OLD, GO_NEW], ids=str)
MAIN = """package main
import ("fmt"; "os"; "shop/price")
var version = "none"
func c() int { return price.Of(len(os.Args)) }
func b() int { return c() + 10 }
func a() int { return b() + 1 }
func main() { fmt.Println(a(), version, os.Args[1:]); if len(os.Args) > 3 { os.Exit(3) } }
"""
PRICE = "package price\nfunc Of(count int) int { return count * 7 }\n"
TEST = """package %s
import ("os"; "path/filepath"; "testing"; "time")
func twice(x int) int { return 2 * x }
// Waits for the other package's test, so that the two are recorded at once.
func TestIt(t *testing.T) {
    here, _ := os.Getwd()
    os.WriteFile(filepath.Join(here, "here"), nil, 0o600)
    for all := []string{}; len(all) < 2 && os.Getenv("MEET") != ""; time.Sleep(time.Millisecond) {
        all, _ = filepath.Glob("../../*/util/here")
    }
    if twice(%d) == 0 { t.Fail() }
}"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def with_go(tracer, toolchain, *command, **env):
    assert toolchain.go_minor
    path = f"{Path(toolchain.command).parent}:{os.environ['PATH']}"
    return run(command, tracer.folder, {**toolchain.environment(), "PATH": path, **env}, BUILD_CAPS)


@pytest.fixture
def shop(tracer):
    write(tracer.folder, {"go.mod": "module shop\ngo 1.19\n", "main.go": MAIN,
                          "price/price.go": PRICE})
    return tracer


def chain(trace):
    return [call.name for call in trace.one("shop/price.Of").ancestors()]


@on_gc
@pytest.mark.parametrize("package", [".", "main.go"])
def test_run_shows_every_call_with_its_values(shop, toolchain, package):
    said = with_go(shop, toolchain, TRACER, "-a", "-F", "main.a", "--go", "run", package,
                   "-a", "it's")
    assert said.checked().stdout.startswith("32 none [-a it's]\n")
    called = re.findall(r"\| +(\S+)\(", said.stdout)
    assert called == ["main.a", "main.b", "main.c", "price.Of"]
    assert "price.Of(3) = 21;" in said.stdout and not shop.data.exists()
    assert said.stderr.count("allocation counts") == 1 and "inlining hides" not in said.stderr


def test_the_status_is_the_go_commands(shop):
    for words in (["run", ".", 1, 2, 3], ["run", "./missing"], ["build", "-nonsense"]):
        bare, traced = (with_go(shop, GO_NEW, *start, *words)
                        for start in (["go"], [TRACER, "--go"]))
        assert traced.checked(bare.status).stderr.endswith(bare.stderr) and bare.status
    assert "run, test, build" in shop.run("--go", "vet").refusal()
    assert "not both" in shop.run("record", "-p", 1, "--go", "run", ".").refusal()
    missing = shop.run("--go", "run", ".", env={"PATH": "/nowhere"})
    assert "install Go" in missing.checked(127).stderr


@on_gc
@pytest.mark.parametrize("flags, env", [
    (["-ldflags", "-s -w -X 'main.version=v 2'", "-gcflags=./...=-l -m"], {}),
    (["--ldflags=all=-X 'main.version=v 2'", "-gcflags", "./price=-m"], {}),
    ([], {"GOFLAGS": "\"-ldflags=-w -X 'main.version=v 2'\" -gcflags=shop/...=-m"})], ids=str)
def test_build_keeps_the_users_own_flags(shop, toolchain, flags, env):
    if env and toolchain is GO_OLD:  # which takes no quotes there
        flags, env = ["-ldflags=-X 'main.version=v 2'"], {"GOFLAGS": "-gcflags=shop/...=-m"}
    write(shop.folder, {"price/escape.go": "package price\nfunc New() *int { return new(int) }\n"})
    built = with_go(shop, toolchain, TRACER, "--go", "build", *flags, "-o", "server", ".", **env)
    assert "escapes to heap" in built.checked().stderr and not shop.data.exists()
    assert shop.output("record", "-a", "./server") == "18 v 2 []\n"
    trace = shop.dump()
    assert chain(trace) == ["main.c", "main.b", "main.a", "main.main"]
    assert trace.one("shop/price.Of").results == "7"


def test_a_workspaces_other_modules_are_the_users_own(shop):
    write(shop.folder, {"price/go.mod": "module shop/price\ngo 1.19\n",
                        "go.work": "go 1.19\nuse .\nuse ./price\n"})
    with_go(shop, GO_NEW, TRACER, "record", "--go", "run", "--", ".", GOWORK=None).checked()
    assert chain(shop.dump()) == ["main.c", "main.b", "main.a", "main.main"]


@pytest.fixture
def suite(tracer):
    write(tracer.folder, {"go.mod": "module suite\ngo 1.19\n",
                          "a/util/it_test.go": TEST % ("util", 1),
                          "b/util/it_test.go": TEST % ("util", 2)})
    return tracer


@on_gc
def test_each_package_gets_a_trace_and_the_readers_take_them_all(suite, toolchain):
    for _ in range(3):
        with_go(suite, toolchain, TRACER, "record", "-a", "--go", "test", "./...", "-p", 2,
                "-vet=off", MEET="1").checked()
    for folder in (suite.data, suite.folder / "tracer.data.old"):
        assert sorted(path.name for path in folder.glob("[!.]*")) == ["a-util", "b-util"]
    names = [f"suite/{package}/util.twice" for package in "ab"]
    assert [suite.call_counts()[name] for name in names] == [1, 1]
    assert [suite.dump().one(name).args for name in names] == ["1", "2"]
    assert re.search(r"(?s)# tracer.data/a-util\n.*twice\(1\).*# tracer.data/b-util\n.*twice\(2\)",
                     suite.output("replay"))
    assert "1 call" in suite.output("slow", names[1])
    assert "matches no call" in suite.run("slow", "nothing").checked(1).stderr
    assert "tracer.data/a-util" in suite.run("html").refusal()
    assert names[1] not in suite.call_counts("-d", "tracer.data/a-util")
    suite.run("record", "--force", "true").checked()
    assert len(suite.dump("-d", "tracer.data.old").named(names[0])) == 1


def test_go_test_exec_may_share_one_directory(suite):
    def go_test(*words, **env):
        with_go(suite, GO_NEW, "go", "test", "-vet=off", "-count=1", "-exec",
                f"'{TRACER}' record -d '{suite.data}'", *words, **env).checked()
        return [name for name in suite.call_counts() if name.endswith("TestIt")]

    assert len(go_test("-p", 2, "./...", MEET="1")) == 2
    assert len(go_test("-p", 1, "./a/util", "./b/util")) == 2
    assert go_test("-run", "It", "./a/util") == ["suite/a/util.TestIt"]
    assert (suite.data / "header").exists()


def test_live_replays_each_package_even_if_one_fails(suite):
    write(suite.folder, {"b/util/it_test.go": TEST % ("util", 0)})
    said = with_go(suite, GO_NEW, TRACER, "-F", "twice$", "--go", "test", "./...").checked(1)
    assert "FAIL\tsuite/b/util" in said.stdout and said.stdout.count("util.twice()") == 2


def test_the_calls_of_gofmt_equal_coverages_counts(tracer):
    """The copy of gofmt's packages is one module. Coverage counts each function's first block."""
    root = Path(GO_NEW.go("env", "GOROOT", cwd=tracer.folder).stdout.strip()) / "src"
    packages = ("go/ast", "go/token", "go/scanner", "go/parser", "go/printer", "go/format",
                "go/internal/scannerhooks", "go/doc/comment", "go/build/constraint",
                "text/tabwriter")
    moved = "|".join(packages)
    for package in filter(lambda package: (root / package).exists(), packages):
        write(tracer.folder, {
            f"{package}/{file.name}": re.sub(f'"({moved})"', r'"own/\1"', file.read_text())
            for file in (root / package).glob("*.go")
            if not re.search(r"_test.go|example", file.name)})
    write(tracer.folder, {"go.mod": "module own\ngo 1.26\n", "main.go": """package main
        import ("os"; "own/go/format")
        func main() {
            text, _ := os.ReadFile("input")
            if _, err := format.Source(text); err != nil { panic(err) }
        }"""})
    shutil.copy(root / "net/url/url.go", tracer.folder / "input")
    (tracer.folder / "counts").mkdir()
    with_go(tracer, GO_NEW, "go", "run", "-covermode=count", ".", GOCOVERDIR="counts").checked()
    GO_NEW.go("tool", "covdata", "textfmt", "-i=counts", "-o=blocks", cwd=tracer.folder).checked()
    blocks = collections.defaultdict(list)
    for file, line, count in re.findall(r"^own/(.*):(\d+)\.\d+,.* (\d+)$",
                                        (tracer.folder / "blocks").read_text(), re.M):
        blocks[file].append((int(line), int(count)))
    truth = {}
    for file, counts in blocks.items():
        for number, text in enumerate((tracer.folder / file).read_text().splitlines(), 1):
            calls = next((count for line, count in counts if line == number), 0)
            if text.startswith("func ") and not text.startswith("func init(") and calls:
                truth[file, number] = calls

    said = with_go(tracer, GO_NEW, TRACER, "record", "--no-libcall", "--go", "run", ".").checked()
    ours = collections.Counter(
        (call.file.removeprefix(f"{tracer.folder}/"), call.line)
        for call in tracer.dump("--srcline").calls
        if not re.search(r"\.(func|deferwrap)\d", call.name))
    assert len(truth) > 250 and "cannot be patched" not in said.stderr
    assert {place: ours[place] for place in truth} == truth
