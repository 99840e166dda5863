"""Programs that are easy to patch wrongly, or that change under the tracer."""
import os
import shutil
import signal
from pathlib import Path

from harness import process
from harness.paths import WORKLOADS
from harness.toolchains import GCC, GO_NEW


def plugin(folder):
    library = GCC.build("void plugged(void) {}", "-shared", "-fPIC", name="libplugged.so")
    return Path(shutil.copy(library, folder))


def program_text(pid):
    span = next(line.split()[0] for line in Path(f"/proc/{pid}/maps").read_text().splitlines()
                if " r-xp " in line and line.endswith("awkward"))
    start, end = (int(bound, 16) for bound in span.split("-"))
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), end - start, start)


def test_a_computed_goto_is_not_taken_for_a_tail_call(tracer):
    program = GCC.program("awkward", "-O2", pg=False)
    assert tracer.record_unchanged(program, "run", options=("-P", ".")).stdout == "6\n"
    assert "skipped    interpret" in tracer.output("functions", program)


def test_no_instrumented_function_vanishes_in_silence(tracer):
    said = tracer.record_unchanged(GCC.program("awkward"), "run").stderr
    assert "cannot be patched safely" in said and "undecodable" in said
    assert tracer.dump().count("start_thread") == 1


def test_a_library_that_was_deleted_stays_traced(tracer):
    trace = tracer.record(GCC.program("awkward"), "delete", plugin(tracer.folder))
    assert trace.count("plugged") == 1


def test_a_pipe_ends_when_the_program_closes_it(tracer):
    with tracer.start("record", GCC.program("awkward"), "close") as running:
        assert running.popen.stdout.read() == b""
        running.write_line()
        running.popen.wait()
    assert running.popen.returncode == 0


def test_attach_spares_a_wait_and_restores_what_is_still_loaded(tracer):
    program = GCC.program("awkward", pg=False)
    with process.start([program, "unload", plugin(tracer.folder)]) as target:
        target.read_line()
        untouched = program_text(target.pid)
        with tracer.start("record", "-p", target.pid, "-P", "wait_for_input") as attached:
            process.wait_until(lambda: program_text(target.pid) != untouched, "the attach")
            target.write_line()
            target.read_line()
            os.kill(attached.pid, signal.SIGINT)
            attached.finish().checked()
        assert program_text(target.pid) == untouched
        target.finish("\n").checked()


def test_a_thunk_is_traced_when_it_is_named(tracer):
    program = GO_NEW.build(WORKLOADS / "go_statement.go")
    assert tracer.record(program).count("main.start.gowrap1") == 0
    assert tracer.record("-P", "main.start.gowrap1", program).count("main.start.gowrap1") == 4
