"""What runs the SQL."""

from rankwh.engines.base import Engine, EngineError
from rankwh.engines.duck import DuckDB

__all__ = ["DuckDB", "Engine", "EngineError"]
