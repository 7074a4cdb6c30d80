{# For each day, the most rows that can be late pages of the day before: just after midnight, under an id from just before. #}
{%- set hour = rankwh.hours(1) %}
select day, count(*) as row_count
from source_impressions
where ({% for midnight in midnights %}ts >= timestamp '{{ midnight }}' and ts < timestamp '{{ midnight }}' + {{ hour }}{{ ' or ' if not loop.last }}{% endfor %})
    and request_id in (
        select request_id
        from source_impressions
        where {% for midnight in midnights %}ts >= timestamp '{{ midnight }}' - {{ hour }} and ts < timestamp '{{ midnight }}'{{ ' or ' if not loop.last }}{% endfor %}
    )
group by day
