"""-E, --list-event and --no-sched-preempt."""
import pytest

from harness import process
from harness.paths import TRACER
from harness.privileges import as_user, public_copy
from harness.toolchains import GCC, GCCGO, GO_NEW

PERF_EVENT_OPEN, REFUSE = 298, "0x50001"
# Two threads share one processor, so that each preempts the other.
PROGRAM = r"""
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>
_Atomic int turn;
void take_turns(int own) { for (int i = own; i < 6; i += 2, turn++) while (turn != i); }
void baptise(void) { prctl(PR_SET_NAME, "a \"new\"\033name"); }
void *second(void *unused) { baptise(); take_turns(1); return unused; }
void nap(void) { usleep(20000); }
int main(void) {
    cpu_set_t one = {0};
    pthread_t thread;
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    pthread_create(&thread, 0, second, 0);
    take_turns(0);
    pthread_join(thread, 0);
    nap();
}"""
SLEEP, PREEMPTION = "/* linux:schedule */", "/* linux:schedule (pre-empted) */"


@pytest.mark.parametrize("options", [
    "-E linux:schedule", "--Event=linux:sched-in --no-event", "--event linux:sched-out --no-sched",
    "-E linux:.* --no-event", "-E linux:s* --match glob --no-event",
    "-E linux:task-name;linux:schedule; --no-event"])
def test_switches_that_are_asked_for_are_shown(tracer, options):
    said = tracer.run(*options.split(), GCC.build(PROGRAM)).checked()
    assert SLEEP in said.stdout and PREEMPTION in said.stdout and not said.stderr


def test_preemptions_are_dropped_when_recording_or_reading(tracer):
    tracer.record(GCC.build(PROGRAM))
    assert PREEMPTION in tracer.output("replay", "-F", "take_turns")
    reasons = {wait["reason"] for wait in tracer.dump().events["wait"]}
    assert reasons - {"held by tracer"} == {"linux:schedule"}
    read = tracer.output("replay", "--no-sched-preempt")
    tracer.record("--no-sched-preempt", GCC.build(PROGRAM))
    recorded = tracer.run("replay").checked()
    assert "--no-sched-preempt" in recorded.stderr
    process.run(["uftrace", "record", GCC.build(PROGRAM)], tracer.folder).checked()
    imported = tracer.output("replay", "-d", "uftrace.data", "--no-sched-preempt")
    for replay in (read, recorded.stdout, imported):
        assert SLEEP in replay and "pre-empted" not in replay


def test_a_threads_start_name_and_end(tracer):
    assert not tracer.record(GCC.build(PROGRAM)).events["notice"]
    [line] = tracer.run("replay", "-E", "linux:task-name").checked().stderr.splitlines()
    assert "no linux:task-name events" in line
    trace = tracer.record("-E", "linux:task-.*", GCC.build(PROGRAM))
    call = trace.one("baptise")
    new, name, end = [notice for notice in trace.events["notice"] if notice["tid"] == call.tid]
    assert [notice["text"] for notice in (new, name, end)] == [
        "linux:task-new", 'linux:task-name (comm="a "new"\033name")', "linux:task-exit"]
    assert new["time"] <= call.start and trace.one("second").end <= end["time"]
    said = tracer.run("replay", "--event-full", "-E", "linux:task-name").checked()
    assert "/* linux:task-exit */" in said.stdout and "\033" not in said.stdout + said.stderr
    assert not said.stderr
    assert [notice["text"] for notice in tracer.record(
        "--no-event", "-E", "linux:task-new", GCC.build(PROGRAM)).events["notice"]] == [
            "linux:task-new"]


@pytest.mark.parametrize("toolchain", [GCCGO, GO_NEW], ids=str)
@pytest.mark.parametrize("clock", ["auto", "none"])
def test_a_go_program_shows_its_goroutines_waits(tracer, toolchain, clock):
    program = toolchain.build("""package main
        import ("runtime"; "time")
        func main() { runtime.Gosched(); time.Sleep(20 * time.Millisecond) }""")
    said = tracer.run("record", "--clock", clock, "--no-event", "-E", "linux:schedule", program)
    assert said.checked().stderr.count("waits are shown instead") == (clock == "none")

    def reasons(*options):
        return {wait["reason"] for wait in tracer.dump(*options).events["wait"]
                if wait["goid"] == 1}
    assert {"sleep", "preempted"} <= reasons()
    assert {"sleep", "preempted"} & reasons("--no-sched-preempt") == {"sleep"}


def test_they_need_no_more_locked_memory_than_every_user_has():
    """The user may open perf events, and is one whose memory no other test locks."""
    program = GCC.build(PROGRAM)
    user = as_user(61020, "--inh-caps=+sys_admin", "--ambient-caps=+sys_admin")
    with public_copy(program) as folder:
        said = process.run(["prlimit", "--memlock=0", *user, folder / "tracer", "-E",
                            "linux:schedule", folder / program.name], folder).checked()
    assert SLEEP in said.stdout


def test_it_is_said_where_they_cannot_be_recorded(tracer):
    def refused(*words):
        return process.run([GCC.program("confine", pg=False), REFUSE, PERF_EVENT_OPEN, TRACER,
                            *words], tracer.folder).checked().stderr
    assert "perf_event_paranoid" in refused("record", "-E", "linux:schedule", GCC.build(PROGRAM))
    assert "perf_event_paranoid" in refused("--list-event")
    assert not refused("record", GCC.build(PROGRAM))
    assert "--clock none" in tracer.run("record", "--clock", "none", "-E", "linux:schedule",
                                        GCC.build(PROGRAM)).checked().stderr


@pytest.mark.parametrize("words", [[], ["record"], ["live"]])
def test_every_event_that_is_listed_is_taken(tracer, words):
    listed = tracer.run(*words, "--list-event", *([GCC.build(PROGRAM)] if words else [])).checked()
    names = [line.split()[1] for line in listed.stdout.splitlines()]
    assert "linux:schedule" in names and not listed.stderr and not tracer.data.exists()
    tracer.record("-E", ";".join(names), GCC.build(PROGRAM))


@pytest.mark.parametrize("event", ["linux:sched", "sched:sched_switch@kernel", "app:request", "(",
                                   ""])
def test_other_events_are_refused_by_name(tracer, event):
    said = tracer.run("record", "-E", f"linux:schedule;{event}" if event else "",
                      GCC.build(PROGRAM)).checked(1)
    assert f"'{event}' matches no event" in said.stderr and not tracer.data.exists()
