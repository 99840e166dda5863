"""The benchmark's command line."""
import argparse
import fnmatch
import sys
import tempfile
from pathlib import Path

from benchmark import floor, growth, instructions, page, reading, recording, services, truth
from benchmark.bench import Bench
from benchmark.table import HEADING, Row, machine

ROWS: list[Row] = [*floor.rows, *instructions.rows, *recording.rows, *reading.rows, *page.rows,
                   *truth.rows, *services.rows, *growth.rows]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Measures tracer beside uftrace and the floor, and holds it to its targets.",
        epilog="rows:\n" + "\n".join(f"  {row.name:18}{row.meaning}" for row in ROWS))
    parser.add_argument("rows", nargs="*", metavar="ROW", default=["*"],
                        help="names or glob patterns; the default is every row")
    parser.add_argument("--small", action="store_true",
                        help="tiny sizes, to check the benchmark itself: the figures mean nothing")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not fnmatch.filter((row.name for row in ROWS), pattern):
            parser.error(f"no row matches '{pattern}'; --help lists them")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    met = missed = broken = 0
    print(f"{machine()}\n\n{HEADING}", flush=True)
    with tempfile.TemporaryDirectory(prefix="tracer-benchmark-") as folder:
        bench = Bench(Path(folder), arguments.small)
        for row in ROWS:
            if not any(fnmatch.fnmatch(row.name, pattern) for pattern in arguments.rows):
                continue
            try:
                figure = row.measure(bench)
            except AssertionError as failure:
                print(f"{row.name:18}not measured: {failure}", flush=True)
                broken += 1
                continue
            print(row.line(figure), flush=True)
            if row.target:
                met += row.target.is_met(figure)
                missed += not row.target.is_met(figure)
    print(f"\n{met} targets met, {missed} missed, {broken} rows not measured")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
