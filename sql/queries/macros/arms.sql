{# Two arms of an experiment, over rows of recommendation_metrics: see rankwh/decisions/pair.py. #}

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


{# Arms are compared among those who were first seen in the same stage, and within each stage of their activity.
   Requests without a user have no first stage, and are a stratum of their own. #}
{% macro stratum_of(entry, stage) -%}
coalesce({{ entry }} + 1, 0) * 65536 + {{ stage }}
{%- endmacro %}


{% macro was_seen_on(days) -%}
user_id in (select user_id from visits where {{ rankwh.is_among_days('dt', days) }} and user_id is not null)
{%- endmacro %}


{# Whether a request is of these days, and of a user who could have got either arm. #}
{% macro is_compared(pair, days) -%}
{{ rankwh.is_among_days('dt', days) }}
{%- if pair.veteran_days %} and (user_id is null or not {{ rankwh.was_seen_on(pair.veteran_days) }}){% endif %}
{%- endmacro %}
