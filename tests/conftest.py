import gc
import os
import shutil
from contextlib import suppress

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

import rankwh
from rankwh.warehouse import catalog
from support.manual import Reader, untaken
from support.postgres import running_server
from support.project import DAY, Project

# Every run tries the same examples, and no test depends on how fast the machine is.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
_CATALOG_WRITERS = {name: getattr(catalog, name) for name in ("_write_views", "_has_empty_file")}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo shop as users get it: 45 days, with an incident on the last. It is built once for all workers."""
    run = tmp_path_factory.getbasetemp()
    project = Project((run.parent if "PYTEST_XDIST_WORKER" in os.environ else run) / "built-demo")
    with FileLock(project.folder / "building.lock"), pytest.MonkeyPatch.context() as patch:
        for name, function in _CATALOG_WRITERS.items():  # The module that first asks for it may have no_catalog.
            patch.setattr(catalog, name, function)
        if not project.warehouse.exists():
            rankwh.demo(project.folder)
            project.build("2023-06-01", DAY)
    return project


@pytest.fixture(scope="session", autouse=True)
def head_start(request):
    """The first worker builds the demo while the others run tests, so that none of them sits waiting for it."""
    is_wanted = any("demo" in item.fixturenames for item in request.session.items)
    if is_wanted and os.environ.get("PYTEST_XDIST_WORKER") == "gw0":
        with suppress(Exception):  # The tests that need the demo report its failure, and the others still run.
            request.getfixturevalue("demo")


@pytest.fixture(autouse=True)
def no_outside_webhook(monkeypatch):
    monkeypatch.delenv("RANKWH_WEBHOOK", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def no_catalog():
    """For modules that never open rankwh.duckdb. Writing it is a fifth of a small build, and is redone in each copy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(catalog, "_write_views", lambda root, manifest: (root / catalog.NAME).touch())
        patch.setattr(catalog, "_has_empty_file", lambda root, table: True)
        yield


@pytest.fixture
def own_demo(demo, project):
    """A copy, for tests that write to the warehouse as `alerts` does."""
    shutil.copytree(demo.folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def shop(template, project):
    """A copy of the module's `template`, for a test that changes it."""
    shutil.copytree(template.folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture
def reader(tmp_path, monkeypatch, request):
    """Someone who tries the manual's examples."""
    return Reader(tmp_path, monkeypatch, demo_folder=lambda: request.getfixturevalue("demo").folder)


@pytest.fixture
def tool():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed; Debian has it in prometheus")


@pytest.fixture(scope="session")
def postgres_server():
    with running_server() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """An empty database."""
    return postgres_server.another()


def pytest_collection_finish():
    """The test files import many large libraries, which each full collection of garbage would walk again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    assert untaken(item.nodeid) == [], "The manual says that this test runs these examples, but it does not read them."


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    """CI installs everything, so a skip there hides a fault."""
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
