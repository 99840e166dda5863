"""Attaching and --budget on a kernel that lets only a process's ptracer write its code."""
import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

from harness.guest import check_all_passed, pytest_command
from harness.paths import ROOT
from harness.process import Caps, run, wait_until
from harness.service import Code, ask, serving
from harness.systems import run_on_new_kernel
from harness.toolchains import GCC, GO_NEW

PARTS = {
    "attach": [f"test_attach.py::{test}" for test in (
        "test_records_only_while_attached[gcc]",
        "test_records_only_while_attached[go-new]",
        "test_call_under_way_is_marked[go-new]",
        "test_tracer_killed_at_any_moment[gcc]",
        "test_later_attach_cleans_up_when_all_of_tracer_was_killed[go-new]",
        "test_other_mount_and_pid_namespaces[gcc]",
        "test_program_ends_while_attached")],
    "budget": ["test_new_kernel.py::test_budget_turns_the_probe_off_in_the_program"],
}


def executable_memory(pid):
    """The program's code, its libraries' and the trampolines."""
    spans = re.findall(r"^(\w+)-(\w+) r-x.(?!.*\[v)", Path(f"/proc/{pid}/maps").read_text(), re.M)
    with open(f"/proc/{pid}/mem", "rb") as memory:
        return [os.pread(memory.fileno(), int(end, 16) - int(first, 16), int(first, 16))
                for first, end in spans]


def child_running(program, parent):
    children = " ".join(map(Path.read_text, Path(f"/proc/{parent}/task").glob("*/children")))
    return next(pid for pid in children.split() if program.samefile(f"/proc/{pid}/exe"))


@pytest.mark.parametrize("how", ["started", "attached"])
@pytest.mark.parametrize("toolchain", [GCC, GO_NEW], ids=str)
def test_budget_turns_the_probe_off_in_the_program(tracer, toolchain, how):
    """The trace cannot show this: the recorder ignores a dropped function's calls in any case."""
    program = toolchain.program("service", pg=False)
    record = ["record", "-P", f"^{toolchain.function('handle')}$", "--budget", "1%"]
    with contextlib.ExitStack() as stack:
        if how == "started":
            service = recorder = stack.enter_context(tracer.start(*record, program))
        else:
            service = stack.enter_context(serving(program))
            code = Code(service.pid)
            recorder = stack.enter_context(tracer.start(*record, "-p", service.pid))
            code.wait_for_patches(recorder)
        ask(service, 0, 1)
        pid = child_running(program, recorder.pid) if how == "started" else service.pid
        with_probes = executable_memory(pid)

        def has_changed_under_load():
            ask(service, 10_000, 20_000)
            return executable_memory(pid) != with_probes

        wait_until(has_changed_under_load, "a probe to be turned off")
        assert recorder.popen.poll() is None, recorder.finish()
        if how == "attached":
            recorder.popen.send_signal(signal.SIGINT)
        assert "--budget stopped tracing" in recorder.finish().checked().stderr


@pytest.mark.long
def test_the_new_kernel_refuses_writes_to_code(tmp_path):
    """Otherwise the tests on it would prove nothing."""
    program = GCC.program("force_write", pg=False)
    assert run_on_new_kernel([program], tmp_path).checked().stdout == "refused\n"


@pytest.mark.long
@pytest.mark.parametrize("part", PARTS)
def test_on_the_new_kernel(part, tmp_path):
    command = pytest_command(PARTS[part])
    # Here first, which also spares the emulator compiling the programs.
    check_all_passed(run(command, ROOT, caps=Caps(seconds=900, memory=None)))
    check_all_passed(run_on_new_kernel(command, tmp_path))
