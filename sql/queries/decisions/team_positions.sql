{# How often each team's items were shown, by day and position. A team is a value of the attribute. #}
select dt, value as team, position, {{ rankwh.whole_sum('impressions') }} as impressions
from daily_attribute_exposure
where attribute = {{ rankwh.literal(attribute) }} and value is not null
group by dt, value, position
