{# Two arms of an experiment, over rows of recommendation_metrics: see rankwh/decisions/pair.py. #}

{% macro is_among_days(day, days) -%}
{{ day }} in ({% for each in days %}date '{{ each }}'{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}


{# True in arm b, false in arm a, and null for a request of neither. #}
{% macro is_in_b(pair) -%}
case {{ rankwh.identifier(pair.column) }} when {{ rankwh.literal(pair.a) }} then false when {{ rankwh.literal(pair.b) }} then true end
{%- endmacro %}


{# A stage is a run of days with constant shares. They count from 0. #}
{% macro stage_of(day, pair) -%}
{%- if pair.split.changes -%}
case{% for change in pair.split.changes %} when {{ day }} < date '{{ change }}' then {{ loop.index0 }}{% endfor %} else {{ pair.split.changes | length }} end
{%- else -%}
0
{%- endif -%}
{%- endmacro %}


{% macro was_seen_on(days) -%}
user_id in (select user_id from recommendation_metrics where {{ rankwh.is_among_days('dt', days) }} and user_id is not null)
{%- endmacro %}


{# Whether a request is of these days, and of a user who could have got either arm. #}
{% macro is_compared(pair, days) -%}
{{ rankwh.is_among_days('dt', days) }}
{%- if pair.veteran_days %} and (user_id is null or not {{ rankwh.was_seen_on(pair.veteran_days) }}){% endif %}
{%- endmacro %}


{# The compared requests, without those of the users who make far more than the rest. #}
{% macro ordinary_requests(pair, days) -%}
select *
from recommendation_metrics
where {{ rankwh.is_compared(pair, days) }}
{%- if pair.busiest %}
    and (user_id is null or user_id not in (
        select user_id
        from recommendation_metrics
        where {{ rankwh.is_among_days('dt', pair.days) }} and {{ rankwh.is_in_b(pair) }} is not null and user_id is not null
        group by user_id
        having count(*) > {{ pair.counts.most_requests }}
    ))
{%- endif %}
{%- endmacro %}


{# Over one row per user: the number of requests past which a user is left out. #}
{% macro most_requests(requests) -%}
greatest(50, 10 * quantile_disc({{ requests }}, 0.99))
{%- endmacro %}
