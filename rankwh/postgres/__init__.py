"""Copying the published tables to PostgreSQL, for the BI tools that cannot open a DuckDB file."""
