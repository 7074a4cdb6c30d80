"""`rankwh judgments`: behaviour with the position bias taken out, by query and item or list by list."""

import math
from os import PathLike
from pathlib import Path

from rankwh.counterfactual.history import History, open_history, select
from rankwh.counterfactual.position_bias import covering, find_curve, no_curve
from rankwh.package.days import Day
from rankwh.results.errors import InputError, count_of
from rankwh.results.rows import Rows
from rankwh.results.saving import replacing
from rankwh.settings import Config
from rankwh.warehouse.forgotten import UNFINISHED, Forgotten

# For an average query, the fitted prior is kept within these numbers of impressions. It would be infinite where items
# seem not to differ.
_LEAST_PRIOR, _MOST_PRIOR = 1.0, 100.0


def judgments(
    date: Day,
    to: Day | None = None,
    *,
    where: str | None = None,
    surface: str | None = None,
    model: str | None = None,
    prior: float | None = None,
    lists: bool = False,
    out: str | PathLike[str] | None = None,
    config: Config = "rankwh.toml",
) -> Rows:
    """For each query and item, the grade that it would earn on average at the top position.

    Each is drawn toward its query's mean, as by `prior` more impressions at the top; by default that is fitted.
    With `lists`, the rows are the logged impressions instead, with their attributes, grades and propensities.
    With `out`, the rows go to that Parquet file, and only the notes are returned.
    `where` chooses the requests, in SQL over what was fixed before a list was shown.
    """
    if prior is not None and (lists or not (math.isfinite(prior) and prior >= 0)):
        raise InputError("--prior is a number of impressions from 0 up, and does not go with --lists.")
    if out is not None and (Path(out).suffix.lower() != ".parquet" or not Path(out).resolve().parent.is_dir()):
        raise InputError(
            f"--out is a .parquet file in a folder that exists, and not '{out}'. For CSV, redirect --format csv."
        )
    with open_history(select(date, to, where, surface, model, config)) as history:
        if Forgotten(history.selection.warehouse.root).is_unfinished:
            raise InputError(UNFINISHED)
        if not (lists or history.has_query):
            raise InputError(
                "the impressions have no query to judge items for. Map one under [impressions.columns], "
                'as query = "…", and build the days again; or export the lists themselves with --lists.'
            )
        models = [history.model(model)] if model else history.models
        if not (curve := find_curve(history, models)) and not lists:
            raise no_curve(history)
        curve = curve and covering(history, curve, models)
        history.read_lists()
        if curve:
            curve.offer(history.engine)
        history.read_titles()
        with history.engine.joins_as_written():
            history.engine.table("outcomes", history.sql("outcomes", models=models, items="request_items"))
            sql = _lists(history, models, has_curve=bool(curve)) if lists else _grades(history, models, prior)
            rows = history.engine.rows(sql) if out is None else _write(history, sql, Path(out))
    return Rows(rows, rows.columns, [*history.notes, *rows.notes])


def _grades(history: History, models: list[str], prior: float | None) -> str:
    # A number is grouped and sorted far faster than a query's text.
    queries = "select query, row_number() over (order by query)::integer as query_key from lists group by query"
    history.engine.table("queries", f"{queries} having query is not null")
    history.engine.table("exposures", history.sql("exposures", models=models))
    means = "select query_key, sum(gain) / sum(looks) as mean from exposures group by query_key"
    history.engine.table("means", f"select * from ({means}) inner join queries using (query_key)")
    [(pairs, mean, chance, between)] = history.engine.execute(history.sql("prior"))
    if not pairs:
        raise InputError(f"no list of {history.span} has a query. Check the column, or choose other days.")
    note = "Each grade is drawn toward its query's mean, with the weight of {:.1f} impressions at the top"
    if prior is not None:
        history.notes.append(f"{note.format(prior)}.")
        return history.sql("judgments", prior=f"{float(prior)}")
    fitted = min(max(chance / between / mean, _LEAST_PRIOR), _MOST_PRIOR) if between > 0 else _MOST_PRIOR
    history.notes.append(
        f"{note.format(fitted)} if that mean is the usual {mean:.4f}, and of more where people click less."
    )
    return history.sql("judgments", prior=f"{fitted * mean}::double / nullif(mean, 0)")


def _lists(history: History, models: list[str], has_curve: bool) -> str:
    if not has_curve:
        history.notes.append("[bias] gives no curve, so the propensities are null.")
    for name in history.settings.attributes:
        lacking = history.selection.lacking_attribute(name, history.selection.days)
        history.notes += [history.selection.not_built(lacking)] if lacking else []
    is_number = history.engine.rows(history.sql("numeric_attributes"))[0] if history.settings.attributes else {}
    numbers = [name for name in is_number if is_number[name]]
    return history.sql("export", models=models, has_curve=has_curve, numbers=numbers)


def _write(history: History, sql: str, file: Path) -> Rows:
    history.engine.execute("set preserve_insertion_order = true")
    with replacing(file.resolve()) as draft:
        count = history.engine.copy(sql, draft)
    return Rows(notes=[f"Wrote {count_of(count, 'row')} to {file}."])
