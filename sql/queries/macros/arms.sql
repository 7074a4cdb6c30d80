{# The requests of a cohort, over rows of recommendation_metrics: see rankwh/decisions/cohort.py. #}

{# True if arm b served a request, false if arm a did, and null if neither. Without arms, all requests are a's. #}
{% macro is_in_b(cohort) -%}
{%- if cohort.arms -%}
case {{ rankwh.identifier(cohort.arms.column) }} when {{ rankwh.literal(cohort.arms.a) }} then false when {{ rankwh.literal(cohort.arms.b) }} then true end
{%- else -%}
false
{%- endif -%}
{%- endmacro %}


{# A stage is a run of days with constant shares. They count from 0, and each of the `changes` begins one. #}
{% macro stage_of(day, changes) -%}
{%- if changes -%}
case{% for change in changes %} when {{ day }} < date '{{ change }}' then {{ loop.index0 }}{% endfor %} else {{ changes | length }} end
{%- else -%}
0
{%- endif -%}
{%- endmacro %}


{# Arms are compared among those who were first seen in the same stage, and within each stage of their activity.
   Requests without a user have no first stage, and are a stratum of their own. #}
{% macro stratum_of(entry, stage) -%}
coalesce({{ entry }} + 1, 0) * 65536 + {{ stage }}
{%- endmacro %}


{# Whether a user could have met the arms on these days, whichever of their requests are chosen. #}
{% macro was_seen_on(cohort, days) -%}
user_id in (
    select user_id
    from visits
    where {{ rankwh.is_among_days('dt', days) }} and user_id is not null
        {{- ' and surface = ' ~ rankwh.literal(cohort.selection.surface) if cohort.selection.surface }}
)
{%- endmacro %}


{# Whether a request is of these days, and of an ordinary user who could have got either arm. #}
{% macro is_compared(cohort, days) -%}
{{ rankwh.is_among_days('dt', days) }} and {{ rankwh.is_ordinary(cohort.users) }}
{%- if cohort.veteran_days %} and (user_id is null or not {{ rankwh.was_seen_on(cohort, cohort.veteran_days) }}){% endif %}
{%- endmacro %}


{# The `requests`, with the columns that some `metrics` read from other tables.

   Each purchase of the `days` goes to its user's latest request among those that `take_purchases`, whatever that
   showed. The first of them also takes the earlier purchases of its own day, and those before that count nowhere. #}
{% macro with_what_metrics_read(requests, metrics, days, take_purchases='true') -%}
{%- set tables = metrics | map(attribute='table') | list -%}
select *
from {{ requests }}
{%- if 'request_items' in tables %}
left join (
    select dt, request_id, {{ rankwh.dcg(rankwh.setting('k')) }} as rankwh_dcg
    from request_items
    where {{ rankwh.is_among_days('dt', days) }}
    group by dt, request_id
) using (dt, request_id)
{%- endif %}
{%- if 'all_purchases' in tables %}
left join (
    select latest.dt, request_id, sum(value) as rankwh_spent, {{ rankwh.count_if('coalesce(value, 0) >= 0') }} as rankwh_bought
    from (
        select dt, user_id, value, {{ rankwh.request_order(2 ** 64 - 1) }} as moment
        from all_purchases
        where {{ rankwh.is_among_days('dt', days) }}
    ) as purchases
    asof join (
        select dt, request_id, user_id, if(turn = min(turn) over (partition by user_id), 0, turn) as moment
        from (select *, {{ rankwh.request_order() }} as turn from {{ requests }})
        where {{ take_purchases }} and user_id in (select user_id from all_purchases)
    ) as latest using (user_id, moment)
    where purchases.dt >= latest.dt
    group by latest.dt, request_id
) using (dt, request_id)
{%- endif %}
{%- endmacro %}
