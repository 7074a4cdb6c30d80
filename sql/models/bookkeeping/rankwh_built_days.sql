-- One row per day that dbt has built, with the rows that each log had of it. A refused day counts none,
-- so that its logs can be mended by taking rows out. It runs after all the tables, so a run that fails is done again.
-- For `rankwh pull`, two columns of JSON have the day's rows in each table, and the latest impression and event of
-- each type that the run read, in seconds since 1970.
{{ rankwh.materialize('daily') }}
{%- set health, tables = ref('rankwh', 'daily_health'), rankwh.daily_tables() %}
{%- set row_counts, seen_until = {}, {} %}
{%- for table in tables %}
{%- do row_counts.update({table: rankwh.whole_sum("case when name = '" ~ table ~ "' then row_count end")}) %}
{%- endfor %}
{%- for kind in ['impression'] + rankwh.signals() | map(attribute='name') | list %}
{%- do seen_until.update({kind: 'max(case when kind = ' ~ rankwh.literal(kind) ~ ' then seconds end)'}) %}
{%- endfor %}

with counts as (
    {%- for table in tables %}
    {{ 'union all ' if not loop.first }}select dt, '{{ table }}' as name, count(*) as row_count
    from {{ ref('rankwh', table) }} where {{ rankwh.is_built('dt') }} group by dt
    {%- endfor %}
),

written as (
    select dt as written_dt, {{ rankwh.json_of_numbers(row_counts) }} as row_counts from counts group by dt
),

latest as (
    select 'impression' as kind, {{ rankwh.epoch_seconds('max(ts)') }} as seconds
    from {{ ref('stg_rankwh__impressions') }}
    where {{ rankwh.is_nearby() }}
    union all
    select event_type, {{ rankwh.epoch_seconds('max(ts)') }}
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_nearby() }}
    group by event_type
)

select
    dt,
    {{ rankwh.is_final(health) }} as is_final,
    {%- for name in ['impressions', 'events'] %}
    case when refused.refused_dt is null then {{ name }} else 0 end as {{ name }},
    {%- endfor %}
    started.started_at,
    {{ rankwh.text(rankwh.literal(invocation_id)) }} as invocation_id,
    {{ rankwh.text('written.row_counts') }} as row_counts,
    {{ rankwh.text('seen.seen_until') }} as seen_until
from {{ ref('int_rankwh__logged_days') }} as logged
left join (select distinct dt as refused_dt from {{ health }} where status = 'refused') as refused on refused.refused_dt = logged.dt
left join (select dt as started_dt, started_at from {{ ref('rankwh_started_days') }}) as started on started.started_dt = logged.dt
left join written on written.written_dt = logged.dt
cross join (select {{ rankwh.json_of_numbers(seen_until) }} as seen_until from latest) as seen
where impressions > 0 and {{ rankwh.is_built('dt') }}
