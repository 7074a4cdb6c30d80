"""Verdicts on the pages: their baseline, a segment's own, none for an invalid test, and none across surfaces."""

import re
from datetime import date

import pytest

import rankwh
from rankwh.dashboard import charts, wording
from rankwh.dashboard.baseline import baseline_first
from support.pages import Site, text, words
from support.project import DAY, Project
from support.traffic import built, lists


def people(rows, **columns):
    return [row | {"user_id": row["request_id"], **columns} for row in rows]


@pytest.fixture(scope="module")
def shop(tmp_path_factory, no_catalog):
    """In search, new wins on books alone. The widget's two models serve different pages."""
    clicks = {("old", "books"): 100, ("new", "books"): 160, ("old", "toys"): 100, ("new", "toys"): 100}
    search = [row for (model, shelf), hits in clicks.items() for row in lists(DAY, hits, 200, model, shelf)]
    widget = lists(DAY, 20, 200, "A", "home") + lists(DAY, 140, 200, "B", "cart")
    rows = people(search, surface="search") + people(widget, surface="widget")
    settings = 'measures = ["ap", "ctr"]\ndimensions = ["category"]'
    sections = {"experiment": "planned_days = 1", "surfaces.search": "", "surfaces.widget": "k = 3"}
    return built(Project(tmp_path_factory.mktemp("site")), rows, settings, **sections)


@pytest.fixture(scope="module")
def site(shop):
    return Site(shop)


def test_a_verdict_says_what_to_do_with_ranges_and_plain_names(site):
    said = site.page("/", "verdict")
    # 260 of 400 against 200 of 400.
    assert "new is better than old. Ship new." in said
    assert re.search(r"Ranking quality \+30.0% better Likely \+[\d.]+% to \+[\d.]+% How near", said)


def test_the_baseline_can_be_chosen(site, shop, tmp_path):
    assert "old is worse than new" in site.page(
        re.search(r'"swap" href="(.*?)"', site.page("/"))[1].replace("&amp;", "&")
    )
    assert shop.run("report", "--baseline", "new", "--out", tmp_path / "report.html").exit_code == 0
    assert "old is worse than new" in words((tmp_path / "report.html").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("arms", "older", "baseline"),
    [
        ("new old", "", "old"),
        ("Treatment-1 variant_2 Control", "", "Control"),
        ("bm25 test", "test", "bm25"),
        ("v10 v9", "", "v9"),
        ("v1 v2", "v2", "v2"),
        ("b c a", "", "b"),
    ],
)
def test_the_usual_baseline_is_the_one_so_named_or_else_the_older_of_the_two_busiest(arms, older, baseline):
    days = {arm: {date(2023, 7, 1 if arm == older else 2)} for arm in arms.split()}
    assert baseline_first(arms.split(), days)[0] == baseline


def test_a_segment_has_a_comparison_of_its_own(site):
    books, toys = (site.page(f"/compare?dimension=category&segment={each}", "verdict") for each in ("books", "toys"))
    assert "+60.0% better" in books and "No clear difference" in toys
    assert "Ship" not in books and "Decide on the whole" in books


def test_models_that_serve_different_pages_have_no_winner_and_no_difference(site, shop, tmp_path):
    report = rankwh.report(tmp_path / "report.html", surface="widget", config=shop.config).read_text(encoding="utf-8")
    for page in (report, site.page("/compare?a=A&b=B")):
        assert "invalid" in text(page, "verdict")
        assert "600" not in words(page) and not re.search(r'<tr class="(better|worse)', page)


def test_no_link_takes_arms_from_a_dimension_that_people_choose(site):
    assert "arms=" not in site.page("/compare")


def test_each_surface_has_a_line_and_no_figure_mixes_two(site):
    said = site.page("/", "surfaces")
    # (100 + 160 + 100 + 100) / 800, and (20 + 140) / 400.
    assert "search old, new 800 ndcg@10 0.5750 57.5%" in said and "widget A, B 400 ndcg@3 0.4000 40.0%" in said
    assert {row["model"] for row in site.table("/")} == {"old", "new"}
    assert {row["model"] for row in site.table("/?surface=widget")} == {"A", "B"}
    assert {row["segment"] for row in site.table("/?surface=widget&table=changes&by=category")} == {"home", "cart"}
    assert [row["impressions"] for row in site.table("/items?surface=widget")] == ["400"]
    assert "Shown 400 times" in site.page("/item?id=a&surface=widget", "summary")
    assert "ndcg@3" in site.page(f"/list?request={DAY}-B-cart-0-0", "score")
    mixed = site.get("/compare?a=old&b=B")
    assert mixed.status_code == 400 and "only on one surface" in mixed.text


def test_the_report_has_a_chapter_for_each_surface_and_when_served_a_way_back(site):
    page = site.page("/report")
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) and 'aria-label="Pages"' in page
    assert "new is better" in text(page, "verdict") and "invalid" in text(page, "verdict-2")


def test_figures_fit_their_columns_and_an_interval_past_the_scale_is_marked():
    assert [wording.figure(each) for each in (1_234_567.8, -2.5e9, 999_999.0)] == ["1.23M", "−2.50B", "999,999"]
    assert wording.relative({"a": 1, "difference": -1e-4}, "difference") == "0.0%"
    assert wording.signed(-1e-5, 4) == "0.0000"
    assert charts.intervals([{"a": 1, "ci_low": -0.5, "difference": 1, "ci_high": 2.5}]) == [[26.5, 97, 100]]
