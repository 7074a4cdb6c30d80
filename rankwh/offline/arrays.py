"""Runs and judgments as arrays: a matrix of top-K ids, a sparse matrix of grades, or scikit-learn's pair."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankwh.offline.loading import Raw, Role, Session, swapped
from rankwh.offline.nested import Pairs, is_empty, raw_queries, value_cell
from rankwh.results.errors import InputError

PADDING = -100  # PyTorch's mark for a cell to ignore
_FOR_SCORES = "For a grade and a score of each item, call rankwh.evaluate_scores(y_true, y_score)."


@dataclass(frozen=True)
class Flat:
    """Scores or grades, each with its query and item."""

    origin: str
    queries: NDArray[Any]
    items: NDArray[Any]
    values: NDArray[Any]
    ndim: int = 2  # so that it is read as an array


def raw_array(session: Session, source: Any, origin: str, role: Role) -> Raw:
    """The query of a matrix's row is its number, from 0."""
    if isinstance(source, Flat):
        return _flat(session, source, role)
    if source.ndim != 2:
        raise InputError(f"{origin} is not a matrix with a row for each query. {_FOR_SCORES}")
    if not hasattr(source, "tocsr"):
        if role == "judgments":
            raise InputError(
                f"{origin} is a dense matrix, which could hold grades or item ids. "
                f"Give scipy.sparse.csr_array(grades), or ids.tolist().\n{_FOR_SCORES}"
            )
        return replace(_ids(session, as_array(source, origin), origin), height=source.shape[0])
    if role == "run":
        raise swapped(origin, role, "it is a sparse matrix")
    matrix = source.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    lengths = np.diff(matrix.indptr)
    queries = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    raw = _flat(session, Flat(origin, queries, matrix.indices, matrix.data), role)
    return replace(raw, height=len(lengths), queries=len(lengths))


def _ids(session: Session, ids: NDArray[Any], origin: str) -> Raw:
    """Libraries pad a short list with -1, -100, NaN or None."""
    if ids.dtype.kind not in "iuf":
        lists = ([item for item in row if not is_empty(item)] for row in ids.tolist())
        return raw_queries(session, Pairs(enumerate(lists)), origin, "run")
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
    where = f" where item_id not in (-1, {PADDING})" if ids.size and ids.min() < 0 else ""
    return _registered(session, "run", origin, columns, where)


def _flat(session: Session, flat: Flat, role: Role) -> Raw:
    name, values = "score" if role == "run" else "grade", flat.values
    if values.dtype.kind in "iuf" or (values.dtype.kind == "b" and not session.grades):
        values = values.astype(float, copy=False)
    else:
        values = np.array([str(value_cell(each, name)) for each in values.tolist()], dtype=object)
    return _registered(session, role, flat.origin, {"query_id": flat.queries, "item_id": flat.items, name: values})


def _registered(session: Session, role: Role, origin: str, columns: dict[str, NDArray[Any]], where: str = "") -> Raw:
    relation = session.arrays(role, {name: np.ascontiguousarray(each) for name, each in columns.items()})
    return Raw([session.part(f"{relation}{where}", origin)], origin, "query")


def as_array(given: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{name} cannot be read as an array ({error!s:.100}). "
            "If its rows differ in length, give flat arrays and groups."
        ) from None
