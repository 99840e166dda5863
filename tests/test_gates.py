"""Under -F the probes decide what is recorded, and must leave what a reader's -F would."""
import pytest

from harness.paths import PROGRAMS, WORKLOADS
from harness.process import stopped
from harness.service import Code, ask, attached, serving
from harness.toolchains import GCC, GCCGO, GO_NEW, GO_OLD, GXX
from harness.tracer import Tracer

IN_C = ["longjmp", "fork", "contexts", "thread_exit", "signal_handler", "vfork_exec", "registers"]
IN_GO = ["panic_recover", "goexit", "nil_deref", "go_statement", "methods", "shrink", "callers"]
BUILDS = [
    *((GCC, WORKLOADS / f"{name}.c", level) for name in IN_C for level in ("-O0", "-O2")),
    (GCC, PROGRAMS / "c/nest.c", "-O2"), (GXX, WORKLOADS / "exceptions.cc", "-O2"),
    *((toolchain, WORKLOADS / f"{name}.go", flag) for name in IN_GO
      for toolchain, flag in ((GO_NEW, "-trimpath"), (GCCGO, "-O2"))),
    (GO_NEW, PROGRAMS / "go/inlined_waits.go", "-trimpath"),
    (GO_NEW, PROGRAMS / "go/calls_c.go", "-trimpath"),
]


def own_shape(trace):
    """Less the calls by which a program polls, whose number varies."""
    tasks = ([row for row in task if not row[1].startswith(("runtime.", "time.Sleep"))]
             for task in trace.shape())
    return sorted(filter(None, tasks))


@pytest.mark.parametrize("toolchain, source, flag", BUILDS,
                         ids=lambda part: getattr(part, "stem", str(part)))
def test_each_function_in_turn(tracer, tmp_path_factory, size, toolchain, source, flag):
    program = toolchain.build(source, flag, cgo=source.stem == "calls_c")
    whole = Tracer(tmp_path_factory.mktemp("whole"))
    whole.output("record", program)
    names = sorted({name for call in whole.dump().calls
                    for name in (call.name, *(call.inlined_callers or ()))})
    for name in names[::size(len(names) // 4 + 1, 1)]:
        options = ["-F", name, *["--follow"] * (toolchain.suffix == ".go" and len(name) % 2)]
        assert own_shape(tracer.record(*options, program)) == own_shape(whole.dump(*options)), name


@pytest.mark.parametrize("options", [
    "-F leaf -N outer", "-F leaf -T inner@trace_off", "-F leaf --trace off -T inner@trace_on",
    "-F leaf -T inner@finish"])
def test_rules_outside_still_count(tracer, tmp_path_factory, options):
    program, whole = GCC.program("nest"), Tracer(tmp_path_factory.mktemp("whole"))
    whole.output("record", program)
    assert tracer.record(*options.split(), program).shape() == whole.dump(*options.split()).shape()


@pytest.mark.parametrize("toolchain", [GO_OLD, GO_NEW], ids=str)
def test_a_call_from_before_the_attach_opens_its_gate(tracer, toolchain):
    with serving(toolchain.program("service")) as service:
        with attached(tracer, Code(service.pid), "-F", "main.serve"):
            ask(service, 100, 20)
    trace = tracer.dump()
    assert trace.one("main.serve").under_way
    assert trace.count("main.compute") == 20 and trace.parents("main.handle") == {"main.serve"}


@pytest.mark.parametrize("toolchain", [GCC, GCCGO, GO_NEW], ids=str)
def test_nothing_is_stored_outside(tracer, toolchain):
    """With the recorder stopped, records of so many calls would fill the buffers."""
    program = toolchain.program("gated")
    with tracer.start("record", "-F", toolchain.function("chosen"), program) as recorder:
        recorder.read_line()
        with stopped(recorder.pid):
            recorder.write_line()
            assert recorder.read_line() == "9227465"
        recorder.finish().checked()
    assert tracer.call_counts()[toolchain.function("fib")] == 2 * 15


INTERRUPTED = """#include <signal.h>
#include <sys/time.h>
volatile int sum;
void leaf(int i) { sum += i; }
void outside(int i) { sum -= i; }
void handle(int id) { leaf(id); leaf(id); }
void tick(int number) { sum++; }
int main(void) {
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 40 }, { 0, 40 } }, 0);
    for (int i = 0; i < 1000000; i++) { outside(i); handle(i); }
    signal(SIGALRM, SIG_IGN);
}"""


def test_a_signal_may_come_while_a_gate_moves(tracer):
    tracer.output("record", "-F", "handle", "--no-sched", GCC.build(INTERRUPTED))
    calls = tracer.call_counts()
    assert calls.pop("tick") and calls == {"handle": 1000000, "leaf": 2000000}
