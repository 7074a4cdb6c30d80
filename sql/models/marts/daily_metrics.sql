-- One row per day, model and metric.
{{ config(materialized='incremental') }}

{{ rankwh.roll_up(ref('rankwh', 'recommendation_metrics'), ref('rankwh', 'daily_health')) }}
