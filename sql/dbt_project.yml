name: rankwh
version: "0.2.0"
config-version: 2
require-dbt-version: ">=1.10.8"

macro-paths: [macros]
model-paths: [models]
test-paths: [tests]

# Installing the package adds macros only. The daily models are opt-in.
models:
  rankwh:
    +enabled: false
    +post-hook: "{{ rankwh.gather_statistics() }}"
    marts: &by_day
      +pre-hook: "{{ rankwh.forget_days() }}"
      +incremental_strategy: append
      +on_schema_change: append_new_columns
    bookkeeping:
      rankwh_built_days: *by_day
