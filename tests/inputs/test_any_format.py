"""Any log gives the figures of its definition, in any formats, split over any files, in any order of rows."""

from contextlib import closing
from datetime import UTC, timedelta
from hashlib import sha256
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from rankwh.inputs import scan
from support.formats import WORDS, ids, save_split
from support.project import at
from support.staging import StagedProject

# From a time in UTC. The first three are parsed as a text file is copied, and the last only after it.
TIMES = [
    lambda ts, hours: str(ts + timedelta(hours=hours)),
    lambda ts, hours: f"{ts.isoformat()}Z",
    lambda ts, hours: int(ts.replace(tzinfo=UTC).timestamp()) * 1000,
    lambda ts, hours: f"{ts + timedelta(hours=hours):%d/%m/%Y %H:%M:%S}",
]
PRESENT = [word for word in WORDS if word != "NA"]  # As a request's or a user's id, that is a missing value.


@settings(max_examples=12)
@given(data=st.data())
def test_any_log_gives_the_same_figures_however_it_is_saved(tmp_path_factory, data):
    draw = data.draw
    (requests, spell_request), (users, spell_user), (items, spell_item) = (
        draw(ids(PRESENT)),
        draw(ids(PRESENT)),
        draw(ids()),
    )
    zone, hours = draw(st.sampled_from([("UTC", 0), ("Asia/Tokyo", 9)]))
    time, is_hashed = draw(st.sampled_from(TIMES)), draw(st.booleans())
    impressions, events, expected = [], [], {}
    for nth, request in enumerate(requests):
        user, shown, clicked = users[nth % len(users)], draw(st.permutations(items)), draw(st.sampled_from(items))
        for position, item in enumerate(shown, 1):
            row = {"request_id": spell_request(request), "item_id": spell_item(item), "ts": time(at(9, nth), hours)}
            impressions.append(row | {"position": position, "user_id": spell_user(user)})
        row = {"request_id": spell_request(request), "item_id": spell_item(clicked), "ts": time(at(10), hours)}
        events.append(row | {"event_type": "purchase", "value": nth + 0.5})
        user = sha256(user.encode()).hexdigest() if is_hashed else user
        expected[request] = (user, at(9, nth), len(items), approx(1 / (shown.index(clicked) + 1)), nth + 0.5)

    with closing(StagedProject(tmp_path_factory.mktemp("logs") / "project")) as project:
        for name, rows in {"impressions": impressions, "events": events}.items():
            save_split(draw, rows, project.folder / name)
        hashing = "impressions.columns.user_id = 'sha256(user_id::text)'" if is_hashed else ""
        project.settings(f"timezone = '{zone}'\nimpressions.path = 'impressions'\nevents.path = 'events'\n{hashing}")
        # Small files are read together, and large ones each by itself.
        with patch.object(scan, "_SMALL_BYTES", draw(st.sampled_from([0, scan._SMALL_BYTES]))):
            project.stage()
        assert project.column("(user_id, ts, shown, rr, revenue)") == expected
