"""The wall time and peak memory of a command and all that it starts. Memory is read from Linux's /proc."""

import contextlib
import itertools
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
TIMEOUT_SECONDS = 600
SAMPLE_SECONDS = 0.02

Command = Sequence[str | Path]


class Failed(Exception):
    """A command did not run to a good end."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_bytes: int
    output: str


def run(command: Command, checkout: Path = ROOT, timeout: float = TIMEOUT_SECONDS, exits: int = 0) -> Finished:
    """Run with the rankwh of that checkout. `exits` is an exit code that is as good as 0."""
    ended = threading.Event()
    place = {"cwd": checkout, "env": os.environ | {"PYTHONPATH": str(checkout), "DO_NOT_TRACK": "1"}}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors, ThreadPoolExecutor() as pool:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, start_new_session=True, **place)
        peak = pool.submit(_watch, process.pid, ended)
        try:
            # wait(timeout) polls, which would round the time up.
            status = pool.submit(process.wait).result(timeout)
            seconds = time.perf_counter() - start
        except TimeoutError:
            raise Failed(f"stopped after {timeout:g} s") from None
        finally:
            ended.set()
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        errors.seek(0)
        if status not in (0, exits):
            raise Failed(f"exit {status}\n{(errors.read() or output.read())[-2000:]}".strip())
        return Finished(seconds, peak.result(), output.read())


def _watch(root: int, ended: threading.Event) -> int:
    """The most that the tree held at one sample or, if higher, the kernel's peak for any one process.

    getrusage() will not do: it does not add processes up, and it starts a child at its parent's peak.
    """
    peak = 0
    for sample in itertools.count():
        if sample % 10 == 0:
            tree = _tree(root)
        statuses = "".join(_read(Path(f"/proc/{pid}/status")) for pid in tree)
        now, highest = ([int(kb) for kb in re.findall(rf"{key}:\s+(\d+)", statuses)] for key in ("VmRSS", "VmHWM"))
        peak = max(peak, sum(now), *highest)
        if ended.wait(SAMPLE_SECONDS):
            break
    return peak * 1024


def _tree(pid: int) -> list[int]:
    children = []
    with contextlib.suppress(OSError):
        children = " ".join(_read(task / "children") for task in Path(f"/proc/{pid}/task").iterdir()).split()
    return [pid, *(each for child in children for each in _tree(int(child)))]


def _read(file: Path) -> str:
    """Nothing, if the process has just ended."""
    try:
        return file.read_text()
    except OSError:
        return ""
