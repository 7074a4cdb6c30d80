{# One row per day and series, as the daily tables have it. #}
with series as (
    select dt, model, null as dimension, null as segment, metric, value, denominator, requests
    from daily_metrics

    union all

    select dt, model, dimension, segment, metric, value, denominator, requests
    from daily_segment_metrics
    where dimension in (null{% for name in dimensions %}, {{ rankwh.literal(name) }}{% endfor %})
        and requests >= {{ least }}
)

select *
from series
where metric in ({% for measure in measures %}{{ rankwh.literal(measure.name) }}{{ ', ' if not loop.last }}{% endfor %})
