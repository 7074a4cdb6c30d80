{# For each segment, the measures that are one figure of all its lists. #}
select
    segment
    {%- for measure in measures %},
    {{ measure.sql }}
    {%- endfor %}
from {{ described }}
group by segment
