{# The published rows of a sample of one dimension's segments. #}
select *
from daily_segment_metrics
where {{ rankwh.is_built('dt') }} and dimension = {{ rankwh.literal(dimension) }} and {{ rankwh.is_sampled('segment', buckets) }}
