{# A dimension's largest segments. #}
select segment
from daily_segment_metrics
where dimension = {{ rankwh.literal(dimension) }} and metric = 'ap'
group by segment
order by sum(requests) desc, segment
limit {{ most }}
