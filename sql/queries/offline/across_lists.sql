{# For each segment, the measures that are one figure of all its lists. #}
select
    segment
    {%- for measure in measures %},
    {{ measure.sql }}
    {%- endfor %}
from described
join segments using (query_id)
group by segment
