"""A trace tells which filters it was recorded with."""
import re

import pytest

from harness.paths import PROGRAMS
from harness.toolchains import GCC

NEST = PROGRAMS / "c/nest.c"
NOTE = "tracer: the trace was filtered when recorded: "


@pytest.mark.parametrize("given, told", [
    ("", None),
    ("-T inner@color=red --follow", None),
    ("-F outer -N leaf@nest -C inner -H getppid -D 3 -t 1500us -Z 8 --follow", ...),
    ("-L nest.c -L other.c@hide --trace off --no-libcall --no-event --no-sched", ...),
    ("-T outer@filter,depth=2,time=1s,size=4,trace_on -T leaf@trace,finish", ...),
    ("--time-filter=0.5ms --filter outer;inner", "-F outer -F inner -t 500us"),
])
def test_info_shows_the_filter(tracer, given, told):
    (tracer.folder / "options").write_text(given)
    tracer.output("record", "--opt-file", "options", GCC.build(NEST))
    shown = re.search(r"^# filter +: (.*)", tracer.output("info"), re.M)
    assert (shown and shown[1]) == (given if told is ... else told)


def test_views_tell_it_on_standard_error(tracer):
    tracer.output("record", "-D", 1, GCC.build(NEST))
    for command in ("replay", "report", "graph", "goroutines", "dump"):
        result = tracer.run(command).checked()
        assert result.stderr == NOTE + "-D 1\n" and "filtered" not in result.stdout


def test_live_tells_it_only_where_nothing_is_left(tracer):
    assert NOTE not in tracer.run("-D", 1, GCC.build(NEST)).checked().stderr
    assert NOTE + "--trace off" in tracer.run("--trace", "off", GCC.build(NEST)).checked().stderr
