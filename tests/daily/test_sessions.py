"""Sessions, as daily metrics."""

import random

import pytest
from pytest import approx

from support.project import at, shown

pytestmark = pytest.mark.usefixtures("no_catalog")
MEASURES = 'measures = ["session_success_rate", "reformulation_rate", "requests_per_session"]\n'


def searches(*rows):
    """Each is a minute, a query, whether it is clicked, and its other columns."""
    return [
        row
        for nth, (minute, query, click, columns) in enumerate(rows)
        for row in shown(f"r{nth}", "a", at(10, 60 * minute), query=query, click=click, **columns)
    ]


def fractions(project, where="true"):
    rows = project.query(f"select * from daily_metrics where metric not in ('ap', 'ndcg@10') and {where}")
    return {row["metric"]: (row["numerator"], row["denominator"]) for row in rows}


def test_seven_searches_in_four_sessions(project):
    u1, u2, u3 = ({"user_id": user} for user in ("u1", "u2", "u3"))
    log = searches(
        *[(0, "lamp", 0, u1), (1, "desk lamp", 1, u1), (60, "sofa", 0, u1)],
        *[(0, "rug", 0, u2), (5, "rug", 0, u2)],
        *[(120, "bed", 1, u3), (122, "pillow", 1, u3)],
    )
    project.logs(log, settings=MEASURES).build()
    assert fractions(project) == {
        "session_success_rate": (2, 4),
        "reformulation_rate": (1, 7),
        "requests_per_session": (7, 4),
    }


def test_a_session_outlasts_a_sign_in_stays_on_its_surface_and_counts_for_its_first_model(project):
    search = {"device_id": "d", "surface": "search"}
    log = searches(
        (0, "lamp", 0, search | {"model": "A"}),
        (10, None, 0, search | {"model": "A", "surface": "feed"}),
        (30, "lamps", 1, search | {"model": "B", "user_id": "ann"}),
        (31, "nobody's", 1, {"model": "A", "surface": "search"}),
    )
    project.logs(log, settings=MEASURES + "[surfaces]").build()
    assert fractions(project, "surface = 'search' and model = 'A'") == {
        "session_success_rate": (1, 1),
        "reformulation_rate": (1, 1),
        "requests_per_session": (2, 1),
    }
    assert fractions(project, "surface = 'feed'")["reformulation_rate"] == (0, 0)
    assert project.column("sessions") == {"r0": 1, "r1": 1, "r2": 0, "r3": None}


def test_a_logged_session_takes_the_place_of_the_gap(project):
    ann, bo = {"user_id": "ann", "session_id": "1"}, {"user_id": "bo", "session_id": "1"}
    log = searches((0, "a", 0, ann), (90, "b", 0, ann), (91, "c", 1, ann | {"session_id": "2"}), (5, "a", 0, bo))
    project.logs(log, settings=MEASURES).build()
    assert project.column("session_requests") == {"r0": 2, "r1": 0, "r2": 1, "r3": 1}
    assert project.column("reformulations") == {"r0": 1, "r1": 0, "r2": 0, "r3": 0}


def test_the_reference_follows_whole_sessions_from_a_sample_of_requests(project):
    """Each of 1,000 people searches three times within 20 minutes, and each search succeeds a fifth of the time."""
    rng = random.Random(1)
    starts = {f"d{person}": rng.randrange(600) for person in range(1000)}
    log = [
        (start + rng.randrange(20), rng.choice("ab"), int(rng.random() < 0.2), {"device_id": device})
        for device, start in starts.items()
        for _ in range(3)
    ]
    project.logs(searches(*log), settings=MEASURES).build()
    successes, sessions = fractions(project)["session_success_rate"]
    assert (sessions, successes / sessions) == (1000, approx(1 - 0.8**3, abs=0.05))
    assert project.table("runs")[0]["verified_requests"] < 3000
