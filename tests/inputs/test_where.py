"""An input's `where` may test each item of a row's list."""

import pytest

from support.manual import example
from support.project import at, event


def test_items_that_never_came_into_view_are_no_impressions(project):
    def feed(name, seen, kind="feed"):
        cards = [{"id": item, "seen": item in seen} for item in "abcd"]
        return {"request_id": name, "ts": at(), "type": kind, "cards": cards}

    lists = [feed("half", "ab"), feed("gap", "ac"), feed("none", ""), feed("other", "ab", "mail")]
    empty = [feed(name, "", kind) | {"cards": []} for name, kind in [("empty", "feed"), ("no mail", "mail")]]
    project.write("feed.jsonl", lists + empty)
    project.write("events.csv", [event("click", "b", "half"), event("click", "c", "gap")])
    project.settings(example("docs/recipes.md", "element.seen")).stage()
    assert project.column("[shown, clicks, rr]") == {"half": [2, 1, 1 / 2], "gap": [2, 1, 1 / 3], "empty": [0, 0, 0]}


@pytest.mark.parametrize("where", ["position <= depth", "(list_contains(viewed, item_id) and depth > 0)"])
def test_a_column_of_the_row_may_say_which_items_were_seen(project, read, where):
    project.write(
        "log.parquet", [{"request_id": "r", "ts": at(), "items": list("abc"), "viewed": list("ab"), "depth": 2}]
    )
    project.settings(
        f'[impressions]\npath = "log.parquet"\nwhere = "{where}"\n[impressions.columns]\nclick = "position = 1"'
    )
    assert sorted(read("impressions", "item_id")) == [("a",), ("b",)]
