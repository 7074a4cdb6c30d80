"""`evaluate_scores`: grades and a model's scores, as scikit-learn takes them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rankwh.offline.arrays import PADDING, Flat, as_array
from rankwh.offline.nested import is_empty
from rankwh.offline.scoring import evaluate
from rankwh.results.errors import InputError
from rankwh.results.rows import Rows


def evaluate_scores(
    y_true: Any, y_score: Any, measures: str | Iterable[str] = (), groups: Any = None, **options: Any
) -> Rows:
    """Score a model's scores against grades, in scikit-learn's order of arguments.

    Both are matrices with a row for each query, or flat arrays with each row's query in `groups`. A grade of NaN
    is no judgment. A cell is padding if its grade is -100 or masked, or if it has neither a grade nor a score.
    `y_score` may be a dict of several models' scores. The options are those of `evaluate`.
    """
    grades = as_array(y_true, "y_true")
    if grades.ndim not in (1, 2) or (grades.ndim == 2 and groups is not None):
        raise InputError(f"y_true has the shape {grades.shape}. Give matrices, or flat arrays and their groups.")
    if groups is None:
        queries, items = (each.ravel() for each in np.indices(np.atleast_2d(grades).shape, dtype=np.int32))
    else:
        queries, items = _groups(groups, len(grades)), np.arange(len(grades), dtype=np.int32)

    _refuse_unclear_padding(grades)
    is_real = ~np.broadcast_to(np.ma.getmask(y_true) | (grades == PADDING), grades.shape).ravel()

    def flat(name: str, values: NDArray[Any], kept: NDArray[np.bool_]) -> Flat:
        cells = slice(None) if kept.all() else kept
        return Flat(name, queries[cells], items[cells], values.ravel()[cells])

    runs = {}
    for name, given in y_score.items() if isinstance(y_score, Mapping) else [("y_score", y_score)]:
        scores = as_array(given, name)
        if scores.shape != grades.shape:
            raise InputError(f"y_true has the shape {grades.shape}, but {name} {scores.shape}. Give one score a grade.")
        if _look_swapped(grades, scores):
            raise InputError(
                f"y_true holds fractions, and {name} small whole numbers. Are they swapped? The order is "
                "evaluate_scores(y_true, y_score). If they are not, give the scores as floats."
            )
        runs[name] = flat(name, scores, is_real & ~(_is_nan(grades) & _is_nan(scores)))
    return evaluate(runs, flat("y_true", grades, is_real), measures, **options)


def _is_nan(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isnan(values).ravel() if values.dtype.kind == "f" else np.zeros(values.size, dtype=bool)


def _refuse_unclear_padding(grades: NDArray[Any]) -> None:
    """Some libraries pad with -1, which others take for a grade."""
    if grades.ndim != 2 or grades.dtype.kind not in "if" or not (is_low := grades == -1).any():
        return
    if (grades == 0).any() and not (is_low[:, :-1] & ~is_low[:, 1:]).any():
        raise InputError(
            f"the rows of y_true end in -1, which could be padding or a grade. Write {PADDING} for padding, "
            f"as numpy.where(y_true == -1, {PADDING}, y_true) does, or 0 for an item that is not relevant."
        )


def _groups(groups: Any, rows: int) -> NDArray[Any]:
    queries = as_array(groups, "groups")
    if queries.shape != (rows,):
        raise InputError(
            f"groups has the shape {queries.shape}, but there are {rows:,} rows. Give each row's query; "
            "from LightGBM's sizes, numpy.repeat(range(len(sizes)), sizes)."
        )
    if queries.dtype.kind in "iu" or queries.dtype in (np.float32, np.float64):
        return queries
    return np.array(["" if is_empty(each) else str(each) for each in queries.tolist()], dtype=object)


def _look_swapped(grades: NDArray[Any], scores: NDArray[Any]) -> bool:
    if grades.dtype.kind != "f" or scores.dtype.kind not in "biu" or not scores.size:
        return False
    return bool(np.mean(grades % 1 > 0) > 2 / 3 and np.abs(scores).max() <= 10)
