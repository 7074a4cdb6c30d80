-- One row per request and item that has a signal or a grade: the fact behind every score.
{{ rankwh.materialize('daily') }}
{%- do rankwh.refuse_other_types(ref('int_rankwh__request_items'), rankwh.setting('signals') | list + rankwh.setting('attributes')) %}

select
    dt,
    request_id,
    item_id,
    position,
    {%- for signal in rankwh.signals() if signal.item_column %}
    {{ rankwh.identifier(signal.item_column) }},
    {%- endfor %}
    seconds,
    revenue,
    {%- for name in rankwh.setting('attributes') %}
    {{ rankwh.identifier(name) }},
    {%- endfor %}
    last_event_at,
    bounced,
    default_grade,
    behaviour_grade,
    grade
from {{ ref('int_rankwh__request_items') }}
