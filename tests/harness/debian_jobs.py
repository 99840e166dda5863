"""The jobs of programs/debian/jobs.txt: reading the table, and running a job traced or not."""
import dataclasses
import hashlib
import json
import math
import random
import re
import shlex
import shutil
import wave
from pathlib import Path
from typing import Sequence

from harness.exchange import HAS_HOST
from harness.paths import PROGRAMS, TOOL_CACHE
from harness.process import Caps, Word, run
from harness.toolchains import GCCGO, GO_OLD

FOLDER = PROGRAMS / "debian"
# Virtual machines and allocators reserve far more memory than they use.
CAPS = Caps(seconds=600, memory=None, file_size=1 << 30)
TRACED = re.compile(r'\btrace ((?:@\S+ )*)("[^"]*"|\S+)')


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    script: str
    libraries: tuple[str, ...]
    needed_libraries: tuple[str, ...]
    usual: bool


@dataclasses.dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: list[str]  # without tracer's own lines
    files: dict[str, str]
    notes: str = dataclasses.field(compare=False)  # those lines


def parse_job(line: str) -> Job:
    ((marks, program),) = TRACED.findall(line)
    libraries = [mark[1:] for mark in marks.split()]
    return Job(name=re.findall(r"[\w.+-]+", program)[-1],
               script=line.removeprefix("+ ").replace(f"trace {marks}", "trace "),
               libraries=tuple(library.rstrip("?") for library in libraries),
               needed_libraries=tuple(name for name in libraries if not name.endswith("?")),
               usual=line.startswith("+ "))


def jobs() -> list[Job]:
    lines = re.sub(r"\n +", " ", (FOLDER / "jobs.txt").read_text()).splitlines()
    return [parse_job(line) for line in lines if line and not line.startswith("#")]


def write_inputs(folder: Path) -> None:
    """The files that every job finds: inputs/, data of several kinds, and compiled code."""
    shutil.copytree(FOLDER / "inputs", folder, dirs_exist_ok=True)
    chance = random.Random(1)
    words = ["".join(chance.choices(("ka", "mo", "ri", "tu", "sen", "bal"), k=chance.randint(1, 4)))
             for _ in range(90)]
    rows = [(str(n), chance.choice(words[:25]), chance.randrange(1000)) for n in range(150)]
    texts = {
        "text": "".join(" ".join(chance.choices(words, k=8)) + "\n" for _ in range(200)),
        "rows.csv": "id,name,size\n" + "".join("%s,%s,%d\n" % row for row in rows),
        "rows.json": json.dumps([dict(zip(("id", "name", "size"), row)) for row in rows]),
        "rows.xml": "<rows>%s</rows>" % "".join(f'<row size="{size}">{name}</row>'
                                                for _, name, size in rows),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "picture.ppm").write_bytes(b"P6\n128 128\n255\n" + bytes(
        (x * y // (3 + colour) + x) % 256 for y in range(128) for x in range(128)
        for colour in range(3)))
    with wave.open(str(folder / "tone.wav"), "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes(b"".join(int(9000 * math.sin(n * n / 9e4)).to_bytes(2, "little",
                                                                              signed=True)
                                   for n in range(12000)))
    if not HAS_HOST:
        run(["sh", "-ec", "gcc -O2 -fPIC -S words.c; gcc -g -O2 -fPIC -c words.c shapes.cc"],
            folder).checked()


def environment(scratch: Path) -> list[str]:
    """Nothing of the user's, so that only Debian's programs are found."""
    go_root = Path(GO_OLD.command).resolve().parents[1]
    return [f"PATH={go_root}/bin:/usr/bin", f"HOME={scratch}", f"TMPDIR={scratch}", "TZ=UTC",
            "LC_ALL=C.UTF-8", f"GCCGO={GCCGO.command}", f"GO_TOOLS={go_root}/pkg/tool/linux_amd64",
            f"GOCACHE={TOOL_CACHE / 'go-build'}", "GOPROXY=off", "GOTOOLCHAIN=local"]


def fingerprints(folder: Path) -> dict[str, str]:
    return {str(file.relative_to(folder)):
            f"{file.stat().st_mode:o} {hashlib.sha256(file.read_bytes()).hexdigest()}"
            for file in folder.rglob("*") if file.is_file()}


def run_job(job: Job, inputs: Path, folder: Path, prefix: Sequence[Word] = ()) -> Outcome:
    """Runs the job's program after the words of `prefix`, always at the same paths."""
    work, scratch = folder / "work", folder / "scratch"
    for old in (work, scratch):
        shutil.rmtree(old, ignore_errors=True)
    shutil.copytree(inputs, work)
    scratch.mkdir()
    # Both runs get the program's full path, since some programs print their name.
    define = 'trace() { %s "$(type -P "$1" || echo "$1")" "${@:2}"; }' % shlex.join(
        map(str, prefix))
    result = run(["env", "--ignore-environment", *environment(scratch), "bash", "--norc", "-e",
                  "-o", "pipefail", "-c", f"{define}\n{job.script}"], work, caps=CAPS)
    note = re.compile(r"tracer: .*\n")
    return Outcome(result.status, result.stdout, note.sub("", result.stderr).splitlines(),
                   fingerprints(work), "".join(note.findall(result.stderr)))
