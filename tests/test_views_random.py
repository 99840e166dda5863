"""Every view on seeded random traces: they agree with each other, and nonsense harms none."""
import collections
import json
import random
import re

import pytest

from harness.scripted import EXITS, ORIGINS, Script

VIEWS = ["replay --srcline", "replay --flat", "replay --by-goroutine -f all --column-view",
         "report -f all", "report --task", "report --diff tracer.data --diff-policy full", "graph",
         "graph ^f", "graph --task", "info", "info --task", "dump", "dump --json --srcline",
         "goroutines --srcline", "latency ^f --by-goroutine", "slow ^f -n 20",
         "goroutines -r 1us~1ms", "report -C f1 -r 1us~", "html", "dump --chrome",
         "dump --perfetto", "dump --pprof", "dump --otlp", "dump --csv", "dump --flame-graph",
         "dump --graphviz", "dump --mermaid", "replay --tree", "replay --tree -F f1",
         "graph --tree", "graph --top 5", "report --errors", "replay --diff tracer.data",
         "replay --diff other", "dump --csv --origin"]


def add_nonsense(chance, task):
    def time():
        return chance.choice([chance.getrandbits(chance.choice([8, 20, 64])), task.now - 1])

    def number():
        return chance.choice([chance.randrange(9), 2**32 - 1])

    task.add("wait", time(), time(), number(), "semacquire", number(), chance.randrange(5),
             number(), number(), chance.randrange(2))
    task.add("create", number())
    task.add("allocation", time(), time())
    task.add("assist", time())
    for _ in range(3):
        socket, kind = chance.randrange(1, 7), chance.choice(["", "unix:"])
        task.add("transfer", chance.choice([0, 0, 1, 2, 3, 3]), chance.randrange(3), socket,
                 f"{kind}{socket}", f"{kind}{socket ^ 1}", chance.choice([0, 0, number()]), time(),
                 number(), chance.randrange(3))


def random_script(chance, nonsense):
    """With `nonsense`, waits overlap and name tasks, functions and lines that do not exist."""
    script = Script(chance.choice(["c", "gc"]))
    script.task().call("f0", 1)
    for fact in ("sockets", "allocations", "values") * nonsense:
        script.add("fact", fact, "yes")
    for _ in range(400):
        task, other = chance.choice(script.tasks), chance.choice(script.tasks)
        task.work(chance.randrange(10 ** chance.randrange(1, 7)))
        action = chance.randrange(20)
        if action < 8:
            task.enter(f"f{chance.randrange(5)}", chance.choice(ORIGINS) if nonsense else "entered")
        elif action < 15 and task.stack:
            task.leave(chance.choice(EXITS) if nonsense else "return")
        elif action == 15:
            script.task(chance.choice(["", "f0", "f1"]), task,
                        timer_set=nonsense * chance.choice([0, 1, task.now - 1, 2**63]))
        elif nonsense:
            add_nonsense(chance, task)
        elif other.now > task.now:
            task.wait("semacquire", other, on=chance.randrange(3), runnable=chance.randrange(1000))
    return script


@pytest.mark.parametrize("seed", range(4))
def test_views_agree(tracer, seed):
    random_script(random.Random(seed), nonsense=False).write(tracer.data)
    calls, totals = collections.Counter(), collections.Counter()
    for call in tracer.dump().calls:
        calls[call.name] += 1
        if call.name not in (caller.name for caller in call.ancestors()):
            totals[call.name] += call.end - call.start
    report = [json.loads(line) for line in tracer.output("report", "--json").splitlines()]
    report = [row for row in report if row["name"] != "semacquire"]
    assert {row["name"]: row["calls"] for row in report} == calls
    assert {row["name"]: row["total"] for row in report} == totals
    for row in report:
        assert row["running"] + row["waiting"] + row["runnable"] == row["total"]
    assert collections.Counter(re.findall(r"(f\d)\(\)", tracer.output("replay"))) == calls
    assert collections.Counter(re.findall(r"(f\d)\(\)", tracer.output("replay", "--tree"))) == calls
    assert "do not differ" in tracer.output("replay", "--diff", "tracer.data")
    coloured = tracer.output("replay", "--color=yes")
    assert re.sub(r"\x1b\[\d+m", "", coloured) == tracer.output("replay")
    for graph in (tracer.output("graph"), tracer.output("graph", "--tree")):
        in_graph = collections.Counter()
        for count, name in re.findall(r"\((\d+)\) (?:go |start )?(f\d)", graph):
            in_graph[name] += int(count)
        assert in_graph == calls
    shares = re.findall(r"Cause: .*? \((\d+)%\)", tracer.output("slow", "^f", "-n", "20"))
    assert len(shares) == 20 and all(0 < int(share) <= 100 for share in shares)


def test_nonsense_and_damage_harm_no_view(tracer, size):
    random_script(random.Random(-1), nonsense=True).write(tracer.folder / "other")
    for seed in range(size(6, 100)):
        chance = random.Random(seed)
        random_script(chance, nonsense=True).write(tracer.data)
        file = max(tracer.data.iterdir(), key=lambda file: file.stat().st_size)
        if seed % 2:
            file.write_bytes(file.read_bytes()[:chance.randrange(file.stat().st_size)])
        for view in VIEWS:
            result = tracer.run(*view.split())
            assert (result.status == 0 and (result.stderr or not seed % 2)) or result.refusal()
