{# Who a row is about: a user, a device, or both. A row with both ids is a link.
   While dbt only parses, these tests hold, so that it sees every ref(). #}

{# Whether any event names no request, and so is matched by its user or its device. #}
{% macro matches_by_person() %}
{% set has_ids = rankwh.has_column('events', 'user_id') or rankwh.has_column('events', 'device_id') %}
{{ return(not execute or (has_ids and rankwh.variable('events_by_user_id', true))) }}
{% endmacro %}


{# The logs that have a column for each id. #}
{% macro linking_logs() %}
{% set logs = [] %}
{% for log in ['impressions', 'events'] if not execute or (rankwh.has_column(log, 'user_id') and rankwh.has_column(log, 'device_id')) %}
    {% do logs.append(log) %}
{% endfor %}
{{ return(logs) }}
{% endmacro %}


{# One row per `id` and ts of `rows`, if the id has `links`: the other id of the last link up to then, with that link's
   day, and of the next link, with its time. They meet on a timeline, as a join is quadratic for an id with many links. #}
{% macro nearest_links(rows, id, links) -%}
{%- set other = 'device_id' if id == 'user_id' else 'user_id' -%}
with asked as (
    select distinct {{ id }}, ts from {{ rows }} where {{ other }} is null and {{ id }} in (select {{ id }} from {{ links }})
),

timeline as (
    select {{ id }}, ts, day, {{ other }} from {{ links }} where {{ id }} in (select {{ id }} from asked)
    union all
    select {{ id }}, ts, cast(null as date), {{ rankwh.text('null') }} from asked
),

numbered as (
    select
        *,
        count({{ other }}) over (
            partition by {{ id }} order by ts, {{ rankwh.bytewise(other) }} nulls last rows unbounded preceding
        ) as nth
    from timeline
),

linked as (
    select * from numbered where {{ other }} is not null
)

select
    numbered.{{ id }},
    numbered.ts,
    earlier.{{ other }} as last_id,
    earlier.day as last_linked_on,
    later.{{ other }} as next_id,
    later.ts as next_linked_at
from numbered
left join linked as earlier on earlier.{{ id }} = numbered.{{ id }} and earlier.nth = numbered.nth
left join linked as later on later.{{ id }} = numbered.{{ id }} and later.nth = numbered.nth + 1
where numbered.{{ other }} is null
{%- endmacro %}


{# Some `columns` of `rows`, and both ids. A row that has only one takes the other from its last link of that day or
   the day before, or else from one in the hour after, as clocks differ. Any build of its day has read those links. #}
{% macro with_both_ids(rows, columns, links) -%}
select
    {%- for column in columns %}
    own.{{ column }},
    {%- endfor %}
    {%- for id, other in [('user_id', 'device_id'), ('device_id', 'user_id')] %}
    coalesce(
        own.{{ id }},
        case when by_{{ other }}.last_linked_on >= {{ rankwh.add_days('own.day', -1) }} then by_{{ other }}.last_id end,
        case when by_{{ other }}.next_linked_at <= own.ts + {{ rankwh.hours(1) }} then by_{{ other }}.next_id end
    ) as {{ id }}{{ ',' if loop.first }}
    {%- endfor %}
from {{ rows }} as own
{%- for id in ['user_id', 'device_id'] %}
left join (
    {{ rankwh.nearest_links(rows, id, links) | indent(4) }}
) as by_{{ id }} on by_{{ id }}.{{ id }} = own.{{ id }} and by_{{ id }}.ts = own.ts
{%- endfor %}
{%- endmacro %}
