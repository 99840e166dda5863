"""Real programs from Debian's packages, and work for them to do."""
import collections
import contextlib
import http.client
import os
import re
import shutil
import signal
import socket
from pathlib import Path
from typing import Iterator

from harness.paths import PROGRAMS, TRACER, cache_folder
from harness.process import Running, Word, in_namespaces, run, start, wait_until
from harness.toolchains import BUILD_CAPS, GCCGO, GO_OLD, Toolchain, contents
from harness.tracer import Tracer

GOFMT = Path(GO_OLD.command).with_name("gofmt")
HUGO = Path("/usr/bin/hugo")
RUNTIME = re.compile(r"^\w+ +runtime[./]|part of Go's runtime$|FIPS 140 module")
CADDYFILE = """{
    admin off
    auto_https off
}
http://127.0.0.1:%d {
    bind 127.0.0.1
    encode gzip
    templates
    file_server
}
"""


def goldmark(pg: bool = True) -> Path:
    """programs/go/markdown, built by gccgo with -pg throughout. The first build takes minutes."""
    source = PROGRAMS / "go/markdown"
    with cache_folder("goldmark" if pg else "goldmark-plain") as folder:
        program, built_from = folder / "markdown", folder / "source"
        if not built_from.exists() or built_from.read_bytes() != contents(source):
            go = GCCGO.command.replace("gccgo", "go")
            run([go, "build", *(["-gccgoflags=all=-pg"] if pg else []), "-o", program, "."], source,
                {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode", "GOROOT": None},
                BUILD_CAPS).checked()
            built_from.write_bytes(contents(source))
    return program


def goldmark_by_gc(toolchain: Toolchain, folder: Path) -> Path:
    program = folder / "markdown"
    run([toolchain.command, "build", "-o", program, "."], PROGRAMS / "go/markdown",
        {**toolchain.environment(), "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"},
        BUILD_CAPS).checked()
    return program


def unpacked(package: str, program: str) -> Path:
    """Not installed, since installing the package would start a server on the machine."""
    with cache_folder(package) as folder:
        if not (folder / "usr").exists():
            run(["apt-get", "download", package], folder, caps=BUILD_CAPS).checked()
            run(["dpkg-deb", "--extract", *folder.glob(f"{package}_*.deb"), folder]).checked()
    return folder / program


def caddy() -> Path:
    installed = shutil.which("caddy")
    return Path(installed) if installed else unpacked("caddy", "usr/bin/caddy")


def spare_port() -> int:
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return int(spare.getsockname()[1])


def write_hugo_site(folder: Path, pages: int) -> None:
    files = {
        "config.toml": 'baseURL = "/"\ntitle = "Site"\n',
        "layouts/_default/single.html": "<h1>{{ .Title }}</h1>{{ .TableOfContents }}{{ .Content }}",
        "layouts/_default/list.html": "{{ range .Pages }}<p>{{ .Title }} {{ .Summary }}{{ end }}",
    }
    for n in range(pages):
        files[f"content/page{n}.md"] = (
            f"---\ntitle: Page {n}\ndate: 2020-01-{n % 28 + 1:02}\ntags: [tag{n % 3}]\n---\n"
            f"## Heading\nSome *text* on page {n}.\n```go\nfunc f() int {{ return {n} }}\n```\n")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def fetch(port: int, path: str) -> tuple[int, bytes]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as client:
        client.request("GET", path)
        response = client.getresponse()
        return response.status, response.read()


def is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def caddy_serving(folder: Path, *launcher: Word) -> Iterator[tuple[Running, int]]:
    """Caddy, started by `launcher` if there is one, serving a template on a loopback port."""
    port = spare_port()
    (folder / "Caddyfile").write_text(CADDYFILE % port)
    (folder / "index.html").write_text('<p>{{ .Req.URL.RawQuery | upper }}</p>\n')
    homes = {name: str(folder) for name in ("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
    with start([*launcher, caddy(), "run"], folder, homes) as server:
        wait_until(lambda: is_listening(port) or server.popen.poll() is not None, "caddy")
        assert server.popen.poll() is None, server.finish()
        yield server, port
        os.kill(server.pid, signal.SIGTERM)
        server.finish().checked()


def requests_per_second(port: int, seconds: int) -> float:
    """A bounded load on the server that caddy_serving() started; every answer must be good."""
    report = run(["wrk", "--threads=1", "--connections=8", f"--duration={seconds}s",
                  "--timeout=30s", f"http://127.0.0.1:{port}/?load"]).checked().stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.findall(r"Requests/sec: *([\d.]+)", report)[0])


def check_standard_tests(tracer: Tracer, toolchain: Toolchain, package: str, options: str,
                         *build_flags: str) -> None:
    """A test may fail only if it also fails untraced, as one does with Debian's stripped go."""
    def failures(*more: str) -> set[str]:
        # In a network namespace with loopback alone, which no test can reach beyond.
        go_test = [toolchain.command, "test", "-short", "-vet=off", *build_flags, *more, package]
        result = run(in_namespaces(["--net"], '/sbin/ip link set lo up; "$@"', *go_test),
                     tracer.folder, toolchain.environment(cgo="-race" in build_flags), BUILD_CAPS)
        failed = set(re.findall(r"^--- FAIL: (\w+)", result.stdout, re.M))
        result.checked(1 if failed else 0)
        return failed

    failed = failures("-exec", f"'{TRACER}' record -d '{tracer.data}' {options}")
    assert not failed or failures("-run", f"^({'|'.join(failed)})$") == failed


def patched_share(tracer: Tracer, program: Path, with_assembly: bool = False) -> float:
    """Of the functions outside the runtime, with -P . selecting all."""
    lines = [line for line in tracer.output("functions", "-P", ".", program).splitlines()
             if not RUNTIME.search(line) and (with_assembly or "it is assembly" not in line)]
    verdicts = collections.Counter(line.split()[0] for line in lines)
    return verdicts["traced"] / (verdicts["traced"] + verdicts["skipped"])
