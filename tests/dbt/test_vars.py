"""The check of dbt's vars is plain Jinja, so it needs no dbt."""

import pytest

from rankwh import InputError
from rankwh.package.rendering import Package


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"rankwh": {"time_zone": "Asia/Tokyo"}}, "no var 'time_zone'.* timezone,"),
        ({"event_types": {"purchase": "purchased"}}, "'purchased', which is no signal.* purchase,"),
        ({"event_types": ["tap"]}, "event_types .* a mapping"),
        ({"anonymous_users": "nobody"}, "anonymous_users .* a list"),
        ({"forced_days": "2023-07-15"}, "forced_days .* a list"),
        ({"k": 0}, "k is '0'"),
        ({"attribution_hours": "24"}, "attribution_hours .* a number"),
        ({"lateness_hours": -1}, "lateness_hours is '-1'"),
        ({"max_rejected": 5}, "from 0 to 1"),
        ({"first_position": 2}, "0 or 1"),
        ({"partition_date": ["dt"]}, "a column's name"),
        ({"first_day": "15/07/2023"}, "a date"),
        ({"first_day": "2023-07-15", "last_day": "2023-07-01"}, "not before first_day"),
    ],
)
def test_a_mistake_is_refused(variables, words):
    with pytest.raises(InputError, match=words):
        Package(variables=variables).macros.check_vars()


def test_a_team_may_map_a_type_to_its_own_signal_and_write_a_share_as_yaml_reads_it():
    variables = {"signals": {"tip": "sum"}, "event_types": {"gift": "tip"}, "max_rejected": "1e-05"}
    assert Package(variables=variables).macros.check_vars() == ""


def test_athena_gets_no_views_as_they_cannot_hold_microseconds():
    plans = (Package(variables={"dialect": name, "first_day": "2023-07-15"}) for name in ("trino", "athena"))
    assert [each.model("int_rankwh__impressions").materialized for each in plans] == ["view", "table"]
