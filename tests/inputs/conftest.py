import pytest

import rankwh
from rankwh.daily.logs import open_logs
from rankwh.package.days import Span
from support.project import DAY


@pytest.fixture
def staged(project, tmp_path):
    """Opens the project's logs as a build does, which is far quicker than the build."""

    def open_days(first=DAY, last=None, **options):
        return open_logs(rankwh.load_settings(project.config), Span.parse(first, last), tmp_path, **options)

    return open_days


@pytest.fixture
def read(staged):
    """Some columns of an input as it is read, in the order of its files."""

    def columns(name, selected):
        with staged(keep_faults=True) as logs:
            rows = logs.engine.rows(f"select {selected} from source_{name} order by file, line")
        return [tuple(row.values()) for row in rows]

    return columns
