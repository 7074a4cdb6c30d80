"""Days that were built before a change of the settings mislead no reader, and stop none."""

from datetime import UTC, datetime, time, timedelta

import pytest
from pytest import approx

import rankwh
from rankwh.warehouse.stored_settings import reads_alike
from support.project import Project, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

# Under this lateness the days stay provisional, so that readers rescore the earlier one.
SETTINGS = 'lateness_hours = 2000\ndimensions = ["Device"]\nattributes = ["Length"]'
LAST = datetime.now(UTC).date() - timedelta(days=5)
FIRST = LAST - timedelta(days=1)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """Each list's second item is clicked and shared twice. On the first day, it is bought as well, much later."""
    project, impressions, events = Project(tmp_path_factory.mktemp("feed")), [], []
    for day in (FIRST, LAST):
        ts = datetime.combine(day, time(9))
        for nth in range(20):
            request = f"{day}-{nth}"
            rows = shown(request, "ab", ts, user_id=request, model="AB"[nth % 2], device="app")
            impressions += [row | {"length": length} for row, length in zip(rows, (9, 100), strict=True)]
            events += [event(kind, "b", request, ts + timedelta(minutes=n)) for n, kind in [(1, "click"), (2, "share")]]
            events += [event("share", "b", request, ts + timedelta(minutes=3))]
            events += [event("purchase", "b", request, ts + timedelta(hours=5), value=1)] * (day == FIRST)
    project.logs(impressions, events, SETTINGS, signals='share = "any"', **{"metrics.shares": 'numerator = "share"'})
    project.build(FIRST, LAST)
    return project


@pytest.fixture
def feed(shop):
    return shop


def change(project, old, new):
    return project.settings(project.config.read_text().replace(old, new))


def compared(project):
    rows = rankwh.compare("A", "B", FIRST, LAST, config=project.config)
    return {row["metric"]: row["a"] for row in rows}, " ".join(rows.notes)


def report(project):
    result = project.run("report", "--date", str(LAST), "--out", str(project.folder / "report.html"))
    assert result.exit_code == 0, result.output
    return (project.folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("kinds", [("any", "count"), ("count", "any")])
def test_a_signal_of_another_kind_is_not_mixed_with_its_old_self(feed, kinds):
    old, new = kinds
    if old != "any":
        change(feed, '"any"', f'"{old}"').build(FIRST, LAST)
    change(feed, f'"{old}"', f'"{new}"').build(FIRST)
    remedy = f"rankwh metrics --date {LAST}"

    figures, notes = compared(feed)
    assert "shares" not in figures and remedy in notes
    with pytest.raises(rankwh.InputError, match=remedy):
        rankwh.verify(LAST, config=feed.config)
    assert f"{LAST}-0" in report(feed)

    feed.build(LAST)
    assert compared(feed)[0]["shares"] == {"any": 1, "count": 2}[new]
    assert [day["differences"] for day in rankwh.verify(FIRST, LAST, config=feed.config)] == [0, 0]


def test_a_metric_of_a_new_signal_names_the_days_that_lack_it(feed):
    change(feed, "[signals]", '[metrics.saves]\nnumerator = "save"\n[signals]\nsave = "any"').build(FIRST)
    assert f"Not built: saves on {LAST}" in compared(feed)[1]


def test_a_name_in_another_letter_case_is_the_same_column(feed):
    change(change(feed, "Device", "device"), "Length", "length").build(FIRST, LAST)
    assert {row["device"] for row in rankwh.lists(LAST, where="device = 'app'", config=feed.config)} == {"app"}
    assert f"{LAST}-0" in report(feed)


def test_an_attribute_that_was_text_is_a_number_once_a_formula_compares_it(feed):
    formula = 'grades.formula = "case when length > 50 then default_grade end"\n'
    feed.settings(formula + feed.config.read_text()).build(FIRST, LAST)
    [row] = rankwh.drilldown(LAST, metric="dcg@10", config=feed.config)
    assert row["change"] == approx(0)


def test_a_released_warehouse_tells_a_new_filter_from_a_new_mapping(project):
    """The digest is that of this section under release 0.2.0."""
    section = '[impressions]\npath = "shown.csv"\n'
    stored = {"timezone": "UTC", "digests": {"impressions": {"section": "32de"}}}
    for more, is_alike in [('where = "position < 5"', False), ('[impressions.columns]\nmodel = "arm"', True)]:
        assert (
            reads_alike(stored, rankwh.load_settings(project.settings(section + more).config), "impressions")
            == is_alike
        )
