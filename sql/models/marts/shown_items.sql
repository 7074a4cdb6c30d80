-- One row per filled position of an accepted request, so that the lists outlive the logs.
{{ rankwh.materialize('daily') }}
{%- do rankwh.refuse_other_types(ref('int_rankwh__request_items'), rankwh.setting('attributes')) if invocation_id is defined %}

select
    shown.dt,
    shown.request_id,
    shown.position,
    shown.item_id
    {%- for name in rankwh.setting('attributes') %},
    {{ rankwh.attribute(loop.index, 'shown', 'catalogue') }} as {{ rankwh.identifier(name) }}
    {%- endfor %}
from {{ ref('int_rankwh__accepted_impressions') }} as shown
{%- if rankwh.attributes_in('items') %}
left join {{ ref('stg_rankwh__items') }} as catalogue on catalogue.item_id = shown.item_id
{%- endif %}
