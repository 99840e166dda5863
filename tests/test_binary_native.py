"""utils/program on C, C++ and gccgo, held to binutils and to the gc toolchain's names."""
import re
import shutil
from pathlib import Path

import pytest

from harness.binaries import (ask, dump, dwarf_structs, facts, functions, instructions, layout,
                              lines_of, output, symbols, table)
from harness.paths import PROGRAMS
from harness.toolchains import GCC, GCCGO, GCCGO_OLD, GO_OLD, GXX

NATIVE = PROGRAMS / "binary" / "native.cc"
NAMES = PROGRAMS / "binary" / "names.go"
LINKINGS = ["-pie", "-no-pie", "-Wl,-z,now", "-fuse-ld=gold", "-fcf-protection -Wl,-z,ibtplt"]
each_gccgo = pytest.mark.parametrize("gccgo", [GCCGO, GCCGO_OLD], ids=str)


def native(flags=""):
    return GXX.build(NATIVE, "-O2", *flags.split(), pg=False)


def library(toolchain, name):
    return Path(output(toolchain.command, f"-print-file-name={name}").strip()).resolve()


def address_of(program, symbol):
    return int(ask("symbol", program, [symbol])[0].split()[0], 16)


@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_functions_are_those_of_nm(flags):
    program = native(flags)
    listed = functions(program)
    by_address = {function.address: function for function in listed}
    known = symbols(program, "tTWi")
    assert [function.address for function in listed] == sorted(by_address)
    assert all(by_address[address].size == size for _, address, size in known if size > 1)
    named = {(f.symbol, f.address) for f in listed if "unnamed" not in f.flags}
    assert len(named) > 10 and named <= {(name, address) for name, address, _ in known}


@pytest.mark.parametrize("flags", ["-pie", "-static"])
def test_stripped_functions_come_from_unwind_data(flags, tmp_path):
    program = native(flags)
    output("strip", "-o", tmp_path / "stripped", program)
    found = {(f.address, f.size): f.flags for f in functions(tmp_path / "stripped")}
    own = [(address, size) for name, address, size in symbols(program, "tTW") if "shop" in name]
    assert len(own) > 4 and all(found[extent] == {"unnamed"} for extent in own)


@pytest.mark.parametrize("flags", LINKINGS)
def test_imports_through_the_plt(flags):
    program = native(flags)
    code = "\n".join(text for _, text in instructions(program))
    stubs = {int(address, 16): name
             for address, name in re.findall(r"call (\w+) <(\w+)@plt>", code)}
    assert "rand" in stubs.values()
    assert ask("import", program, stubs) == list(stubs.values())
    assert ask("import", program, [address_of(program, "main")]) == [""]


def test_imports_through_the_got():
    program = native("-fno-plt")
    code = "\n".join(text for _, text in instructions(program))
    slots = {int(address, 16): name
             for address, name in re.findall(r"call \*\w+\(%rip\) # (\w+) <(\w+)@", code)}
    assert "rand" in slots.values()
    assert ask("import", program, slots) == list(slots.values())


def test_symbols_of_the_c_library_have_their_default_version():
    libc = library(GCC, "libc.so.6")
    exported = {name.split("@@")[0]: f"{address:x}\t{size:x}"
                for name, address, size in symbols(libc, "TWB", "-D") if "@@" in name}
    assert ask("symbol", libc, exported) == list(exported.values())
    # strlen's symbol is that of its resolver.
    assert ask("symbol", libc, ["no_such_symbol", "strlen"]) == ["", ""]
    assert facts("info", libc)["interpreter"] == ""


@pytest.mark.parametrize("toolchain, name", [(GCC, "libc.so.6"), (GCCGO, "libgo.so")])
def test_a_library_is_searched_as_it_is_listed(toolchain, name):
    file = library(toolchain, name)
    rows = dump("functions", file).checked().stdout.splitlines()
    listed = functions(file)
    wanted = {}
    for function, following, row in zip(listed, listed[1:], rows):
        end = function.address + function.size
        if function.address < end <= following.address:
            wanted |= {function.address: row, end - 1: row, end: ""}
    assert len(wanted) > 5000
    assert dict(zip(wanted, ask("at", file, wanted))) == wanted


def test_symbols_without_a_gnu_hash_table():
    program = GCC.build("int exported(void) { return 1; }", "-shared", "-s",
                        "-Wl,--hash-style=sysv", pg=False)
    wanted = [address for name, address, _ in symbols(program, "T", "-D") if name == "exported"]
    assert [address_of(program, "exported")] == wanted


@pytest.mark.parametrize("flags, instrumented", [
    ("", "0"), ("-static", "0"), ("-pg", "1"), ("-pg -mfentry", "1"), ("-pg -static", "1"),
    ("-pg -no-pie -fno-pie", "1"), ("-finstrument-functions", "1")])
def test_instrumentation_is_noticed(flags, instrumented):
    program = GCC.build("int main(void) { return 0; }", *flags.split(), pg=False)
    assert facts("info", program)["instrumented"] == instrumented


def test_landing_pads_are_those_that_the_compiler_listed(tmp_path):
    listing, program = tmp_path / "native.s", tmp_path / "native"
    output("g++", "-O2", "-S", "-o", listing, NATIVE)
    output("g++", "-Wa,--keep-locals", "-Wl,--discard-none", "-o", program, listing)
    pads = set(re.findall(r"\.uleb128 \.LEHE\d+-.*\n\t\.uleb128 (\.L\d+)-", listing.read_text()))
    wanted = {address for name, address, _ in symbols(program, "t") if name in pads}
    assert len(wanted) > 2
    assert {int(site, 16) for site, in table("landing", program)} == wanted


def test_frame_states_are_those_of_readelf():
    program = native()
    text = output("readelf", "--debug-dump=frames-interp", program)
    rows = {int(address, 16): "empty" if rule == "rsp+8" else "used"
            for address, rule in re.findall(r"^(\w{16}) (r\w+\+\d+) ", text, re.M)}
    del rows[0]
    assert set(rows.values()) == {"empty", "used"}
    assert ask("state", program, [*rows, 0]) == [*rows.values(), "unknown"]


@pytest.mark.parametrize("flags", ["-gdwarf-5", "-gdwarf-4 -gz"])
def test_frames_are_those_of_addr2line(flags):
    program = native(flags)
    addresses = [address for address, text in
                 instructions(program, "--disassemble=_ZN4shop8checkoutEi") if "call" in text]
    witness = output("addr2line", "-ia", "-e", program, stdin=lines_of(addresses))
    wanted = [re.findall(r"^(/\S+)", part, re.M) for part in re.split("0x.*\n", witness)[1:]]
    frames = [answer.split("\t") for answer in ask("frames", program, addresses)]
    assert [frame[1::2] for frame in frames] == wanted
    assert ["shop::innermost", "shop::middle", "shop::checkout"] in [f[::2] for f in frames]
    assert ["shop::innermost", "shop::checkout"] in table("inlined", program)


def declaration(source, text):
    return f"{source}:{source.read_text().split(text)[0].count(chr(10)) + 1}"


@pytest.mark.parametrize("place", ["link", "link without id", "id"])
def test_separate_debug_file(place, tmp_path, monkeypatch):
    program = native("-Wl,--build-id=none" if place == "link without id" else "")
    stripped, debug = tmp_path / "stripped", tmp_path / "native.debug"
    if place == "id":
        build_id = re.findall(r"Build ID: (\w+)", output("readelf", "-n", program))[0]
        debug = tmp_path / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
        debug.parent.mkdir(parents=True)
        monkeypatch.setenv("TRACER_DEBUG_DIR", str(tmp_path))
    output("objcopy", "--only-keep-debug", program, debug)
    output("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug}"] * (place != "id"),
           program, stripped)
    checkout = address_of(program, "_ZN4shop8checkoutEi")
    assert functions(stripped) == functions(program)
    assert ask("source", stripped, [checkout]) == [declaration(NATIVE, "int checkout")]
    assert ask("die", stripped, ["_ZN4shop8checkoutEi"]) == ["checkout"]
    shutil.copy(native("-no-pie"), debug)
    assert ask("source", stripped, [checkout]) == [":0"]


def test_c_and_cxx_names():
    wanted = {
        "_ZN4shop4CartD2Ev": "shop::Cart::~Cart\t",
        "_ZNK4shop4CartltERKS0_": "shop::Cart::operator<\t",
        "_ZNK4shop4Cart5labelB5cxx11Ev": "shop::Cart::label\t",
        "_ZN4shop5twiceIiEET_S1_.isra.0": "shop::twice\t",
        "_ZNSt6vectorIiSaIiEE9push_backERKi": "std::vector::push_back\t",
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc": "std::operator<<\t",
        "_ZNKSt10unique_ptrIiSt14default_deleteIiEEptEv": "std::unique_ptr::operator->\t",
        "_Znwm": "operator new\t",
        "_ZThn8_N1A1fEv": "non-virtual thunk to A::f()\tgenerated ",
        "_ZN4shop8checkoutEi.cold": "shop::checkout.cold\tcold ",
        "parse.constprop.0.isra.0": "parse\t",
        "parse.part.0": "parse.part.0\t",
        "parse.isra.0.cold": "parse.isra.0.cold\tcold ",
        "_Zgarbage": "_Zgarbage\t",
        "_start": "_start\tgenerated ",
    }
    assert dict(zip(wanted, ask("name", native(), wanted))) == wanted


@each_gccgo
def test_gccgo_names_are_those_of_gc(gccgo):
    def own(program):
        return {f.name for f in functions(program)
                if f.name.startswith("main.") and "generated" not in f.flags}

    program = gccgo.build(NAMES)
    assert own(program) == own(GO_OLD.build(NAMES, "-gcflags=-l"))
    assert {f.name for f in functions(program) if "continued" in f.flags} == {
        "main.Point.Area.func1", "main.(*snake_case).by_pointer", "main.héllo世界"}
    assert not any("cold" in f.flags for f in functions(program) if f.name == "main.cold")
    assert ask("source", program, [address_of(program, "main.Point.Move")]) == [
        declaration(NAMES, "func (p *Point) Move")]


@each_gccgo
def test_names_in_libgo(gccgo):
    wanted = {
        "encoding_1json.Marshal": "encoding/json.Marshal\t",
        "sync.Mutex.Lock": "sync.(*Mutex).Lock\t",
        "os_1exec.closeOnce.close": "os/exec.(*closeOnce).close\t",
        "time.Time.abs": "time.Time.abs\t",
        "time.Time.Add": "time.Time.Add\t",
        "time.Time.UnmarshalJSON": "time.(*Time).UnmarshalJSON\t",
        "net_1http.conn.serve..func1..r": "net/http.(*conn).serve.func1\tcontinued ",
        "fmt.fmt_0pp_0catchPanic..r": "fmt.(*pp).catchPanic\tcontinued ",
        "gopkg_0in_1yaml_0v2.Marshal": "gopkg.in/yaml%2ev2.Marshal\t",
        "internal_1cpu..import": "internal/cpu.init\tgenerated runtime ",
        "runtime.newobject": "runtime.newobject\truntime ",
        "runtime_1pprof.Lookup": "runtime/pprof.Lookup\t",
        "sync.runtime__Semacquire": "sync.runtime_Semacquire\t",
        "__go_go": "__go_go\truntime ",
    }
    assert dict(zip(wanted, ask("name", library(gccgo, "libgo.so"), wanted))) == wanted


@each_gccgo
def test_gccgo_layout_is_that_of_dwarf(gccgo, tmp_path):
    output("ar", "x", f"--output={tmp_path}", library(gccgo, "libgo.a"), "proc.o")
    structs = dwarf_structs(tmp_path / "proc.o", ["g", "m", "sudog"])
    for holder in library(gccgo, "libgo.so"), gccgo.build(NAMES, "-static-libgo"):
        found = layout(holder)
        assert len(found) == 12 + ("trackingSeq" in structs["g"])
        assert found == {path: structs[path.split(".")[0]][path.split(".")[1]] for path in found}
        assert "|chan receive|chan send|" in facts("runtime", holder)["reasons"]
        assert facts("info", holder)["toolchain"] == "gccgo"


def test_bad_files_are_refused(tmp_path):
    image = native().read_bytes()
    cases = {"not an ELF": b"hello", "script": b"#!/bin/sh\n", "cut short": image[:5000],
             "another architecture": image[:18] + b"\xb7\0" + image[20:],
             "link it first": image[:16] + b"\1\0" + image[18:]}
    for cause, content in cases.items():
        (tmp_path / "file").write_bytes(content)
        assert cause in dump("info", tmp_path / "file").refusal()
    assert "No such file" in dump("info", tmp_path / "absent").refusal()
    assert "not a regular file" in dump("info", tmp_path).refusal()
    assert "no Go runtime" in dump("runtime", native()).refusal()
