from contextlib import closing

import pytest

from support.staging import StagedProject


@pytest.fixture
def project(tmp_path):
    with closing(StagedProject(tmp_path / "project")) as project:
        yield project
