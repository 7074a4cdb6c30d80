"""The warehouse keeps its lists, so nothing that reads them needs the logs."""

import re

import pytest

import rankwh
from rankwh.dashboard.address import Address
from rankwh.dashboard.page import render
from rankwh.dashboard.snapshot import Snapshot
from rankwh.onboarding.shop import LIST_LENGTH
from support.project import DAY, nearly

REQUEST = "r230715-7"


@pytest.fixture(scope="module")
def bereft(demo, tmp_path_factory):
    """The demo's settings, in a folder that has nothing but a link to its warehouse."""
    folder = tmp_path_factory.mktemp("bereft")
    (folder / "warehouse").symlink_to(demo.warehouse)
    (folder / "rankwh.toml").write_text(demo.config.read_text())
    return folder / "rankwh.toml"


def test_the_logs_are_really_gone(bereft):
    with pytest.raises(rankwh.InputError, match="impressions"):
        rankwh.verify(DAY, config=bereft)


def test_explain_and_the_page_name_every_item_of_a_list(demo, bereft):
    logs = f"{demo.folder}/logs/impressions/{DAY}/*.parquet"
    sql = f"select item_id from '{logs}' where request_id = '{REQUEST}' order by position"
    logged = [row["item_id"] for row in demo.query(sql)]
    assert len(logged) == LIST_LENGTH
    assert [row["item_id"] for row in rankwh.explain(DAY, REQUEST, config=bereft)] == logged
    page = render(Snapshot(rankwh.load_settings(bereft)), "list", Address(DAY, request=REQUEST))
    assert re.findall(r'title="Position \d+: ([^",]+)', page) == logged


@pytest.mark.parametrize(
    ("command", "options"), [(rankwh.bias, {}), (rankwh.replay, {"score": "rating"}), (rankwh.judgments, {})]
)
def test_bias_replay_and_judgments_give_the_same_figures(demo, bereft, command, options):
    without, with_logs = (command(date="2023-07-14", config=each, **options) for each in (bereft, demo.config))
    assert without and without == nearly(with_logs)
