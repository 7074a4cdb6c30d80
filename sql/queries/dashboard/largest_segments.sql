{# Each dimension's largest segments, the largest first. #}
with sizes as (
    select dimension, segment, row_number() over (partition by dimension order by sum(requests) desc, segment) as nth
    from daily_segment_metrics
    where metric = 'ap'
    group by dimension, segment
)

select dimension, list(segment order by nth) as segments
from sizes
where nth <= {{ most }}
group by dimension
