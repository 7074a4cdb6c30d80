"""What the pages make of a range, of a week, and of days that are missing, doubtful or refused."""

import re

import pytest

import rankwh
from support.pages import Site, text, words
from support.project import DAY, Project
from support.traffic import ago, lists

GAP, FALL = ago(10), ago(17)


def hits(back):
    """Half of the lists are clicked, but a tenth on one early day, and 60% in the last week. Weekends are better."""
    return 20 if ago(back) == FALL else (120 if back < 7 else 100) + 40 * (back % 7 == 0)


@pytest.fixture(scope="module")
def template(tmp_path_factory, no_catalog):
    rows = [row for back in range(32) if ago(back) != GAP for row in lists(ago(back), hits(back), 200)]
    rows += [row for back in range(32) if ago(back) != GAP for row in lists(ago(back), 1, 3, model="random")]
    project = Project(tmp_path_factory.mktemp("month"))
    project.logs(rows + lists(ago(-1), 0, 200), settings='measures = ["ap", "ctr"]', bias='shuffled = "random"')
    project.build(ago(31), ago(11))
    project.build(ago(9), DAY)
    return project


@pytest.fixture(scope="module")
def site(template):
    return Site(template)


def test_a_small_shuffled_arm_leaves_a_healthy_day_healthy(site):
    said = site.page(f"/?date={ago(18)}", "alerts")
    assert "No alerts: the day is within its usual range." in said and "Too few requests: random." in said


def test_a_range_has_the_alerts_and_the_checks_of_all_its_days(site):
    said = site.page(f"/?date={ago(20)}&to={DAY}", "alerts")
    assert re.search(r"Alerts on \d of 21 days", said) and said.endswith("28 Jun.")
    assert "health checks passed on 25 Jun to 4 Jul, 6 to 15 Jul." in said


@pytest.mark.parametrize(("first", "last", "missing"), [(11, 9, GAP), (10, 9, GAP), (33, 30, ago(33))])
def test_a_range_names_the_days_that_it_lacks(site, first, last, missing):
    page = site.page(f"/?date={ago(first)}&to={ago(last)}")
    assert f"{missing} is missing" in words(page) and "but nothing is published for" in text(page, "alerts")


def test_a_week_is_set_against_the_same_weekdays_of_the_week_before(site):
    rows = {row["metric"]: row for row in site.table("/week?model=v1")}
    # The missing day takes its weekday out of both weeks: (5 × 120 + 160) / 1200 against (5 × 100 + 140) / 1200.
    assert (rows["requests"]["value"], rows["requests"]["before"]) == ("1200", "1200")
    assert [float(rows["ndcg@10"][week]) for week in ("value", "before")] == pytest.approx([760 / 1200, 640 / 1200])
    mail = site.page("/week?model=v1", "mail")
    assert re.search(
        r"Requests: 1,200 \(0.0%\) - Ranking quality: 0.6333 \(\+18.[78]%, better\) - Click rate: 63.33%", mail
    )
    assert "The test" not in mail
    assert "Left out of both weeks: 12 Jul and 5 Jul." in mail


def test_the_command_writes_the_week_and_calls_a_small_change_chance(template, tmp_path):
    out = tmp_path / "week.html"
    assert template.run("report", "--week", "--date", ago(18), "--out", out).exit_code == 0
    page = out.read_text(encoding="utf-8")
    # Both weeks have 6 × 100 + 140 + 7 of 7 × 203 lists clicked.
    assert "Ranking quality: 0.5257 (0.0%, within chance)" in text(page, "mail") and 'href="/' not in page
    assert "Leave out --to" in template.run("report", "--week", "--to", DAY, "--out", out).stderr


def test_a_refused_day_leads_the_page_and_once_forced_is_no_fall_in_quality(shop):
    site = Site(shop)
    with pytest.raises(rankwh.InputError):
        shop.build(ago(-1))
    said = site.page("/", "alerts")
    assert "16 Jul was refused, so this is 15 Jul." in said and "checks passed" not in said
    assert site.page("/health", "statuses").startswith("Days that are not final 16 Jul")
    assert "2023-07-16 is refused" in words(site.page("/week"))
    assert 'class="tag' not in site.get("/?date=2023-07-16").text

    rankwh.metrics(ago(-1), force=True, config=shop.config)
    page = site.page("/")
    assert "The day's logs are doubtful" in text(page, "alerts") and "fell" not in text(page, "alerts")
    assert 'class="worse' not in page and "card fires" not in page
    assert "9 to 15 Jul 2023" in site.page("/week", "mail")
    assert "2023-07-16 is doubtful" in words(site.page("/week"))
    assert "The models: all of 14 Jun to 15 Jul" in words(site.page("/compare?a=v1&b=random"))
