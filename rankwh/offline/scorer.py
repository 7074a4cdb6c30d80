"""The figures of several runs against one set of judgments."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rankwh.offline.catalogue import describe
from rankwh.offline.judgments import Judgments
from rankwh.offline.loading import Loaded, Session
from rankwh.offline.runs import Coverage, Dropping, list_rows, returns_its_queries, score_run, unmatched_items
from rankwh.offline.segments import add_segments, start_segments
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
        if self.keeps_scores or self.of_items:
            start_segments(self.session)
        if judged.rows.has_segment:
            add_segments(self.session, judged.rows)

    def add(self, name: str, source: Any, *, keeps_lists: bool = False) -> None:
        """With `keeps_lists`, the view listed has the run's rows until the next run is added."""
        session, engine = self.session, self.session.engine
        run = read(session, source, "the run argument" if name == "run" else f"the run '{name}'", "run")
        self._add_segments(run)
        log.info("Scoring %s", name)
        coverage = score_run(session, run, self.judged, self.of_grades, self.dropping)
        notes = [_coverage_note(coverage)]
        if not self.dropping.self_hits and returns_its_queries(session, run):
            notes.append(
                "it returns a query's own id as an item. To leave those out, as BEIR does, add --drop-self-hits."
            )
        if keeps_lists or self.of_items:
            list_rows(session, run, coverage)
        if self.of_items:
            notes += describe(session, run.origin, self.of_items)
        scores = self.scores[name] = f"scores_{len(self.scores)}"
        of_items = [measure for measure in self.of_items if not measure.spans_lists]
        sql = session.sql("scores", of_grades=self.of_grades, of_items=of_items)
        (engine.table if self.keeps_scores else engine.view)(scores, sql)

        means = self._means(name, scores)
        if run.values[0] == "score":
            notes += tie_notes(session, name, self.of_grades, means, self.judged.queries, coverage.may_repeat)
        self.values |= {(name, "", measure): mean for measure, mean in means.items()}
        if spanning := [measure for measure in self.measures if measure.spans_lists]:
            for segment, *values in engine.execute(session.sql("across_lists", measures=spanning)):
                self.values |= {(name, segment, each.name): value for each, value in zip(spanning, values, strict=True)}
        self.notes += [f"{name}: {note}" for note in notes]

    def means(self, test: str, *, is_split: bool) -> Rows:
        """A row for each run and measure and, if `is_split`, each segment."""
        sizes = self._by_segment() if is_split else {"": self.judged.queries}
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
        sql = self.session.sql("per_query", scores=self.scores[run], measures=self.per_list, query=query)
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

    def _add_segments(self, run: Loaded) -> None:
        if not self.session.by or self.judged.rows.has_segment:
            return
        if run.has_segment:
            add_segments(self.session, run)
        elif not self.scores:
            raise InputError(
                f"neither {self.judged.rows.origin} nor {run.origin} has a column '{self.session.by}'. "
                "--by takes a column of the judgments or of the first run, given as a table."
            )

    def _means(self, name: str, scores: str) -> dict[str, float]:
        if not self.per_list:
            return {}
        [sums] = self.session.engine.execute(self.session.sql("sums", scores=scores, measures=self.per_list, by=None))
        if not all(map(math.isfinite, sums)):
            raise InputError(
                f"the gains or weights of {self.judged.rows.origin} are too large to add. Scale them down."
            )
        means = {measure.name: total / self.judged.queries for measure, total in zip(self.per_list, sums, strict=True)}
        if (
            self.of_grades
            and not any(means[each.name] for each in self.of_grades)
            and (reason := unmatched_items(self.session))
        ):
            log.warning("%s scores 0, because %s", name, reason)
        return means

    def _by_segment(self) -> dict[str, int]:
        """Add each segment's means to the values, and return the segments' sizes."""
        sizes = {}
        for name, scores in self.scores.items():
            sql = self.session.sql("segment_means", scores=scores, measures=self.per_list)
            for segment, queries, *means in self.session.engine.execute(sql):
                sizes[segment] = queries
                self.values |= {
                    (name, segment, each.name): mean for each, mean in zip(self.per_list, means, strict=True)
                }
        return sizes

    def _comparisons(self, test: str, is_split: bool) -> dict[tuple[str, str, str], Row]:
        from rankwh.offline.paired import compare

        log.info("Comparing the runs")
        (_, baseline), *others = self.scores.items()
        rows = {
            (name, segment, measure.name): row
            for name, scores in others
            for measure in self.per_list
            for segment, row in compare(self.session, baseline, scores, measure, test, is_split).items()
        }
        adjust(rows.values())
        return rows


def _coverage_note(coverage: Coverage) -> str:
    return f"queries missing (scored 0): {coverage.missing:,}; unjudged (left out): {coverage.unjudged:,}." + (
        " Its ranks count from 0." if coverage.counts_from_zero else ""
    )
