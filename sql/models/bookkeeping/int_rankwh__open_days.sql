-- One row: the first day that dbt has yet to finish. It is never before the first impression, so days
-- whose logs have expired stay as they are. The runner names its days itself.
{{ config(materialized='table') }}
{#- It is looked up by name, as a ref() would make a cycle. #}
{%- set built = adapter.get_relation(this.database, this.schema, 'rankwh_built_days') if execute and not flags.FULL_REFRESH %}

select
    {%- if built %}
    greatest(coalesce(min(day), {{ rankwh.last_day() }}), (
        select coalesce(min(case when not is_final then dt end), max(dt) + 1) from {{ built }}
    )) as first_day
    {%- else %}
    coalesce(min(day), {{ rankwh.last_day() }}) as first_day
    {%- endif %}
from {{ ref('stg_rankwh__impressions') }}
