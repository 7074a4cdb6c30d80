{# With each position, the rates down to it. #}
select
    model,
    position,
    sum(clicks) / sum(impressions) as click_rate,
    sum(sum(clicks)) over above / sum(sum(impressions)) over above as top_click_rate,
    sum(sum(relevant)) over above / sum(sum(impressions)) over above as top_relevant_rate
from daily_positions
where position <= {{ deepest }}
group by model, position
window above as (partition by model order by position)
order by model, position
