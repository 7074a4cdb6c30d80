{# For each value of `by`, the queries and each measure's sum, compensated so that the order of the rows hardly matters. #}
select
    {{ by }} as part,
    count(*)
    {%- for measure in measures %},
    fsum({{ 'weight * ' if is_weighted }}{{ rankwh.identifier(measure.column) }})
    {%- endfor %}
from {{ scores }} as scores
{%- if is_weighted %}
join query_weights on query_weights.query_id = scores.query_id::text
{%- endif %}
group by part
order by part
