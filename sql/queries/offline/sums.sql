{# For each value of `by`, the queries and each measure's sum, compensated so that the order of the rows hardly matters. #}
select
    {{ by }} as part,
    count(*)
    {%- for measure in measures %},
    fsum({{ rankwh.identifier(measure.column) }})
    {%- endfor %}
from {{ scores }}
group by part
order by part
