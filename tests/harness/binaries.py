"""Asks utils/program, and binutils as an independent witness, about a file."""
import dataclasses
import re
from pathlib import Path
from typing import Iterable, Union

from harness.paths import BUILD
from harness.process import Result, run

# The members of struct go_layout, in order, as the runtime's source names them.
LAYOUT_FIELDS = ("g.goid g.m g.atomicstatus g.waitreason g.gopc g.startpc g.waiting g.parentGoid "
                 "g.trackingSeq g.stack.lo g.stack.hi g.sched.sp g.sched.pc g.sched.lr g.sched.bp "
                 "g.syscallpc g.syscallsp g.stackguard1 m.g0 m.gsignal m.curg m.procid m.vdsoSP "
                 "m.vdsoPC sudog.c").split()


@dataclasses.dataclass(frozen=True)
class Function:
    address: int
    size: int
    symbol: str
    name: str
    flags: frozenset[str]


def dump(query: str, file: Path, stdin: str = "") -> Result:
    return run([BUILD / "tests" / "binary_dump", query, file], stdin=stdin)


def table(query: str, file: Path) -> list[list[str]]:
    return [line.split("\t") for line in dump(query, file).checked().stdout.splitlines()]


def facts(query: str, file: Path) -> dict[str, str]:
    return {name: value for name, value in table(query, file)}


def lines_of(questions: Iterable[Union[str, int]]) -> str:
    return "".join(f"{item:x}\n" if isinstance(item, int) else f"{item}\n" for item in questions)


def ask(query: str, file: Path, questions: Iterable[Union[str, int]]) -> list[str]:
    """One answer for each symbol or address."""
    return dump(query, file, lines_of(questions)).checked().stdout.splitlines()


def functions(file: Path) -> list[Function]:
    return [Function(int(address, 16), int(size, 16), symbol, name, frozenset(flags.split()))
            for address, size, symbol, name, flags in table("functions", file)]


def layout(file: Path) -> dict[str, int]:
    """The offsets of the fields that are present."""
    offsets = map(int, facts("runtime", file)["layout"].split())
    return {name: offset for name, offset in zip(LAYOUT_FIELDS, offsets) if offset >= 0}


def output(*command: Union[str, Path], stdin: str = "") -> str:
    return run(command, stdin=stdin).checked().stdout


def symbols(file: Path, kinds: str, *options: str) -> list[tuple[str, int, int]]:
    """The name, address and size of each symbol that nm gives one of these letters."""
    found = re.findall(rf"^(\w{{16}}) (?:(\w{{16}}) )?[{kinds}] (.*)$",
                       output("nm", "-S", *options, file), re.M)
    return [(name, int(address, 16), int(size or "0", 16)) for address, size, name in found]


def instructions(file: Path, *options: str) -> list[tuple[int, str]]:
    text = output("objdump", "-d", "--no-show-raw-insn", *options, file)
    return [(int(address, 16), " ".join(words.split()))
            for address, words in re.findall(r"^ +([0-9a-f]+):\t(.*)$", text, re.M)]


def dwarf_structs(file: Path, names: Iterable[str], *options: str) -> dict[str, dict[str, int]]:
    """The offsets of the members of the structs with these names, from readelf."""
    structs: dict[str, dict[str, int]] = {}
    members: dict[str, int] = {}
    wanted = set(names)
    for entry in output("readelf", "-wi", *options, file).split("Abbrev Number")[1:]:
        name = re.search(r"DW_AT_name .*: (.*)", entry)
        offset = re.search(r"DW_AT_data_member_location *: (\w+)", entry)
        if name and offset:
            members[name[1]] = int(offset[1], 0)
        elif "DW_TAG_structure_type" in entry:
            members = {}
            if name and name[1] in wanted and "DW_AT_declaration" not in entry:
                structs[name[1]] = members
    return structs
