{# Rows by input, outcome and reason: on the last day, and on all the days. The largest reasons come first. #}
select
    input,
    outcome,
    reason,
    {{ rankwh.whole_sum("case when dt = date '" ~ day ~ "' then row_count end") }} as on_day,
    {{ rankwh.whole_sum('row_count') }} as in_all,
    on_day / nullif(sum(on_day) over (partition by input), 0) as day_share,
    in_all / sum(in_all) over (partition by input) as share
from daily_quality_reasons
group by input, outcome, reason
qualify row_number() over (partition by input, outcome order by in_all desc, reason) <= {{ most }}
order by input desc, outcome <> 'used', outcome, in_all desc, reason
