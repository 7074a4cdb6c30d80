{# One row per day and series, as the daily tables have it. #}
select dt, model, null as dimension, null as segment, metric, value, denominator, requests
from daily_metrics
where metric in (null{% for measure in measures %}, {{ rankwh.literal(measure.name) }}{% endfor %})

union all

select dt, model, dimension, segment, metric, value, denominator, requests
from daily_segment_metrics
where metric in (null{% for measure in split %}, {{ rankwh.literal(measure.name) }}{% endfor %})
    and dimension in (null{% for name in dimensions %}, {{ rankwh.literal(name) }}{% endfor %})
    and requests >= {{ least }}
qualify row_number() over (partition by dt, dimension, metric order by requests desc, model, segment) <= {{ most }}
