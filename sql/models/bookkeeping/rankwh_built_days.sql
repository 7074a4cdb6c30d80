-- One row per day that dbt has built, with the rows that each log had of it.
-- It runs after all the tables, so a run that fails is done again.
{{ rankwh.materialize('daily') }}
{%- for table in ['daily_metrics', 'daily_segment_metrics', 'daily_positions', 'daily_exposure', 'daily_attribute_exposure', 'credited_events', 'request_items'] %}
-- depends_on: {{ ref('rankwh', table) }}
{%- endfor %}

select dt, {{ rankwh.is_final(ref('rankwh', 'daily_health')) }} as is_final, impressions, events
from {{ ref('int_rankwh__logged_days') }}
where impressions > 0 and {{ rankwh.is_built('dt') }}
