"""Days that were built before a change of the settings mislead no reader, and stop none."""

import re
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


def change(project, old, new):
    return project.settings(project.config.read_text().replace(old, new))


def compared(project):
    rows = rankwh.compare("A", "B", FIRST, LAST, config=project.config)
    return {row["metric"]: row["a"] for row in rows}, " ".join(rows.notes)


def report(project):
    result = project.run("report", "--date", str(LAST), "--out", str(project.folder / "report.html"))
    assert result.exit_code == 0, result.output
    return (project.folder / "report.html").read_text(encoding="utf-8")


def test_a_signal_that_is_new_or_of_another_kind_is_not_mixed_with_its_old_self(shop):
    remedy = f"rankwh metrics --date {LAST}"
    for old, new, shares in [("any", "count", 2), ("count", "any", 1)]:
        change(shop, f'share = "{old}"', f'share = "{new}"')
        if new == "any":
            change(shop, "[signals]", '[metrics.saves]\nnumerator = "save"\n[signals]\nsave = "any"')
        shop.build(FIRST)

        figures, notes = compared(shop)
        assert "shares" not in figures and remedy in notes
        assert new == "count" or re.search(f"Not built: .*saves.* on {LAST}", notes)
        with pytest.raises(rankwh.InputError, match=remedy):
            rankwh.verify(LAST, config=shop.config)
        assert f"{LAST}-0" in report(shop)

        shop.build(LAST)
        assert compared(shop)[0]["shares"] == shares
    assert [day["differences"] for day in rankwh.verify(FIRST, LAST, config=shop.config)] == [0, 0]


def test_a_name_may_change_its_letter_case_and_text_is_a_number_once_a_formula_compares_it(shop):
    formula = 'grades.formula = "case when length > 50 then default_grade end"\n'
    change(change(shop, "Device", "device"), "Length", "length")
    shop.settings(formula + shop.config.read_text()).build(FIRST, LAST)
    assert {row["device"] for row in rankwh.lists(LAST, where="device = 'app'", config=shop.config)} == {"app"}
    [row] = rankwh.drilldown(LAST, metric="dcg@10", config=shop.config)
    assert row["change"] == approx(0)
    assert f"{LAST}-0" in report(shop)


def test_a_released_warehouse_tells_a_new_filter_from_a_new_mapping(project):
    """The digest is that of this section under release 0.2.0."""
    section = '[impressions]\npath = "shown.csv"\n'
    stored = {"timezone": "UTC", "digests": {"impressions": {"section": "32de"}}}
    for more, is_alike in [('where = "position < 5"', False), ('[impressions.columns]\nmodel = "arm"', True)]:
        assert (
            reads_alike(stored, rankwh.load_settings(project.settings(section + more).config), "impressions")
            == is_alike
        )
