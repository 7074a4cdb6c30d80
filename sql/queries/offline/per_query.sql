{# A run's values for one judged query or for all, in the order of the ids' bytes. #}
select
    segments.query_id,
    segments.segment
    {%- for measure in measures %},
    {{ rankwh.value_in('scores', measure) }}
    {%- endfor %}
from segments
left join {{ scores }} as scores on segments.query_id = {{ rankwh.text('scores.query_id') }}
{%- if query is not none %}
where segments.query_id = {{ rankwh.literal(query) }}
{%- endif %}
order by segments.query_id
