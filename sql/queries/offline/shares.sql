{# For each segment and each of the `depths`: the share of the items that are unjudged, and the share of those in
   people's queries that have only the model's label. #}
select
    segment
    {%- for depth in depths %},
    [
        coalesce(avg((not is_judged)::integer) filter (position <= {{ depth }}), 0),
        coalesce(avg(is_filled::integer) filter (position <= {{ depth }}), 0)
    ]
    {%- endfor %}
from {{ lists }}
group by segment
