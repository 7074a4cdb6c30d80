"""Runs and judgments as arrays: a matrix of top-K ids, a sparse matrix of grades, or scikit-learn's pair."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankwh.errors import InputError
from rankwh.offline.grades import is_empty, read_grade
from rankwh.offline.loading import Loaded, Role, Session, swapped, unrated_notes
from rankwh.offline.nested import Pairs, empty_notes, read_nested
from rankwh.offline.scoring import evaluate
from rankwh.results import Rows

_FOR_SCORES = "For a grade and a score of each item, call rankwh.evaluate_scores(y_true, y_score)."


@dataclass(frozen=True)
class _Flat:
    """Scores or grades, each with its query and item."""

    origin: str
    queries: NDArray[Any]
    items: NDArray[Any]
    values: NDArray[Any]
    ndim: int = 2  # so that it is read as an array


def evaluate_scores(
    y_true: Any, y_score: Any, measures: str | Iterable[str] = (), groups: Any = None, **options: Any
) -> Rows:
    """Score a model's scores against grades, in scikit-learn's order of arguments.

    Both are matrices with a row for each query, or flat arrays with each row's query in `groups`. A grade of NaN
    is no judgment. `y_score` may be a dict of several models' scores. The options are those of `evaluate`.
    """
    grades = _array(y_true, "y_true")
    if grades.ndim not in (1, 2) or (grades.ndim == 2 and groups is not None):
        raise InputError(f"y_true has the shape {grades.shape}. Give matrices, or flat arrays and their groups.")
    if groups is None:
        queries, items = (each.ravel() for each in np.indices(np.atleast_2d(grades).shape, dtype=np.int32))
    else:
        queries, items = _groups(groups, len(grades)), np.arange(len(grades), dtype=np.int32)

    runs = {}
    for name, given in y_score.items() if isinstance(y_score, Mapping) else [("y_score", y_score)]:
        scores = _array(given, name)
        if scores.shape != grades.shape:
            raise InputError(f"y_true has the shape {grades.shape}, but {name} {scores.shape}. Give one score a grade.")
        if _look_swapped(grades, scores):
            raise InputError(
                f"y_true holds fractions, and {name} small whole numbers. Are they swapped? The order is "
                "evaluate_scores(y_true, y_score). If they are not, give the scores as floats."
            )
        runs[name] = _Flat(name, queries, items, scores.ravel())
    return evaluate(runs, _Flat("y_true", queries, items, grades.ravel()), measures, **options)


def read_array(session: Session, source: Any, origin: str, role: Role) -> Loaded:
    """The query of a matrix's row is its number, from 0."""
    if isinstance(source, _Flat):
        return _read_flat(session, source, role)
    if source.ndim != 2:
        raise InputError(f"{origin} is not a matrix with a row for each query. {_FOR_SCORES}")
    if not hasattr(source, "tocsr"):
        if role == "judgments":
            raise InputError(
                f"{origin} is a dense matrix, which could hold grades or item ids. "
                f"Give scipy.sparse.csr_array(grades), or ids.tolist().\n{_FOR_SCORES}"
            )
        return replace(_read_ids(session, _array(source, origin), origin), height=source.shape[0])
    if role == "run":
        raise swapped(origin, role, "it is a sparse matrix")
    matrix = source.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    lengths = np.diff(matrix.indptr)
    queries = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    loaded = _read_flat(session, _Flat(origin, queries, matrix.indices, matrix.data), role)
    return replace(loaded, height=len(lengths), notes=[*loaded.notes, *empty_notes(int(np.sum(lengths == 0)))])


def _read_ids(session: Session, ids: NDArray[Any], origin: str) -> Loaded:
    """Libraries pad a short list with -1, NaN or None."""
    if ids.dtype.kind not in "iuf":
        lists = ([item for item in row if not is_empty(item)] for row in ids.tolist())
        return read_nested(session, Pairs(enumerate(lists)), origin, "run")
    if ids.dtype.kind == "f":
        ids = np.where(np.isnan(ids), -1, ids)
        if np.any(ids != np.floor(ids)) or np.any(np.abs(ids) > 2**53):
            raise InputError(
                f"{origin} holds scores, not item ids. Give each row's top ids, best first.\n{_FOR_SCORES}"
            )
        ids = ids.astype(np.int64)
    height, width = ids.shape
    columns = {
        "query_id": np.repeat(np.arange(height, dtype=np.int32), width),
        "item_id": ids.ravel(),
        "position": np.tile(np.arange(1, width + 1, dtype=np.min_scalar_type(width)), height),
    }
    return _load(session, "run", origin, columns, " where item_id <> -1" if ids.size and ids.min() < 0 else "")


def _read_flat(session: Session, flat: _Flat, role: Role) -> Loaded:
    values = flat.values
    try:
        if role == "judgments" and (session.grades or values.dtype.kind not in "biuf"):
            grades = {each: np.nan if is_empty(each) else read_grade(session, each) for each in set(values.tolist())}
            values = np.array([grades.get(each, np.nan) for each in values.tolist()])
        values = values.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{flat.origin}: {error}.") from None
    if len(bad := np.flatnonzero(np.isnan(values) if role == "run" else np.isinf(values))):
        remedy = "Give an item that should be last the score -inf" if role == "run" else "Give finite grades"
        raise InputError(f"{flat.origin} has {values[bad[0]]} in query '{flat.queries[bad[0]]}'. {remedy}.")
    columns = {"query_id": flat.queries, "item_id": flat.items, "score" if role == "run" else "grade": values}
    if unrated := int(np.count_nonzero(is_unrated := np.isnan(values))):
        columns = {name: column[~is_unrated] for name, column in columns.items()}
    return replace(_load(session, role, flat.origin, columns), notes=unrated_notes(unrated))


def _load(session: Session, role: Role, origin: str, columns: dict[str, NDArray[Any]], where: str = "") -> Loaded:
    """DuckDB reads the arrays where they are."""
    session.engine.connection.register(
        f"{role}_arrays", {name: np.ascontiguousarray(each) for name, each in columns.items()}
    )
    relation = session.store(role, f"select * from {role}_arrays{where}", is_costly=False)
    integers = frozenset(name for name, column in columns.items() if column.dtype.kind in "iu")
    return Loaded(relation, origin, list(columns)[2:], integers)


def _array(given: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an array ({error!s:.100}). "
            "If its rows differ in length, give flat arrays and groups."
        ) from None


def _groups(groups: Any, rows: int) -> NDArray[Any]:
    queries = _array(groups, "groups")
    if queries.shape != (rows,):
        raise InputError(
            f"groups has the shape {queries.shape}, but there are {rows:,} rows. Give each row's query; "
            "from LightGBM's sizes, numpy.repeat(range(len(sizes)), sizes)."
        )
    if queries.dtype.kind in "iu":
        return queries
    if any(map(is_empty, set(queries.tolist()))):
        raise InputError("groups has an empty value. Give each row's query.")
    is_whole = queries.dtype.kind == "f" and np.all(queries % 1 == 0)
    return queries.astype(np.int64) if is_whole else queries.astype(str).astype(object)


def _look_swapped(grades: NDArray[Any], scores: NDArray[Any]) -> bool:
    if grades.dtype.kind != "f" or scores.dtype.kind not in "biu" or not scores.size:
        return False
    return bool(np.mean(grades % 1 > 0) > 2 / 3 and np.abs(scores).max() <= 10)
