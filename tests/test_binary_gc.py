"""utils/program on gc's binaries, held to their symbols, their DWARF and binutils."""
import re
import struct

import pytest

from harness.binaries import (ask, dump, dwarf_structs, facts, functions, instructions, layout,
                              output, symbols, table)
from harness.paths import PROGRAMS
from harness.process import run
from harness.toolchains import BUILD_CAPS, GC_TOOLCHAINS, GO_LATEST, OTHER_GC_TOOLCHAINS

MODULE = PROGRAMS / "binary" / "module"
STORE = "example.com/shop.v2/store"
RING = "main.(*till).ring"
# Compiler flags, linker flags, and whether cgo is on.
BUILDS = {
    "plain": ([], "", False),
    "pie": (["-buildmode=pie"], "", False),
    "external": ([], "-linkmode=external", True),
    "external-pie": (["-buildmode=pie"], "-linkmode=external", True),
    # Go's own linker cannot place C's thread-local data; the tag leaves it out.
    "internal-cgo": (["-tags=internal"], "-linkmode=internal", True),
    "static-cgo": ([], "-linkmode=external -extldflags=-static", True),
    "race": (["-race"], "", True),
    "trimpath": (["-trimpath"], "", False),
    "unoptimised": (["-gcflags=all=-N -l"], "", False),
}
USUAL_BUILDS = ("plain", "pie", "external")


def case(go, *rest, usual=True):
    return pytest.param(go, *rest, id="-".join([go.name, *rest]),
                        marks=[] if usual and go in GC_TOOLCHAINS else pytest.mark.long)


each_go = pytest.mark.parametrize("go", [case(go) for go in GC_TOOLCHAINS + OTHER_GC_TOOLCHAINS])
each_build = pytest.mark.parametrize("go, kind", [
    *(case(go, kind, usual=kind in USUAL_BUILDS) for go in (*GC_TOOLCHAINS, GO_LATEST)
      for kind in BUILDS),
    *(case(go, kind) for go in OTHER_GC_TOOLCHAINS if go is not GO_LATEST
      for kind in ("plain", "external-pie"))])


def build(go, kind="plain", stripped=False):
    flags, linking, cgo = BUILDS[kind]
    version_control = ["-buildvcs=false"] * (go.go_minor >= 18)
    return go.build(MODULE, *flags, *version_control, f"-ldflags={linking}{' -s -w' * stripped}",
                    cgo=cgo)


def flags_by_name(program):
    """Of a function and its wrapper, the function."""
    ordered = sorted(functions(program), key=lambda function: "generated" not in function.flags)
    return {function.name: function.flags for function in ordered}


def line_of(text):
    before = (MODULE / "main.go").read_text().split(text)[0]
    return f"{MODULE}/main.go:{before.count(chr(10)) + 1}"


@each_build
def test_functions_are_those_of_the_symbol_table(go, kind):
    program = build(go, kind)
    listed = {function.address: function for function in functions(program)}
    known = symbols(program, "tT")
    compiled = [(name, address, size) for name, address, size in known
                if size and re.fullmatch(r"(runtime|main|os)\.[\w.()*]+", name)]
    assert len(compiled) > 800
    for name, address, size in compiled:
        assert listed[address].symbol.replace("·", ".") == name.removesuffix(".abi0")
        assert listed[address].size >= size
    # Since the register ABI, the linker names all that is not under it.
    others = [listed[address] for name, address, _ in known
              if address in listed and (name.endswith(".abi0") or name.startswith("x_cgo"))]
    assert len(others) > 50 or go.go_minor < 17
    assert [function for function in others if "assembly" not in function.flags] == []


@each_build
def test_a_stripped_binary_says_the_same(go, kind):
    def shape(program):
        return [(f.symbol, f.size, f.flags) for f in functions(program)]

    plain, stripped = build(go, kind), build(go, kind, stripped=True)
    assert shape(stripped) == shape(plain)
    assert facts("runtime", stripped) | {"allgs": ""} == facts("runtime", plain) | {"allgs": ""}


@each_build
def test_runtime_data_is_where_the_symbols_say(go, kind, tmp_path):
    program = build(go, kind)
    data = {name: (address, size) for name, address, size in symbols(program, "bBdD")}
    output("strip", "-o", tmp_path / "stripped", program)
    runtime = facts("runtime", tmp_path / "stripped")
    assert int(runtime["allgs"], 16) == data["runtime.allgs"][0]
    reasons = runtime["reasons"].split("|")[:-1]
    assert len(reasons) >= data["runtime.waitReasonStrings"][1] // 16 and "chan send" in reasons
    assert runtime["register_abi"] == str(int(go.go_minor >= 17))
    assert runtime["version"] == go.version.split()[2]
    code = " ".join(text for _, text in instructions(
        program, f"--disassemble=runtime.setg{'.abi0' * (go.go_minor >= 17)}"))
    assert int(runtime["tls"]) == int(re.findall(r"0xf{8}\w{8}", code)[0], 16) - 2**64


@each_go
def test_layout_is_that_of_dwarf(go):
    program = build(go)
    structs = dwarf_structs(program, [f"runtime.{name}" for name in (
        "g", "m", "sudog", "stack", "gobuf", "maybeTraceablePtr")])
    g = structs["runtime.g"]
    wanted = {f"{name}.{member}": offset for name in ("g", "m", "sudog")
              for member, offset in structs[f"runtime.{name}"].items()}
    for member, inner in ("stack", "runtime.stack"), ("sched", "runtime.gobuf"):
        wanted |= {f"g.{member}.{name}": g[member] + at for name, at in structs[inner].items()}
    wanted["sudog.c"] += structs.get("runtime.maybeTraceablePtr", {}).get("vu", 0)
    found = layout(build(go, stripped=True))
    assert len(found) == 23 + ("parentGoid" in g) + ("trackingSeq" in g)
    assert found == {path: wanted[path] for path in found}
    assert ask("die", program, [RING]) == [RING]


@each_build
def test_kinds_of_code(go, kind):
    flags = flags_by_name(build(go, kind, stripped=True))
    wanted = {
        "main.main": {"main"},
        RING: {"main"},
        f"{RING}-fm": {"main", "generated"},
        f"{STORE}.Stock": {"main"},
        f"{STORE}.fromAssembly": {"main"},
        f"{STORE}.Sum": {"main", "assembly"},
        "example.com/shop.v2/nested/part.Price": set(),
        "os.init": {"generated"},
        "runtime.gopark": {"runtime"},
        "runtime.memmove": {"runtime", "assembly"},
        "runtime.morestack": {"runtime", "assembly"},
    }
    if BUILDS[kind][2]:
        wanted["C.count_call"] = {"main", "assembly"}
    assert {name: flags[name] for name in wanted} == wanted
    assert sum("assembly" in kinds for kinds in flags.values()) < len(flags) / 4


@each_go
def test_a_function_is_found_rather_than_its_wrapper(go):
    program = build(go)
    known = {name: address for name, address, _ in symbols(program, "tT")}
    assembly = f"{STORE}.Sum{'.abi0' * (go.go_minor >= 17)}"
    wanted = {name: known[name]
              for name in (f"{STORE}.fromAssembly", "runtime.deferreturn", "runtime.newproc")}
    wanted[f"{STORE}.Sum"] = known[assembly]
    assert [int(answer.split()[0], 16)
            for answer in ask("symbol", program, wanted)] == list(wanted.values())


@each_go
@pytest.mark.parametrize("kind", ["plain", pytest.param("external-pie", marks=pytest.mark.long)])
def test_lines_inlining_and_frames(go, kind):
    program = build(go, kind)
    code = instructions(program, f"--disassemble={RING}")

    def places(pattern):
        return [address for address, text in code if re.search(pattern, text)]

    entry, stock = code[0][0], places(r"call .*store\.Stock>")[0]
    assert ask("source", program, [entry]) == [line_of("func (t *till)")]
    assert ask("frames", program, [stock])[0].split("\t") == [
        "main.innermost", line_of("func innermost"), "main.middle", line_of("func middle"),
        RING, line_of("t.total +=")]
    assert {name for name, into in table("inlined", program) if into == RING} == {
        "main.middle", "main.innermost"}
    assert set(ask("state", program, [entry, *places("^ret")])) == {"empty"}
    assert ask("state", program, [stock]) == ["used"]
    sites = {int(site, 16) for site, in table("landing", program)}
    assert sites & set(places("")) == set(places("call .*deferreturn")[:1]) != set()


@each_go
def test_a_test_binary_has_its_package_as_main(go, tmp_path):
    run([go.command, "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", tmp_path / "test",
         "./store"], MODULE, go.environment(), BUILD_CAPS).checked()
    flags = flags_by_name(tmp_path / "test")
    assert flags[f"{STORE}.Stock"] == flags[f"{STORE}_test.TestStock"] == {"main"}
    assert flags["testing.tRunner"] == set()


@each_go
def test_altered_binaries_are_read_truly_or_refused(go, tmp_path):
    program, altered = build(go, stripped=True), tmp_path / "altered"
    image, version = program.read_bytes(), go.version.split()[2].encode()

    altered.write_bytes(image.replace(version, b"go1.99.999"[:len(version)]))
    assert layout(altered) == layout(program)
    altered.write_bytes(image.replace(b"\x04goid", b"\x04guid"))
    assert "no field runtime.g.goid" in dump("runtime", altered).refusal()
    altered.write_bytes(image.replace(b"\x04goid", b"\x04guid").replace(b"\x01m", b"\x01n")
                        .replace(b"\x0catomicstatus", b"\x0catomicstatux"))
    assert "unknown layout" in dump("runtime", altered).refusal()
    altered.write_bytes(image.replace(b"\x04goid", b"\x04guid").replace(b"\x05sched", b"\x04goidd"))
    assert "another type for runtime.g.goid" in dump("runtime", altered).refusal()
    altered.write_bytes(re.sub(b"[\xf0-\xfb]\xff\xff\xff\0\0\1\x08",
                               struct.pack("<IHBB", 0xfffffff2, 0, 1, 8), image))
    assert "unknown format" in dump("info", altered).refusal()
