"""A warehouse in S3, which is moto on loopback: do racing workers tear a day, and what does a night ask of the bucket?

    PYTHONPATH=tests python -m benchmarks.racing_workers [--rounds 12] [--history 30 730]

In each round two workers, with their own logs, settings and temporary folders, build the same two simulated days.
Each may be killed, or stopped until the other has ended, just before a random request. Meanwhile a reader compares
three tables. Exits with 1 if a day is torn, or if a longer history makes a night ask for more, listings aside.
"""

import argparse
import itertools
import logging
import multiprocessing
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest
import s3fs

from rankwh import InputError, load_settings, metrics, query, repair
from rankwh.warehouse import lease
from support.bucket import add_history, serving

DAYS = [date(2023, 7, 15) + timedelta(nth) for nth in range(3)]
# A day's requests according to three tables.
QUERY = """
    select list(size) as sizes from (
        select dt, count(*) as size from recommendation_metrics group by dt
        union all select dt, requests from daily_metrics where metric = 'ap'
        union all select dt, requests from runs where is_current
    ) group by dt order by dt"""
FATES = {"killed": signal.SIGKILL, "stopped": signal.SIGSTOP, "left alone": 0}
LEASE_SECONDS = 4
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["s3fs", "pyarrow", "pytest", "rankwh.daily.build", "rankwh.warehouse.bucket"])


def settings_in(folder, warehouse, size):
    """Simulated logs with this many requests a day."""
    folder.mkdir(exist_ok=True)
    rows = (f"{day}/{nth},a,1,{day} 09:00:00,1\n" for day in DAYS for nth in range(size))
    (folder / "log.csv").write_text("request_id,item_id,position,ts,click\n" + "".join(rows))
    (folder / "rankwh.toml").write_text(f'warehouse = "{warehouse}"\n[impressions]\npath = "log.csv"')
    return folder / "rankwh.toml"


def work(config, fate, fatal_change):
    """Build, and meet a fate just before the nth request that changes the warehouse."""
    logging.disable(logging.WARNING)
    tempfile.tempdir, lease.LEASE_SECONDS = str(config.parent), LEASE_SECONDS
    changes, usual = itertools.count(), s3fs.S3FileSystem._call_s3

    async def call(self, method, *arguments, **options):
        is_change = method.startswith(("put", "copy", "delete")) and ".locks" not in options.get("Key", "")
        if is_change and next(changes) == fatal_change:
            os.kill(os.getpid(), FATES[fate])
        return await usual(self, method, *arguments, **options)

    s3fs.S3FileSystem._call_s3 = call
    try:
        metrics(*DAYS[:2], force=True, config=config)
    except InputError as error:
        assert "another writer has taken its turn" in str(error), error
        sys.exit(2)


def read(config, counts):
    """A day's size, if its tables agree on it."""
    days = [row["sizes"] for row in query(QUERY, config=config)]
    counts.update({"reads": 1, "torn reads": int(len(days) != 2 or any(each != each[:1] * 3 for each in days))})
    return [each[0] for each in days]


def is_stopped(worker):
    return "(stopped)" in Path(f"/proc/{worker.pid}/status").read_text()


def race(server, folder, rounds):
    chance, counts = random.Random(0), Counter()
    reader = settings_in(folder / "reader", "s3://bench/race", 1)
    metrics(*DAYS[:2], config=reader)
    changes = sum(method != "GET" and method != "HEAD" and ".locks" not in target for method, target in server.requests)
    for nth in range(rounds):
        fates, sizes = [chance.choice(["killed", "stopped"]), chance.choice(["killed", "left alone"])], []
        workers = []
        for name, fate in zip("ab", fates, strict=True):
            sizes.append(2 * nth + len(workers) + 2)
            # Half of the fates come near the end, where the markers are written.
            fatal_change = chance.randrange(chance.choice([0, changes - 8]), changes)
            config = settings_in(folder / name, "s3://bench/race", sizes[-1])
            workers.append(PROCESSES.Process(target=work, args=(config, fate, fatal_change), daemon=True))
            workers[-1].start()
        while alive := [worker for worker in workers if worker.is_alive()]:
            read(reader, counts)
            time.sleep(2)
            if len(alive) == 1 and alive[0].is_alive() and is_stopped(alive[0]):
                counts["stops"] += 1
                os.kill(alive[0].pid, signal.SIGCONT)
        codes = [worker.exitcode for worker in workers]
        counts.update({0: "builds", 2: "lost locks", -signal.SIGKILL: "kills"}[code] for code in codes)
        found = read(reader, counts)
        counts["lost builds"] += 0 in codes and not {*found} <= {*sizes}
        counts["rounds that left one day old and one new"] += found[0] != found[1]
    lease.LEASE_SECONDS, usual = LEASE_SECONDS, lease.LEASE_SECONDS
    repair(config=reader)
    lease.LEASE_SECONDS = usual
    return counts


def night(server, folder, history):
    """The requests of a night that follows another. The earlier days have only the tables that a build reads."""
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    metrics(DAYS[0], config=(config := settings_in(folder, "warehouse", 2)))
    add_history(load_settings(config), history - 2, ["runs", "daily_status", "daily_item_exposure"])
    server.files.mkdir(bucket := f"history-{history}")
    for file in filter(Path.is_file, (folder / "warehouse").rglob("*")):
        key = str(file.relative_to(folder))
        s3_backends[DEFAULT_ACCOUNT_ID]["aws"].put_object(bucket, key, file.read_bytes())
    metrics(DAYS[1], config=(config := settings_in(folder, f"s3://{bucket}/warehouse", 2)))
    server.requests.clear()
    metrics(DAYS[2], config=config)
    # The lock is renewed by the clock, however long the history is.
    requests = [target for _, target in server.besides_listings()]
    locks = sum(".locks" in target for target in requests)
    listings = len(server.requests) - len(requests)
    print(
        f"{history} days: {len(requests) - locks} requests, {locks} for the lock, and {listings} listings", flush=True
    )
    return len(requests) - locks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=12)
    parser.add_argument("--history", type=int, nargs="*", default=[30, 730])
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with pytest.MonkeyPatch.context() as patch, serving(patch) as server, tempfile.TemporaryDirectory() as folder:
        server.files.mkdir("bench")
        counts = race(server, Path(folder), options.rounds) if options.rounds else Counter()
        print(*(f"{name}: {count:,}" for name, count in sorted(counts.items())), sep="\n", flush=True)
        requests = [night(server, Path(folder, str(days)), days) for days in sorted(options.history)]
    sys.exit(bool(counts["torn reads"] or counts["lost builds"] or any(each > requests[0] for each in requests)))


if __name__ == "__main__":
    main()
