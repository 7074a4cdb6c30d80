"""Renders the dbt package in sql/ with plain Jinja, standing in for the little of dbt that it uses."""

import datetime
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import jinja2

from rankwh.results.errors import InputError, suggestion

_HERE = Path(__file__).parents[1]
# A wheel carries sql/ inside the package; a checkout has it beside the package.
SQL_FOLDER = _HERE / "dbt_package" if (_HERE / "dbt_package").is_dir() else _HERE.parent / "sql"
DIALECTS = ("duckdb", "postgres", "spark", "trino", "bigquery", "snowflake")


@dataclass(frozen=True)
class Model:
    name: str
    sql: str
    materialized: str
    parents: tuple[str, ...]
    row_key: str | None  # see rankwh.row_key()


class Package:
    """The SQL files, for one dialect and one set of dbt vars.

    `package.macros.ndcg(k=10)` calls a macro, `model` renders a file of sql/models, and `query`
    one of sql/queries, which holds what only the runner needs.
    """

    def __init__(self, dialect: str = "duckdb", variables: Mapping[str, Any] | None = None) -> None:
        if dialect not in DIALECTS:
            raise InputError(f"unknown dialect '{dialect}'. {suggestion(dialect, DIALECTS)}")
        self.dialect = dialect
        self.variables = dict(variables or {})
        self._files = _files(SQL_FOLDER)
        self._config: dict[str, Any] = {}
        self._context: dict[str, Any] = {
            "var": self._var,
            "target": SimpleNamespace(type=dialect),
            "adapter": SimpleNamespace(dispatch=self._dispatch),
            "dbt_version": "1.11",
            "config": self._configure,
            "invocation_args_dict": {"vars": self.variables},
            "execute": True,
            "tojson": json.dumps,
            "return": _return,
            "exceptions": SimpleNamespace(raise_compiler_error=_refuse),
            "modules": SimpleNamespace(re=re, datetime=datetime),
        }
        self.macros: Any = _Macros(self._files, self._context)
        self._context["rankwh"] = self.macros

    def using(self, **variables: Any) -> "Package":
        return Package(self.dialect, self.variables | variables)

    def model(self, name: str) -> Model:
        if name not in self._files.models:
            published_first = sorted(self._files.models, key=lambda each: "__" in each)
            raise InputError(f"unknown model '{name}'. {suggestion(name, published_first)}")
        parents: dict[str, None] = {}
        self._config = {"materialized": "view", "meta": {}}

        def ref(*path: str) -> str:
            parents[path[-1]] = None
            return path[-1]

        sql = re.sub(r"\n(?: *\n){2,}", "\n\n", self._render(self._files.models[name], ref=ref))
        return Model(name, sql, self._config["materialized"], tuple(parents), self._config["meta"].get("row_key"))

    def plan(self, *names: str, given: tuple[str, ...] = ()) -> list[Model]:
        """The named models and all they rest on, parents first, except those that are `given`."""
        planned: dict[str, Model] = {}

        def visit(name: str) -> None:
            if name not in planned and name not in given:
                model = self.model(name)
                for parent in model.parents:
                    visit(parent)
                planned[name] = model

        for name in names:
            visit(name)
        return list(planned.values())

    def query(self, path: str, /, **values: Any) -> str:
        return self._render(f"queries/{path}.sql", **values)

    def compile(self, *folders: str) -> None:
        """Compile the files of these folders of sql/ now, and not when each is first used."""
        for name in self._files.environment.list_templates(["sql"]):
            if name.startswith(folders):
                self._files.environment.get_template(name)

    def _render(self, path: str, /, **values: Any) -> str:
        return self._files.environment.get_template(path).render(self._context | values).strip()

    def _configure(self, **values: Any) -> str:
        self._config.update(values)
        return ""

    def _dispatch(self, name: str, _package: str) -> Callable[[], Any]:
        return getattr(self.macros, f"default__{name}")  # type: ignore[no-any-return]

    def _var(self, name: str, *default: Any) -> Any:
        return self.variables.get(name, *default) if default else self.variables[name]


@dataclass(frozen=True)
class _Files:
    environment: jinja2.Environment
    macros: dict[str, str]
    models: dict[str, str]
    # Most models parse the measures, and no var changes the result; so each is parsed once for a dialect.
    measures: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)


@cache
def _files(folder: Path) -> _Files:
    def under(part: str) -> dict[Path, str]:
        return {path: path.relative_to(folder).as_posix() for path in sorted((folder / part).rglob("*.sql"))}

    return _Files(
        jinja2.Environment(
            loader=jinja2.FileSystemLoader(folder),
            extensions=["jinja2.ext.do"],
            undefined=jinja2.StrictUndefined,
            bytecode_cache=jinja2.FileSystemBytecodeCache(),
            auto_reload=False,
        ),
        macros={
            name: template
            for path, template in (under("macros") | under("queries/macros")).items()
            for name in re.findall(r"{%-? macro (\w+)", path.read_text(encoding="utf-8"))
        },
        models={path.stem: template for path, template in under("models").items()},
    )


class _Macros:
    """What templates know as `rankwh`. A file is compiled when one of its macros is first called."""

    def __init__(self, files: _Files, context: dict[str, Any]) -> None:
        self._files = files
        self._context = context
        self._modules: dict[str, Any] = {}

    def keys(self) -> list[str]:
        return list(self._files.macros)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self._files.macros:
            raise AttributeError(name)
        if (path := self._files.macros[name]) not in self._modules:
            self._modules[path] = self._files.environment.get_template(path).make_module(self._context)
        macro = getattr(self._modules[path], name)

        def call(*arguments: Any, **named: Any) -> Any:
            try:
                return macro(*arguments, **named)
            except _Returned as returned:
                return returned.args[0]

        def remembered(text: str) -> Any:
            key = (self._context["target"].type, str(text))
            if key not in self._files.measures:
                self._files.measures[key] = call(text)
            return self._files.measures[key].copy()

        setattr(self, name, {"parse_measure": remembered, "dialect": cache(call)}.get(name, call))
        return getattr(self, name)  # type: ignore[no-any-return]


class _Returned(BaseException):
    """Carries a macro's value out of it, as dbt's return() does."""


def _return(value: Any) -> NoReturn:
    raise _Returned(value)


def _refuse(message: str) -> NoReturn:
    raise InputError(message.removeprefix("rankwh: "))
