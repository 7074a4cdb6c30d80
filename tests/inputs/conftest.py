from contextlib import closing

import pytest

from support.staging import StagedProject


@pytest.fixture
def project(tmp_path):
    with closing(StagedProject(tmp_path / "project")) as project:
        yield project


@pytest.fixture
def staged(project):
    """Opens the project's logs as a build does, which is far quicker than the build."""
    return project.opened


@pytest.fixture
def read(staged):
    """Some columns of an input as it is read, in the order of its files."""

    def columns(name, selected):
        with staged(keep_faults=True) as logs:
            rows = logs.engine.rows(f"select {selected} from source_{name} order by file, line")
        return [tuple(row.values()) for row in rows]

    return columns
