"""Why a run changed: the queries that moved, one query's lists, and what to label next."""

from collections.abc import Sequence

from rankwh.offline.loading import Session
from rankwh.offline.scorer import Scorer
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Row, Rows, readable

_DEPTH = 10  # if the first measure has no cutoff
_CANDIDATES = 10_000


def changed_queries(scorer: Scorer, most: int) -> Rows:
    """For each later run, the queries on which the first measure moved most, up or down."""
    session, measure = scorer.session, scorer.per_list[0]
    (first, baseline), *others = scorer.scores.items()
    rows = []
    for name, scores in others:
        moved = session.engine.rows(
            session.sql("differences", baseline=baseline, other=scores, measure=measure, most=most)
        )
        rows += [{"run": name, "measure": measure.name, **row} for row in moved]
    columns = ["run", *scorer.segment, "query_id", "measure", "baseline", "value", "difference"]
    note = (
        f"These are the queries whose {measure.name} moved most from {first}."
        if rows
        else f"No query's {measure.name} moved."
    )
    return Rows(({name: row[name] for name in columns} for row in rows), columns, [*scorer.notes, note])


class Explanation:
    """One query's lists side by side, and the best order that its judgments allow."""

    def __init__(self, scorer: Scorer, query: str) -> None:
        self.scorer, self.session, self.query = scorer, scorer.session, query
        self.lists: dict[str, Sequence[Row]] = {}
        self.ideal = self.session.engine.rows(
            self.session.sql("ideal_list", query=query, judgments=scorer.judged.rows.relation)
        )
        if not self.ideal:
            known = self.session.engine.execute(
                f"select query_id::text from judged_queries order by 1 limit {_CANDIDATES}"
            )
            raise InputError(f"the query '{query}' has no judgments. {suggestion(query, (each for (each,) in known))}")

    def add(self, run: str) -> None:
        self.lists[run] = self.session.engine.rows(self.session.sql("one_list", query=self.query))

    def rows(self) -> Rows:
        """Every position within the cutoff; below it, those where a run has a relevant item."""
        lists = {(f"{run} item", f"{run} grade"): items for run, items in self.lists.items()}
        found = {item["position"] for items in lists.values() for item in items if (item["grade"] or 0) > 0}
        lists["ideal_item", "ideal_grade"] = [item for item in self.ideal if item["grade"] > 0]
        columns = ["position", *(name for pair in lists for name in pair)]
        depth = _depth(self.scorer)
        rows: dict[int, Row] = {}
        for (item_column, grade_column), items in lists.items():
            for item in items:
                if (position := item["position"]) <= depth or position in found:
                    row = rows.setdefault(position, dict.fromkeys(columns) | {"position": position})
                    row |= {item_column: item["item_id"], grade_column: item["grade"]}
        notes = [
            f"{run}: " + ", ".join(f"{row['measure']} {readable(row['value'])}" for row in values) + "."
            for run in self.lists
            if (values := self.scorer.values_of(run, self.query))
        ]
        return Rows(map(rows.__getitem__, sorted(rows)), columns, [*notes, "An item with no grade is unjudged."])


class Unjudged:
    """The items without a judgment that the runs place highest, and so most affect their figures."""

    def __init__(self, scorer: Scorer, most: int) -> None:
        self.scorer, self.most = scorer, most
        self.session: Session = scorer.session
        self.session.engine.execute("create table unjudged (query_id text, item_id text, position bigint)")

    def add(self, run: str) -> None:
        self.session.engine.execute(f"insert into unjudged {self.session.sql('unjudged', depth=_depth(self.scorer))}")

    def rows(self) -> Rows:
        rows = self.session.engine.rows(self.session.sql("worth_labelling", most=self.most))
        total = self.session.engine.value("select count(distinct (query_id, item_id)) from unjudged")
        note = f"Unjudged items in the top {_depth(self.scorer)} of a judged query: {total:,}."
        return Rows(rows, rows.columns, [*self.scorer.notes, note])


def _depth(scorer: Scorer) -> int:
    return int(scorer.measures[0].arguments.get("k", _DEPTH))
