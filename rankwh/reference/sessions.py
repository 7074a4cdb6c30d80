"""The counts of sessions, from some people's rows of recommendation_metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import zip_longest
from typing import Any

from rankwh.results.rows import Row

LONGEST_GAP = timedelta(minutes=30)
COUNTS = ("sessions", "successful_sessions", "session_requests", "searches", "reformulations")


def session_counts(requests: Iterable[Row]) -> dict[tuple[date, str], Row]:
    """By day and request. A request with no user, device or session id is in no session, and is left out."""
    counts = {}
    for session in _sessions(requests):
        queries = [None if each.get("query") == "(none)" else each.get("query") for each in session]
        is_success = any(each["relevant"] for each in session)
        for nth, (request, query, following) in enumerate(zip_longest(session, queries, queries[1:])):
            is_first, is_known = nth == 0, request["relevant"] is not None
            is_reworded = None not in (query, following) and query != following
            counts[request["dt"], request["request_id"]] = {
                "sessions": int(is_first),
                "successful_sessions": int(is_first and is_success) if is_known else None,
                "session_requests": len(session) * is_first,
                "searches": int(query is not None),
                "reformulations": int(is_reworded and not request["relevant"]) if is_known else None,
            }
    return counts


def _sessions(requests: Iterable[Row]) -> Iterator[list[Row]]:
    people: dict[tuple[Any, ...], list[list[Row]]] = defaultdict(list)
    for request in sorted(requests, key=lambda row: (row["ts"], row["request_id"])):
        device, logged = request.get("device_id"), request.get("session_id")
        user = None if device else request["user_id"]
        if device or user or logged:
            sessions = people[request["dt"], request.get("surface"), device, user, logged]
            if not sessions or (not logged and request["ts"] - sessions[-1][-1]["ts"] > LONGEST_GAP):
                sessions.append([])
            sessions[-1].append(request)
    return (session for sessions in people.values() for session in sessions)
