import shutil

import pytest


@pytest.fixture(autouse=True)
def no_outside_webhook(monkeypatch):
    monkeypatch.delenv("RANKWH_WEBHOOK", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def own_demo(demo, project):
    """A copy, for tests that write to the warehouse as `alerts` does."""
    shutil.copytree(demo.folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def tool():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed; Debian has it in prometheus")
