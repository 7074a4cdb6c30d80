"""What a run of the benchmark finds: timings, and whether the figures agree."""

import json
import math
import os
import platform
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

TOLERANCE = 1e-9

Figures = dict[str, float]


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float | None = None  # None if it failed, or gave a wrong result
    peak_gb: float | None = None
    runs: int = 0
    figures: Figures = field(default_factory=dict)
    verdict: str = ""

    def checked(self, expected: Figures) -> Self:
        """With a verdict on its figures. Where there is nothing to check them against, it has no time either."""
        if self.seconds is None:
            return self
        wrong = [
            f"{name} is {found!r}, not {right!r}"
            for name, right in expected.items()
            if not abs((found := self.figures.get(name, math.nan)) - right) <= TOLERANCE
        ]
        if expected and not wrong:
            return replace(self, verdict="equal")
        verdict = f"WRONG: {'; '.join(wrong)}" if wrong else "not checked"
        return replace(self, seconds=None, peak_gb=None, verdict=verdict)


@dataclass(frozen=True)
class Outcome:
    """Of one case. The first timing is rankwh's."""

    title: str
    timings: list[Timing]


@dataclass
class Results:
    machine: str
    scale: float
    versions: dict[str, str] = field(default_factory=dict)
    cases: dict[str, Outcome] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> Self:
        content = json.loads(file.read_text(encoding="utf-8"))
        cases = {
            name: Outcome(case["title"], [Timing(**timing) for timing in case["timings"]])
            for name, case in content["cases"].items()
        }
        return cls(**content | {"cases": cases})

    def write(self, file: Path) -> None:
        file.write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def this_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    processor = model[1] if model else platform.machine()
    return f"{len(os.sched_getaffinity(0))} cores of {processor}, {gibibytes:.0f} GiB of memory, {platform.system()}"
