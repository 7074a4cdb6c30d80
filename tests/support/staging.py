"""A project whose logs are read and scored, with nothing checked or published: a fraction of a build's cost."""

import re
from contextlib import ExitStack

import rankwh
from rankwh.daily.logs import open_logs
from rankwh.daily.models import TABLES
from rankwh.package.days import Span
from support.project import DAY, Project


class StagedProject(Project):
    """After `stage`, and until the next build, a query computes the tables that it names."""

    def __init__(self, folder):
        super().__init__(folder)
        self._open, self._logs, self._made = ExitStack(), None, []

    def opened(self, first=DAY, last=None, settings=None, **options):
        return open_logs(
            settings or rankwh.load_settings(self.config), Span.parse(first, last), self.folder.parent, **options
        )

    def stage(self, first=DAY, last=None, settings=None):
        self.close()
        self._logs = self._open.enter_context(self.opened(first, last, settings))
        self._made = [f"stg_rankwh__{name}" for name in self._logs.sources]
        return self

    def build(self, *days):
        self.close()
        return super().build(*days)

    def query(self, sql):
        if not self._logs:
            return super().query(sql)
        engine, named = self._logs.engine, [word for word in re.findall(r"\w+", sql) if word in TABLES]
        for model in self._logs.package.plan(*named, given=tuple(self._made)):
            if model.materialized == "view":
                engine.view(model.name, model.sql)
            else:
                engine.table(model.name, model.sql, model.row_key)
            self._made.append(model.name)
        return engine.rows(sql)

    def close(self):
        self._logs = None
        self._open.close()
