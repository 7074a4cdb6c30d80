"""Logs whose daily NDCG and MAP are known, and a server to read them from."""

import threading
import time
import urllib.request
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

import rankwh
from rankwh.dashboard.live import Live
from rankwh.dashboard.server import Server
from support.project import DAY

LAST = date.fromisoformat(DAY)


def ago(days):
    return LAST - timedelta(days=days)


def lists(day, hits, requests=100, model="v1", category="books", hour=0):
    """Lists of one item, of which `hits` are clicked: NDCG and MAP are both hits / requests."""
    ts = datetime.fromisoformat(str(day)) + timedelta(hours=hour)
    shared = {"ts": ts, "model": model, "category": category, "item_id": "a", "position": 1}
    return [
        {"request_id": f"{day}-{model}-{category}-{hour}-{nth}", **shared, "click": int(nth < hits)}
        for nth in range(requests)
    ]


def noon_zone():
    """A time zone in which it is about noon, so that today does not end during a test."""
    return f'timezone = "Etc/GMT{datetime.now(UTC).hour - 12:+d}"\n'


def built(project, rows, settings='dimensions = ["category"]', **sections):
    """Only the two measures that every warehouse has, unless the settings name others."""
    measures = "" if "measures" in settings else 'measures = ["ap"]\n'
    project.logs(rows, settings=measures + settings, **sections)
    days = [row["ts"].date() for row in rows]
    project.build(min(days), max(days))
    return project


@contextmanager
def serving(config, refresh=None):
    server, is_ready = Server(0, Live(rankwh.load_settings(config), refresh)), threading.Event()
    thread = threading.Thread(target=server.run, args=(lambda url: is_ready.set(),))
    thread.start()
    try:
        assert is_ready.wait(60)
        yield server
    finally:
        server.stop()
        thread.join()


def fetch(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers=headers), timeout=60) as response:
        return response.read().decode()


def eventually(answer):
    """The first answer that is true."""
    deadline = time.monotonic() + 90
    while not (found := answer()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return found
