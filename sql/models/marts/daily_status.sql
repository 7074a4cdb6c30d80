-- One row per day that has been tried: final, provisional, doubtful or refused.
{{ rankwh.materialize('daily') }}
{%- set health = ref('rankwh', 'daily_health') %}
{#- When dbt first makes this table, it takes in the days that were built before it. #}
{%- set is_new = invocation_id is defined and not is_incremental() %}
{%- set days -%}
(
    select dt, {{ rankwh.is_final(health) }} as is_final
    from (select distinct dt from {{ health }}{{ ' where ' ~ rankwh.is_built('dt') if not is_new }}) as tried
)
{%- endset %}

{{ rankwh.statuses(days, health) }}
