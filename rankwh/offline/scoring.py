"""`evaluate`: runs and judgments in, means or values per query out."""

import logging
import math
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rankwh.engines import DuckDB
from rankwh.errors import InputError, count_of, suggestion
from rankwh.measures import Measure, parse_measures
from rankwh.offline.columns import check_choices
from rankwh.offline.judgments import Judgments, check_judgments
from rankwh.offline.loading import Session
from rankwh.offline.runs import Coverage, score_run, unmatched_items
from rankwh.offline.sources import named_runs, read
from rankwh.rendering import Package
from rankwh.results import Row, Rows
from rankwh.significance import adjust

log = logging.getLogger(__name__)

TESTS = {"t": "paired t-test", "randomisation": "paired randomisation test"}


def evaluate(
    run: Any,
    judgments: Any,
    measures: str | Iterable[str] = (),
    *,
    per_query: bool = False,
    test: str = "t",
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
) -> Rows:
    """Score a run against judgments, as `trec_eval -c` does.

    Each is a path, a dict {query: {item: number}} or {query: [items]}, or a pandas, Polars or Arrow table.
    `run` may also be a list of runs, or a dict of them by name: each is then compared with the first, by
    `test`, "t" or "randomisation". `columns` names a table's columns, as in {"grade": "clicked"}.

    Returns a row for each run and measure or, with `per_query`, for each judged query too.
    """
    package = Package()
    parsed = _parse(package, measures)
    runs = named_runs(run)
    test = test.replace("randomization", "randomisation")
    _check_options(test, columns or {}, encoding)

    with tempfile.TemporaryDirectory(prefix="rankwh-") as scratch, DuckDB(Path(scratch)) as engine:
        session = Session(engine, package, package.macros.judged_columns(parsed), columns or {}, encoding)
        judged = check_judgments(session, read(session, judgments, "the judgments argument", "judgments"))
        scorer = _Scorer(session, judged, parsed, keeps_scores=per_query or len(runs) > 1)
        for name, source in runs.items():
            scorer.add(name, source)
        return scorer.per_query() if per_query else scorer.means(test)


def scoring_sql(measures: str | Iterable[str] = (), dialect: str = "duckdb", order_by: str = "position") -> str:
    """The dbt macro's SELECT, over the tables `results` and `judgments`. `order_by` is position or score."""
    if order_by not in ("position", "score"):
        raise InputError(f"results are ordered by position or by score, not by '{order_by}'.")
    package = Package(dialect)
    names = [measure.name for measure in _parse(package, measures)]
    return str(package.macros.evaluate("results", "judgments", names, **{order_by: order_by}))


class _Scorer:
    """Scores runs one at a time, so that only one is ever in memory."""

    def __init__(self, session: Session, judged: Judgments, measures: Sequence[Measure], keeps_scores: bool) -> None:
        self.session, self.judged, self.measures, self.keeps_scores = session, judged, measures, keeps_scores
        self.scores: dict[str, str] = {}
        self.values: dict[str, list[float]] = {}
        self.notes = [
            *judged.rows.notes,
            f"Judged queries: {judged.queries:,}; with nothing relevant (scored 0): {judged.without_relevant:,}.",
        ]

    def add(self, name: str, source: Any) -> None:
        session, engine = self.session, self.session.engine
        run = read(session, source, "the run argument" if name == "run" else f"the run '{name}'", "run")
        log.info("Scoring %s", name)
        self.notes.append(_coverage_note(name, score_run(session, run, self.judged, self.measures, "scores")))
        scores = self.scores[name] = f"scores_{len(self.scores)}"
        (engine.table if self.keeps_scores else engine.view)(scores, "select * from scores")
        [sums] = engine.execute(session.sql("sums", scores=scores, measures=self.measures))
        if not all(map(math.isfinite, sums)):
            raise InputError(
                f"the gains or weights of {self.judged.rows.origin} are too large to add. Scale them down."
            )
        if not any(sums) and (reason := unmatched_items(session)):
            log.warning("%s scores 0, because %s", name, reason)
        self.values[name] = [total / self.judged.queries for total in sums]

    def means(self, test: str) -> Rows:
        rows = [
            {"run": name, "measure": measure.name, "value": value, "queries": self.judged.queries}
            for name, values in self.values.items()
            for measure, value in zip(self.measures, values, strict=True)
        ]
        if len(self.scores) == 1:
            return Rows(rows, notes=self.notes)
        comparisons = self._comparisons(test)
        blanks = [dict.fromkeys(comparisons[0])] * len(self.measures)
        note = (
            f"Differences are from {next(iter(self.scores))}, with 95% intervals; p is of a {TESTS[test]}, "
            f"adjusted by Holm's method over {count_of(len(comparisons), 'comparison')}."
        )
        return Rows(map(dict.__or__, rows, blanks + comparisons), notes=[*self.notes, note])

    def per_query(self) -> Rows:
        return Rows(
            (
                {"run": name, "query_id": query_id, "measure": measure.name, "value": value}
                for name, scores in self.scores.items()
                for query_id, *values in self.session.engine.execute(
                    self.session.sql("per_query", scores=scores, measures=self.measures)
                )
                for measure, value in zip(self.measures, values, strict=True)
            ),
            ["run", "query_id", "measure", "value"],
            self.notes,
        )

    def _comparisons(self, test: str) -> list[Row]:
        from rankwh.offline.paired import compare

        log.info("Comparing the runs")
        baseline, *others = self.scores.values()
        rows = [compare(self.session, baseline, other, measure, test) for other in others for measure in self.measures]
        adjust(rows)
        return rows


def _parse(package: Package, measures: str | Iterable[str]) -> list[Measure]:
    names = [measures] if isinstance(measures, str) else list(measures)
    parsed = parse_measures(names or package.macros.default_offline_measures())
    package.macros.refuse_log_measures(parsed)
    return parsed


def _check_options(test: str, columns: Mapping[str, str], encoding: str) -> None:
    if test not in TESTS:
        raise InputError(f"unknown test '{test}'. {suggestion(test, TESTS)}")
    check_choices(columns)
    try:
        "text".encode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding '{encoding}'. Try utf-8, gbk, cp1252 or utf-16.") from None


def _coverage_note(name: str, coverage: Coverage) -> str:
    return f"{name}: queries missing (scored 0): {coverage.missing:,}; unjudged (left out): {coverage.unjudged:,}." + (
        " Its ranks count from 0." if coverage.counts_from_zero else ""
    )
