from contextlib import closing

import pytest

import rankwh
from rankwh.engines import DuckDB
from rankwh.inputs.sources import open_source
from rankwh.package.days import Span
from rankwh.package.rendering import Package
from support.project import DAY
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
def read(project, tmp_path):
    """Some columns of an input as it is read, in the order of its files. Nothing is staged, which is quicker still."""

    def columns(name, selected):
        settings = rankwh.load_settings(project.config)
        package, days = Package(variables=settings.variables), Span.parse(DAY).widened(2, 3)
        with DuckDB(tmp_path, timezone=settings.timezone) as engine:
            source = None
            for each in dict.fromkeys(["impressions", name]):
                source = open_source(engine, package, settings, each, days, source)
            return engine.execute(f"select {selected} from ({source.table.sql}) order by file, line")

    return columns
