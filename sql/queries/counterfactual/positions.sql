{# How often these models filled each position, and how often it was clicked. #}
select
    {{ rankwh.step_of('position') if in_steps | default(false) else 'position' }} as place,
    sum(impressions)::double as impressions,
    coalesce(sum({{ 'clicks' if has_clicks else 'relevant' }}), 0)::double as clicks
from daily_positions
where {{ rankwh.is_model(models) }}
group by place
order by place
