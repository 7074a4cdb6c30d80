-- For each event that names no request, the latest impression of its item in each of its lanes.
{{ rankwh.materialize('table') }}
{%- set lanes, seen = ref('int_rankwh__event_lanes'), ref('int_rankwh__lane_impressions') %}
{%- if rankwh.matches_by_person() %}

with done as (
    select lane, item_id, list_name, event_key, event_type, ts
    from {{ lanes }}
    {%- if rankwh.matches_devices() %}
    where lane in (select lane from {{ seen }})
    {%- endif %}
),

latest as (
    {{ rankwh.latest_impressions(seen, 'done') | indent(4) }}
)

select * from latest
{%- else %}

-- These events name nobody, and dbt builds every model.
select * from {{ seen }} where false
{%- endif %}
