"""The project keeps its shape."""

import re
from collections import Counter

from rankwh.rendering import SQL_FOLDER


def test_no_two_macros_share_a_name():
    sql = "".join(file.read_text() for folder in ("macros", "queries") for file in (SQL_FOLDER / folder).rglob("*.sql"))
    assert Counter(re.findall(r"{%-? macro (\w+)", sql)).most_common(1)[0][1] == 1
