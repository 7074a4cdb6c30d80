import shutil

import pytest

import rankwh
from support.project import Project
from support.traffic import LAST, ago


@pytest.fixture(autouse=True)
def no_outside_webhook(monkeypatch):
    monkeypatch.delenv("RANKWH_WEBHOOK", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The demo shop as users get it, with its incident on the last day."""
    project = Project(tmp_path_factory.mktemp("shop") / "demo")
    rankwh.demo(project.folder)
    project.build(ago(44), LAST)
    return project


@pytest.fixture
def tool():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed; Debian has it in prometheus")
