"""The traces that the web page and the terminal browser are tested on."""
from pathlib import Path

from harness.scripted import MS, Script

# Each name with how it must read.
HOSTILE = {
    '</script><img src=x onerror="document.title=1">': None,
    "<!--<script>\"DATA\" /* SCRIPT */ &amp; 'x' \\ %s%n": None,
    "line\nbreak\033[2J\u202e": r"line\x0abreak\x1b[2J\u202e",
    "bad\udcff\u4e16\u754c": "bad\\xff\u4e16\u754c",
}
HOSTILE_SPELLINGS = [spelling or name for name, spelling in HOSTILE.items()]


def write_pipeline(directory: Path, timed: bool = True) -> None:
    """Goroutine 1 waits 60 of its 100 ms for goroutine 2, and then parses thrice."""
    script = Script("gc")
    main = script.task("main.main")
    with main.inside("main.main"):
        producer = script.task("main.produce", main)
        with producer.inside("main.produce"):
            producer.call("main.load", 50 * MS)
            with producer.inside("main.send"):
                producer.work(10 * MS)
                with main.inside("main.receive"):
                    main.wait("chan receive", producer)
                producer.work(MS)
        producer.finish()
        for time in (5, 25, 10):
            main.call("main.parse", time * MS)
    script.add("caveat", "one function was left untraced")
    script.write(directory, timed)


def write_hostile(directory: Path) -> None:
    script = Script("gc")
    for name in HOSTILE:
        task = script.task(name)
        with task.inside(name):
            task.wait(name, MS, "timer")
        script.add("caveat", name)
    script.write(directory)
