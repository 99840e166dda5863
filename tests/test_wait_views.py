"""Events, goroutines, latency and slow, on traces whose every time is known."""
import json
import re

import pytest

from harness.paths import WORKLOADS
from harness.scripted import MS, START, US, Script
from harness.toolchains import GCC

LOCK = 0xc000010000


def pipeline():
    script = Script("gc")
    main = script.task("main.main")
    with main.inside("main.main"):
        producer = script.task("main.produce", main)
        with producer.inside("main.produce"):
            producer.work(12_300 * US)
            main.wait("chan receive", producer, on=LOCK, runnable=200 * US, line=12)
            producer.work(US)
        producer.finish()
        main.work(MS)
        main.add("pause", 30 * US, "GC mark termination")
        main.wait("sleep", 2 * MS, "timer")
    main.finish()
    return script


def test_replay_shows_events_in_place(tracer):
    pipeline().write(tracer.data)
    assert tracer.output("replay") == """\
# DURATION    GOID     FUNCTION
            [     1] | main.main() {
            [     1] |   /* go: started goroutine 2 */
  12.301 ms [     2] | main.produce();
  12.500 ms [     1] |   /* 12.3 ms chan receive, woken by goroutine 2 in main.produce, \
then 200 us runnable */
  30.000 us [     1] |   /* 30.0 us stop-the-world pause: GC mark termination */
   2.000 ms [     1] |   /* 2.00 ms sleep, woken by a timer */
  15.500 ms [     1] | } /* main.main */
"""
    assert "chan receive at prog.go:12, woken" in tracer.output("replay", "--srcline")
    assert "woken" not in tracer.output("replay", "--no-event")


def test_replay_leaves_out_the_runtime_and_waits_outside_calls(tracer):
    script = Script("gc")
    main = script.task()
    main.wait("starting", 0, runnable=US)
    with main.inside("main.main"):
        script.task(parent=main, system=True).wait("GC sweep wait", US)
    script.write(tracer.data)
    assert [len(re.findall("start|sweep", tracer.output("replay", *options)))
            for options in ([], ["--event-full"], ["--show-runtime"])] == [0, 1, 3]


def test_dump_has_creations_and_waits(tracer):
    pipeline().write(tracer.data)
    events = tracer.dump().events
    assert events["create"][0].items() >= {
        "pid": 4711, "goid": 2, "parent_goid": 1, "time": START, "runs": "main.produce"}.items()
    assert events["wait"][0].items() >= {
        "pid": 4711, "goid": 1, "start": START, "end": START + 12_500 * US, "runnable": 200 * US,
        "reason": "chan receive", "woken_by": 2, "object": hex(LOCK), "line": 12}.items()
    assert events["wait"][1]["woken_by"] == "timer"
    assert events["pause"][0]["end"] - events["pause"][0]["start"] == 30 * US


def test_report_ranks_go_by_running_time(tracer):
    pipeline().write(tracer.data)
    heading, _, first, second = tracer.output("report").splitlines()
    assert heading.split()[5:] == "Running Waiting Runnable p50 p99 Max Function".split()
    assert first.endswith("main.produce") and second.endswith("main.main")
    main = json.loads(tracer.output("report", "--json").splitlines()[1])
    assert (main["running"], main["waiting"], main["runnable"]) == (MS, 14_300 * US, 200 * US)


def test_goroutines_groups_by_start_function_and_reports_leaks(tracer):
    script = Script("gc")
    main = script.task("main.main")
    script.task("runtime.bgsweep", main, system=True)
    parent = main
    for _ in range(3):
        parent = script.task("main.relay", parent)
        leaked = script.task("main.leak", parent)
        leaked.enter("main.leak")
        leaked.enter("main.take")
        leaked.wait("chan receive", 9 * MS, on=LOCK, line=40, unfinished=True)
    for relay in script.tasks[2::2]:
        relay.call("main.relay", 2 * MS)
        relay.finish()
    main.call("main.main", 9 * MS)
    main.finish()
    script.write(tracer.data)
    assert tracer.output("goroutines") == """\
#  COUNT   ALIVE    LIFE AVG    LIFE MAX     RUNNING     WAITING    RUNNABLE   START FUNCTION
       1       0    9.000 ms    9.000 ms    9.000 ms    0.000 us    0.000 us : \
main.main (goroutine 1)
       3       0    2.000 ms    2.000 ms    6.000 ms    0.000 us    0.000 us :  +-main.relay
       3       3    9.000 ms    9.000 ms    0.000 us   27.000 ms    0.000 us :     +-main.leak

# Alive at the end: 3

3 goroutines in main.leak: 4, 6, 8
  waiting: chan receive on 0xc000010000 at prog.go:40 in main.site, for 9.00 ms to 9.00 ms
  [1] main.take
  [0] main.leak
"""
    assert "runtime.bgsweep" in tracer.output("goroutines", "--show-runtime")
    assert "[     4] :     +-main.leak" in tracer.output("graph", "--task")


def test_goroutines_counts_states_within_the_range(tracer):
    script = Script("gc")
    main = script.task("main.main")
    main.enter("main.main")
    main.wait("sleep", 10 * MS, "timer")
    main.work(10 * MS)
    main.wait("select", 80 * MS, unfinished=True)
    script.write(tracer.data)
    text = tracer.output("goroutines", "-r", "7ms~12ms")
    assert re.findall(r"([\d.]+) [mu]s", text)[:4] == ["100.000", "100.000", "2.000", "3.000"]
    assert "running, or ready" not in text


def test_children_that_exited_are_not_alive(tracer):
    tracer.output("record", GCC.build(WORKLOADS / "fork.c"))
    assert tracer.output("goroutines").endswith("# Alive at the end: 0\n")


def test_a_process_is_gone_if_it_ended_before_the_trace(tracer):
    script = Script()
    thread = script.task()
    thread.enter("main")
    thread.work(MS)
    for pid, life in ((20, US), (30, MS)):
        script.add("process", pid, 0, START, "/bin/prog")
        number = pid // 10
        script.add("task", 0, number, pid, 0, START, 0, 0, 0, 0, False)
        script.add("enter", number, START, script.function("main"), 0)
        script.add("end", number, START + life, False)
    script.write(tracer.data)
    assert re.findall(r"thread in main: (\d+)", tracer.output("goroutines")) == ["4711", "30"]


def test_latency_leaves_out_calls_of_unknown_duration(tracer):
    script = Script("gc")
    first, second = script.task(), script.task()
    for _ in range(199):
        first.call("main.handle", 3 * US)
    second.call("main.handle", 9 * US)
    second.enter("main.handle")
    script.write(tracer.data)
    assert tracer.output("latency", "main.handle") == """\
main.handle: 200 calls, and 1 whose start or end was not seen
  avg 3.03 us, min 3.00 us, p50 3.00 us, p90 3.00 us, p99 3.00 us, p99.9 9.00 us, max 9.00 us
        FROM       BELOW       CALLS
    2.048 us    4.096 us         199 |########################################|
    4.096 us    8.192 us           0 |                                        |
    8.192 us   16.384 us           1 |#                                       |
"""
    assert re.findall(r"in goroutine (\d): (\d+)",
                      tracer.output("latency", "main.h.*", "--by-goroutine")) == [
        ("1", "199"), ("2", "1")]


def queue(waiters, on=LOCK):
    """main.compact holds a lock for 50 ms. The first to queue for it gets it last."""
    script = Script("gc")
    holder = script.task()
    tasks = [script.task() for _ in range(waiters)]
    for place, task in enumerate(tasks):
        for _ in range(5):
            with task.inside("main.handle"):
                task.call("main.get", 10 * US)
        task.work(place * MS)
        task.enter("main.handle")
        task.enter("main.get")
    holder.enter("main.compact")
    holder.wait("sleep", 50 * MS, "timer", line=60)
    holder.work(US)
    for task in reversed(tasks):
        task.wait("sync.Mutex.Lock", holder, on=on, line=41)
        task.work(10 * US)
        holder = task
    for task in script.tasks:
        while task.stack:
            task.leave()
        task.finish()
    return script


def test_slow_names_the_holder_and_not_the_last_waker(tracer):
    queue(2).write(tracer.data)
    assert tracer.output("slow", "main.handle", "-n", "1").split("\n", 2)[2] == """\
#1: 50.0 ms in goroutine 2, 50.0 us into the trace
        TIME     TYPICAL   DIFFERENCE
   49.971 ms   10.000 us   +49.961 ms : main.handle()
   49.971 ms   10.000 us   +49.961 ms :  +-main.get()
   49.961 ms           -   +49.961 ms :     +-/* waiting: sync.Mutex.Lock at prog.go:41 */

  It waited 50.0 ms: sync.Mutex.Lock at prog.go:41
    woken by goroutine 3, which spent 49.0 ms waiting: sync.Mutex.Lock at prog.go:41
        in main.get()
        from main.handle()
    in the queue behind goroutine 1, which spent 50.0 ms waiting: sleep at prog.go:60, \
woken by a timer
        in main.compact()

  Cause: 50.0 ms (100%) in main.compact(), goroutine 1, waiting: sleep at prog.go:60, \
woken by a timer
"""


def test_slow_shortens_a_long_queue_and_sees_past_filters(tracer):
    queue(40).write(tracer.data)
    text = tracer.output("slow", "main.handle", "-n", "1", "--goid", "2", "-F", "main.handle")
    assert "... through 36 more ..." in text
    assert re.search(r"Cause: .* \(99%\) in main.compact\(\), goroutine 1,", text)


def test_slow_follows_wakers_where_the_object_is_unknown(tracer):
    queue(3, on=0).write(tracer.data)
    text = tracer.output("slow", "main.handle", "-n", "1")
    assert re.findall(r"woken by goroutine (\d)", text) == ["3", "4", "1"]
    assert re.search(r"Cause: .* in main.compact\(\)", text)


def test_selects_that_share_a_channel_are_no_queue(tracer):
    script = Script("gc")
    client, server, other_client, other_server = (script.task() for _ in range(4))
    other_server.call("main.unrelated", 9 * MS)
    other_client.wait("select", other_server, on=LOCK)
    with client.inside("main.ask"):
        server.call("main.answer", 10 * MS)
        client.wait("select", server, on=LOCK)
    script.write(tracer.data)
    assert "Cause: 10.0 ms (100%) in main.answer()" in tracer.output("slow", "main.ask")


def test_slow_follows_a_waker_to_its_starter(tracer):
    script = Script("gc")
    client, server = script.task(), script.task()
    with client.inside("main.ask"), server.inside("main.serve"):
        server.call("main.parse", 20 * MS)
        helper = script.task("main.reply", server)
        with helper.inside("main.reply"):
            helper.work(MS)
            client.wait("select", helper)
    script.write(tracer.data)
    text = tracer.output("slow", "main.ask")
    assert "started by goroutine 2, which spent 20.0 ms running" in text
    assert "Cause: 20.0 ms (95%) in main.parse(), goroutine 2, running" in text


def test_slow_names_who_had_the_cpu(tracer):
    script = Script("gc")
    starved, hog, parked = script.task(), script.task(), script.task()
    with starved.inside("main.handle"):
        starved.wait("preempted", 0, runnable=30 * MS)
    hog.call("main.spin", 40 * MS)
    with parked.inside("main.idle"):
        parked.wait("sleep", 90 * MS, "timer")
    script.write(tracer.data)
    assert tracer.output("slow", "main.handle").endswith(
        "runnable, waiting for a CPU\n  Meanwhile 1 other ran, for 30.0 ms\n"
        "        in main.spin()\n")


def test_slow_ends_on_tasks_that_claim_to_wake_each_other(tracer):
    script = Script("gc")
    first, second = script.task(), script.task()
    with first.inside("main.ping"), second.inside("main.pong"):
        for task, waker in ((first, second), (second, first)):
            task.work(MS)
            task.add("wait", MS, 0, LOCK, "select", 0, 1, waker.id, 0, False)
    script.write(tracer.data)
    assert "Cause: 1.00 ms (100%) in main.pong()" in tracer.output("slow", "main.ping")


@pytest.mark.parametrize("helpers", [10, 300])
def test_slow_adds_up_the_work_of_any_number_of_helpers(tracer, helpers):
    script = Script("gc")
    main = script.task()
    with main.inside("main.main"):
        for _ in range(helpers):
            helper = script.task("main.help", main)
            with helper.inside("main.help"):
                helper.call("main.grind", 9 * US)
                helper.work(US)
                main.wait("chan receive", helper)
                helper.call("main.tidy", 50 * US)
            helper.finish()
    script.write(tracer.data)
    assert f"(90%) in main.grind() [{helpers} calls]" in tracer.output("slow", "main.main")
