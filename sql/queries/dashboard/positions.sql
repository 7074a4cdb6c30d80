{# With each position, the rates down to it. #}
select
    model,
    position,
    {{ rankwh.whole_sum('impressions') }} as impressions,
    sum(clicks) / sum(impressions) as click_rate,
    sum(sum(daily_positions.impressions)) over above as top_impressions,
    sum(sum(clicks)) over above / top_impressions as top_click_rate,
    sum(sum(relevant)) over above / top_impressions as top_relevant_rate
from daily_positions
where position <= {{ deepest }}
group by model, position
window above as (partition by model order by position)
order by model, position
