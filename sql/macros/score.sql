{# One row per list that has a relevant item: the `keys`, and a column for each parsed measure.

   `items` is the relation of graded items, where logs and offline runs meet:
     position  null if the item was not shown
     grade     null if it is unjudged
     weight    for weighted_ap; read only if a measure asks for it
     ts        for decayed_ap; likewise

   Only relevant items add to most measures, and they are few, so the windows run over them alone.
   If a measure is `whole_list`, `items` must hold every shown and every judged item. #}
{% macro score(items, keys, measures) -%}
{%- set list = keys | join(', ') -%}
{%- set windows = rankwh.windows(list, measures) -%}
with rankwh_weighed as (
    select
        *
        {%- for name, weight in windows.weights.items() %},
        {{ weight }} as {{ name }}
        {%- endfor %}
    from {{ items }}
    {%- if not measures | selectattr('whole_list') | list %}
    where grade > 0
    {%- endif %}
),

rankwh_ranked as (
    select
        *
        {%- for name, window in windows.ranks.items() %},
        {{ window }} as {{ name }}
        {%- endfor %}
    from rankwh_weighed
)

select
    {{ list }}
    {%- for measure in measures %},
    {{ rankwh.double(measure.sql) | indent(4) }} as {{ rankwh.identifier(measure.column) }}
    {%- endfor %}
from rankwh_ranked
group by {{ list }}
{%- endmacro %}
