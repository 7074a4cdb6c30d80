"""The figures of several runs against one set of labels."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rankwh.engines.duck import identifier, literal
from rankwh.offline.catalogue import describe
from rankwh.offline.estimates import Moments
from rankwh.offline.gradings import by_people, depth_of, rescored
from rankwh.offline.labels import Labels, is_random_draw
from rankwh.offline.loading import Loaded, Session
from rankwh.offline.runs import Dropping, list_rows, returns_its_queries, score_run, unmatched_items
from rankwh.offline.sources import read
from rankwh.offline.ties import Ties, find_ties
from rankwh.package.measures import Measure
from rankwh.results.errors import InputError
from rankwh.results.rows import Row, Rows

log = logging.getLogger(__name__)

Key = tuple[str, str, str]  # a run, a segment or "" for all, and a measure


@dataclass
class Scorer:
    """Scores runs one at a time. Of an earlier run it keeps the lists only if the labels leave a result open."""

    session: Session
    labels: Labels
    measures: Sequence[Measure]
    dropping: Dropping
    keeps_scores: bool  # of each query
    shows: str | None = None  # a condition on the rows of the lists, which keeps them in the table shown
    scores: dict[str, str] = field(default_factory=dict)  # each run's relation
    estimates: dict[str, str] = field(default_factory=dict)  # the like, for means: with a sample's labels scaled up
    lists: dict[str, str] = field(default_factory=dict)  # each run's table of ranked items
    values: dict[Key, float | None] = field(default_factory=dict)
    levels: dict[Key, Moments] = field(default_factory=dict)  # behind the values that are no plain means
    unjudged: dict[Key, float] = field(default_factory=dict)  # the share of the items
    filled: dict[Key, float] = field(default_factory=dict)  # the share, in people's queries, that the model graded

    def __post_init__(self) -> None:
        self.per_list = [measure for measure in self.measures if not measure.spans_lists]
        self.of_grades = [measure for measure in self.measures if not measure.needs_catalogue]
        self.of_items = [measure for measure in self.measures if measure.needs_catalogue]
        self.segment = ["segment"] if self.session.by else []
        labels, self.judged = self.labels, self.labels.scored
        self.is_plain = not (labels.model or labels.is_weighted)
        self.by_people = by_people(self.session, labels) if labels.model else None
        queries, without = self.judged.queries, self.judged.without_relevant
        counts = f"Judged queries: {queries:,}; with nothing relevant (scored 0): {without:,}."
        self.notes = [note for rows in labels.files for note in rows.notes]
        self.notes += labels.notes if labels.model else [counts, *labels.notes]
        if self.session.by:
            self.session.engine.execute("create table segments (query_id text, segment text)")
        for rows in (rows for rows in labels.files if rows.has_segment):
            self._add_segments(rows)

    def score(self, runs: Mapping[str, Any]) -> None:
        ties = {name: self._add(name, source) for name, source in runs.items()}
        depth = max(map(depth_of, self.of_grades), default=1)
        if self.labels.has_gaps and is_random_draw(self.session, self.lists.values(), depth):
            self._scale_up()
        self.notes += [found.note(name, self._means(name)) for name, found in ties.items() if found]

    def _scale_up(self) -> None:
        """People's labels of some pairs stand for all the pairs, so that none is left with only the model's word."""
        session, self.labels = self.session, replace(self.labels, is_sample=True)
        grading = by_people(session, self.labels)
        for name, scores in self.scores.items():
            self.estimates[name] = f"estimated_{scores}"
            sql = rescored(session, self.labels, grading, self.lists[name], scores, self.per_list)
            session.engine.table(self.estimates[name], sql)
            self.add_means(name, is_split=False)

    def _means(self, name: str) -> dict[str, float]:
        return {measure.name: self.values.get((name, "", measure.name)) or 0.0 for measure in self.of_grades}

    def _add(self, name: str, source: Any) -> Ties | None:
        session, engine, labels = self.session, self.session.engine, self.labels
        run = read(session, source, "the run argument" if name == "run" else f"the run '{name}'", "run")
        if session.by and not any(rows.has_segment for rows in labels.files):
            if run.has_segment:
                self._add_segments(run)
            elif not self.scores:
                raise InputError(
                    f"neither {self.judged.rows.origin} nor {run.origin} has a column '{session.by}'. "
                    "--by takes a column of the judgments or of the first run, given as a table."
                )
        log.info("Scoring %s", name)
        if self.of_grades and (labels.may_have_holes or labels.model or labels.people.rated):
            self.lists[name] = f"lists_{len(self.lists)}"
        coverage = score_run(session, run, self.judged, self.of_grades, self.dropping, self.lists.get(name))
        from_zero = " Its ranks count from 0." if run.least_position == 0 else ""
        notes = [
            f"queries missing (scored 0): {coverage.missing:,}; unjudged (left out): {coverage.unjudged:,}.{from_zero}"
        ]
        if coverage.repeats:
            notes.append(
                f"rows that repeat an item of their list, and earn nothing: {coverage.repeats:,}. "
                "For a run of chunks, add --repeats collapse."
            )
        if not self.dropping.self_hits and returns_its_queries(session, run):
            notes.append(
                "it returns a query's own id as an item. To leave those out, as BEIR does, add --drop-self-hits."
            )
        if self.shows or self.of_items:
            list_rows(session, run)
        if self.shows:
            shown = session.sql("shown", run=name, condition=self.shows, judged=labels.best)
            engine.execute(f"insert into shown {shown}" if self.scores else f"create table shown as {shown}")
        if self.of_items:
            notes += describe(session, run.origin, self.of_items)
        scores = self.scores[name] = f"scores_{len(self.scores)}"
        if self.keeps_scores or self.of_items or not self.is_plain:
            of_items = [measure for measure in self.of_items if not measure.spans_lists]
            engine.table(scores, session.sql("scores", of_grades=self.of_grades, of_items=of_items))
        else:  # Only the sums are wanted, and a query without a row adds nothing to them.
            self.scores[name] = f"({session.package.macros.score('items', ['query_id'], self.of_grades)})"
        if self.by_people:
            engine.execute(session.sql("mark_people", lists=self.lists[name]))
            engine.table(scores, rescored(session, labels, self.by_people, self.lists[name], scores, self.per_list))

        self.estimates[name] = self.scores[name]
        self.add_means(name, is_split=False)
        if self.of_grades and not any(self._means(name).values()) and (reason := unmatched_items(session)):
            log.warning("%s scores 0, because %s", name, reason)
        if spanning := [measure for measure in self.measures if measure.spans_lists]:
            sql = session.sql("across_lists", described=self.segmented("described"), measures=spanning)
            for segment, *values in engine.execute(sql):
                self.values |= {(name, segment, each.name): value for each, value in zip(spanning, values, strict=True)}
        self.notes += [f"{name}: {note}" for note in notes]
        may_tie = self.of_grades and run.values[0] == "score"
        return find_ties(session, self.of_grades, labels, coverage.may_repeat) if may_tie else None

    def is_unchecked(self, key: Key) -> bool:
        """Whether the model alone graded most of a run's items in people's queries, so its error is unknown."""
        return (self.filled.get(key) or 0) > 0.5

    def per_query(self) -> Rows:
        columns = ["run", *self.segment, "query_id", "measure", "value"]
        columns += ["labelled_by"] if self.labels.model else []
        return Rows((row for name in self.scores for row in self.values_of(name)), columns, self.notes)

    def values_of(self, run: str, query: str | None = None) -> list[Row]:
        """A row for each measure of one judged query, or of all."""
        labeller = "query_id in (select query_id from people)" if self.labels.model else "null"
        columns = ", ".join(
            ["query_id", "segment", labeller, *(identifier(measure.column) for measure in self.per_list)]
        )
        wanted = "true" if query is None else f"query_id = {literal(query)}"
        sql = f"select {columns} from {self.segmented(self.scores[run])} where {wanted} order by query_id"
        return [
            {
                "run": run,
                **dict.fromkeys(self.segment, segment),
                "query_id": query_id,
                "measure": measure.name,
                "value": value,
                **({} if is_peoples is None else {"labelled_by": "people" if is_peoples else "model"}),
            }
            for query_id, segment, is_peoples, *values in self.session.engine.execute(sql)
            for measure, value in zip(self.per_list, values, strict=True)
        ]

    def segmented(self, relation: str, is_split: bool = True) -> str:
        """The relation with each query's segment. Without `--by`, all are in one."""
        if not (is_split and self.session.by):
            return f"(select *, '' as segment from {relation})"
        rows = "own.*, coalesce(segment, '(none)') as segment"
        return f"(select {rows} from {relation} as own left join segments using (query_id))"

    def _add_segments(self, rows: Loaded) -> None:
        given = f"select query_id::text, segment from {rows.relation} where segment is not null"
        self.session.engine.table("segments", f"from segments union {given}")
        if mixed := self.session.row("mixed", relation="segments", value="segment"):
            raise InputError(
                f"in {rows.origin}, query '{mixed['query_id']}' has both '{mixed['one']}' and '{mixed['another']}' "
                f"as its {self.session.by}. --by takes a column that has one value for each query."
            )

    def add_means(self, name: str, is_split: bool) -> dict[str, int]:
        """Add a run's means to the values, and return the segments' sizes."""
        scores, sizes = self.segmented(self.scores[name], is_split), {}
        sql = self.session.sql("sums", scores=scores, measures=self.per_list, by="segment", is_weighted=False)
        for segment, queries, *sums in self.session.engine.execute(sql):
            if not all(map(math.isfinite, sums)):
                raise InputError(
                    f"the gains or weights of {self.judged.rows.origin} are too large to add. Scale them down."
                )
            sizes[segment] = queries if is_split else self.judged.queries
            for measure, total in zip(self.per_list, sums, strict=True):
                self.values[name, segment, measure.name] = total / sizes[segment]
        for moments in [] if self.is_plain else self.moments(self.estimates[name], is_split):
            key = name, moments.segment, moments.measure
            self.levels[key], self.values[key] = moments, moments.value
        if name in self.lists:
            self._add_shares(name, is_split)
        return sizes

    def moments(
        self, scores: str, is_split: bool, baseline: str | None = None, *, keeps_moves: bool = False
    ) -> list[Moments]:
        """Of a run's values in each segment, or of their differences from a baseline's."""
        if not self.per_list:
            return []
        session, scores = self.session, self.segmented(scores, is_split)
        figures = session.sql("figures", scores=scores, baseline=baseline, measures=self.per_list, labels=self.labels)
        sql = session.sql("moments", figures=figures, keeps_moves=keeps_moves)
        names = [measure.name for measure in self.per_list]
        found = (Moments(**row) for row in session.engine.rows(sql))
        return sorted(found, key=lambda each: (names.index(each.measure), each.segment))

    def _add_shares(self, name: str, is_split: bool) -> None:
        depths = sorted(set(map(depth_of, self.of_grades)))
        lists = self.segmented(f"(select * replace (query_id::text as query_id) from {self.lists[name]})", is_split)
        for segment, *shares in self.session.engine.execute(self.session.sql("shares", lists=lists, depths=depths)):
            for measure in self.of_grades:
                key = name, segment, measure.name
                self.unjudged[key], filled = shares[depths.index(depth_of(measure))]
                self.filled[key] = 0 if self.labels.is_sample else filled
