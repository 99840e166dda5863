"""The same command lines through Debian's uftrace and through tracer, which must print the same.

Times and ids are left out. A line may name differences: each must be needed for that line, and be
a row of doc/uftrace.md.
"""
import re

import pytest

from harness.paths import ROOT
from harness.uftrace_lines import output_of

START_UP = r"(?m)^.*\b(__monstartup|__cxa_atexit)\b.*\n"


def replacing(pattern, replacement=""):
    return lambda text: re.sub(pattern, replacement, text, flags=re.M)


def calls_in_order(text):
    return re.findall(r"\| +(\w+)\(\)", text)


def as_decimal(found):
    number = int(found[0], 0)
    bits = 32 if -2**31 <= number < 2**32 else 64
    return str(number % 2**bits)


def edge_counts(text):
    counts = {}
    for edge, calls in re.findall(r'("\w+" -> "\w+") \[xlabel = "(\d+)"\]', text):
        counts[edge] = counts.get(edge, 0) + int(calls)
    return counts


def without_repeats(text):
    """A library's function is a call through the PLT and then, within that, itself."""
    text = re.sub(r"(?m)^(.*\| +)(\w+)\(\) {\n.*\| +\2\(\);\n.*\n", r"\1\2();\n", text)
    names = calls_in_order(text)
    return [name for name, before in zip(names, ["", *names]) if not name == before == "measure"]


def calls_but(name):
    return lambda text: [call for call in calls_in_order(text) if call != name]


def finding(pattern):
    return lambda text: re.findall(pattern, text, re.M)


# By name: words of its row in doc/uftrace.md, and what hides it in the text of either tool.
DIFFERENCES = {
    "own name": ("headings name uftrace", replacing(r"\S*\b(uftrace|tracer)\b", "TOOL")),
    "switch": ("`trace_on` keeps", calls_in_order),
    "finish": ("`finish` shows", calls_but("countdown")),
    "gauge": ("its own memory", replacing(r"=\+?\d+")),
    "address": ("addresses are those of the process",
                replacing(r" *(ADDRESS|\b(0x)?1[0-9a-f]{3}\b)| {12,}(?= [|:])")),
    "first delta": ("start-up calls", replacing(r"(TIME | {11})(TIME )?\| main")),
    "graph root": ("start-up calls", finding(r"\(\d+\) \w+")),
    "range": ("`-r` adds", calls_in_order),
    "flat": ("`--flat` starts", replacing(r"\A\n")),
    "merged": ("another task's line", replacing(r"^.*\bmain\b.*\n")),
    "task events": ("`linux:task-exit`", replacing(r"^.*linux:task-.*\n")),
    "source": ("`--srcline` gives the path", replacing(r"/\S*/(?=\w+\.c:)")),
    "library": ("shows twice", without_repeats),
    "library's calls": ("calls out of a `-pg` library", replacing(r"^.*getppid.*\n")),
    "free": ("`--libname`", replacing(r"free@libc.so.6", "free")),
    "unpatched": ("`-U`", calls_but("getpid")),
    "fork": ("a forked child", replacing(r"^.*inherited.*\n|(?<=TID3 \| ) +")),
    "open": ("open at the end", replacing(r" /\* open \*/|^\w+ stopped tracing[^\0]*")),
    "size": ("`size`", replacing(r" +\d+  (free|getp?pid|malloc|usleep|measure)$", r" \1")),
    "session": ("session id", replacing(r" \(session: \w+\)")),
    "backtrace order": ("`graph` lists backtraces",
                        lambda text: sorted(re.sub(r"#\d", "", text).splitlines())),
    "task tree": ("`graph --task`", replacing(r":  \+-", ": ")),
    "raw dump": ("raw `dump`", finding(r"\[(?:entry|exit )\] \w+")),
    "chrome": ("`dump --chrome`", finding(r'"ph":"([BE])".*"name":"(\w+)"')),
    "graphviz": ("`dump --graphviz`", edge_counts),
    "info": ("`info` has",
             finding(r"^# (?:exit|exe|build|number of|pattern|kernel|hostname).*")),
    "number": ("in hexadecimal", replacing(r"(?<=[( ])(0x[0-9a-f]+|-?\d+)(?=[,);])", as_decimal)),
    "float": ("`1.500000`", replacing(r"\.?0+(?=[,);])")),
    "null": ("a null pointer", replacing(r"\bNULL\b", "0")),
    "enum": ("`e:NAME`", replacing("GREEN", "5")),
    "struct": ("`pair{...}`", replacing(r"add\(.*\)", "add(PAIR)")),
    "void pointer": ("`void *`", replacing(r"^.*use\([&A].*\n")),
    "string": ('`"text"s`', replacing('"s', '"')),
    "auto-args": ("`@auto-args`", replacing(r"\(\d\) = \d", "()")),
    "exception": ("an exception", replacing(r" /\* unwound \*/|^.*__cxa_(throw|end_catch).*\n")),
    "no room": ("every call through the PLT", replacing(r"^.*operator new.*\n")),
    "const": ("`f(int) const()`", replacing(r"const\(\)", "const")),
    "alias": ("`D2Ev`", replacing("D2Ev", "D1Ev")),
    "local class": ("a local class", replacing(r"\(char const\*, [^()]*\)(?=::)")),
    "deviation": ("`--avg-total` and", replacing(r" +(\w+ stdv|[\d.]+%)|^ +=.*")),
    "call operator": ("`operator()()`", replacing(r"operator\(\)\(\)", "operator()")),
    "notice": ("`--signal` prints", replacing(r"^uftrace: install signal.*\n")),
}
# These show only with some times, or some versions of uftrace and the compiler.
NOT_ALWAYS_SEEN = {"backtrace order", "deviation", "call operator", "no room"}

FILTERS = """
CALLS
live CALLS
record CALLS && replay
record CALLS && replay CALLS
-F inner CALLS
--filter inner -F measure CALLS
-F 'inner;release' CALLS
-F '^(in|out)' CALLS
--match glob -F '*e?' CALLS
-N inner CALLS
-F outer --notrace nap CALLS
-F inner -N outer CALLS
-H inner CALLS
--hide 'count.*' CALLS
-C leaf CALLS
-C twice --caller-filter nap CALLS
-D 2 CALLS
-F outer --depth 2 CALLS
-F main -F inner -D 2 CALLS
-F nap -t 1ms CALLS
-F nap --time-filter 1ms --no-libcall CALLS
-Z 40 CALLS
--size-filter 17 CALLS
-L measure.c CALLS
--loc-filter calls.c@hide CALLS
--no-libcall CALLS
--no-event CALLS
-F getpid@plt CALLS
-N .@plt CALLS
-F leaf@calls CALLS
-F .@libmeasure LINKED # library's calls
record CALLS && replay -F inner -D 2
record CALLS && replay -N leaf -H outer
record CALLS && replay -C getppid
record CALLS && replay -Z 40
record CALLS && replay -F nap -t 1ms
record --srcline CALLS && replay -L measure.c
record -F outer CALLS && replay -N measure
record CALLS && replay --no-libcall
record CALLS && replay -r '~900s' # range
record TASKS && replay --tid FIRST_TASK
"""

TRIGGERS = """
-T inner@filter CALLS
-T inner@notrace CALLS
-T inner@hide CALLS
-T nap@caller CALLS
-T outer@depth=2 CALLS
-T outer@filter,depth=1 CALLS
-t 900s -T nap@time=1ms,trace CALLS
-T measure@time=900s CALLS
-t 900s -T leaf@trace CALLS
-T measure@size=1000 CALLS
--disable -T countdown@trace_on CALLS # switch
--disable -T countdown@trace_on -T release@trace_off CALLS # switch
-T measure@trace_off -T release@trace_on CALLS # switch
record CALLS && replay --disable -T countdown@trace_on -T release@trace_off # switch
-T countdown@finish CALLS # finish
record CALLS && replay -T inner@filter,backtrace
record CALLS && replay -T nap@backtrace
-T inner@recover CALLS
--color=yes -f none -T inner@color=red -F inner CALLS
-T twice@arg1,retval CALLS
-T twice@auto-args CALLS # auto-args
-F nap -T nap@read=proc/statm CALLS # gauge
-F nap -T nap@read=page-fault CALLS # gauge
"""

RECORDING = """
-l LINKED # library
--force PLAIN
-P . PADDED
-P . -U leaf PADDED # unpatched
-P inner -P outer --no-libcall PADDED
--keep-pid CALLS
record --signal SIGUSR1@finish CALLS && replay # notice
record --max-stack 100 -b 1M --no-pltbind --num-thread 1 --libmcount-single CALLS && replay
record -d other --clock mono CALLS && replay --data other --no-pager --color no
--no-libcall TASKS # merged
--no-libcall --no-merge TASKS fork # fork
-F quit TASKS quit # open, task events
"""

REPLAY = """
-f none CALLS
-f tid CALLS
--output-fields duration CALLS
-f +addr CALLS # address
-f time,delta,elapsed CALLS # first delta
-f task,module CALLS
--flat -F inner CALLS # flat
--no-merge CALLS
--no-comment CALLS
--event-full -F nap CALLS # task events
--libname CALLS # free
--srcline CALLS # source
--column-view --no-merge --no-libcall TASKS
--column-view --column-offset 4 --no-merge --no-libcall TASKS
--task-newline --no-merge --no-libcall TASKS
"""

READERS = """
record CALLS && report -s func
record CALLS && report --sort call,func -f call
record CALLS && report -s func --avg-total # deviation
record CALLS && report -s func --avg-self # deviation
record CALLS && report -s func -f total,total-avg,total-min,total-max
record CALLS && report -s func -f self,self-avg,self-min,self-max
record CALLS && report -s size,func -f size # size
record CALLS && report -s total -F nap
record CALLS && report -s func -F outer -N nap
record CALLS && report -s func --no-libcall -D 3
record --srcline CALLS && report -s func --srcline # source
record --no-libcall TASKS && report --task -s func
record CALLS && record -d b -N nap CALLS && report --diff b -s func -f call # own name
record -d a CALLS && report -d a --diff a -s func --diff-policy full,percent # own name
--report -s func -F nap CALLS # own name
record CALLS && graph # graph root
record --no-libcall CALLS && graph # session
record CALLS && graph inner # session, address, backtrace order
record CALLS && graph -f total,self measure # session, address
record CALLS && graph -f addr measure # session, address
record --no-libcall CALLS && graph -f none -D 3 # session
record TASKS && graph --task # task tree
record CALLS && dump -F nap # raw dump
record CALLS && dump --chrome -F nap # chrome
record CALLS && dump --graphviz # graphviz
record CALLS && info # info
"""

VALUES = """
-A less_one@arg1 -R less_one@retval -F less_one BARE
-A wide@arg1/i64,arg2/x32,arg3/i16 -F wide BARE
-A wide@arg1/d,arg2/u32,arg3/x16 -R wide@retval/u -F wide BARE # number
--argument greet@arg1/s,arg2/c --retval greet@retval/s -F greet BARE
-A scale@fparg1,fparg2/32 -R scale@retval/f -F scale BARE # float
-A half@fparg1/80%stack+1 -R half@retval/f80 -F half BARE # float
-A use@arg1/p -R use@retval/p -F use BARE # null
-A apply@arg1/p,arg2 -F apply BARE
-A many@arg1%rsi,arg7,arg8%stack+2 -F many BARE
-A paint@arg1/e:colour -F paint VALUES # enum
-A add@arg1/t8:pair -F add BARE # struct
-A atoi@arg1/s -R atoi@retval -F atoi BARE
-A 'a.*@arg1/x,plt' -F atoi BARE
-A less_one@arg1,values -F less_one BARE
-A greet -R greet -F greet VALUES
-a VALUES # null, struct, void pointer, number, float
record -a VALUES && replay -a -F many -F apply -F paint
record --auto-args VALUES && replay --no-args
"""

CXX = """
SHAPES # exception, no room, local class, call operator
record -F compute --no-libcall SHAPES && replay --demangle full # const
record -F compute --no-libcall SHAPES && replay --demangle no # alias
-F geometry::add SHAPES
-F 'geometry::Square::.*' SHAPES # call operator
-A label@arg1/S -F label -D 1 SHAPES # string
record SHAPES && report -s func -F compute --no-libcall
"""

LINES = [line for group in (FILTERS, TRIGGERS, RECORDING, REPLAY, READERS, VALUES, CXX)
         for line in group.strip().splitlines()]


def differences_of(line):
    return [name for name in line.partition(" # ")[2].split(", ") if name]


def hidden(text, names):
    for name in names:
        text = DIFFERENCES[name][1](text)
    return text


@pytest.mark.parametrize("line", LINES)
def test_both_tools_print_the_same(tmp_path, line):
    command, names = line.partition(" # ")[0], differences_of(line)
    theirs, ours = (output_of(tool, command, tmp_path / tool) for tool in ("uftrace", "tracer"))
    theirs = re.sub(START_UP, "", theirs)
    assert hidden(ours, names) and hidden(ours, names) == hidden(theirs, names)
    for name in set(names) - NOT_ALWAYS_SEEN:
        others = [other for other in names if other != name]
        assert hidden(ours, others) != hidden(theirs, others), f"'{name}' is not needed"


def test_every_difference_is_seen_and_is_in_the_manual():
    rows = re.findall(r"(?m)^\| (.*?) \|", (ROOT / "doc/uftrace.md").read_text())
    assert set(DIFFERENCES) == {name for line in LINES for name in differences_of(line)}
    assert [words for words, _ in DIFFERENCES.values()
            if not any(words in row for row in rows)] == []
