"""Kills writers at random file operations while a BI tool reads, and counts the torn days.

    python -m benchmarks.crashes [--kills 1000] [--reads 10000]

Each writer is a forked process that commits prepared tables, forgets a user or prunes a day. A day is torn if its
tables disagree on its number of requests, or if it is absent although nothing prunes it. Exits with 1 if one is.
"""

import argparse
import logging
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from datetime import date
from pathlib import Path

import duckdb

from rankwh import InputError, forget, load_settings, metrics, prune, repair
from rankwh.warehouse import Warehouse, forgotten
from rankwh.warehouse.commits import MARKER_DELAY_MS
from rankwh.warehouse.writer import open_writer

PRUNED, KEPT = DAYS = date(2023, 7, 15), date(2023, 7, 16)
SIZES = (2, 3, 4)
USER = "user-0"
SHARES = {"commit": 8, "forget": 1, "prune": 1}
FILE_OPERATIONS = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "shutil.copyfile"}
# A day's requests according to two tables, with those that name the user who is forgotten.
QUERY = f"""
    select dt, list(size), max(named) from (
        select dt, count(*) as size, count_if(user_id = '{USER}') as named from recommendation_metrics group by dt
        union all select dt, requests, 0 from daily_metrics where metric = 'ap'
    ) group by dt"""
FORK = multiprocessing.get_context("fork")


def settings_in(folder, size):
    """Simulated logs with this many requests a day."""
    folder.mkdir()
    rows = (
        f"{day}/{user}-r,{user},a,1,{day} 09:00:00,1\n" for day in DAYS for user in map("user-{}".format, range(size))
    )
    (folder / "log.csv").write_text("request_id,user_id,item_id,position,ts,click\n" + "".join(rows))
    (folder / "rankwh.toml").write_text('[impressions]\npath = "log.csv"')
    return load_settings(folder / "rankwh.toml")


def commit(settings, prepared):
    with open_writer(settings) as writer:
        for table in prepared.manifest.tables:
            for day in DAYS:
                shutil.copytree(prepared.files(table, [day])[0].parent, writer.new_folder(table, day))
        writer.commit(DAYS, {} if writer.warehouse.runs else prepared.manifest.tables)


def run(job, fatal_operation=None):
    """Do a job in a process that dies just before that file operation. Gives its exit code and its operations."""
    operations = FORK.Value("i", 0, lock=False)

    def watch(name, arguments):
        if name in FILE_OPERATIONS:
            operations.value += 1
            if operations.value == fatal_operation:
                os.kill(os.getpid(), signal.SIGKILL)

    (process := FORK.Process(target=lambda: (sys.addaudithook(watch), job()))).start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL), "a writer failed after an earlier one was killed"
    return process.exitcode, operations.value


def is_torn(days):
    return KEPT not in [day for day, _, _ in days] or any(sizes != sizes[:1] * 2 for _, sizes, _ in days)


def connect(settings):
    return duckdb.connect(settings.warehouse_path / "rankwh.duckdb", read_only=True, config={"threads": 1})


def read(settings, reads, results):
    """A read that meets a deletion may fail. It is counted, and is not one of the reads asked for."""
    counts, seen = Counter(), None
    with connect(settings) as client:
        while counts["reads"] < reads:
            try:
                days = sorted(client.execute(QUERY).fetchall())
            except duckdb.Error:
                counts["reads that failed"] += 1
                continue
            counts.update({"reads": 1, "torn reads": int(is_torn(days)), "changes seen by reads": int(days != seen)})
            seen = days
    results.put(counts)


def inspect(settings, counts):
    """After a kill, as a BI tool and as a command would find it. Gives the days."""
    time.sleep(MARKER_DELAY_MS / 1000)
    warehouse = Warehouse(settings)
    try:
        with connect(settings) as client:
            days = client.execute(QUERY).fetchall()
        is_whole = all(warehouse.files(table, [day]) for table in warehouse.manifest.tables for day in warehouse.days)
    except (duckdb.Error, InputError):
        days, is_whole = [], False
    counts["torn after a kill"] += is_torn(days) or not is_whole or {day for day, _, _ in days} != {*warehouse.days}
    return days


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--reads", type=int, default=10_000)
    options, chance, counts = parser.parse_args(), random.Random(0), Counter()
    logging.disable(logging.WARNING)

    with tempfile.TemporaryDirectory(prefix="rankwh-crashes-") as folder:
        versions = [settings_in(Path(folder, str(size)), size) for size in SIZES]
        for each in versions:
            run(lambda each=each: metrics(*DAYS, config=each))
        prepared, settings = [Warehouse(each) for each in versions], settings_in(Path(folder, "target"), 1)
        jobs = {
            "commit": lambda: commit(settings, prepared[counts["rounds"] % len(prepared)]),
            "forget": lambda: forget(USER, config=settings),
            "prune": lambda: prune(KEPT, config=settings),
        }
        the_list = settings.warehouse_path / forgotten.NAME
        lengths = {}
        for name in ("commit", "commit", "forget", "commit", "prune", "commit"):
            lengths[name] = run(jobs[name])[1]
            the_list.unlink(missing_ok=True)

        results = FORK.SimpleQueue()
        (reader := FORK.Process(target=read, args=(settings, options.reads, results), daemon=True)).start()
        while counts["kills"] < options.kills or reader.is_alive():
            counts["rounds"] += 1
            [name] = chance.choices(list(SHARES), list(SHARES.values()))
            # Some jobs outlive their fatal operation, so that the warehouse keeps changing.
            if run(jobs[name], chance.randint(1, lengths[name] * 5 // 4))[0]:
                counts.update(["kills", f"kills in {name}"])
                inspect(settings, counts)
            if the_list.exists():
                run(lambda: repair(config=settings))
                counts["users left after repair"] += any(named for _, _, named in inspect(settings, counts))
                the_list.unlink()
            if name != "commit":
                run(jobs["commit"])
            if counts["rounds"] % 100 == 0:
                print(f"{counts['kills']:,} kills so far", file=sys.stderr)
        assert reader.exitcode == 0
        counts.update(results.get())

    print(*(f"{name}: {count:,}" for name, count in sorted(counts.items())), sep="\n")
    sys.exit(any(counts[name] for name in ("torn reads", "torn after a kill", "users left after repair")))


if __name__ == "__main__":
    main()
