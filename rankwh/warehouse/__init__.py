"""The published tables: Parquet files that are never overwritten, and a catalog of views over them."""

from rankwh.warehouse.store import DayStatus, Warehouse

__all__ = ["DayStatus", "Warehouse"]
