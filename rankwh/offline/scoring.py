"""`evaluate`: runs and judgments in; means, values per query, or the reasons for a change out."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from rankwh.offline.catalogue import load_catalogue
from rankwh.offline.diagnosis import changed_queries, explanation, rows_to_show, worth_labelling
from rankwh.offline.gate import check_gate
from rankwh.offline.labels import read_labels
from rankwh.offline.means import TESTS, means
from rankwh.offline.opening import check_count, open_session
from rankwh.offline.runs import Dropping
from rankwh.offline.scorer import Scorer
from rankwh.offline.sources import named_runs
from rankwh.package.measures import Measure, parse_measures
from rankwh.package.rendering import Package
from rankwh.results.errors import InputError, suggestion
from rankwh.results.rows import Rows


def evaluate(
    run: Any,
    judgments: Any,
    measures: str | Iterable[str] = (),
    *,
    per_query: bool = False,
    by: str | None = None,
    changes: int | None = None,
    explain: str | int | None = None,
    unjudged: int | None = None,
    fail_if_worse: bool = False,
    margin: float = 0,
    test: str = "t",
    grades: str | Mapping[Any, float] | None = None,
    model_labels: Any = None,
    repeats: str = "keep",
    judged_only: bool = False,
    drop_self_hits: bool = False,
    items: Any = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
) -> Rows:
    """Score a run against judgments, as `trec_eval -c` does.

    Each is a path, a dict {query: {item: number}} or {query: [items]}, or a pandas, Polars or Arrow table. With a
    row for each query, the run may be a matrix of item ids, and the judgments a SciPy sparse matrix of grades.
    `run` may also be a list of runs, or a dict of them by name: each is then compared with the first, by
    `test`, "t" or "randomisation".

    Returns a row for each run and measure, and for each value of the column `by`. In place of those:
    `per_query` gives every judged query's values, `changes` that many of the queries that moved most, `explain`
    one query's lists, and `unjudged` that many of the items most worth labelling.

    `fail_if_worse` raises CheckFailed if a run is significantly worse than the first, and by more than `margin`, or
    if its result depends on unjudged items or on the rater.
    `model_labels` are a model's judgments, which people's then correct. `repeats="collapse"` is for runs of chunks.
    `grades` maps labels to grades, as in {"E": 1, "I": 0}. `judged_only` and `drop_self_hits` take unjudged
    items, and a query's own id, out of the lists. `items` is the catalogue for coverage, novelty and diversity.
    `columns` names a table's columns, as in {"grade": "clicked"}.
    """
    package = _package()
    parsed = _parse(package, measures, has_catalogue=items is not None)
    runs = named_runs(run)
    test = test.replace("randomization", "randomisation")
    _check_options(test, repeats)
    if model_labels is not None:
        _check_model_options(parsed, test, judged_only)
    _check_view(parsed, len(runs), per_query=per_query or None, changes=changes, explain=explain, unjudged=unjudged)
    _check_gate(parsed, len(runs), fail_if_worse, margin)
    if items is not None and not any(measure.needs_catalogue for measure in parsed):
        raise InputError("no measure reads the catalogue. Add -m coverage@10, -m novelty@10 or -m diversity@10.")
    if unjudged and judged_only:
        raise InputError("--judged-only takes out the items that --unjudged lists. Give one of them.")

    with open_session(package, parsed, grades, columns, encoding, by) as session:
        labels = read_labels(session, judgments, model_labels, parsed)
        if fail_if_worse and labels.scored.queries < 2:
            raise InputError(
                "one judged query allows no test, so --fail-if-worse could never fail. Judge more queries."
            )
        if items is not None:
            load_catalogue(session, items, parsed)
        keeps_scores = bool(per_query or by or len(runs) > 1 or explain is not None)
        shows = rows_to_show(parsed, explain, unjudged)
        dropping = Dropping(judged_only, drop_self_hits, repeats == "collapse")
        scorer = Scorer(session, labels, parsed, dropping, keeps_scores, shows)
        scorer.score(runs)

        details = None
        if explain is not None:
            details = explanation(scorer, str(explain))
        elif unjudged:
            details = worth_labelling(scorer, unjudged)
        elif changes:
            details = changed_queries(scorer, changes)
        elif per_query:
            details = scorer.per_query()
        if details is not None and not fail_if_worse:
            return details
        table = means(scorer, test, is_split=bool(by))
        rows = table.rows if details is None else details
        if fail_if_worse:
            # A loss that is spread thinly over the segments shows only in the whole.
            whole = means(scorer, test, is_split=False).comparisons if by else {}
            check_gate({**whole, **table.comparisons}, next(iter(runs)), margin, rows)
        return rows


def scoring_sql(measures: str | Iterable[str] = (), dialect: str = "duckdb", order_by: str = "position") -> str:
    """The dbt macro's SELECT, over the tables `results` and `judgments`. `order_by` is position or score."""
    if order_by not in ("position", "score"):
        raise InputError(f"results are ordered by position or by score, not by '{order_by}'.")
    package = Package(dialect)
    names = [measure.name for measure in _parse(package, measures)]
    return str(package.macros.evaluate("results", "judgments", names, **{order_by: order_by}))


@cache
def _package() -> Package:
    """One serves every call, so that its macros are bound once."""
    return Package()


def _parse(package: Package, measures: str | Iterable[str], has_catalogue: bool = False) -> list[Measure]:
    names = [measures] if isinstance(measures, str) else list(measures)
    parsed = parse_measures(names or package.macros.default_offline_measures(), has_catalogue=has_catalogue)
    package.macros.refuse_log_measures(parsed)
    return parsed


def _check_options(test: str, repeats: str) -> None:
    if test not in TESTS:
        raise InputError(f"unknown test '{test}'. {suggestion(test, TESTS)}")
    if repeats not in ("keep", "collapse"):
        raise InputError(f"--repeats is keep or collapse, and not '{repeats}'.")


def _check_model_options(measures: Sequence[Measure], test: str, judged_only: bool) -> None:
    if test != "t":
        raise InputError("a figure that --model-labels corrects has only the t-test. Leave out --test.")
    if judged_only:
        raise InputError("--judged-only takes out the items that --model-labels is there to grade. Give one of them.")
    if all(measure.needs_catalogue for measure in measures):
        raise InputError("no measure reads the model's labels. Add one, such as -m ndcg@10.")


def _check_view(measures: Sequence[Measure], runs: int, **views: Any) -> None:
    """The options that return other rows in place of the means."""
    asked = {f"--{name.replace('_', '-')}": value for name, value in views.items() if value is not None}
    if len(asked) > 1:
        raise InputError(f"{' and '.join(asked)} each print a table of their own. Give one at a time.")
    for option in asked.keys() & {"--changes", "--unjudged"}:
        check_count(option, asked[option])
    if "--changes" in asked and runs < 2:
        raise InputError("--changes compares runs. Give the earlier run first, and then the new one.")
    spanning = [measure.name for measure in measures if measure.spans_lists]
    if spanning and ("--per-query" in asked or ("--changes" in asked and len(spanning) == len(measures))):
        raise InputError(
            f"{spanning[0]} is one figure for all the queries, so it has no value per query. Leave it out."
        )


def _check_gate(measures: Sequence[Measure], runs: int, fail_if_worse: bool, margin: float) -> None:
    if not 0 <= margin < float("inf"):
        raise InputError("--margin is the loss to tolerate, from 0 up, such as 0.01.")
    if margin and not fail_if_worse:
        raise InputError("--margin belongs to --fail-if-worse. Give both.")
    if fail_if_worse and runs < 2:
        raise InputError("--fail-if-worse compares runs. Give the earlier run first, and then the new one.")
    if fail_if_worse and (spanning := [measure.name for measure in measures if measure.spans_lists]):
        raise InputError(f"{spanning[0]} has no test, so --fail-if-worse could never fail on it. Leave it out.")
