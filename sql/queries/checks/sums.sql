{# Plain sums and counts of the requests' columns, from which the reference makes the daily figures. #}
select
    dt,
    model,
    {{ rankwh.identifier(dimension) if dimension else rankwh.text('null') }} as segment,
    {%- for column in columns %}
    {{ rankwh.double('sum(' ~ rankwh.identifier(column) ~ ')') }} as sum_{{ column }},
    count({{ rankwh.identifier(column) }}) as count_{{ column }},
    {%- endfor %}
    count(*) as requests
from recommendation_metrics
where {{ rankwh.is_built('dt') }}
group by dt, model{{ ', ' ~ rankwh.identifier(dimension) if dimension }}
