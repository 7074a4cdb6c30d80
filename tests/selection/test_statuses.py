"""Every command, page and gauge agrees on what became of a day."""

import html
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

import rankwh
from rankwh.dashboard.address import PAGES, Address
from rankwh.dashboard.live import Live
from rankwh.dashboard.page import render
from rankwh.dashboard.snapshot import Snapshot
from support.project import DAY, Project, event, shown

pytestmark = pytest.mark.usefixtures("no_catalog")

YESTERDAY = datetime.now(UTC).date() - timedelta(days=1)
FIRST = YESTERDAY - timedelta(days=8)


@pytest.fixture(scope="module", params=["provisional", "doubtful", "refused"])
def world(request, tmp_path_factory):
    """The days' statuses, in an order drawn by the last one's. A day with no click at all is refused or forced."""
    between = random.Random(request.param).sample(["final", "doubtful", "refused", "missing", "final"], 5)
    statuses = ["final", *between, "missing", "missing", request.param]
    truth = {FIRST + timedelta(days=nth): status for nth, status in enumerate(statuses)}
    rows = [
        row | {"click": int(status in ("final", "provisional") and (user + row["position"]) % 3 == 0)}
        for day, status in truth.items()
        for user in range(0 if status == "missing" else 200)
        for row in shown(f"{day}-{user}", "xy", f"{day} 00:01", user_id=user, model="ab"[user % 2], query="q")
    ]
    project = Project(tmp_path_factory.mktemp("statuses"))
    project.logs(rows, settings='measures = ["ap"]', bias="exponent = 1")
    with pytest.raises(rankwh.InputError, match="is refused"):
        project.build(FIRST, YESTERDAY)
    for day in (day for day in truth if truth[day] == "doubtful"):
        rankwh.metrics(day, force=True, config=project.config)
    return project, truth


def told(notes):
    """The status that the notes give each day."""
    found = {}
    for note in notes:
        if said := re.match(r"(\S{10}) is (provisional|doubtful|refused|missing)[,:]", note):
            spans = re.findall(r"(\d\S{9})(?: to (\d\S{9}))?", note.partition(f" Also {said[2]}: ")[2])
            for first, last in [(said[1], ""), *spans]:
                days = (FIRST + timedelta(days=nth) for nth in range(9))
                found |= {day: said[2] for day in days if first <= str(day) <= (last or first)}
    return found


def among(truth, *statuses):
    return {day: status for day, status in truth.items() if status in statuses}


def test_the_table_has_every_day_that_was_tried(world):
    project, truth = world
    rows = project.query("select dt, status from daily_status")
    assert {row["dt"]: row["status"] for row in rows} == among(truth, "final", "provisional", "doubtful", "refused")
    assert told(rows.notes) == among(truth, "doubtful", "refused")


@pytest.mark.parametrize(
    ("command", "options", "leaves_out"),
    [
        (rankwh.compare, {"a": "a", "b": "b"}, True),
        (rankwh.correlate, {}, True),
        (rankwh.bias, {}, True),
        (rankwh.replay, {"score": "position"}, True),
        (rankwh.judgments, {}, True),
        (rankwh.drilldown, {}, False),
        (rankwh.lists, {}, False),
        (rankwh.verify, {}, False),
    ],
)
def test_every_command_tells_of_each_day_in_the_same_words(world, command, options, leaves_out):
    project, truth = world
    notes = command(date=FIRST, to=YESTERDAY, config=project.config, **options).notes
    assert told(notes) == among(truth, "provisional", "doubtful", "refused", "missing")
    [doubtful] = (note for note in notes if " is doubtful" in note)
    assert ("is doubtful, and is left out: it was forced" in doubtful) == leaves_out


def test_days_before_the_first_build_are_missing_from_a_range_but_not_from_a_baseline(world):
    config, eve = world[0].config, FIRST - timedelta(days=1)
    assert f"{eve} is missing: no build has published it." in rankwh.compare("a", "b", eve, FIRST, config=config).notes
    assert not [note for note in rankwh.drilldown(FIRST, config=config).notes if "missing" in note]


def test_figures_rest_on_the_days_that_the_notes_say(world):
    project, truth = world
    [clicks, *_] = rankwh.replay(None, FIRST, YESTERDAY, score="position", config=project.config)
    assert clicks["requests"] == 200 * len(among(truth, "final", "provisional"))
    rows = rankwh.drilldown(FIRST, YESTERDAY, config=project.config)
    assert sum(row["requests"] for row in rows) == 200 * len(among(truth, "final", "provisional", "doubtful"))


def test_a_command_on_one_day_gives_its_status_or_refuses_with_it(world):
    project, truth = world
    for command in (["explain", f"{YESTERDAY}-0"], ["alerts"], ["report", "--out", project.folder / "report.html"]):
        result = project.run(*command, "--date", YESTERDAY)
        assert (result.exit_code == 2) == (truth[YESTERDAY] == "refused")
        page = (project.folder / "report.html").read_text() if result.stderr.startswith("Wrote") else ""
        lines = [*result.output.splitlines(), *map(html.unescape, re.findall(r"<li>(.*?)</li>", page))]
        assert told(lines)[YESTERDAY] == truth[YESTERDAY]


def test_every_page_begins_with_the_days_in_doubt_and_the_gauges_count_them(world):
    project, truth = world
    snapshot, latest = (
        Snapshot(rankwh.load_settings(project.config)),
        max(among(truth, "final", "provisional", "doubtful")),
    )
    for page in PAGES.keys() - {"queries", "item", "week"}:  # These need a query, an item or a final day.
        header = render(snapshot, page, Address(request=f"{latest}-0" if page == "list" else None)).split("<main>")[0]
        said = told(map(html.unescape, re.findall(r"<li>(.*?)</li>", header)))
        assert among(said, "doubtful", "refused") == among(truth, "doubtful", "refused")

    text = rankwh.prometheus(config=project.config)
    week = [status for day, status in truth.items() if (YESTERDAY - day).days < 7]
    for status in ("final", "provisional", "doubtful", "refused"):
        assert f'recommendation_day_status{{status="{status}"}} {float(truth[YESTERDAY] == status)}' in text
        assert f'recommendation_week_status{{status="{status}"}} {float(week.count(status))}' in text
    assert f"recommendation_day_final {float(truth[latest] == 'final')}" in text


def test_a_page_keeps_the_id_that_a_health_check_quotes_to_itself(project):
    rows = [row for n in range(300) for row in shown(n, "ab", user_id="0" if n % 2 else f"u{n}")]
    project.logs(rows, [event("click", "a", user_id=row["user_id"]) for row in rows[::3]])
    assert "the user id '0' made" in " ".join(rankwh.metrics(DAY, force=True, config=project.config).notes)
    page = html.unescape(rankwh.report(project.folder / "report.html", config=project.config).read_text())
    assert "the user id '…' made" in page and "'0'" not in page


def test_a_warehouse_whose_only_day_was_refused_has_a_gauge_that_says_so_and_later_a_page(project):
    with pytest.raises(rankwh.InputError):
        project.logs([row for n in range(200) for row in shown(n, "a", click=0)]).build()
    with Live(rankwh.load_settings(project.config)) as served:
        for text in (rankwh.prometheus(config=project.config), served.gauges()):
            assert 'recommendation_day_status{status="refused"} 1.0' in text
    project.logs(shown("r", "a", "2023-07-16 09:00", click=1)).build("2023-07-16")
    assert f"{DAY} is refused" in rankwh.report(project.folder / "report.html", config=project.config).read_text()
