"""Holds the source to doc/architecture.md: its table of folders, and what belongs in one place.

Run it in the project's root. It prints each fault, and fails if there is one.
"""
import os
import re
import sys
from pathlib import Path
from typing import Iterator

SOURCES = ("arch", "cmds", "libmcount", "utils")

# What may be named in one folder only.
CONFINED = [
    ("arch", "a machine's name", re.compile(
        r"(?i:x86|amd64|x87|aarch64|arm64|rdtsc)|\b(?:r[abcd]x|r[sd]i|r[sbi]p|xmm\d+|tsc)\b"
        r"|\bREGISTER_R\w\w\b|_TSC\b|\bPTRACE_[GS]ETREGS\b|\bSYS_(?:open|fork|stat|arch_prctl)\b"
        r"|\b(?:__asm__|asm)\b")),
    ("utils/program/go", "a name in Go's runtime",
     re.compile(r'"(?:runtime[./]|\w+\.runtime_|__go_)')),
]


def read_table() -> dict[str, set[str]]:
    """Each folder with all that it may use: itself, those that its row names, and what they use."""
    uses: dict[str, set[str]] = {}
    text = Path("doc/architecture.md").read_text().partition("## Folders")[2].partition("\n## ")[0]
    for folder, named in re.findall(r"(?m)^\| `([\w/]+)` \|.*\|(.*)\|$", text):
        uses[folder] = {folder}
        for name in re.findall(r"`([\w/]+)`", named):
            if f"utils/{name}" not in uses:
                sys.exit(f"doc/architecture.md: {folder} uses {name}, which is in no row above it")
            uses[folder] |= uses[f"utils/{name}"]
    return uses


def includes(file: Path, seen: set[Path]) -> Iterator[Path]:
    """Any folder may include a machine's header, but then answers for what that includes."""
    ours = rf'(?m)^#include (?:"|<(?=(?:{"|".join(SOURCES)}|machine)/))(.*)[">]'
    for found in re.finditer(ours, file.read_text()):
        name = os.path.normpath(found[1])
        if name.startswith("machine/"):
            for header in set(Path("arch").glob(f"*/{name}")) - seen:
                seen.add(header)
                yield from includes(header, seen)
        else:
            yield Path(name) if name.startswith(SOURCES) else Path("arch", name)


def faults_of(file: Path, uses: dict[str, set[str]]) -> Iterator[str]:
    def row_of(path: Path) -> str:
        row = next((str(folder) for folder in path.parents if str(folder) in uses), "")
        # Where some folders within have rows of their own, all must.
        is_divided = any(other.startswith(f"{row}/") for other in uses)
        return "" if is_divided and row != str(path.parent) else row

    if not row_of(file):
        yield f"{file}: its folder has no row in doc/architecture.md"
        return
    for header in includes(file, set()):
        if row_of(header) not in uses[row_of(file)]:
            yield f"{file}: includes {header}, against the table in doc/architecture.md"
    for number, line in enumerate(file.read_text().splitlines(), 1):
        for home, what, pattern in CONFINED:
            if not file.is_relative_to(home) and (found := pattern.search(line)):
                yield f"{file}:{number}: {found[0]} is {what}, which belongs in {home}"


def main() -> None:
    uses = read_table()
    files = sorted(file for folder in SOURCES for file in Path(folder).rglob("*.[chS]"))
    faults = [fault for file in files for fault in faults_of(file, uses)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
