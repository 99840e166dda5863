"""Rows for attaching to a running service."""
import functools
import os
import signal
import statistics
import time
from typing import Optional

from benchmark.bench import OWN_PROGRAMS, Bench
from benchmark.table import Figure, Rows, Target
from harness.process import start
from harness.real_programs import caddy_serving, requests_per_second
from harness.service import Code
from harness.toolchains import GO_NEW

rows = Rows()
FUNCTIONS = 1000


def watcher_source() -> str:
    """programs/watcher.go, with the functions that it calls."""
    functions = [f"//go:noinline\nfunc f{n}(n int) int {{ return step(n) + {n} }}\n"
                 for n in range(FUNCTIONS)]
    table = ", ".join(f"f{n}" for n in range(FUNCTIONS))
    return "\n".join([(OWN_PROGRAMS / "watcher.go").read_text(), *functions,
                      f"var functions = []func(int) int{{{table}}}\n"])


@rows.add("ms", Target(20))
def attach_pause(bench: Bench) -> Figure:
    """longest pause that a process sees in an attach and detach, 1,000 functions; median"""
    with start([GO_NEW.build(watcher_source())]) as watcher:
        def longest_pause() -> float:
            watcher.write_line()
            return int(watcher.read_line()) / 1e6

        pauses = []
        for _ in range(bench.size(9, 1)):
            longest_pause()
            bench.tracer.output("record", "-p", watcher.pid, "--duration", "50ms")
            pauses.append(longest_pause())
    assert f"main.f{FUNCTIONS - 1}" in bench.tracer.call_counts(), "nothing was traced"
    return Figure(statistics.median(pauses))


@functools.cache
def caddy_throughput(bench: Bench, *options: str) -> tuple[float, float, float]:
    """Before, during and after an attach, on a new server each round; the best of each."""
    rounds = []
    seconds = bench.size(3, 1)
    for _ in range(bench.size(3, 1)):
        with caddy_serving(bench.folder) as (server, port):
            code = Code(server.pid)
            requests_per_second(port, 1)
            before = requests_per_second(port, seconds)
            with bench.tracer.start("record", "-p", server.pid, *options) as recorder:
                code.wait_for_patches(recorder)
                requests_per_second(port, bench.size(2, 1))  # for the budget to settle
                during = requests_per_second(port, seconds)
                os.kill(recorder.pid, signal.SIGINT)
                recorder.finish().checked()
            rounds.append((before, during, requests_per_second(port, seconds)))
    before, during, after = (max(rates) for rates in zip(*rounds))
    return before, during, after


@rows.add("/s", Target(0.9, of_ratio=True, is_least=True))
def caddy_budget(bench: Bench) -> Figure:
    """requests that caddy serves on loopback, its own module traced with --budget 5%"""
    before, during, _ = caddy_throughput(bench, "--budget", "5%")
    return Figure(during, "untraced", before)


@rows.add("/s", Target(0.97, of_ratio=True, is_least=True))
def caddy_detached(bench: Bench) -> Figure:
    """requests that caddy serves after the detach; the target is the noise"""
    before, _, after = caddy_throughput(bench, "--budget", "5%")
    return Figure(after, "untraced", before)


def caddy_in_turns(bench: Bench, first: Optional[list[str]], second: list[str]) -> list[float]:
    """Mean rates over many short rounds, since the machine's speed drifts. None is untraced."""
    def rate(options: Optional[list[str]]) -> float:
        if options is None:
            return requests_per_second(port, 1)
        with bench.tracer.start("record", "-p", server.pid, *options) as recorder:
            code.wait_for_patches(recorder)
            time.sleep(0.3)  # for the recorder to list the program's functions
            served = requests_per_second(port, 1)
            os.kill(recorder.pid, signal.SIGINT)
            recorder.finish().checked()
        return served

    with caddy_serving(bench.folder) as (server, port):
        code = Code(server.pid)
        rate(None)
        rounds = [(rate(first), rate(second)) for _ in range(bench.size(25, 1))]
    return [statistics.mean(rates) for rates in zip(*rounds)]


def sampled(bench: Bench, *options: str) -> Figure:
    untraced, traced = caddy_in_turns(bench, None, [
        "-P", ".", "-F", "caddyhttp.(*Server).ServeHTTP", "--sample", "1/100", "--follow",
        *options])
    assert "damaged" not in bench.tracer.run("report").stderr
    assert any("templates." in name for name in bench.tracer.call_counts()), "nothing was traced"
    return Figure(traced, "untraced", untraced)


@rows.add("/s", Target(0.85, of_ratio=True, is_least=True))
def caddy_sampled(bench: Bench) -> Figure:
    """requests that caddy serves with -P . and 1 request in 100 traced whole"""
    return sampled(bench)


@rows.add("/s")
def caddy_calls_only(bench: Bench) -> Figure:
    """the same with --no-event and --no-samples"""
    return sampled(bench, "--no-event", "--no-samples")


@rows.add("/s", Target(0.95, of_ratio=True, is_least=True))
def caddy_joins(bench: Bench) -> Figure:
    """requests that caddy serves with its own module traced, and its sockets watched"""
    without, watched = caddy_in_turns(bench, ["--no-sockets"], [])
    assert "IO wait for 127" in bench.tracer.output("replay", "--event-full", "-D", 1)
    return Figure(watched, "--no-sockets", without)
