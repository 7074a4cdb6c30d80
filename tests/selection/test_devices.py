"""Days that were built before devices were read are no baseline for those that follow a sign-in."""

import pytest

import rankwh
from support.project import DAY, event, shown
from support.storage import first_release

pytestmark = pytest.mark.usefixtures("no_catalog")

LATER = "2023-07-21"


@pytest.mark.parametrize(
    ("device", "request_id", "is_left_out"), [("phone", None, True), (None, None, False), ("phone", "r", False)]
)
def test_format_1_is_left_out_of_a_baseline_only_if_devices_credit_events(project, device, request_id, is_left_out):
    person = {"user_id": "anna"} | ({"device_id": device} if device else {})
    # The logs go on, so that the later day is final.
    first_release(project).logs(
        shown("r", "ab", f"{LATER} 09:00", category="books", **person) + shown("next", "z", "2023-07-24 09:00"),
        [event("click", "a", request_id, f"{LATER} 09:01", **person), event("click", "z", "next", "2023-07-24 09:01")],
        'dimensions = ["category"]',
    )
    project.build(LATER)

    rows = rankwh.drilldown(LATER, config=project.config)
    before = len(project.query(f"select 1 from recommendation_metrics where dt = '{DAY}'"))
    assert before and sum(row["requests_before"] for row in rows) == (0 if is_left_out else before)
    for found in (rows, rankwh.alerts(LATER, config=project.config), rankwh.lists(DAY, config=project.config)):
        assert (f"{DAY} was built before rankwh read device_id" in " ".join(found.notes)) == is_left_out
