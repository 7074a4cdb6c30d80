{# The relation that every interval and test starts from: one row per person and value of the `keys`, with the sum of
   each of the `amounts`. Both map a name to its SQL over `facts`, whose rows have a dt, a request_id and a user_id.
   rankwh/statistics/user_sums.py reads it. #}
{% macro user_sums(facts, users, keys, amounts) -%}
select
    {%- for name, sql in keys.items() %}
    {{ sql }} as {{ name }},
    {%- endfor %}
    {{ rankwh.person() }} as person,
    {%- for name, sql in amounts.items() %}
    sum({{ rankwh.double(sql) }}) as {{ name }},
    {%- endfor %}
    count(*) as requests
from {{ facts }}
where {{ rankwh.is_ordinary(users) }}
group by all
{%- endmacro %}


{# A number for whoever made a request. A request with no user is a person of its own, whose number is negative. #}
{% macro person() -%}
case when user_id is null then -1 - cast(hash(dt, request_id) >> 1 as bigint) else cast(hash(user_id) >> 1 as bigint) end
{%- endmacro %}


{% macro is_ordinary(users) -%}
{{ '(user_id is null or user_id not in (' ~ rankwh.literals(users.busiest | list) ~ '))' if users.busiest else 'true' }}
{%- endmacro %}


{% macro is_among_days(day, days) -%}
{{ day }} in ({% for each in days %}date '{{ each }}'{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}
