{# A run's means in each segment. #}
select
    segment,
    count(*)
    {%- for measure in measures %},
    favg({{ rankwh.value_in('scores', measure) }})
    {%- endfor %}
from segments
left join {{ scores }} as scores on segments.query_id = {{ rankwh.text('scores.query_id') }}
group by segment
order by segment
