-- One row per day, model, attribute, value and position. It is empty if there are no attributes.
{{ rankwh.materialize('daily') }}

{% for name in rankwh.setting('attributes') or [none] -%}
{%- set value = rankwh.attribute_text(name, rankwh.attribute(loop.index, 'shown', 'catalogue')) if name else rankwh.text('shown.item_id') -%}
select
    {{ rankwh.by_model('shown') }},
    {{ rankwh.text(rankwh.literal(name or '')) }} as attribute,
    {{ value }} as value,
    shown.position,
    count(*) as impressions
from {{ ref('int_rankwh__accepted_impressions') }} as shown
{%- if rankwh.attributes_in('items') %}
left join {{ ref('stg_rankwh__items') }} as catalogue on catalogue.item_id = shown.item_id
{%- elif not name %}
where false
{%- endif %}
group by {{ rankwh.by_model('shown') }}, {{ value }}, shown.position
{{ '\nunion all\n\n' if not loop.last }}
{%- endfor %}
