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
    staging:
      stg_rankwh__impressions:
        +pre-hook: "{{ rankwh.check_time_zone() }}"
    # As views, the checks would make daily_health too large a query for a warehouse that plans each CTE anew.
    health:
      +materialized: table
    marts: &by_day
      +pre-hook: "{{ rankwh.forget_days() }}"
      +on_schema_change: append_new_columns
    bookkeeping:
      rankwh_built_days: *by_day
