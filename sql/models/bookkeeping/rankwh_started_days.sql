-- One row per day that dbt has begun to build, with the vars of that run. It is written before any daily table is
-- touched, so a day is whole only while rankwh_built_days has the same `started_at`. `rankwh pull` relies on that.
{{ rankwh.materialize('daily', is_first=true) }}
{%- set given = {'inputs': []} %}
{%- for input in ['events', 'items', 'judgments'] if rankwh.has_input(input) %}
{%- do given['inputs'].append(input) %}
{%- endfor %}
{%- for name in rankwh.default_settings() | list + ['shuffled'] if rankwh.variable(name) is not none %}
{%- do given.update({name: rankwh.variable(name)}) %}
{%- endfor %}

select
    dt,
    {{ rankwh.text(rankwh.literal(run_started_at.strftime('%Y-%m-%d %H:%M:%S.%f'))) }} as started_at,
    {{ rankwh.text(rankwh.literal(tojson(given))) }} as vars
from {{ ref('int_rankwh__logged_days') }}
where impressions > 0 and {{ rankwh.is_built('dt') }}
