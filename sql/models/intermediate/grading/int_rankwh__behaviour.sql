-- One row per item of an accepted request that something happened to: what happened, and the grade that it earns.
{{ rankwh.materialize('table') }}

with credits as (
    select * from {{ ref('int_rankwh__credits') }} where request_key is not null
),

behaviour as (
    {{ rankwh.behaviour('credits', ['item_key']) | indent(4) }}
),

described as (
    select
        shown.request_key,
        shown.dt,
        shown.request_id,
        shown.item_id,
        shown.position,
        {%- for name in rankwh.setting('attributes') %}
        {{ rankwh.attribute(loop.index, 'shown', 'catalogue') }} as {{ rankwh.identifier(name) }},
        {%- endfor %}
        {%- for name, column in rankwh.facts_in_formula().items() %}
        requests.{{ name }} as {{ rankwh.identifier(column) }},
        {%- endfor %}
        behaviour.*
    from behaviour
    inner join {{ ref('int_rankwh__touched_items') }} as shown on shown.item_key = behaviour.item_key
    {%- if rankwh.facts_in_formula() %}
    inner join {{ ref('int_rankwh__requests') }} as requests on requests.request_key = shown.request_key
    {%- endif %}
    {%- if rankwh.attributes_in('items') %}
    left join {{ ref('stg_rankwh__items') }} as catalogue on catalogue.item_id = shown.item_id
    {%- endif %}
)

{{ rankwh.with_grades('described') }}
