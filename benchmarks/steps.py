"""Where one build's time goes: python -m benchmarks.steps SETTINGS DAY [LAST_DAY]."""

import logging
import re
import sys
import time
from collections import defaultdict


class Stopwatch(logging.Handler):
    """Each progress message starts a step, and ends the one before."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds: dict[str, float] = defaultdict(float)
        self.step, self.since = "Starting", time.perf_counter()

    def emit(self, record: logging.LogRecord) -> None:
        self.turn(re.sub(r" \(.*", "", record.getMessage()))

    def turn(self, step: str) -> None:
        now = time.perf_counter()
        self.seconds[self.step] += now - self.since
        self.step, self.since = step, now


def main(config: str, *days: str) -> None:
    logging.getLogger("rankwh").addHandler(watch := Stopwatch())
    logging.getLogger("rankwh").setLevel(logging.INFO)
    import rankwh

    rankwh.metrics(*days, config=config)
    watch.turn("")
    for step, seconds in [*watch.seconds.items(), ("Total", sum(watch.seconds.values()))]:
        print(f"{seconds:7.2f} s  {step}")


if __name__ == "__main__":
    main(*sys.argv[1:])
