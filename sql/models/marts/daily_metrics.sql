-- One row per day, model and metric.
{{ rankwh.materialize('daily') }}
-- depends_on: {{ ref('rankwh', 'daily_status') }}

{{ rankwh.roll_up(ref('rankwh', 'recommendation_metrics'), ref('rankwh', 'daily_health')) }}
