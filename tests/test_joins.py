"""--tree and slow go from a request on into its own handler, or say why they cannot."""
import os
import re
import signal

import pytest

from harness.process import start, wait_until
from harness.service import Code, has_held_threads
from harness.toolchains import GCCGO, GO_NEW, GO_OLD, OTHER_GC_TOOLCHAINS

REQUESTS = 120
on_gc = pytest.mark.parametrize("toolchain", [GO_OLD, GO_NEW], ids=str)


def address(network):
    return "127.0.0.1:0" if network == "tcp" else "relay.socket"


def requests(tracer, *options):
    """The text of each request's tree, by its id."""
    tree = tracer.output("replay", "--tree", "-F", "main.ask", "-f", "none", *options)
    parts = re.split(r"^main\.ask\((\d+)", tree, flags=re.M)
    return dict(zip(map(int, parts[1::2]), parts[2::2]))


def work_in(tree):
    return [*map(int, re.findall(r"main\.work\((\d+)\)", tree))]


def check_joined(tracer):
    trees = requests(tracer)
    assert {id: work_in(tree) for id, tree in trees.items()} == {id: [id] for id in range(REQUESTS)}
    assert all(re.search(r"-> \S+, process relay$", tree, re.M) for tree in trees.values())
    assert re.search(r"Cause: .* in main\.stall\(\)",
                     tracer.output("slow", "main.ask", "--where", "id == 42"))


@pytest.mark.parametrize("protocol, network", [
    ("http", "tcp"), ("http", "unix"), ("https", "tcp"), ("lines", "tcp"), ("lines", "unix")])
@on_gc
def test_each_request_holds_its_own_handler(tracer, toolchain, protocol, network):
    tracer.output("record", "-a", toolchain.program("relay"), "both", protocol, network,
                  address(network))
    check_joined(tracer)


@pytest.mark.long
@pytest.mark.parametrize("toolchain", OTHER_GC_TOOLCHAINS[3:], ids=str)
def test_in_every_version_of_go(tracer, toolchain):
    test_each_request_holds_its_own_handler(tracer, toolchain, "http", "tcp")


def test_with_the_library_traced_too(tracer):
    tracer.output("record", "-A", "main.ask;main.work", "-P", ".", GO_NEW.program("relay"), "both",
                  "http", "tcp", address("tcp"))
    check_joined(tracer)


@pytest.mark.parametrize("protocol", ["shared", "h2"])
@on_gc
def test_a_shared_connection_is_not_followed(tracer, toolchain, protocol):
    tracer.output("record", "-a", toolchain.program("relay"), "both", protocol, "tcp",
                  address("tcp"))
    trees = requests(tracer)
    assert len(trees) == REQUESTS
    assert all(work_in(tree) in ([], [id]) for id, tree in trees.items())
    assert sum("not followed, since" in tree for tree in trees.values()) > REQUESTS / 2
    explained = tracer.output("slow", "main.ask", "--where", "id == 42")
    assert not re.search(r"main\.work\((?!42)", explained)


@pytest.mark.parametrize("protocol, network", [("http", "tcp"), ("lines", "tcp"), ("http", "unix")])
def test_two_attached_processes_make_one_trace(tracer, protocol, network):
    relay = GO_NEW.program("relay")
    with start([relay, "serve", protocol, network, address(network)], tracer.folder) as server, \
            start([relay, "ask", protocol, network, server.read_line()], tracer.folder) as client:
        def ask_all():
            client.write_line()
            assert client.read_line() == "done"

        client.read_line()
        ask_all()  # so that connections are older than the trace
        codes = [Code(client.pid), Code(server.pid)]
        with tracer.start("record", "-a", "-p", f"{client.pid},{server.pid}") as recorder:
            for code in codes:
                code.wait_for_patches(recorder)
                wait_until(lambda code=code: not has_held_threads(code.pid), "the pause to end")
            ask_all()
            os.kill(recorder.pid, signal.SIGINT)
            recorder.finish().checked()
        ask_all()
        assert not any(code.is_patched() for code in codes)
    check_joined(tracer)


def test_a_wait_names_its_peer_outside_the_trace(tracer):
    relay = GO_NEW.program("relay")
    with start([relay, "serve", "lines", "tcp", address("tcp")]) as server:
        peer = server.read_line()
        tracer.run("record", "-a", relay, "ask", "lines", "tcp", peer, stdin="\n").checked()
    slow = requests(tracer, "--where", "id == 42")
    assert [*slow] == [42] and f"IO wait for {peer}" in slow[42] and f"-> {peer}\n" in slow[42]
    assert {wait.get("peer") for wait in tracer.dump().events["wait"]} == {peer, None}


def test_graph_nests_the_handler(tracer):
    tracer.output("record", GO_NEW.program("relay"), "both", "http", "tcp", address("tcp"))
    graph = tracer.output("graph", "--tree", "main.ask")
    assert re.search(rf"\({REQUESTS}\) -> 127.*\({REQUESTS}\) main\.work\n.*\(1\) main\.stall",
                     graph, re.S)
    overview = tracer.output("graph", "--top", 12)
    assert len(re.findall(r" : .*\(\d+\) ", overview)) <= 13 and "main.main" in overview


STARTERS = """package main
import ("sync"; "time")
var group sync.WaitGroup
func fetch(id int) { defer group.Done(); if id < 10 { group.Add(1); go fetch(id + 10) } }
func fired(id int) { defer group.Done() }
func handle(id int) {
    defer group.Wait()
    group.Add(2)
    go fetch(id)
    time.AfterFunc(time.Millisecond, func() { fired(id) })
}
func main() { for id := 1; id <= 3; id++ { handle(id) } }
"""


@pytest.mark.parametrize("toolchain", [GCCGO, GO_OLD, GO_NEW, *(
    pytest.param(other, marks=pytest.mark.long) for other in OTHER_GC_TOOLCHAINS)], ids=str)
def test_where_follows_goroutines_and_timers(tracer, toolchain):
    tracer.output("record", "-a", toolchain.build(STARTERS))
    selection = ("-F", "main.handle", "--where", "id == 2", "--no-libcall")
    expected = {"handle(2)", "fetch(2)", "fetch(12)", *["fired(2)"] * (toolchain is not GCCGO)}
    for option in ("--follow", "--tree"):
        text = tracer.output("replay", *selection, option, "-f", "none")
        assert set(re.findall(r"main\.(\w+\(\d+\))", text)) == expected
    indents = {call: len(indent) for indent, call in
               re.findall(r"^( *)(?:go )?main\.(\w+\(\d+\))", text, re.M)}
    assert 0 == indents["handle(2)"] < indents["fetch(2)"] < indents["fetch(12)"]
    assert "started by a timer" in tracer.output("goroutines")


@pytest.mark.parametrize("words, advice", [
    ("replay --tree --flat", "leave out"), ("graph --top 0", "--top"), ("graph --top x", "--top"),
    ("record -p 4194304,x", "-p"), ("record -p 4194304,4194305 --budget 5%", "--budget")])
def test_refusals(tracer, words, advice):
    tracer.output("record", GO_NEW.build(STARTERS))
    assert advice in tracer.run(*words.split()).refusal()


def test_sockets_can_be_left_out(tracer):
    trace = tracer.record("--no-sockets", GO_NEW.program("relay"), "both", "lines", "tcp",
                          address("tcp"))
    assert any(wait["reason"] == "IO wait" for wait in trace.events["wait"])
    assert not any("peer" in wait for wait in trace.events["wait"])
    assert "->" not in tracer.output("replay", "--tree")


def test_many_timers_keep_their_origins(tracer):
    tracer.output("record", "-a", "--no-libcall", GO_NEW.build("""package main
        import ("sync"; "time")
        var group sync.WaitGroup
        func work(id int) { defer group.Done() }
        func ask(id int) { time.AfterFunc(200*time.Millisecond, func() { work(id) }) }
        func again(left int) {
            if left == 0 { group.Done() } else { time.AfterFunc(0, func() { again(left - 1) }) }
        }
        func main() {
            group.Add(20001)
            for id := 0; id < 20000; id++ { ask(id) }
            again(500)
            group.Wait()
        }""", "-gcflags=-l"))
    trees = requests(tracer)
    assert len(trees) == 20000 and all(work_in(tree) == [id] for id, tree in trees.items())
    for view in ("replay", "graph"):
        assert max(map(len, tracer.output(view, "--tree", "-F", "main.again").splitlines())) < 400


ONE_WAY = """package main
import ("bufio"; "fmt"; "net"; "os")
func work(id int) {}
func unrelated() {}
func ask(id int, peer net.Conn, lines *bufio.Scanner) {
    if fmt.Fprintln(peer, id); lines != nil { lines.Scan() }
}
func main() {
    listener, _ := net.Listen("tcp", "127.0.0.1:0")
    dialed, _ := net.Dial("tcp", listener.Addr().String())
    accepted, _ := listener.Accept()
    if os.Args[1] == "notice" {
        go ask(1, dialed, nil)
        bufio.NewScanner(accepted).Scan()
        work(1)
        accepted.Close()
        unrelated()
        return
    }
    go func() {
        for lines := bufio.NewScanner(dialed); lines.Scan(); { work(1); fmt.Fprintln(dialed) }
    }()
    lines := bufio.NewScanner(accepted)
    for id := 0; id < 3; id++ { ask(id, accepted, lines); unrelated() }
}"""


def test_work_that_is_not_for_the_request_stays_out(tracer):
    program = GO_NEW.build(ONE_WAY, "-gcflags=-l")
    tracer.output("record", "-a", program, "notice")
    (tree,) = requests(tracer).values()
    assert work_in(tree) == [1] and "unrelated" not in tree
    tracer.output("record", "-a", program, "jobs")
    tree = tracer.output("replay", "--tree", "-F", "main.main.func1")
    assert "not known which end" in tree and "unrelated" not in tree


def test_a_trace_without_sockets_says_so(tracer):
    tracer.output("record", GCCGO.program("relay"), "both", "lines", "tcp", address("tcp"))
    assert "no request is joined" in tracer.run("replay", "--tree").checked().stderr
