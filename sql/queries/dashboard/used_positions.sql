{# The positions that some, and that all, of a model's lists filled on a day, and whether any list skipped one.
   The positions of a list without gaps add up to n (n + 1) / 2, and a gap can only raise that. #}
with lists as (
    select model, count_if(shown > 0) as lists, sum(cast(shown as bigint) * (shown + 1) // 2) as without_gaps
    from recommendation_metrics
    group by model
)

select
    model,
    coalesce(list(position) filter (impressions > 0), []) as in_some,
    coalesce(list(position) filter (impressions >= lists), []) as in_all,
    coalesce(sum(position * impressions) > without_gaps, false) as has_gaps
from lists
left join daily_positions using (model)
group by model, without_gaps
