name: rankwh
version: "0.3.0"
config-version: 2
require-dbt-version: ">=1.10.8"

macro-paths: [macros]
model-paths: [models]
test-paths: [tests]

# Installing the package adds macros only. The daily models are opt-in.
models:
  rankwh:
    +enabled: false
    +pre-hook: "{{ rankwh.table_hook('before_building') }}"
    +post-hook: "{{ rankwh.table_hook('after_building') }}"
    # The days that a run needs are read from the logs once, so every model sees the same rows.
    staging:
      stg_rankwh__impressions:
        +materialized: table
      stg_rankwh__events:
        +materialized: table
    # As views, the checks would make daily_health too large a query for a warehouse that plans each CTE anew.
    health:
      +materialized: table
    marts: &by_day
      +pre-hook: "{{ rankwh.forget_days() }}"
      +on_schema_change: append_new_columns
    bookkeeping:
      int_rankwh__logged_days:
        +pre-hook: "{{ rankwh.check_time_zone() }}"
      rankwh_started_days: *by_day
      rankwh_built_days: *by_day
