"""A Go of another layout is read rightly or refused. Altered binaries stand in for future ones."""
import re
import struct

import pytest

from harness.binaries import dump, symbols, table
from harness.toolchains import GO_LATEST, GO_NEW, GO_TOO_OLD

each_go = pytest.mark.parametrize("go", [GO_NEW, pytest.param(GO_LATEST, marks=pytest.mark.long)],
                                  ids=str)
LOAD_ADDRESS = 0x400000
# The runtime's _func: its words, then its bytes, then its pcdata and funcdata.
WORDS = "entry name args deferreturn pcsp pcfile pcln npcdata unit start_line".split()
FUNC_ID, FUNC_FLAG, FUNCDATA_COUNT, PCDATA = 40, 41, 43, 44
NO_FUNCDATA = 0xffffffff


class Image:
    """The bytes of a program that is not position-independent, by address."""

    def __init__(self, go):
        self.program = go.program("inlined_waits")
        self.bytes = bytearray(self.program.read_bytes())
        self.symbols = {name: (address, size)
                        for name, address, size in symbols(self.program, "tTrRdD")}

    def number(self, address, size=4):
        return int.from_bytes(self.read(address, size), "little")

    def read(self, address, size):
        return self.bytes[address - LOAD_ADDRESS:address - LOAD_ADDRESS + size]

    def write(self, address, data):
        self.bytes[address - LOAD_ADDRESS:address - LOAD_ADDRESS + len(data)] = data

    def swap(self, one, other, size):
        first, second = self.read(one, size), self.read(other, size)
        self.write(one, second)
        self.write(other, first)

    def replace(self, old, new, within=None):
        start, size = self.symbols[within] if within else (LOAD_ADDRESS, len(self.bytes))
        assert old in self.read(start, size)
        self.write(start, self.read(start, size).replace(old, new))

    def field_offset(self, name, near):
        """Where a struct's descriptor keeps the offset of a field; `near` is another of its own."""
        def records(text):
            names = re.finditer(re.escape(bytes([0, len(text)]) + text.encode()), self.bytes)
            return [LOAD_ADDRESS + record.start() for found in names for record in re.finditer(
                re.escape(struct.pack("<Q", LOAD_ADDRESS + found.start())), self.bytes)]

        anchor = records(near)[0]
        return min(records(name), key=lambda record: abs(record - anchor)) + 16

    def records(self):
        """The address of each function's record, by the address of its code."""
        header, text = self.symbols["runtime.pclntab"][0], self.symbols["runtime.text"][0]
        index = header + self.number(header + 64, 8)
        return {text + self.number(index + 8 * i): index + self.number(index + 8 * i + 4)
                for i in range(self.number(header + 8, 8))}

    def funcdata_slot(self, record, number):
        present = number < self.number(record + FUNCDATA_COUNT, 1)
        return present and record + PCDATA + 4 * (self.number(record + 28) + number)

    def funcdata(self, record, number):
        slot = self.funcdata_slot(record, number)
        present = slot and self.number(slot) != NO_FUNCDATA
        return present and self.symbols["go:func.*"][0] + self.number(slot)

    def save(self, folder):
        (folder / "altered").write_bytes(self.bytes)
        (folder / "altered").chmod(0o755)
        return folder / "altered"


def swap_module_field(image, name, described):
    places = [image.field_offset(field, "findfunctab") for field in (name, "gcdata")]
    module = image.symbols["runtime.firstmoduledata"][0]
    image.swap(*(module + image.number(place) for place in places), 8)
    if described:
        image.swap(*places, 8)


def swap_in_records(one, other, size):
    def alter(image):
        for record in image.records().values():
            image.swap(record + one, record + other, size)
    return alter


def renumber_pcdata(image):
    for record in image.records().values():
        if image.number(record + 28) > 2:
            image.swap(record + PCDATA + 4, record + PCDATA + 8, 4)


def renumber_funcdata(image):
    for record in image.records().values():
        if image.funcdata_slot(record, 3):
            image.swap(image.funcdata_slot(record, 2), image.funcdata_slot(record, 3), 4)


def swap_in_inlined_calls(one, other):
    def alter(image):
        for calls in {image.funcdata(record, 3) for record in image.records().values()} - {False}:
            image.swap(calls + one, calls + other, 4)
    return alter


def reorder_arguments(image):
    record = image.records()[image.symbols["runtime.casgstatus"][0]]
    image.write(image.funcdata(record, 5), bytes([0, 4, 4, 4, 8, 8]))


def reorder_statuses(image):
    """The old and the new status change registers."""
    for caller, old in ("execute", 1), ("injectglist", 4), ("findRunnable", 4):
        image.replace(bytes([0xbb, old, 0, 0, 0]), bytes([0xb9, old, 0, 0, 0]), f"runtime.{caller}")


def renumber_statuses(image):
    strings = image.symbols["runtime.gStatusStrings"][0]
    image.swap(strings + 3 * 16, strings + 4 * 16, 16)


def move_field(name, other, near):
    return lambda image: image.swap(image.field_offset(name, near),
                                    image.field_offset(other, near), 8)


def reorder_method_table(image):
    table_address = image.number(image.symbols["runtime.divideError"][0], 8)
    image.swap(table_address, table_address + 8, 8)


TABLE, INLINING = "table of functions", "table of inlined calls"
ALTERATIONS = {
    **{f"{WORDS[i]}-{WORDS[i + 1]}": (swap_in_records(4 * i, 4 * i + 4, 4), TABLE)
       for i in range(len(WORDS) - 1)},
    "id-flag": (swap_in_records(FUNC_ID, FUNC_FLAG, 1), TABLE),
    "funcdata-count": (swap_in_records(FUNCDATA_COUNT - 1, FUNCDATA_COUNT, 1), TABLE),
    "pcdata-number": (renumber_pcdata, INLINING),
    "funcdata-number": (renumber_funcdata, INLINING),
    **{f"inlined-{at}": (swap_in_inlined_calls(at, at + 4), INLINING) for at in (0, 4, 8)},
    "gofunc": (lambda image: swap_module_field(image, "gofunc", False), INLINING),
    "gofunc-name": (lambda image: image.replace(b"\6gofunc", b"\6fndata"), "runtime.moduledata"),
    "types": (lambda image: swap_module_field(image, "types", False), "description of types"),
    "text": (lambda image: swap_module_field(image, "text", True), TABLE),
    "hook-name": (lambda image: image.replace(b".semacquire1\0", b".semacquire2\0"), "semacquire1"),
    "hook-arguments": (reorder_arguments, "runtime.casgstatus"),
    "status-order": (reorder_statuses, "goroutine states"),
    "status-numbers": (renumber_statuses, "goroutine states"),
    "g-register": (lambda image: image.replace(b"\x3b\x66\x10", b"\x3b\x67\x10", "runtime.malg"),
                   "calling convention"),
    "stack-guard": (move_field("stackguard0", "stackguard1", "atomicstatus"), "stack guard"),
    "channel": (move_field("qcount", "dataqsiz", "dataqsiz"), "channels or maps"),
    "method-table": (reorder_method_table, "description of types"),
}


@each_go
@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_another_layout_is_refused(tracer, go, alteration):
    image = Image(go)
    alter, part = ALTERATIONS[alteration]
    alter(image)
    result = tracer.run("record", image.save(tracer.folder))
    assert part in result.refusal() and "build it with Go 1.16 to" in result.refusal()


@each_go
@pytest.mark.parametrize("field", ["gofunc", "types"])
def test_a_moved_field_of_moduledata_is_found(tmp_path, go, field):
    image = Image(go)
    swap_module_field(image, field, described=True)
    for query in "inlined", "runtime", "functions":
        assert table(query, image.save(tmp_path)) == table(query, image.program) != []


@each_go
@pytest.mark.parametrize("flags", [(), ("-ldflags=-s -w",), pytest.param(
    ("-buildmode=pie",), marks=pytest.mark.long)], ids=str)
def test_inlined_calls_place_waits_and_name_goroutines(tracer, go, flags):
    tracer.run("record", "-a", go.program("inlined_waits", *flags)).checked()
    text = tracer.output("replay", "--srcline")
    assert re.search(r"sync\.Mutex\.Lock.* inlined_waits\.go:\d+", text), text
    assert "mutex.go" not in "".join(re.findall(r".*woken by.*", text))
    assert re.search(r"\| main\.main\.gowrap\d\(", text), text
    assert flags[:1] == ("-ldflags=-s -w",) or "{A: 1, B: 2}" in text


@each_go
def test_a_hook_that_a_profile_had_inlined_is_announced(tracer, go):
    """Go's own compiler is built with a profile, which in 1.26 has casgstatus inlined."""
    compiler = go.go("tool", "-n", "compile", cwd=tracer.folder).checked().stdout.strip()
    inlined = {name for name, _ in table("inlined", compiler)}
    said = tracer.record_unchanged(compiler, "-V").stderr
    assert set(re.findall(r"(\S+) is inlined in compile", said)) == inlined & {
        "runtime.casgstatus", "runtime.reentersyscall", "runtime.ready", "runtime.gdestroy",
        "runtime.exitsyscall", "runtime.newproc1", "runtime.semacquire1"}


@pytest.mark.long
@pytest.mark.parametrize("flags", [(), ("-buildmode=pie", "-ldflags=-s -w")], ids=str)
def test_a_go_that_is_too_old_is_refused(tracer, flags):
    program = GO_TOO_OLD.build('package main\nfunc main() { println("ran") }\n', *flags)
    assert re.search(r"built by go1\.15\S*, which is too old; build it with Go 1\.16",
                     tracer.run("record", program).refusal())


def test_the_magic_of_an_old_go_is_refused(tmp_path):
    image = Image(GO_NEW)
    image.write(image.symbols["runtime.pclntab"][0], struct.pack("<I", 0xfffffffb))
    version = GO_NEW.version.split()[2].encode()
    image.replace(version, b"go1.15" + version[len("go1.15"):])
    assert "which is too old" in dump("info", image.save(tmp_path)).refusal()


@pytest.mark.parametrize("seed", range(1, 4))
def test_shuffled_functions_are_no_other_layout(tracer, seed):
    trace = tracer.record(GO_NEW.program("inlined_waits", f"-ldflags=-randlayout={seed}"))
    assert trace.one("main.waiter").parent.name == "main.main"


@pytest.mark.long
def test_a_plugin_is_read():
    plugin = GO_NEW.build('package main\nimport "sync"\nfunc F(m *sync.Mutex) { m.Lock() }\n',
                          "-buildmode=plugin", "-ldflags=-s -w", cgo=True)
    assert any(name == "sync.(*Mutex).Lock" and into.endswith(".F")
               for name, into in table("inlined", plugin))
