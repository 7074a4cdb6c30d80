{# How often each team's items were shown, by day and position. A team is a value of the attribute.
   The daily counts are of all requests, so a choice of them is counted from the lists. #}
{%- if is_chosen %}
select dt, {{ rankwh.text(rankwh.identifier(attribute)) }} as team, position, count(*) as impressions
from shown_items
where {{ rankwh.identifier(attribute) }} is not null
{%- else %}
select dt, value as team, position, {{ rankwh.whole_sum('impressions') }} as impressions
from daily_attribute_exposure
where attribute = {{ rankwh.literal(attribute) }} and value is not null
{%- endif %}
group by all
