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
FIRST = RECENT - timedelta(days=8)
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


def statuses(project):
    rows = check_days(opened(project), Span(RECENT, RECENT))
    return {row["metric"]: row["status"] for row in rows if row["dimension"] is None}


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
def test_an_earlier_day_equals_a_build_from_the_logs_that_it_had_by_then(tmp_path, in_rows, sections, waiting):
    def build(name, *days):
        project = Project(tmp_path / name)
        project.write("items.csv", [{"item_id": item, "published_at": when(FIRST, ord(item))} for item in "abcde"])
        project.write("judgments.csv", [{"query": "m", "item_id": item, "grade": 1} for item in "bez"])
        impressions, events = ([row for day in days for row in day[part]] for part in (0, 1))
        project.logs(impressions, events, PROVISIONAL + 'dimensions = ["segment"]', **sections)
        project.build(before, before + timedelta(days=3 * (len(days) - 1)))
        return project

    before = RECENT - timedelta(days=3)
    # Purchases lag by hours, and no cart has ever been seen.
    limits = {kind: when(RECENT, 9 if kind == "purchase" else 14) for kind in ("impression", *TYPES) if kind != "cart"}
    impressions, events = until(*random_day(RECENT, in_rows), limits)
    latest = {row["event_type"]: row["ts"] for row in sorted(events, key=lambda row: row["ts"])}
    latest["impression"] = max(row["ts"] for row in impressions)

    age = same_age(build("whole", random_day(before, in_rows), (impressions, events)))
    then = build("then", until(*random_day(before, in_rows), {k: ts - (RECENT - before) for k, ts in latest.items()}))

    measures = [measure for measure in age.selection.measures if age.can_compare(measure)]
    assert {measure.name for measure in age.selection.measures if measure not in measures} == waiting
    rows = then.query("from daily_metrics union all by name from daily_segment_metrics")
    expected = {Series.of(row): approx((row["value"], row["requests"])) for row in rows if row["metric"] not in waiting}
    assert len(expected) >= 6 * 13
    assert {key: (row["value"], row["requests"]) for key, row in age.figures(measures, 0)[before].items()} == expected


def test_so_does_a_surface_with_its_own_cutoff_a_formula_that_reads_it_and_sessions(tmp_path):
    """Sessions that had begun by then went on later in the day."""
    settings = f"""{PROVISIONAL}dimensions = ["segment"]
        measures = ["session_success_rate", "reformulation_rate", "requests_per_session"]
        grades.formula = "default_grade + (clicked and surface = 'y' and segment = 'p')::int * 3"
        surfaces.y.k = 2"""

    def build(name, impressions, events, last):
        rows = [row | {"surface": row["model"], "session_id": row["request_id"][-1]} for row in impressions]
        Project(tmp_path / name).logs(rows, events, settings).build(before, last)
        return Selection.open(tmp_path / name / "rankwh.toml").on("y")

    before = RECENT - timedelta(days=3)
    shown_before, events_before = random_day(before, ())
    impressions, events = until(*random_day(RECENT, ()), dict.fromkeys(("impression", *TYPES), when(RECENT, 14)))
    latest = {row["event_type"]: row["ts"] for row in sorted(events, key=lambda row: row["ts"])}
    latest["impression"] = max(row["ts"] for row in impressions)
    limits = {kind: ts - (RECENT - before) for kind, ts in latest.items()}
    whole = build("whole", shown_before + impressions, events_before + events, RECENT)
    then = build("then", *until(shown_before, events_before, limits), before)

    with then.connect("daily_metrics", "daily_segment_metrics") as engine:
        rows = engine.rows("from daily_metrics union all by name from daily_segment_metrics")
    expected = {
        Series.of(row): approx(row["value"]) for row in rows if row["metric"] in {m.name for m in then.measures}
    }
    assert {"ndcg@2", "requests_per_session"} <= {series.metric for series in expected}
    age = SameAge(whole, whole.runs[RECENT], {before: whole.runs[before]})
    assert {key: row["value"] for key, row in age.figures(whole.measures, 0)[before].items()} == expected
    for metric in ("session_success_rate", "requests_per_session"):
        [row] = rankwh.drilldown(RECENT, by="model", metric=metric, surface="y", config=whole.settings.file)
        assert row["mean_before"] == expected[Series("y", None, None, metric)]


def shop_with_slow_purchases(project, clicked_today="a", settings="", later=()):
    """Each request's top item is clicked at once, and its second bought five hours later; but not yet today."""
    impressions, events = [], []
    for day in Span(FIRST, RECENT):
        for nth in range(100):
            impressions += shown(f"{day}-{nth}", "abc", when(day, 9))
            events.append(event("click", clicked_today if day == RECENT else "a", f"{day}-{nth}", when(day, 9.1)))
            if day != RECENT:
                events.append(event("purchase", "b", f"{day}-{nth}", when(day, 14), value=10))
    project.logs(impressions, [*events, *later], settings).build(FIRST, RECENT)
    return project


def test_purchases_that_have_yet_to_arrive_raise_no_alarm_and_move_no_segment(project):
    shop_with_slow_purchases(project, settings=PROVISIONAL)
    for rule in RULES:
        rows = check_days(opened(project), Span(RECENT, RECENT), rule)
        assert [(row["status"], row["expected"]) for row in quality(rows)] == [("ok", approx(1))] * 2
        assert "firing" not in {row["status"] for row in rows}
        assert f"No purchase event has arrived since {RECENT} began." in rows.notes
    assert rankwh.drilldown(RECENT, config=project.config)[0]["change"] == approx(0)


def test_a_signal_that_was_removed_from_the_settings_is_not_awaited(project):
    days = [RECENT - timedelta(days=3), RECENT]
    impressions = [row for day in days for row in shown(str(day), "a", when(day, 9))]
    events = [event(kind, "a", str(day), when(day, 9.1)) for day in days for kind in ("click", "share")]
    project.logs(impressions, events, signals='share = "any"').build(days[0])
    project.logs(impressions, events, PROVISIONAL).build(RECENT)
    age = same_age(project)
    assert age.is_needed and not any("share" in note for note in age.notes)


def test_purchases_that_never_came_fire_once_the_day_is_final(project):
    """Clicks go on after the day, so the export was not cut."""
    later = [event("click", "a", f"later-{nth}", when(RECENT, 24 + 9.5)) for nth in range(100)]
    assert statuses(shop_with_slow_purchases(project, later=later))["ndcg@10"] == "firing"


def test_a_real_drop_fires_on_a_provisional_day_unless_the_metric_cannot_be_rescored(project):
    settings = PROVISIONAL + 'measures = ["bpref"]\n[alerts]\nmetrics = ["ndcg", "bpref"]'
    shop_with_slow_purchases(project, clicked_today="c", settings=settings)
    assert statuses(project) == {"ndcg@10": "firing", "bpref": "waits for the final day"}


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


def test_a_day_that_was_last_built_younger_is_left_out(project):
    selection = opened(built(project, lists(LAST, 1, 2)))

    def run(day, hours):
        return {"dt": day, "is_final": False, "built_at": when(day, hours), "seen_until": json.dumps({})}

    age = SameAge(selection, run(LAST, 12), {ago(1): run(ago(1), 11), ago(2): run(ago(2), 13)})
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


def test_days_too_old_to_be_rescored_are_scaled_to_the_same_age(project):
    """Every day, half of the requests lead to a purchase after five hours; but not yet today."""
    impressions, events = [], []
    for day in Span(RECENT - timedelta(days=35), RECENT):
        for nth in range(10):
            impressions += shown(f"{day}-{nth}", "ab", when(day, 9))
            events.append(event("click", "a", f"{day}-{nth}", when(day, 9.1)))
            if day != RECENT and nth % 2:
                events.append(event("purchase", "b", f"{day}-{nth}", when(day, 14), value=10))
    project.logs(impressions, events, PROVISIONAL + 'measures = ["revenue"]', alerts="min_requests = 10")
    project.build(RECENT - timedelta(days=35), RECENT)
    rows = check_days(opened(project), Span(RECENT, RECENT))
    assert [row["expected"] for row in quality(rows)] == approx([1, 1])
    assert "firing" not in {row["status"] for row in rows}
