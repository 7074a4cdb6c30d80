{# How many rows a log has on each day being built; the impressions, at each position as it was logged. #}
{%- set keys = 'day, position' if name == 'impressions' else 'day' %}
select {{ keys }}, count(*) as row_count
from source_{{ name }}
where {{ rankwh.is_logged() }}
group by {{ keys }}
