"""Whatever tracer writes with recorded values is for its owner only, and failure loses nothing."""
import os
import signal
import stat
from pathlib import Path

import pytest

from harness import process
from harness.paths import TRACER, WORKLOADS
from harness.process import Caps
from harness.scripted import US, Script
from harness.toolchains import GCC

COMMANDS = pytest.mark.parametrize("command", [("html",), ("dump", "--json")], ids=lambda c: c[0])


@pytest.fixture(autouse=True)
def open_umask():
    earlier = os.umask(0)
    yield
    os.umask(earlier)


@pytest.fixture
def folder(tracer):
    """Holds a trace, and a file `old` that all may read."""
    script = Script()
    task = script.task()
    for _ in range(100):
        task.call("secret", US)
    script.write(tracer.data)
    (tracer.folder / "old").write_text("earlier")
    return tracer.folder


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def shell(folder, script, *command):
    """In the script, "$@" is tracer with the command."""
    return process.run(["bash", "-o", "pipefail", "-ec", script, "bash", TRACER, *command], folder)


@pytest.mark.parametrize("command", [
    ("html",), ("dump",), *(("dump", f"--{name}") for name in (
        "json", "perfetto", "chrome", "pprof", "flame-graph", "graphviz", "mermaid", "otlp", "csv"))
], ids=" ".join)
def test_new_and_old_files_are_private(tracer, folder, command):
    for name in ("new", "old"):
        assert not tracer.output(*command, "-o", name)
        assert mode(folder / name) == 0o600
        assert process.decode((folder / name).read_bytes()) == tracer.output(*command)
    assert names(folder) == ["new", "old", "tracer.data"]


@COMMANDS
def test_earlier_readers_and_other_names_see_nothing_new(tracer, folder, command):
    os.link(folder / "old", folder / "other")
    with open(folder / "old") as reader:
        tracer.output(*command, "-o", "old")
        assert reader.read() == (folder / "other").read_text() == "earlier"


@COMMANDS
@pytest.mark.parametrize("target", ["old", "absent"])
def test_links_stay_and_lead_to_a_private_file(tracer, folder, command, target):
    (folder / "links").mkdir()
    (folder / "links/near").symlink_to(f"../{target}")
    (folder / "far").symlink_to(folder / "links/near")
    tracer.output(*command, "-o", "far")
    assert (folder / "far").is_symlink() and (folder / "links/near").is_symlink()
    assert mode(folder / target) == 0o600
    assert (folder / target).read_text() == tracer.output(*command)


@COMMANDS
def test_streams_are_written_as_they_are(tracer, folder, command):
    whole = tracer.output(*command)
    for name in ("-", "/dev/stdout", "/dev/fd/1"):
        assert tracer.output(*command, "-o", name) == whole
    assert shell(folder, '"$@" -o >(cat); wait $!', *command).checked().stdout == whole

    os.mkfifo(folder / "pipe", 0o666)
    assert shell(folder, 'cat pipe & "$@" -o pipe; wait', *command).checked().stdout == whole
    assert (folder / "pipe").is_fifo() and mode(folder / "pipe") == 0o666

    shell(folder, '{ "$@" -o /dev/stdout; printf later; } >>old', *command).checked()
    assert (folder / "old").read_text() == f"earlier{whole}later"


@COMMANDS
def test_failure_keeps_the_old_file(tracer, folder, command):
    (folder / "loop").symlink_to("loop")
    assert "File too large" in tracer.run(*command, "-o", "old", caps=Caps(file_size=999)).refusal()
    assert "nowhere" in tracer.run(*command, "-o", "old", "-d", "nowhere").refusal()
    for name in ("tracer.data", "loop", "old/below", "absent/", ""):
        assert "cannot" in tracer.run(*command, "-o", name).refusal()
    assert (folder / "old").read_text() == "earlier"
    assert names(folder) == ["loop", "old", "tracer.data"]


def as_an_owner(folder, *command):
    """In a user namespace that maps nobody, even root has only an owner's rights."""
    return process.run(["unshare", "--user", TRACER, *command], folder)


@COMMANDS
@pytest.mark.parametrize("protected, name", [("old", "old"), (".", "new")])
def test_what_may_not_be_written_is_refused(folder, command, protected, name):
    (folder / protected).chmod(0o555)
    refusal = as_an_owner(folder, *command, "-o", name).refusal()
    (folder / protected).chmod(0o755)
    assert "Permission denied" in refusal and (folder / "old").read_text() == "earlier"


@COMMANDS
def test_a_file_that_cannot_be_replaced_is_made_private(tracer, folder, command):
    (folder / "old").write_text("earlier" * 100_000)
    folder.chmod(0o555)
    written = as_an_owner(folder, *command, "-o", "old")
    folder.chmod(0o755)
    written.checked()
    assert mode(folder / "old") == 0o600
    assert (folder / "old").read_text() == tracer.output(*command)


@pytest.mark.long
def test_a_killed_export_keeps_the_old_file(tracer):
    tracer.run("record", GCC.build(WORKLOADS / "fib.c"), 32).checked()
    (tracer.folder / "old").write_text("earlier")
    with tracer.start("dump", "--json", "-o", "old") as dump:
        written = Path(f"/proc/{dump.pid}/io")
        process.wait_until(lambda: "wchar: 0\n" not in written.read_text(), "the first write")
        os.kill(dump.pid, signal.SIGKILL)
        dump.finish().checked(128 + signal.SIGKILL)
    assert (tracer.folder / "old").read_text() == "earlier"


def test_the_default_page_is_private(folder):
    (folder / "old").rename(folder / "tracer.html")
    process.run(["script", "-qec", f"{TRACER} html", "/dev/null"], folder).checked()
    assert mode(folder / "tracer.html") == 0o600
    assert (folder / "tracer.html").read_text() != "earlier"


@pytest.mark.parametrize("existing", ["nothing", "folder", "link"])
def test_traces_snapshots_and_exported_folders_are_private(tracer, existing):
    for name in ("trace", "trace.1", "exported"):
        if existing == "folder":
            (tracer.folder / name).mkdir()
        elif existing == "link":
            (tracer.folder / f"real-{name}").mkdir()
            (tracer.folder / name).symlink_to(f"real-{name}")
    for _ in range(2):
        tracer.run("record", "-a", "-d", "trace", "--ring", "8M", "--snapshot-on", "main>1ns",
                   GCC.build(WORKLOADS / "fib.c"), 5).checked()
    tracer.output("dump", "-d", "trace", "--uftrace", "exported")
    written = [path for path in tracer.folder.rglob("*") if path.is_file()]
    assert len({path.parent for path in written}) >= 4
    assert {(mode(path), mode(path.parent)) for path in written} == {(0o600, 0o700)}
