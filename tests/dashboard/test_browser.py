"""The report in Chromium, for logs whose names are markup, Chinese, maths and very long."""

import random

import pytest

import rankwh
from support.project import DAY, Project, at, shown

MARKUP = '<img src="x" onerror="alert(1)"></svg><script>alert(2)</script>'
SHELVES = [MARKUP, "电子产品", r"$5 to $\frac{9", "long" * 40]
MODELS = ["旧模型", "<b>new</b>" + "_with_a_long_name" * 3]
DAYS = 10


def requests():
    """Three hundred users a day, with lists of three. On the last day, nobody clicks on the first shelf."""
    draw = random.Random(1)
    for day in range(DAYS):
        for user in draw.sample(range(900), 300):
            shelf = draw.choice(SHELVES)
            rate = 0 if (day, shelf) == (DAYS - 1, MARKUP) else 0.6
            columns = {"user_id": user, "model": MODELS[user % 2], "货架": shelf}
            items = [f"<i>{item}</i>" for item in draw.sample(range(30), 3)]
            for row in shown(f"<u>{day}-{user}", items, at(24 * (day - DAYS + 1) + 9), **columns):
                clicks = draw.random() < rate
                yield row | {"click": clicks, "revenue": 12_000 * (clicks and draw.random() < 0.2)}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("odd names"))
    project.logs(
        list(requests()), settings='dimensions = ["货架"]', alerts="min_requests = 10", experiment="retention_days = 2"
    )
    project.build("2023-07-06", DAY)
    return rankwh.report(project.folder / "report.html", config=project.config)


@pytest.fixture(scope="module", params=[360, 768, 1280], ids=["phone", "tablet", "desktop"])
def page(request, browser, report):
    page = browser.new_page(viewport={"width": request.param, "height": 800})
    page.events = []
    page.on("request", lambda each: page.events.append(each.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda each: page.events.append(str(each)))
    page.goto(report.as_uri())
    page.get_by_text("more metrics").click()
    return page


def test_nothing_is_fetched_logged_or_run(page, report):
    assert page.events == [report.as_uri()]


def test_every_chart_is_drawn_with_legible_text(page):
    for section, count in {"trends": 4, "segments": 4, "positions": 1, "exposure": 1, "retention": 1}.items():
        charts = page.locator(f"#{section} figure > svg").all()
        assert len(charts) == count, section
        for chart in charts:
            assert chart.bounding_box()["width"] > 280
            assert chart.locator("use, path[style*='stroke-width: 1.5']").count() > 0
            assert chart.locator("text").first.bounding_box()["height"] >= 10
    assert page.locator("#trends svg [style*='fill-opacity: 0.14']").count() > 0
    assert page.locator(".lacking").count() == 0


def test_names_are_shown_as_text(page):
    assert page.locator("img, script, u, td i:not(.model i), bdi b").count() == 0
    assert sorted(page.locator("#segments tbody th").all_inner_texts()) == sorted(SHELVES)
    assert set(page.locator("#trends bdi").all_inner_texts()) == set(MODELS)


def test_the_broken_segment_leads(page):
    assert f"ndcg@10 fell 100% in {MARKUP}" in page.locator("#alerts h2").inner_text()
    assert page.locator("#segments h3").first.inner_text() == f"{MARKUP} alert"


def test_nothing_is_wider_than_its_place(page):
    too_wide = (
        "all => all.filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.outerHTML.slice(0, 200))"
    )
    assert page.locator("html, .card, th, td").evaluate_all(too_wide) == []


def test_ids_are_unique_and_links_lead_somewhere(page):
    ids = page.locator("[id]").evaluate_all("all => all.map(each => each.id)")
    assert len(ids) == len(set(ids))
    assert set(page.locator("a").evaluate_all("all => all.map(each => each.hash.slice(1))")) <= set(ids)
