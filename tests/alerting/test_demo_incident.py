import duckdb

import rankwh
from support.traffic import LAST, ago


def test_the_demo_incident_fires_in_electronics_no_other_day_does_and_bi_tools_see_it(own_demo):
    rows = rankwh.alerts(ago(44), LAST, config=own_demo.config)
    assert {row["dt"] for row in rows} == {LAST}
    assert {row["segment"] for row in rows} - {None} == {"electronics"}
    assert {row["model"] for row in rows if row["segment"]} == {"v1", "v2"}
    with duckdb.connect(own_demo.warehouse / "rankwh.duckdb", read_only=True) as client:
        saved = client.execute("select count(distinct dt), count_if(status = 'firing') from daily_alerts").fetchone()
    assert saved == (45, len(rows))
