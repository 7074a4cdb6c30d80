"""What the page says, from small logs."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx

import rankwh
from rankwh.counterfactual.position_bias import bias
from rankwh.dashboard.address import PAGES, Address
from rankwh.dashboard.data.trends import trends
from rankwh.dashboard.live import Live
from rankwh.dashboard.page import render
from rankwh.dashboard.scope import Scope
from rankwh.dashboard.snapshot import Snapshot
from rankwh.dashboard.wording import ticks
from support.pages import Site, text, words
from support.project import DAY, Project, at, event, shown
from support.traffic import ago, built, lists

pytestmark = pytest.mark.usefixtures("no_catalog")


def page(project, *days, path="report", **address):
    is_file = path == "report"
    return render(Snapshot(rankwh.load_settings(project.config)), path, Address(*days, **address), is_file=is_file)


@pytest.fixture(scope="module")
def shop(tmp_path_factory, no_catalog):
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
    assert "f purchase, revenue 20.00 4 1 e 45 s 3 2 The user bounced off position 1." in worst
    assert "good" not in worst
    assert "ignored" not in worst


def test_positions_count_bounces_as_clicks_but_not_as_relevant(shop_page):
    # v9 filled 2 + 3 + 3 of the top three positions: a was clicked twice; a once, and e, were relevant.
    assert "v9 8 25.0% 25.0% v10 6 0.0% 0.0%" in text(shop_page, "positions")


def test_the_exposure_curve_runs_from_the_most_shown_items(shop):
    period = Scope.of(Snapshot(rankwh.load_settings(shop.config)), Address(DAY, DAY)).period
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


def copied(source, project):
    shutil.copytree(source.folder, project.folder, dirs_exist_ok=True)
    return project


def test_the_settings_choose_the_pair(shop, project):
    copied(shop, project).settings(shop.config.read_text() + "\n[experiment]\nshares = { v10 = 1, v9 = 1, v11 = 1 }")
    whole = page(project)
    assert "v10 served 2 requests; v9, 2 requests" in text(whole, "models")
    assert "Planned under [experiment], but without requests: v11." in whole


@pytest.fixture(scope="module")
def arms(tmp_path_factory, no_catalog):
    """A test of three models that began seventy days ago, and a fourth model that is outside it."""
    rows = [row for model, hits in [("v1", 50), ("v2", 50), ("v3", 90)] for row in lists(DAY, hits, model=model)]
    rows += [row for model in ("v1", "v2", "v3") for row in lists(ago(70), 1, 2, model)] + lists(DAY, 1, 2, "v4")
    rows = [row | {"user_id": row["request_id"]} for row in rows]
    rows += [row | {"user_id": "the scraper"} for row in lists(DAY, 0, hour=1)]
    plan = f"shares = {{ v1 = 1, v2 = 1, v3 = 1 }}\nstart = {ago(70)}"
    project = Project(tmp_path_factory.mktemp("arms")).logs(rows, settings='measures = ["ap"]', experiment=plan)
    for day in (ago(70), DAY):
        project.build(day)
    return project


def test_every_planned_arm_has_a_verdict_from_the_start_of_the_test_and_no_user_is_named(arms):
    whole = page(arms)
    assert re.search("No clear difference between v1 and v2.* v3 is better than v1", text(whole, "verdicts"))
    assert "Not in this verdict: v4." in text(whole, "verdicts")
    assert f"{ago(70)} to {DAY}: v1 served 102 requests" in text(whole, "models")
    assert "Far beyond the rest: 1 user with 100 requests" in whole
    assert "the scraper" not in whole


def test_each_section_that_lacks_data_says_why(shop):
    first_day = page(shop, "2023-07-14")
    reasons = {
        "verdicts": "The day cannot be checked yet",
        "trends": "No bands yet",
        "models": "It takes two models, and 2023-07-14 has only v9.",
        "segments": "List request attributes under dimensions",
        "positions": "Nothing in the first 50 positions was clicked",
        "exposure": "The long tail and novelty need earlier days",
        "retention": "the requests have no user_id",
        "worst": "no list had a relevant item",
    }
    for section, reason in reasons.items():
        assert reason in text(first_day, section)
    assert not re.search(r"\b(nan|None|inf)\b", first_day)


def test_the_marks_of_an_axis_are_written_alike():
    assert ticks([0.4, 0.45, 0.5]) == ["0.40", "0.45", "0.50"]
    assert ticks([-5000, 0, 5000, 10_000]) == ["−5k", "0", "5k", "10k"]


def test_threads_draw_the_same_page(shop, shop_page):
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(page, [shop] * 2)) == {shop_page}


def test_days_under_other_rules_are_left_out_or_refused(project):
    rows = shown("1", "ab", at(-15), grade=1) + shown("2", "a", grade=0) + shown("2", "b", start=2, grade=4)
    project.logs(rows, settings='measures = ["ap"]').build("2023-07-14")
    project.logs(rows, settings='measures = ["ap"]\nk = 5').build()
    latest = page(project)
    assert "days up to 2023-07-14 were built under other settings" in latest
    assert "b graded 4 2 1" in text(latest, "worst")
    for days in (["2023-07-14"], ["2023-07-14", DAY]):
        with pytest.raises(rankwh.InputError, match="Rebuild with `rankwh metrics --date 2023-07-14`"):
            page(project, *days)


@pytest.fixture(scope="module")
def judged(tmp_path_factory, no_catalog):
    rows = [{"request_id": "empty", "ts": at(-39), "query": "q"}]
    rows += shown("judged", "ab", at(-15), query="p", click=True)
    rows += shown("unjudged", "ab", at(-15), query="other", click=True)
    rows += shown("with b", "ba", query="q") + shown("without", "ac", query="q")
    rows += [row for nth in range(40) for row in shown(f"unjudged {nth}", "ab", query="other")]
    project = Project(tmp_path_factory.mktemp("judged"))
    project.write(
        "judgments.csv", [{"query": query, "item_id": item, "grade": 1} for query, item in ("pb", "qb", "qz")]
    )
    return built(project, rows, "", judgments='path = "judgments.csv"')


def test_a_day_of_empty_lists_still_has_a_page(judged):
    assert "No item was shown" in text(page(judged, str(ago(2))), "exposure")


def test_lists_graded_by_judgments_show_the_judged_items(judged):
    whole = page(judged, str(ago(1)))
    assert "Clicked Engaged" in text(whole, "positions")
    worst = text(whole, "worst")
    assert "judged ndcg@10 0.63" in worst  # 1 / log2(3)
    assert "unjudged" not in worst
    # Both items were clicked, but only b is judged relevant: it was shown second, and belongs first.
    assert worst.endswith("Judgment Shown Ideal b graded 1 2 1")


def test_with_judgments_a_figure_counts_the_lists_that_it_rests_on(judged):
    overview = page(judged, path="")
    assert "over only 2 requests" in text(overview, "changes")
    assert "from only 2 requests" in text(overview, "trends")
    assert "b 1 of 2 1.0 1.0 z 0 of 2 1.0 not shown" in text(page(judged, path="", query="q"), "wanted")
    assert "has no judgments is not scored" in text(page(judged, path="", query="other"), "worst")


@pytest.fixture(scope="module")
def grown(tmp_path_factory, no_catalog):
    """The last two of four days have a dimension, and a metric of the team's."""
    project = Project(tmp_path_factory.mktemp("grown"))
    built(project, lists(ago(3), 1, 2) + lists(ago(2), 1, 2) + lists(ago(2), 1, 2, "v2"), "")
    rows = lists(ago(1), 1, 4, category="toys") + lists(DAY, 1, 3)
    rows += [row | {"query": "rash cream", "user_id": "ann"} for row in lists(DAY, 1, 4, "v2")]
    rows += [row | {"query": "socks", "user_id": "bo"} for row in lists(DAY, 2, 2, "v2", hour=1)]
    settings = 'dimensions = ["category"]\nmetrics.misses = { numerator = "clicks = 0", better = "lower" }'
    return built(project, rows, settings)


def test_a_day_built_without_a_metric_or_dimension_is_no_day_without_requests(grown):
    def requests(**address):
        scope = Scope.of(Snapshot(rankwh.load_settings(grown.config)), Address(model="v1", **address))
        [chart] = [each for each in trends(scope)["charts"] if each["metric"] == "requests"]
        return chart["values"].lines[0].y

    assert requests(metric="misses") == [2, 2, 4, 3]
    assert requests(dimension="category", segment="books") == [None, None, 0, 3]


def test_a_list_has_no_value_of_a_metric_that_meant_something_else(grown, project):
    request = lists(DAY, 1, 2)[0]["request_id"]
    assert "misses" in text(page(grown, path="list", request=request), "metrics").split()
    copied(grown, project).settings(grown.config.read_text().replace("clicks = 0", "shown - clicks"))
    assert "misses" not in text(page(project, path="list", request=request), "metrics").split()


def test_a_dimension_that_some_days_lack_asks_for_a_rebuild(grown):
    assert f"By category Not built: category on {ago(2)}." in text(page(grown, path="compare"), "arms")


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


@pytest.fixture(scope="module")
def troubled(tmp_path_factory, no_catalog):
    """Seven steady days of two models. Then v1 takes all the traffic for a day, and after it v2 collapses.

    The next day has lists with gaps. The last two are forced: nobody clicks on one, and the other is all rejected.
    """
    rows = [row for back in range(5, 12) for model in ("v1", "v2") for row in lists(ago(back), 150, 300, model)]
    rows += lists(ago(4), 300, 600) + lists(ago(3), 150, 300) + lists(ago(3), 1, 12, "v2")
    gaps = shown("gaps", "a", model="m") + shown("gaps", "b", start=3, click=1, model="m")
    gaps += shown("gaps", "c", start=6, model="m")
    gaps += shown("short", "a", start=2, click=1) + shown("short", "b", start=4) + shown("whole", "abcd")
    gaps += shown("vague", "a", start=2, model="n", click=1) + shown("vague", "c", start=3, model="n")
    gaps += shown("other", "ab", model="n")
    rows += [row | {"ts": at(-39)} for row in gaps] + lists(ago(1), 0, 200) + shown("twice", "a") + shown("twice", "b")
    project = Project(tmp_path_factory.mktemp("troubled")).logs(rows, settings='dimensions = ["category"]')
    rankwh.metrics(ago(11), DAY, force=True, config=project.config)
    return project


def test_a_model_that_is_gone_is_no_fault(troubled):
    whole = page(troubled, str(ago(4)), path="")
    assert "No alerts: the day is within its usual range." in text(whole, "verdicts")
    assert "all models 600 v1 600 v2 0" in text(whole, "trends")


def test_one_list_shows_its_arithmetic(shop):
    one = page(shop, path="list", request="it's bad")
    # 2 / log2(4) + 3 / log2(5) = 2.292, and 3 + 2 / log2(3) = 4.262.
    assert "It scores 0.538: a gain of 2.292 out of a possible 4.262." in one
    assert "1 f shown at 4 3 3.000 2 e shown at 3 2 1.262" in text(one, "orders")


def test_a_list_with_gaps_keeps_its_length_and_its_gaps(troubled):
    site = Site(troubled)

    def slots(request):
        return re.findall(r'<li class="(\w+)"', site.page(f"/list?date={ago(2)}&request={request}"))

    assert slots("gaps") == ["filled", "empty", "wanted", "empty", "empty", "filled"]
    assert slots("short") == ["empty", "wanted", "empty", "filled"]
    assert slots("vague") == ["empty", "wanted", "filled"]
    assert slots("whole") == ["filled"] * 4


def test_a_model_that_collapses_is_never_green(troubled):
    whole = page(troubled, str(ago(3)))
    assert re.search(r'id="alerts" class="card verdict worse"', whole)
    assert "Requests 312 in all (usually 600)." in text(whole, "verdicts")
    assert "v2 0.0833, from only 12 requests" in text(whole, "trends")
    assert "Too little to compare: a sample of 12 impressions." in text(whole, "exposure")


def test_a_forced_day_says_so(troubled):
    whole = page(troubled, str(ago(1)), str(ago(1)))
    assert re.search(r"Logs forced \w", text(whole, "verdicts"))
    assert re.search(r"Behaviour .* forced", text(whole, "health"))


def test_the_overview_gives_the_verdict_of_compare_and_the_items_the_curve_of_bias(demo):
    days = ("2023-07-08", DAY)
    verdict = rankwh.compare("v1", "v2", *days, config=demo.config).notes[-1]
    overview = text(page(demo, *days, path=""), "verdicts")
    assert verdict.removeprefix("Verdict: ").split(". ")[0] in overview
    changes = re.findall(r"([−+][\d.]+%) (?:better|worse)", overview)
    assert len(changes) == 3 and all(change.replace("−", "-") in verdict for change in changes)
    second = bias(*days, config=demo.config)[1]
    tips = words(re.sub("</?label[^>]*>", "", page(demo, *days, path="items")))
    assert f"Position 2 looked at {second['propensity']:.1%}" in tips


def test_a_teams_metric_can_be_chosen_and_a_forgotten_query_is_gone_at_once(grown, project):
    live = Live(rankwh.load_settings(copied(grown, project).config))
    chosen = live.page("", Address(metric="misses", query="rash cream"))
    assert '<option value="misses" selected>' in chosen
    assert "v2 0.7500, from only 4 requests" in text(chosen, "trends")
    assert "rash cream" in live.page("queries", Address())
    rankwh.forget(["ann"], config=project.config)
    assert "rash cream" not in live.page("queries", Address())


def test_a_day_whose_requests_were_all_rejected_has_every_page(troubled):
    site = Site(troubled)
    for days in (f"date={DAY}", f"date={DAY}&to={DAY}"):
        for path in set(PAGES) - {"list", "item", "queries"}:
            assert "15\u00a0Jul" in site.page(f"/{path}?{days}")
