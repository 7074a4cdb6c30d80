"""The figures of several runs against one set of judgments."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rankwh.engines.duck import identifier, literal
from rankwh.offline.catalogue import describe
from rankwh.offline.judgments import Judgments
from rankwh.offline.loading import Loaded, Session
from rankwh.offline.runs import Dropping, list_rows, returns_its_queries, score_run, unmatched_items
from rankwh.offline.sources import read
from rankwh.offline.ties import tie_notes
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError, count_of
from rankwh.results.rows import Row, Rows
from rankwh.statistics.significance import adjust

log = logging.getLogger(__name__)

TESTS = {"t": "paired t-test", "randomisation": "paired randomisation test"}
_UNTESTED = ("difference", "ci_low", "ci_high", "p_value", "p_adjusted", "wins", "ties", "losses")


@dataclass
class Scorer:
    """Scores runs one at a time, so that only one is ever in memory."""

    session: Session
    judged: Judgments
    measures: Sequence[Measure]
    dropping: Dropping
    keeps_scores: bool  # of each query
    shows: str | None = None  # a condition on the rows of the lists, which keeps them in the table shown
    scores: dict[str, str] = field(default_factory=dict)  # each run's relation
    values: dict[tuple[str, str, str], float] = field(default_factory=dict)  # by run, segment and measure

    def __post_init__(self) -> None:
        self.per_list = [measure for measure in self.measures if not measure.spans_lists]
        self.of_grades = [measure for measure in self.measures if not measure.needs_catalogue]
        self.of_items = [measure for measure in self.measures if measure.needs_catalogue]
        self.segment = ["segment"] if self.session.by else []
        judged = self.judged
        self.notes = [
            *judged.rows.notes,
            f"Judged queries: {judged.queries:,}; with nothing relevant (scored 0): {judged.without_relevant:,}.",
        ]
        if self.session.by:
            self.session.engine.execute("create table segments (query_id text, segment text)")
        if judged.rows.has_segment:
            self._add_segments(judged.rows)

    def add(self, name: str, source: Any) -> None:
        session, engine = self.session, self.session.engine
        run = read(session, source, "the run argument" if name == "run" else f"the run '{name}'", "run")
        if session.by and not self.judged.rows.has_segment:
            if run.has_segment:
                self._add_segments(run)
            elif not self.scores:
                raise InputError(
                    f"neither {self.judged.rows.origin} nor {run.origin} has a column '{session.by}'. "
                    "--by takes a column of the judgments or of the first run, given as a table."
                )
        log.info("Scoring %s", name)
        coverage = score_run(session, run, self.judged, self.of_grades, self.dropping)
        from_zero = " Its ranks count from 0." if run.least_position == 0 else ""
        notes = [
            f"queries missing (scored 0): {coverage.missing:,}; unjudged (left out): {coverage.unjudged:,}.{from_zero}"
        ]
        if not self.dropping.self_hits and returns_its_queries(session, run):
            notes.append(
                "it returns a query's own id as an item. To leave those out, as BEIR does, add --drop-self-hits."
            )
        if self.shows or self.of_items:
            list_rows(session, run)
        if self.shows:
            shown = session.sql("shown", run=name, condition=self.shows)
            engine.execute(f"insert into shown {shown}" if self.scores else f"create table shown as {shown}")
        if self.of_items:
            notes += describe(session, run.origin, self.of_items)
        scores = self.scores[name] = f"scores_{len(self.scores)}"
        if self.keeps_scores or self.of_items:
            of_items = [measure for measure in self.of_items if not measure.spans_lists]
            engine.table(scores, session.sql("scores", of_grades=self.of_grades, of_items=of_items))
        else:  # Only the sums are wanted, and a query without a row adds nothing to them.
            engine.view(scores, session.package.macros.score("items", ["query_id"], self.of_grades))

        self._add_means(name, is_split=False)
        means = {measure.name: self.values.get((name, "", measure.name), 0.0) for measure in self.of_grades}
        if means and not any(means.values()) and (reason := unmatched_items(session)):
            log.warning("%s scores 0, because %s", name, reason)
        if run.values[0] == "score":
            notes += tie_notes(session, name, self.of_grades, means, self.judged.queries, coverage.may_repeat)
        if spanning := [measure for measure in self.measures if measure.spans_lists]:
            sql = session.sql("across_lists", described=self.segmented("described"), measures=spanning)
            for segment, *values in engine.execute(sql):
                self.values |= {(name, segment, each.name): value for each, value in zip(spanning, values, strict=True)}
        self.notes += [f"{name}: {note}" for note in notes]

    def means(self, test: str, *, is_split: bool) -> Rows:
        """A row for each run and measure and, if `is_split`, each segment."""
        sizes = {"": self.judged.queries}
        for name in self.scores if is_split else []:
            sizes = self._add_means(name, is_split)
        rows: dict[tuple[str, str, str], Row] = {
            (name, segment, measure.name): {
                "run": name,
                **({"segment": segment} if is_split else {}),
                "measure": measure.name,
                "value": self.values.get((name, segment, measure.name), 0.0),
                "queries": queries,
            }
            for name in self.scores
            for segment, queries in sizes.items()
            for measure in self.measures
        }
        if len(self.scores) == 1:
            return Rows(rows.values(), notes=self.notes)

        first = next(iter(self.scores))
        comparisons = self._comparisons(test, is_split)
        for (name, segment, measure), row in rows.items():
            row |= dict.fromkeys(_UNTESTED)
            if name != first:
                difference = {"difference": row["value"] - rows[first, segment, measure]["value"]}
                row |= comparisons.get((name, segment, measure), difference)
        note = (
            f"Differences are from {first}, with 95% intervals; p is of a {TESTS[test]}, "
            f"adjusted by Holm's method over {count_of(len(comparisons), 'comparison')}."
        )
        return Rows(rows.values(), notes=[*self.notes, note])

    def per_query(self) -> Rows:
        columns = ["run", *self.segment, "query_id", "measure", "value"]
        return Rows((row for name in self.scores for row in self.values_of(name)), columns, self.notes)

    def values_of(self, run: str, query: str | None = None) -> list[Row]:
        """A row for each measure of one judged query, or of all."""
        columns = ", ".join(["query_id", "segment", *(identifier(measure.column) for measure in self.per_list)])
        wanted = "true" if query is None else f"query_id = {literal(query)}"
        sql = f"select {columns} from {self.segmented(self.scores[run])} where {wanted} order by query_id"
        return [
            {
                "run": run,
                **dict.fromkeys(self.segment, segment),
                "query_id": query_id,
                "measure": measure.name,
                "value": value,
            }
            for query_id, segment, *values in self.session.engine.execute(sql)
            for measure, value in zip(self.per_list, values, strict=True)
        ]

    def segmented(self, relation: str, is_split: bool = True) -> str:
        """The relation with each query's segment. Without `--by`, all are in one."""
        if not (is_split and self.session.by):
            return f"(select *, '' as segment from {relation})"
        rows = f"{relation}.*, coalesce(segment, '(none)') as segment"
        return f"(select {rows} from {relation} left join segments using (query_id))"

    def _add_segments(self, rows: Loaded) -> None:
        given = f"select query_id::text, segment from {rows.relation} where segment is not null"
        self.session.engine.table("segments", f"from segments union {given}")
        if mixed := self.session.row("mixed", relation="segments", value="segment"):
            raise InputError(
                f"in {rows.origin}, query '{mixed['query_id']}' has both '{mixed['one']}' and '{mixed['another']}' "
                f"as its {self.session.by}. --by takes a column that has one value for each query."
            )

    def _add_means(self, name: str, is_split: bool) -> dict[str, int]:
        """Add a run's means to the values, and return the segments' sizes."""
        scores, sizes = self.segmented(self.scores[name], is_split), {}
        sql = self.session.sql("sums", scores=scores, measures=self.per_list, by="segment")
        for segment, queries, *sums in self.session.engine.execute(sql):
            if not all(map(math.isfinite, sums)):
                raise InputError(
                    f"the gains or weights of {self.judged.rows.origin} are too large to add. Scale them down."
                )
            sizes[segment] = queries if is_split else self.judged.queries
            for measure, total in zip(self.per_list, sums, strict=True):
                self.values[name, segment, measure.name] = total / sizes[segment]
        return sizes

    def _comparisons(self, test: str, is_split: bool) -> dict[tuple[str, str, str], Row]:
        from rankwh.offline.paired import compare

        log.info("Comparing the runs")
        (_, baseline), *others = self.scores.items()
        baseline = self.segmented(baseline, is_split)
        rows = {
            (name, segment, measure.name): row
            for name, scores in others
            for measure in self.per_list
            for segment, row in compare(self.session, baseline, scores, measure, test).items()
        }
        adjust(rows.values())
        return rows
