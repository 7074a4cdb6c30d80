"""Rows to and from a Spark cluster, as Arrow and a piece at a time. They pass through no disk that both sides see."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, cast

import pyarrow
from pyarrow import types
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema

# Well within Spark's defaults for the driver's memory and for spark.driver.maxResultSize.
PIECE_ROWS = 250_000
_BLOCKS_IN_A_PIECE = 8
_ROW = "rankwh_number"


def checkpoint(frame: DataFrame) -> DataFrame:
    """The frame's rows, held by the executors. Spark Connect hands them to the active session, which may be another."""
    held: Any = frame.localCheckpoint()
    if held.sparkSession is not frame.sparkSession:
        held._session = held._plan._spark_session = frame.sparkSession
    return cast(DataFrame, held)


def pieces_of(frame: DataFrame) -> Iterator[Any]:
    """At least one Arrow table. The frame must be a checkpoint, whose rows keep their places from query to query."""
    numbered, row = frame.withColumn(_ROW, functions.monotonically_increasing_id()), functions.col(_ROW)
    block = functions.call_function("div", row, functions.lit(PIECE_ROWS // _BLOCKS_IN_A_PIECE))
    blocks = numbered.groupBy(block).agg(functions.min(row), functions.max(row), functions.count(row)).collect()
    bounds: list[list[int]] = []
    held = PIECE_ROWS
    for _, first, last, rows in sorted(blocks):
        if (held := held + rows) > PIECE_ROWS:
            bounds.append([first, last])
            held = rows
        bounds[-1][1] = last
    if len(bounds) <= 1:
        yield frame.toArrow()
        return
    # A cache knows the range of each of its batches, so a piece does not scan the others' rows.
    numbered.cache()
    try:
        for first, last in bounds:
            yield numbered.where(row.between(first, last)).drop(_ROW).toArrow()
    finally:
        numbered.unpersist()


def sent(session: SparkSession, batches: Any) -> DataFrame:
    """The rows of an Arrow reader. Each batch moves on to the executors before the next is read."""
    schema = pyarrow.schema(map(_for_spark, batches.schema))
    in_spark = from_arrow_schema(schema, prefer_timestamp_ntz=True)
    tables = (pyarrow.Table.from_batches([batch]).cast(schema, safe=False) for batch in batches)
    frames = [checkpoint(session.createDataFrame(table, in_spark)) for table in tables]
    if len(frames) > 1:
        return checkpoint(reduce(lambda done, frame: done.union(frame), frames))
    return frames[0] if frames else session.createDataFrame(schema.empty_table(), in_spark)


def _for_spark(field: Any) -> Any:
    """The field in the nearest type that Spark has."""
    type_ = field.type
    if types.is_struct(type_):
        type_ = pyarrow.struct(map(_for_spark, type_))
    elif types.is_map(type_):
        type_ = pyarrow.map_(_for_spark(type_.key_field), _for_spark(type_.item_field))
    elif types.is_list(type_):
        type_ = pyarrow.list_(_for_spark(type_.value_field))
    elif types.is_timestamp(type_):
        type_ = pyarrow.timestamp("us", type_.tz and "UTC")
    elif types.is_unsigned_integer(type_):
        type_ = pyarrow.decimal128(20) if types.is_uint64(type_) else pyarrow.int64()
    elif types.is_time(type_) or types.is_null(type_):
        type_ = pyarrow.string()
    return field.with_type(type_)
