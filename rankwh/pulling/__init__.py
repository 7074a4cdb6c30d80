"""`rankwh pull`: copies the days that dbt has built into a warehouse."""
