"""Runs and judgments as arrays: a matrix of top-K ids, a sparse matrix of grades, or scikit-learn's pair."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankwh.offline.grades import is_empty, read_grade
from rankwh.offline.loading import Loaded, Role, Session, swapped, unrated_notes
from rankwh.offline.nested import Pairs, empty_notes, read_nested
from rankwh.results.errors import InputError

_FOR_SCORES = "For a grade and a score of each item, call rankwh.evaluate_scores(y_true, y_score)."


@dataclass(frozen=True)
class Flat:
    """Scores or grades, each with its query and item."""

    origin: str
    queries: NDArray[Any]
    items: NDArray[Any]
    values: NDArray[Any]
    ndim: int = 2  # so that it is read as an array


def read_array(session: Session, source: Any, origin: str, role: Role) -> Loaded:
    """The query of a matrix's row is its number, from 0."""
    if isinstance(source, Flat):
        return _read_flat(session, source, role)
    if source.ndim != 2:
        raise InputError(f"{origin} is not a matrix with a row for each query. {_FOR_SCORES}")
    if not hasattr(source, "tocsr"):
        if role == "judgments":
            raise InputError(
                f"{origin} is a dense matrix, which could hold grades or item ids. "
                f"Give scipy.sparse.csr_array(grades), or ids.tolist().\n{_FOR_SCORES}"
            )
        return replace(_read_ids(session, as_array(source, origin), origin), height=source.shape[0])
    if role == "run":
        raise swapped(origin, role, "it is a sparse matrix")
    matrix = source.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    lengths = np.diff(matrix.indptr)
    queries = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    loaded = _read_flat(session, Flat(origin, queries, matrix.indices, matrix.data), role)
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


def _read_flat(session: Session, flat: Flat, role: Role) -> Loaded:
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


def as_array(given: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an array ({error!s:.100}). "
            "If its rows differ in length, give flat arrays and groups."
        ) from None
