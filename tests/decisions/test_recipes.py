"""The manual's recipes for interleaving and for an assignment table, on simulated logs."""

import json
import random
import shlex
import shutil

import pytest
from pytest import approx
from scipy import stats

import rankwh
from support.manual import example, examples
from support.project import DAY, Project, at, shown


def follow(project, script):
    """The rows of the script's last command."""
    for line in script.splitlines():
        result = project.run(*shlex.split(line)[1:], "--format", "json")
        assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def interleaved(draw, test, noise, users=400, is_fair=True):
    """Two rankers sort by each item's appeal, blurred by their noise. People mostly look at the top."""
    recipe = {}
    exec(*examples("docs/interleaving.md", "python"), recipe)
    for request in range(2 * users):
        appeal = [draw.random() ** 2 for _ in range(12)]
        rankings = {
            team: sorted(range(12), key=lambda item: draw.gauss(-appeal[item], blur)) for team, blur in noise.items()
        }
        coin = draw if is_fair or request % 3 else random.Random(0)
        for position, (item, team) in enumerate(recipe["interleave"](rankings, 6, coin), 1):
            click = draw.random() < appeal[item] / position**0.7
            row = {"request_id": f"{test}{request}", "user_id": request // 2, "model": test, "ts": at()}
            yield row | {"item_id": item, "position": position, "team": team, "click": int(click)}


def test_the_recipe_fills_the_list_when_a_ranker_runs_out():
    recipe = {}
    exec(*examples("docs/interleaving.md", "python"), recipe)
    assert recipe["interleave"]({"old": "abcd", "new": ""}, 3) == [("a", None), ("b", None), ("c", None)]
    assert dict(recipe["interleave"]({"old": "abcd", "new": "x"}, 3)) == {"a": "old", "x": "new", "b": None}


@pytest.fixture(scope="module")
def drafts(tmp_path_factory):
    draw = random.Random(1)
    rows = [
        *interleaved(draw, "old+new", {"old": 1, "new": 0.1}),
        *interleaved(draw, "twins", {"one": 0.3, "other": 0.3}),
        *interleaved(draw, "rigged", {"first": 0.3, "second": 0.3}, is_fair=False),
        *(
            row | {"team": team, "click": int(team == "one")}
            for request in range(200)
            for team, row in zip(["one", "other"][:: (-1) ** request], shown(f"bot{request}", "xy"), strict=True)
            for row in [row | {"user_id": "bot", "model": "twins"}]
        ),
    ]
    project = Project(tmp_path_factory.mktemp("drafts"))
    project.write("impressions.csv", rows)
    project.settings(*examples("docs/interleaving.md", "toml"))
    return project, rows, follow(project, *examples("docs/interleaving.md", "sh"))


def compare(project, a, b, **options):
    return rankwh.compare(a, b, DAY, interleaved="team", config=project.config, **options)


def test_the_sharper_ranker_wins_the_draft(drafts):
    project, _, rows = drafts
    assert {row["verdict"] for row in rows} == {"better"}
    assert [row["metric"] for row in rows if row["decides"]] == ["grade"]
    assert {row["verdict"] for row in compare(project, "new", "old")} == {"worse"}


def test_the_draft_is_tested_on_each_users_preference(drafts):
    project, logged, _ = drafts
    preferences = [0] * 400
    for row in logged:
        if row["model"] == "old+new":
            preferences[row["user_id"]] += row["click"] * {"new": 1, "old": -1, None: 0}[row["team"]]
    acted = {row["user_id"] for row in logged if row["model"] == "old+new" and row["click"] and row["team"]}
    error = stats.sem([preferences[user] for user in acted]) * len(acted)
    margin = stats.t.ppf(0.975, sum(map(bool, preferences)) - 1) * error
    whole, segment = (
        row for row in compare(project, "old", "new", one_look=True, by="model") if row["metric"] == "clicks"
    )
    assert (whole["ci_low"], whole["ci_high"]) == approx((sum(preferences) - margin, sum(preferences) + margin))
    assert (segment["segment"], segment["difference"]) == ("old+new", sum(preferences))


def test_equal_rankers_draw_though_a_bot_favours_one(drafts):
    rows = compare(drafts[0], "one", "other")
    assert {row["verdict"] for row in rows} == {"unclear"}
    assert "Users left out, with their requests: 'bot' (200)." in rows.notes
    assert "more days in grade" in rows.notes[-1]


def test_a_team_that_leads_too_often_makes_the_test_invalid(drafts):
    rows = compare(drafts[0], "first", "second")
    assert {row["verdict"] for row in rows} == {"invalid"}
    assert "at position 1, not half" in rows.notes[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["old", "neww", "--interleaved", "team"], "Did you mean 'new'?"),
        (["old", "new", "--interleaved", "teem"], "Did you mean 'team'?"),
        (["old", "new", "--interleaved", "team", "--split", "0.1"], "Leave out --arms, --split"),
        (["old", "new", "--interleaved", "brand"], "Not built: brand on 2023-07-15. Rebuild with"),
    ],
)
def test_mistakes_get_a_remedy(drafts, project, arguments, message):
    shutil.copytree(drafts[0].folder, project.folder, dirs_exist_ok=True)
    project.settings(project.config.read_text().replace('"team"', '"team", "brand"'))
    result = project.run("compare", *arguments, "--date", DAY)
    assert result.exit_code == 2
    assert message in result.stderr


def test_arms_come_from_an_assignment_table_and_the_teams_own_metric_decides(project):
    draw, arms = random.Random(2), ["list", "grid"]
    assigned = [
        {"user_id": user, "experiment": experiment, "arm": arm, "assigned_at": at(hour)}
        for user in range(600)
        for experiment, arm, hour in [("layout", arms[user % 2], 8), ("layout", arms[user % 2], 9), ("font", "big", 9)]
    ]
    # From the assignment on, the grid gets twice the clicks, and half the shares.
    rows = [
        row | {"click": draw.random() < (0.2, 0.4)[is_grid], "share": draw.random() < (0.4, 0.2)[is_grid]}
        for user in range(600)
        for hour, is_grid in [(7, 0), (10, user % 2)]
        for row in shown(f"{user}-{hour}", "xyz", at(hour), user_id=user)
    ]
    project.write("assignments.csv", assigned)
    project.write("impressions.csv", rows)
    settings = example("docs/decisions.md", "assignments.csv")
    settings += '[signals]\nshare = "any"\n[metrics.share_rate]\nnumerator = "share > 0"\n'
    found = {row["metric"]: row for row in follow(project.settings(settings), *examples("docs/decisions.md", "sh"))}
    assert (found["requests_per_user"]["a"], found["requests_per_user"]["b"]) == (1, 1)
    assert found["ndcg@10"]["verdict"] == "better"

    project.settings(settings + '[experiment]\narms = "layout"\ndecide = ["share_rate"]')
    own = rankwh.compare("list", "grid", DAY, config=project.config)
    assert [(row["metric"], row["verdict"]) for row in own if row["decides"]] == [("share_rate", "worse")]
