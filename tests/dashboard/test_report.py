"""What the page says, from small logs."""

import html
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

import rankwh
from rankwh.dashboard.page import render_page
from rankwh.dashboard.scope import Scope
from rankwh.warehouse.store import Warehouse
from support.project import DAY, Project, at, event, shown
from support.traffic import ago, built, lists


def page(project, *days):
    return render_page(rankwh.load_settings(project.config), *days)


def text(page, section):
    """A section's words, without its charts."""
    body = re.search(rf'(?s)<section id="{section}".*?</section>', page)[0]
    return " ".join(html.unescape(re.sub(r"(?s)<svg.*?</svg>|<[^>]*>", " ", body)).split())


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    rows = [
        *shown("older", "ab", at(-15), model="v9"),
        *shown("good", "abcd", model="v9"),
        *shown("it's bad", "abef", model="v9") * 2,
        *shown("other", "abgh", model="v10"),
        *shown("ignored", "abgh", model="v10"),
    ]
    events = [
        event("click", "a", "good"),
        event("click", "a", "it's bad"),
        event("dwell", "a", "it's bad", value=2),
        event("dwell", "e", "it's bad", value=45),
        event("purchase", "f", "it's bad", value=20),
        event("share", "a", "good"),
    ]
    project = Project(tmp_path_factory.mktemp("shop")).logs(rows, events, items='path = "items.csv"')
    project.write("items.csv", [{"item_id": item} for item in "abcdefghij"])
    project.build("2023-07-14", DAY)
    # The page needs the warehouse alone.
    for log in project.folder.glob("*.csv"):
        log.unlink()
    return project


@pytest.fixture(scope="module")
def shop_page(shop):
    return page(shop)


def test_the_worst_list_is_explained(shop_page):
    # (2 / log2(4) + 3 / log2(5)) / (3 + 2 / log2(3)) = 0.538
    worst = text(shop_page, "worst")
    assert "it's bad ndcg@10 0.54 v9 × 2 3" in worst
    assert "f purchase, revenue 20.00 4 1 e 45 s 3 2 They bounced off position 1." in worst
    assert "good" not in worst
    assert "ignored" not in worst


def test_positions_count_bounces_as_clicks_but_not_as_relevant(shop_page):
    # v9 filled 2 + 3 + 3 of the top three positions: a was clicked twice; a once, and e, were relevant.
    assert "v9 25.0% 25.0% v10 0.0% 0.0%" in text(shop_page, "positions")


def test_the_exposure_curve_runs_from_the_most_shown_items(shop):
    period = Scope.of(Warehouse.open(rankwh.load_settings(shop.config)), DAY, DAY).period
    with period.connect("daily_exposure", "daily_item_exposure") as engine:
        points = engine.execute(period.package.query("dashboard/exposure_curve"))
    # Of ten items, v9 showed two twice and four once; v10 showed four twice.
    assert points == [("v10", approx(0.4), 1), ("v9", approx(0.2), 0.5), ("v9", approx(0.6), 1)]


def test_data_quality_accounts_for_every_row(shop_page):
    quality = text(shop_page, "quality")
    assert "Impressions used 16 80.0% 18 81.8% Impressions repeated 4 20.0% 4 18.2%" in quality
    assert "Events unattributed other type: share 1 16.7%" in quality


def test_the_older_model_is_the_baseline_and_only_shared_days_count(shop_page):
    assert "2023-07-15: v9 served 2 requests; v10, 2 requests." in text(shop_page, "models")
    assert "Too little data for a verdict." in text(shop_page, "verdicts")


def test_the_settings_choose_the_pair(shop, project):
    shutil.copytree(shop.folder, project.folder, dirs_exist_ok=True)
    project.settings(shop.config.read_text() + "\n[experiment]\nshares = { v10 = 1, v9 = 1, v11 = 1 }")
    whole = page(project)
    assert "v10 served 2 requests; v9, 2 requests" in text(whole, "models")
    assert "Planned under [experiment], but without requests: v11." in whole


def test_every_arm_has_a_verdict_and_no_user_is_named(project):
    rows = [row for model, hits in [("v1", 50), ("v2", 50), ("v3", 90)] for row in lists(DAY, hits, model=model)]
    rows = [row | {"user_id": row["request_id"]} for row in rows]
    rows += [row | {"user_id": "the scraper"} for row in lists(DAY, 0, hour=1)]
    whole = page(built(project, rows, settings="", experiment="shares = { v1 = 1, v2 = 1, v3 = 1 }"))
    assert re.search("No clear difference between v1 and v2.* v3 is better than v1", text(whole, "verdicts"))
    assert "Far beyond the rest: 1 user with 100 requests" in whole
    assert "the scraper" not in whole


def test_each_section_that_lacks_data_says_why(shop):
    first_day = page(shop, "2023-07-14")
    reasons = {
        "verdicts": "The day cannot be checked yet",
        "trends": "No bands yet",
        "models": "It takes two models, and 2023-07-14 has v9.",
        "segments": "List request attributes under dimensions",
        "positions": "Nothing in the first 50 positions was clicked",
        "exposure": "The long tail and novelty need earlier days",
        "retention": "the requests have no user_id",
        "worst": "no list with a relevant item",
    }
    for section, reason in reasons.items():
        assert reason in text(first_day, section)
    assert not re.search(r"\b(nan|None|inf)\b", first_day)


def test_a_day_of_empty_lists_still_has_a_page(project):
    project.write("lists.jsonl", [{"request_id": "1", "ts": at(), "query": "q", "items": []}])
    project.write("judgments.csv", [{"query": "q", "item_id": "a", "grade": 1}])
    project.settings('[impressions]\npath = "lists.jsonl"\n[judgments]\npath = "judgments.csv"').build()
    assert "No item was shown" in text(page(project), "exposure")


def test_threads_draw_the_same_page(shop, shop_page):
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(page, [shop] * 3)) == {shop_page}


def test_days_under_other_rules_are_left_out_or_refused(project):
    rows = shown("1", "ab", at(-15), grade=1) + shown("2", "a", grade=0) + shown("2", "b", start=2, grade=4)
    project.logs(rows).build("2023-07-14")
    project.logs(rows, settings="k = 5").build()
    latest = page(project)
    assert "days up to 2023-07-14 were built under other settings" in latest
    assert "b graded 4 2 1" in text(latest, "worst")
    for days in (["2023-07-14"], ["2023-07-14", DAY]):
        with pytest.raises(rankwh.InputError, match="Rebuild with `rankwh metrics --date 2023-07-14`"):
            page(project, *days)


def test_lists_graded_by_judgments_show_the_judged_items(project):
    project.write("judgments.csv", [{"query": "q", "item_id": "b", "grade": 1}])
    rows = shown("judged", "ab", query="q", click=True) + shown("unjudged", "ab", query="other", click=True)
    project.logs(rows, judgments='path = "judgments.csv"').build()
    whole = page(project)
    assert "Top 3: engaged" in text(whole, "positions")
    worst = text(whole, "worst")
    assert "judged ndcg@10 0.63" in worst  # 1 / log2(3)
    assert "unjudged" not in worst
    # Both items were clicked, but only b is judged relevant: it was shown second, and belongs first.
    assert "Shown Ideal b click 2 1 rankwh explain" in worst


def test_a_dimension_that_some_days_lack_asks_for_a_rebuild(project):
    for day, settings in [(ago(1), ""), (ago(0), 'dimensions = ["category"]')]:
        built(project, lists(day, 1, 2) + lists(day, 1, 2, model="v2"), settings)
    assert f"ndcg@10 by category Not built: category on {ago(1)}." in text(page(project), "segments")


def test_the_command_writes_the_page(shop, shop_page, tmp_path):
    out = tmp_path / "new folder" / "report.html"
    assert shop.run("report", "--out", out).exit_code == 0
    assert out.read_text(encoding="utf-8") == shop_page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "."], "is not a file"),
        (["--out", "report.html", "--date", "2023-07-16"], "nothing is published for 2023-07-16"),
    ],
)
def test_mistakes_get_a_remedy(shop, options, message):
    result = shop.run("report", *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_model_that_is_gone_makes_the_headline(project):
    rows = [row for back in range(9) for row in lists(ago(back), 50)] + lists(ago(1), 50, model="v2")
    assert text(page(built(project, rows)), "verdicts").startswith("The day No traffic for v2.")
