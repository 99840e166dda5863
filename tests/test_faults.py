"""Whatever goes wrong, the program runs on unharmed, and the trace is true or says what is lost."""
import os
import random
import re
import signal
import time

import pytest

from harness.paths import TRACER, WORKLOADS
from harness.process import in_namespaces, process_state, run, stopped, wait_until
from harness.toolchains import GCC, GO_NEW
from harness.tracer import Trace

LOSS = re.compile(r"lost|incomplete|damaged|cut short|not traced|not in it|overwrote", re.I)
USUAL_STEPS = 203  # before the mischief, after it, and then in three new tasks
both = pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)


def steps(trace):
    return trace.named("step") or trace.named("main.step")


def in_own_mounts(script, *command, cwd):
    return run(in_namespaces(["--mount"], script, *command), cwd)


def check_partial(tracer):
    """The trace opens, holds calls, and every reading of it says that it is not whole."""
    dump = tracer.run("dump", "--json")
    assert Trace(dump.stdout).calls
    assert LOSS.search(dump.stderr)
    assert LOSS.search(tracer.run("report").stderr)


@both
@pytest.mark.parametrize("what", ["close", "chdir", "user"])
def test_process_changes_its_surroundings(tracer, toolchain, what):
    tracer.record_unchanged(toolchain.program("mischief"), what)
    assert len(steps(tracer.dump())) == USUAL_STEPS


def test_daemon(tracer):
    tracer.record_unchanged(GCC.program("mischief"), "daemon")
    assert len(steps(tracer.dump())) == USUAL_STEPS


@pytest.mark.parametrize("toolchain, what", [(GCC, "clearenv"), (GCC, "preload"),
                                             (GO_NEW, "clearenv")], ids=str)
def test_exec_with_an_environment_of_its_own(tracer, toolchain, what):
    tracer.record_unchanged(toolchain.program("mischief"), what)
    assert len(steps(tracer.dump())) == 100 + USUAL_STEPS


def test_a_thousand_children(tracer):
    tracer.record_unchanged(GCC.program("mischief"), "forks", 1000)
    assert len({call.pid for call in steps(tracer.dump())}) == 1002


@both
def test_two_thousand_threads(tracer, toolchain):
    tracer.record_unchanged(toolchain.program("mischief"), "threads", 2000)
    calls = steps(tracer.dump())
    assert len(calls) == 2000 + USUAL_STEPS
    assert len({call.tid for call in calls}) >= 2000


@pytest.mark.parametrize("toolchain, limit", [(GCC, "--as=200000000"), (GCC, "--nofile=16"),
                                              (GO_NEW, "--as=2000000000"), (GO_NEW, "--nofile=16")],
                         ids=str)
def test_low_limits(tracer, toolchain, limit):
    command = [toolchain.program("mischief"), "threads", 20]
    bare = run(["prlimit", limit, *command], tracer.folder).checked()
    traced = run(["prlimit", limit, TRACER, "record", *command], tracer.folder).checked()
    assert traced.stdout == bare.stdout
    assert len(steps(tracer.dump())) == 20 + USUAL_STEPS or LOSS.search(traced.stderr)


@pytest.mark.parametrize("seed", [0, 1, 2, 3], ids=["zeros", "ones", "random", "other-random"])
def test_scribbling_on_the_buffers(tracer, seed):
    traced = tracer.record_unchanged(GCC.program("mischief"), "scribble", seed)
    dump = tracer.run("dump", "--json")
    assert dump.status < 128
    trace = Trace(dump.stdout)
    trace.check_times()
    assert len(steps(trace)) <= USUAL_STEPS
    assert len(steps(trace)) == USUAL_STEPS or LOSS.search(traced.stderr)


def test_max_size(tracer):
    program = GCC.program("scatter")
    traced = tracer.record_unchanged(program, 3_000_000, options=("--max-size", "200K"))
    assert "--max-size" in traced.stderr
    assert sum(file.stat().st_size for file in tracer.data.iterdir()) <= 2 * 200 << 10
    check_partial(tracer)


def test_full_disk(tracer):
    script = 'mkdir disk; mount -t tmpfs -o size=200k none disk; "$@"; cp -r disk/* .'
    command = [GCC.program("scatter"), 3_000_000]
    traced = in_own_mounts(script, TRACER, "record", "-d", "disk/tracer.data", *command,
                           cwd=tracer.folder).checked()
    assert traced.stdout == run(command, tracer.folder).stdout
    assert re.search("space|disk", traced.stderr)
    check_partial(tracer)


@both
def test_recorder_killed(tracer, toolchain):
    many = 5_000_000  # more than any buffer holds
    with tracer.start("record", toolchain.program("mischief"), "wait", many) as recorder:
        recorder.read_line()
        os.kill(recorder.pid, signal.SIGKILL)
        wait_until(lambda: process_state(recorder.pid) == "Z", "the recorder to end")
        last_line = recorder.finish("\n").stdout
    assert many + 200 < int(last_line) <= many + USUAL_STEPS
    dump = tracer.run("dump", "--json")
    assert dump.status < 128 and LOSS.search(dump.stderr)


@both
def test_stalled_recorder_loses_nothing(tracer, toolchain):
    with tracer.start("record", toolchain.program("mischief"), "wait", 2_000_000) as recorder:
        pid = int(recorder.read_line())
        with stopped(recorder.pid):
            recorder.write_line()
            time.sleep(0.5)
            assert process_state(pid) not in "ZX"
        recorder.finish().checked()
    assert tracer.call_counts()[toolchain.function("step")] == 2_000_203


def test_two_records_into_one_directory_do_not_mix(tracer):
    with tracer.start("record", GCC.program("mischief"), "wait") as first:
        first.read_line()
        second = tracer.run("record", GCC.build(WORKLOADS / "fib.c"), 3)
        first.finish("\n").checked()
    assert "tracer.data" in second.refusal()
    trace = tracer.dump()
    assert (len(steps(trace)), trace.count("fib")) == (USUAL_STEPS, 0)


@both
def test_untrusted_time_stamp_counter(tracer, toolchain):
    source = "/sys/devices/system/clocksource/clocksource0"
    script = f'mount -t tmpfs none {source}; echo hpet >{source}/current_clocksource; "$@"'
    before = time.monotonic_ns()
    in_own_mounts(script, TRACER, "record", toolchain.program("mischief"), "threads", 8,
                  cwd=tracer.folder).checked()
    trace = tracer.dump()
    trace.check_times()
    assert len(steps(trace)) == 8 + USUAL_STEPS
    assert all(before <= call.start <= time.monotonic_ns() for call in steps(trace))
    assert re.search(r"clock *: mono", tracer.output("info"))


@pytest.mark.parametrize("harm", ["cut", "flip"])
def test_damaged_trace_shows_only_true_calls(tracer, size, harm):
    def check_true(call):
        """A function whose name was lost goes by a number, and a goroutine's id may be left out."""
        true = originals[call.tid, call.start, call.depth]
        assert call.goid in (true.goid, None)
        assert call.name == true.name or call.name.startswith("<function")
        assert call.end == true.end or call.exit != "return"

    whole = tracer.record(GO_NEW.build(WORKLOADS / "goexit.go"))
    originals = {(call.tid, call.start, call.depth): call for call in whole.calls}
    chance = random.Random(harm)
    files = [file for file in sorted(tracer.data.iterdir()) if file.stat().st_size]
    for _ in range(size(40, 2000)):
        file = chance.choice(files)
        intact = file.read_bytes()
        at = chance.randrange(len(intact))
        flipped = bytes([intact[at] ^ 1 << chance.randrange(8)])
        file.write_bytes(intact[:at] + (flipped + intact[at + 1:] if harm == "flip" else b""))
        dump = tracer.run("dump", "--json")
        file.write_bytes(intact)
        trace = Trace(dump.stdout)
        assert dump.status < 128, at
        for call in trace.calls:
            check_true(call)
        assert dump.stderr or trace.shape() == whole.shape(), at
        assert dump.stderr or all(call.goid for call in trace.calls), at


def test_a_file_size_limit_too_small_for_the_buffers_is_named(tracer):
    program = GCC.build("int main(void) { return 0; }")
    limited = run(["prlimit", "--fsize=100000", TRACER, "record", program], tracer.folder)
    assert "ulimit -f" in limited.refusal()
