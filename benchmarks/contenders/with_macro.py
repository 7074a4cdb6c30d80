"""A model that dbt has compiled, built as a table on DuckDB. The arguments are the database and the model's SQL."""

import sys
from pathlib import Path

import duckdb

connection = duckdb.connect(sys.argv[1], read_only=True)
connection.execute("set enable_progress_bar = false")
connection.execute(f"create temporary table scores as {Path(sys.argv[2]).read_text(encoding='utf-8')}")
ndcg, ap = connection.execute("select avg(ndcg_at_10), avg(ap_at_10) from scores").fetchone()
print("ndcg@10", ndcg)
print("ap@10", ap)
