"""The two recipes of docs/signals.md, as the page has them."""

import shutil
from math import log2

import pytest
from pytest import approx

from support.manual import example
from support.places import FIXTURES

pytestmark = pytest.mark.usefixtures("no_catalog")


def built(project, logs, settings):
    shutil.copytree(FIXTURES / logs, project.folder, dirs_exist_ok=True)
    return {row["metric"]: row["value"] for row in project.settings(settings).build("2024-03-05")}


def test_a_video_feed(project):
    figures = built(project, "video", example("docs/signals.md", "videos.csv"))
    # The morning's grades are 3, 1, 0, 0: the prank was watched to its end, but disliked. The evening's are 0, 3.
    assert project.column("ndcg") == approx({"morning": 1, "evening": 1 / log2(3)})
    assert [figures[name] for name in ("completion_rate", "like_rate", "dislike_rate")] == approx([1 / 4, 1 / 6, 1 / 6])
    assert "45 s, complete, dislike" in project.run("explain", "--date", "2024-03-05", "morning").stdout


def test_a_news_site(project):
    figures = built(project, "news", example("docs/signals.md", "front_page.csv"))
    assert project.column("dcg_at_10") == approx({"a": 2, "b": 3 / log2(3), "c": 0})
    names = ("read_rate", "seconds_per_click", "subscription_rate", "revenue")
    assert [figures[name] for name in names] == approx([2 / 4, (95 + 40 + 3 + 200) / 4, 1 / 3, None])
