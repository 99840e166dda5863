"""The benchmark's rows, their targets, and how they print."""
import dataclasses
import math
import os
import platform
import re
from pathlib import Path
from typing import Callable, Optional

from benchmark.bench import Bench

LAYOUT = "{:18}{:>46}  {:16}{}"
FIGURES = "{:>12}  {:>24}  {:>6}"
HEADING = LAYOUT.format("row", FIGURES.format("tracer", "beside", "ratio"), "target", "").rstrip()


@dataclasses.dataclass(frozen=True)
class Figure:
    """What was measured of tracer, and of the thing that it is compared with."""
    ours: float
    rival: str = ""
    theirs: float = math.nan
    text: str = ""  # is printed in place of the numbers

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.theirs else math.inf


@dataclasses.dataclass(frozen=True)
class Target:
    limit: float
    of_ratio: bool = False
    is_least: bool = False

    def is_met(self, figure: Figure) -> bool:
        value = figure.ratio if self.of_ratio else figure.ours
        return value >= self.limit if self.is_least else value <= self.limit

    def text(self, unit: str) -> str:
        bound = f"{'>=' if self.is_least else '<='} {round(self.limit, 2):g}"
        return f"ratio {bound}" if self.of_ratio else f"{bound} {unit}"


def amount(value: float, unit: str) -> str:
    return f"{value:.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f} {unit}"


Measure = Callable[[Bench], Figure]


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    meaning: str
    unit: str
    target: Optional[Target]
    measure: Measure

    def line(self, figure: Figure) -> str:
        beside = ratio = target = verdict = ""
        if figure.rival:
            beside = f"{figure.rival} {amount(figure.theirs, self.unit)}"
            ratio = f"{figure.ratio:.2f}"
        if self.target:
            target = self.target.text(self.unit)
            verdict = "met" if self.target.is_met(figure) else "MISSED"
        figures = figure.text or FIGURES.format(amount(figure.ours, self.unit), beside, ratio)
        return LAYOUT.format(self.name, figures, target, verdict).rstrip()


class Rows(list[Row]):
    def add(self, unit: str, target: Optional[Target] = None) -> Callable[[Measure], Measure]:
        """Makes a row of a function, which gives it its name and, by its docstring, its meaning."""
        def register(measure: Measure) -> Measure:
            self.append(Row(measure.__name__.replace("_", "-"), measure.__doc__ or "", unit, target,
                            measure))
            return measure
        return register


def machine() -> str:
    model = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return (f"{model}, {len(os.sched_getaffinity(0))} cores, Linux {platform.release()}, "
            f"load {os.getloadavg()[0]:.2f}")
