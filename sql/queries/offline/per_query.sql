{# A run's values for every judged query, in the order of the ids' bytes. #}
select
    {{ rankwh.text('queries.query_id') }} as id
    {%- for measure in measures %},
    {{ rankwh.value_in('scores', measure) }}
    {%- endfor %}
from judged_queries as queries
left join {{ scores }} as scores on {{ rankwh.text('queries.query_id') }} = {{ rankwh.text('scores.query_id') }}
order by id
