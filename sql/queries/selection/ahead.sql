{# The kinds of which more than `share` of a day's rows lie past their cutoff, and how far they reach. #}
with times as (
    select dt, 'impression' as kind, ts from recommendation_metrics
    union all
    select dt, event_type, ts from credited_events
)

select kind, max(ts) as latest
from times
inner join cutoffs using (dt, kind)
group by kind
having {{ rankwh.count_if('ts > until') }} > {{ share }} * count(*)
