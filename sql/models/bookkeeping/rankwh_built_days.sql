-- One row per day that dbt has built, with the rows that each log had of it. A refused day counts none,
-- so that its logs can be mended by taking rows out. It runs after all the tables, so a run that fails is done again.
{{ rankwh.materialize('daily') }}
{%- for table in ['daily_metrics', 'daily_segment_metrics', 'daily_positions', 'daily_exposure', 'daily_attribute_exposure', 'credited_events', 'all_purchases', 'user_devices', 'request_items', 'shown_items'] %}
-- depends_on: {{ ref('rankwh', table) }}
{%- endfor %}
{%- set health = ref('rankwh', 'daily_health') %}

select
    dt,
    {{ rankwh.is_final(health) }} as is_final,
    {%- for name in ['impressions', 'events'] %}
    case when refused.refused_dt is null then {{ name }} else 0 end as {{ name }}{{ ',' if not loop.last }}
    {%- endfor %}
from {{ ref('int_rankwh__logged_days') }} as logged
left join (select distinct dt as refused_dt from {{ health }} where status = 'refused') as refused on refused.refused_dt = logged.dt
where impressions > 0 and {{ rankwh.is_built('dt') }}
