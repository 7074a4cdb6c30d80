"""The published tables: Parquet files that are never overwritten, and a catalog of views over them."""

from rankwh.warehouse.store import Warehouse

__all__ = ["Warehouse"]
