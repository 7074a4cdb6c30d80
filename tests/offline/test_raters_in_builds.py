"""The daily job takes the mean of a pair's raters, as `eval` does."""

import pytest

import rankwh
from support.project import shown

pytestmark = pytest.mark.usefixtures("no_catalog")

LABELS = "query,item_id,rater,grade\nrug,a,ann,3\nrug,a,ann,3\nrug,a,bob,0\nrug,b,bob,2\n"


def test_a_pair_has_the_mean_of_its_raters_and_each_rater_one_grade(project):
    project.write("labels.csv", LABELS)
    project.logs(shown("r", "ab", query="rug"), judgments='path = "labels.csv"').build()
    assert project.query("select grade from request_items order by item_id") == [{"grade": 1.5}, {"grade": 2}]

    project.write("labels.csv", LABELS + "rug,b,bob,1\n")
    with pytest.raises(rankwh.InputError, match="line 6: a second, different grade"):
        project.build()
