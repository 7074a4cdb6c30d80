{# Each metric over all the days and models. #}
select
    metric,
    sum(numerator) / nullif(sum(denominator), 0) as value,
    sum(numerator) as numerator,
    {{ rankwh.whole_sum('requests') }} as requests
from daily_metrics
group by metric
