"""An unfinished day is compared with earlier days as they stood at its age."""

import json
import random
from datetime import UTC, date, datetime, time, timedelta

import pytest
from pytest import approx

import rankwh
from rankwh.alerting.checks import RULES, check_days
from rankwh.package.days import Span
from rankwh.selection.same_age import SameAge
from rankwh.selection.selection import Selection
from rankwh.selection.series import Series
from support.project import Project, event, shown
from support.traffic import LAST, ago, built, lists, noon_zone

pytestmark = pytest.mark.usefixtures("no_catalog")

# Under these settings, recent days stay provisional whatever the hour at which the tests run.
PROVISIONAL = "lateness_hours = 2000\n"
RECENT = datetime.now(UTC).date() - timedelta(days=5)
BEFORE, CUT, FIRST = (RECENT - timedelta(days=back) for back in (3, 4, 8))
TYPES = ("click", "dwell", "watch", "favorite", "cart", "purchase")


def when(day, hours):
    return datetime.combine(day, time()) + timedelta(hours=hours)


def opened(project):
    return Selection.open(project.config)


def same_age(project):
    selection = opened(project)
    *earlier, last = selection.runs.items()
    return SameAge(selection, last[1], dict(earlier))


def quality(rows):
    return [row for row in rows if row["metric"] in ("ndcg@10", "ap")]


def statuses(project, model):
    rows = check_days(opened(project), Span(RECENT, RECENT))
    return {row["metric"]: row["status"] for row in rows if row["model"] == model}


def random_day(day, in_rows):
    draw = random.Random(str(day - RECENT))
    impressions, events = [], []
    for nth in range(60):
        hour = draw.uniform(0, 24)
        columns = {"model": draw.choice("xy"), "segment": draw.choice("pq"), "query": draw.choice("mn")}
        rows = shown(f"{day}-{nth}", "abcde", when(day, hour), **columns)
        impressions += [row | {name: draw.choice([0, 0, 1]) for name in in_rows} for row in rows]
        for kind in draw.choices([kind for kind in TYPES if kind not in in_rows], k=draw.randrange(8)):
            ts = when(day, hour + draw.uniform(0, 9))
            events.append(event(kind, draw.choice("abcde"), f"{day}-{nth}", ts, value=draw.choice([2, 12, 40])))
    return impressions, events


def until(impressions, events, limits):
    kept = [row for row in impressions if row["ts"] <= limits["impression"]]
    return kept, [row for row in events if row["ts"] <= limits.get(row["event_type"], datetime.min)]


def three_days(limits, in_rows=()):
    """The logs of RECENT up to these limits, of all of BEFORE, and of CUT, which is BEFORE as it stood at that age."""
    impressions, events = until(*random_day(RECENT, in_rows), limits)
    latest = {row["event_type"]: row["ts"] for row in sorted(events, key=lambda row: row["ts"])}
    latest["impression"] = max(row["ts"] for row in impressions)
    whole = random_day(BEFORE, in_rows)
    cut = [
        [row | {"ts": row["ts"] - (BEFORE - CUT), "request_id": f"cut {row['request_id']}"} for row in log]
        for log in until(*whole, {kind: ts - (RECENT - BEFORE) for kind, ts in latest.items()})
    ]
    return cut[0] + whole[0] + impressions, cut[1] + whole[1] + events


def as_built(selection):
    with selection.connect("daily_metrics", "daily_segment_metrics", days=[CUT]) as engine:
        return engine.rows("from daily_metrics union all by name from daily_segment_metrics")


@pytest.mark.parametrize(
    ("in_rows", "sections", "waiting"),
    [
        ((), {}, set()),
        (("click",), {"items": 'path = "items.csv"'}, {"decayed_ap"}),
        (("grade",), {}, set()),
        ((), {"judgments": 'path = "judgments.csv"'}, {"weighted_ap", "decayed_ap"}),
    ],
    ids=["events", "clicks in rows", "ready grades", "judgments"],
)
def test_an_earlier_day_equals_a_build_from_the_logs_that_it_had_by_then(project, in_rows, sections, waiting):
    # Purchases lag by hours, and no cart has ever been seen.
    limits = {kind: when(RECENT, 9 if kind == "purchase" else 14) for kind in ("impression", *TYPES) if kind != "cart"}
    project.write("items.csv", [{"item_id": item, "published_at": when(FIRST, ord(item))} for item in "abcde"])
    project.write("judgments.csv", [{"query": "m", "item_id": item, "grade": 1} for item in "bez"])
    project.logs(*three_days(limits, in_rows), PROVISIONAL + 'dimensions = ["segment"]', **sections).build(CUT, RECENT)

    selection = opened(project)
    age = SameAge(selection, selection.runs[RECENT], {BEFORE: selection.runs[BEFORE]})
    measures = [measure for measure in selection.measures if age.can_compare(measure)]
    assert {measure.name for measure in selection.measures if measure not in measures} == waiting
    rows = [row for row in as_built(selection) if row["metric"] not in waiting]
    expected = {Series.of(row): approx((row["value"], row["requests"])) for row in rows}
    assert len(expected) >= 6 * 13
    assert {key: (row["value"], row["requests"]) for key, row in age.figures(measures, 0)[BEFORE].items()} == expected


def test_so_does_a_surface_with_its_own_cutoff_a_formula_that_reads_it_and_sessions(project):
    """Sessions that had begun by then went on later in the day."""
    settings = f"""{PROVISIONAL}dimensions = ["segment"]
        measures = ["session_success_rate", "reformulation_rate", "requests_per_session"]
        grades.formula = "default_grade + (clicked and surface = 'y' and segment = 'p')::int * 3"
        surfaces.y.k = 2"""
    impressions, events = three_days(dict.fromkeys(("impression", *TYPES), when(RECENT, 14)))
    rows = [row | {"surface": row["model"], "session_id": row["request_id"][-1]} for row in impressions]
    project.logs(rows, events, settings).build(CUT, RECENT)

    selection = opened(project).on("y")
    names = {measure.name for measure in selection.measures}
    expected = {Series.of(row): approx(row["value"]) for row in as_built(selection) if row["metric"] in names}
    assert {"ndcg@2", "requests_per_session"} <= {series.metric for series in expected}
    age = SameAge(selection, selection.runs[RECENT], {BEFORE: selection.runs[BEFORE]})
    assert {key: row["value"] for key, row in age.figures(selection.measures, 0)[BEFORE].items()} == expected
    for metric in ("session_success_rate", "requests_per_session"):
        [row] = rankwh.drilldown(RECENT, by="model", metric=metric, surface="y", against=BEFORE, config=project.config)
        assert row["mean_before"] == expected[Series("y", None, None, metric)]


def slow_purchases(first, count, clicked_today="a", model="steady"):
    """Each request's top item is clicked at once, and its second bought five hours later; but not yet today."""
    impressions, events = [], []
    for day in Span(first, RECENT):
        for request in (f"{day}-{model}-{nth}" for nth in range(count)):
            impressions += shown(request, "abc", when(day, 9), model=model)
            events.append(event("click", clicked_today if day == RECENT else "a", request, when(day, 9.1)))
            if day != RECENT:
                events.append(event("purchase", "b", request, when(day, 14), value=10))
    return impressions, events


@pytest.fixture(scope="module")
def template(tmp_path_factory, no_catalog):
    """The steady model has days that are too old to be rescored. The broken one's clicks move down today."""
    first = RECENT - timedelta(days=35)
    logs = map(list.__add__, slow_purchases(first, 10), slow_purchases(FIRST, 10, "c", "broken"))
    project = Project(tmp_path_factory.mktemp("slow purchases"))
    project.logs(*logs, PROVISIONAL + 'measures = ["bpref", "revenue"]', alerts="min_requests = 10")
    project.build(first, RECENT)
    return project


def test_purchases_that_have_yet_to_arrive_raise_no_alarm_and_move_no_segment(template):
    for rule in RULES:
        checked = check_days(opened(template), Span(RECENT, RECENT), rule)
        rows = [row for row in checked if row["model"] != "broken"]
        assert [(row["status"], row["expected"]) for row in quality(rows)] == [("ok", approx(1))] * 2
        assert "firing" not in {row["status"] for row in rows}
        assert f"No purchase event has arrived since {RECENT} began." in checked.notes
    assert rankwh.drilldown(RECENT, model="steady", config=template.config)[0]["change"] == approx(0)


def test_a_signal_that_was_removed_from_the_settings_is_not_awaited(project):
    days = [RECENT - timedelta(days=3), RECENT]
    impressions = [row for day in days for row in shown(str(day), "a", when(day, 9))]
    events = [event(kind, "a", str(day), when(day, 9.1)) for day in days for kind in ("click", "share")]
    project.logs(impressions, events, 'measures = ["ap"]', signals='share = "any"').build(days[0])
    project.logs(impressions, events, PROVISIONAL + 'measures = ["ap"]').build(RECENT)
    age = same_age(project)
    assert age.is_needed and not any("share" in note for note in age.notes)


def test_purchases_that_never_came_fire_once_the_day_is_final(project):
    """Clicks go on after the day, so the export was not cut."""
    later = [event("click", "a", f"later-{nth}", when(RECENT, 24 + 9.5)) for nth in range(100)]
    impressions, events = slow_purchases(FIRST, 100)
    project.logs(impressions, events + later, 'measures = ["ap"]').build(FIRST, RECENT)
    assert statuses(project, "steady")["ndcg@10"] == "firing"


def test_a_real_drop_fires_on_a_provisional_day_unless_the_metric_cannot_be_rescored(shop):
    shop.settings(shop.config.read_text().replace("[alerts]", '[alerts]\nmetrics = ["ndcg", "bpref"]'))
    assert statuses(shop, "broken") == {"ndcg@10": "firing", "bpref": "waits for the final day"}


def test_a_log_that_ends_at_noon_is_compared_with_mornings(project):
    rows = lists(LAST, 20, hour=9)
    for back in range(1, 8):
        rows += lists(ago(back), 20, hour=9) + lists(ago(back), 90, hour=20) + lists(ago(back), 9, model="z", hour=20)
    checked = check_days(opened(built(project, rows)), Span(LAST, LAST))
    found = [(row["model"], row["status"], row["expected"]) for row in quality(checked)]
    assert found == [("v1", "ok", approx(0.2))] * 4
    assert "is unfinished" in checked.notes[0]


@pytest.mark.parametrize(("ahead", "compared"), [(1, 40), (40, 80)], ids=["one wrong clock", "the whole log"])
def test_rows_from_the_future_age_a_day_only_if_they_are_many(project, ahead, compared):
    now = datetime.now(UTC).replace(tzinfo=None)

    def around(ts, later):
        rows = [row | {"ts": ts - timedelta(hours=1)} for row in lists(ts.date(), 0, 40)]
        return rows + [row | {"ts": ts + timedelta(hours=3)} for row in lists(ts.date(), 0, later, hour=1)]

    rows = [
        row | {"ts": row["ts"].replace(tzinfo=UTC)} for row in around(now - timedelta(days=1), 40) + around(now, ahead)
    ]
    project.logs(rows, settings=noon_zone())
    today = rankwh.load_settings(project.config).today()
    project.build(today - timedelta(days=1), today)
    assert rankwh.drilldown(today, config=project.config)[0]["requests_before"] == compared


def test_the_time_of_day_follows_the_clock_when_it_changes(project):
    """Berlin is two hours ahead of UTC from 26 March 2023, and one before."""
    saturday, monday = date(2023, 3, 25), date(2023, 3, 27)
    rows = lists(saturday, 0, 1, hour=11) + lists(saturday, 0, 2, hour=11.5) + lists(monday, 0, 1, hour=10)
    rows = [row | {"ts": row["ts"].replace(tzinfo=UTC)} for row in rows]
    age = same_age(built(project, rows, 'timezone = "Europe/Berlin"'))
    assert [row["requests"] for row in age.figures([age.selection.measure("ap")], 0)[saturday].values()] == [1]


def test_a_day_that_was_last_built_younger_is_left_out(template):
    def run(day, hours):
        return {"dt": day, "is_final": False, "built_at": when(day, hours), "seen_until": json.dumps({})}

    age = SameAge(opened(template), run(LAST, 12), {ago(1): run(ago(1), 11), ago(2): run(ago(2), 13)})
    assert list(age.earlier) == [ago(2)]
    assert str(ago(1)) in age.notes[0]


def hourly_shop(project, last_click, silent_days=1):
    """Five requests an hour, all clicked; but on the last days, only those up to an hour."""
    impressions, events = [], []
    for day in Span(FIRST - timedelta(days=silent_days), RECENT):
        for nth in range(120):
            request, hour = f"{day}-{nth}", nth // 5
            impressions += shown(request, "ab", when(day, hour))
            events += [event("purchase", "a", request, when(day, hour), value=1)] * (nth == 0)
            if (RECENT - day).days >= silent_days or hour <= last_click:
                events.append(event("click", "a", request, when(day, hour + 0.01)))
    project.logs(impressions, events, PROVISIONAL + 'measures = ["ap"]')
    rankwh.metrics(FIRST - timedelta(days=silent_days), RECENT, force=True, config=project.config)
    return project


@pytest.mark.parametrize(
    ("last_click", "silent_days", "status", "value", "expected"),
    [(5, 1, "firing", 6 / 24, 1), (-1, 5, "firing", 1 / 120, 1), (19, 1, "ok", 20 / 24, 20 / 24)],
    ids=["an outage since morning", "days without clicks", "an export four hours behind"],
)
def test_clicks_may_lag_by_hours_and_no_more(project, last_click, silent_days, status, value, expected):
    hourly_shop(project, last_click, silent_days)
    rows = check_days(opened(project), Span(RECENT, RECENT))
    assert [(row["status"], row["value"]) for row in quality(rows)] == [(status, approx(value))] * 2
    assert quality(rows)[0]["expected"] == approx(expected)
    assert ("lost, not late" in " ".join(rows.notes)) == (status == "firing")
    assert (rankwh.drilldown(RECENT, config=project.config)[0]["change"] < -0.1) == (status == "firing")
