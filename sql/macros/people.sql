{# Who a row is about: a user, a device, or both. A row with both ids is a link.
   While dbt only parses, these tests hold, so that it sees every ref(). #}

{# Whether any event names no request, and so is matched by its user or its device. #}
{% macro matches_by_person() %}
{% set has_ids = rankwh.has_column('events', 'user_id') or rankwh.has_column('events', 'device_id') %}
{{ return(not execute or (has_ids and rankwh.variable('events_by_user_id', true))) }}
{% endmacro %}


{% macro matches_devices() %}
{{ return(rankwh.matches_by_person() and rankwh.has_column('impressions', 'device_id')) }}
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
{%- set in_order = 'partition by ' ~ id ~ ' order by ts, ' ~ rankwh.bytewise(other) ~ ' nulls last' -%}
with asked as (
    select distinct {{ id }}, ts from {{ rows }} where {{ other }} is null and {{ id }} in (select {{ id }} from {{ links }})
),

timeline as (
    select {{ id }}, ts, day, {{ other }} from {{ links }} where {{ id }} in (select {{ id }} from asked)
    union all
    select {{ id }}, ts, cast(null as date), {{ rankwh.text('null') }} from asked
),

-- Links far outnumber the rows, and only those next to a row need be sorted again.
neighbours as (
    select *, lag({{ other }}) over ({{ in_order }}) is null or lead({{ other }}) over ({{ in_order }}) is null as is_next_to_row
    from timeline
),

numbered as (
    select *, count({{ other }}) over ({{ in_order }} rows unbounded preceding) as nth
    from neighbours
    where {{ other }} is null or is_next_to_row
),

-- Each of these partitions has one link. Joins would do, but an engine that inlines CTEs would read all three times.
{%- set since_link = 'over (partition by ' ~ id ~ ', nth)' %}
{%- set until_link = 'over (partition by ' ~ id ~ ', case when ' ~ other ~ ' is null then nth + 1 else nth end)' %}
between_links as (
    select
        {{ id }},
        ts,
        {{ other }},
        max({{ other }}) {{ since_link }} as last_id,
        max(day) {{ since_link }} as last_linked_on,
        max({{ other }}) {{ until_link }} as next_id,
        max(case when {{ other }} is not null then ts end) {{ until_link }} as next_linked_at
    from numbered
)

select {{ id }}, ts, last_id, last_linked_on, next_id, next_linked_at
from between_links
where {{ other }} is null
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


{# Whether an event can name the list that it came from. #}
{% macro matches_lists() %}
{{ return(rankwh.has_column('impressions', 'list_name') and rankwh.has_column('events', 'list_name')) }}
{% endmacro %}


{# A number for a lane, which sorts faster than its id does. Lanes meet only within an item, so among few. #}
{% macro lane(kind, id) -%}
{{ rankwh.hash_of([rankwh.text(kind), id]) }}
{%- endmacro %}


{# The touched `items` that name somebody. Of two impressions of an item, the later has the higher `nth`. #}
{% macro numbered_impressions(items) -%}
select
    *,
    row_number() over (
        partition by item_id
        order by ts, {{ rankwh.bytewise('request_id') }}, {{ rankwh.bytewise('user_id') }} nulls first
    ) as nth
from {{ items }}
where user_id is not null{{ ' or device_id is not null' if rankwh.matches_devices() }}
{%- endmacro %}


{# For each of the `events` and its lane, the latest of the `impressions` in its attribution window; and again, with
   `is_in_list`, among those in the list that it names. They meet on a timeline, as a join is quadratic for a heavy user.
   A click looks for its list a day back at most: it steers later events, whose build reads only so much further. #}
{% macro latest_impressions(impressions, events) -%}
{%- set has_lists = rankwh.matches_lists() -%}
{%- set timeline = 'over (partition by lane, item_id' ~ (', list_name' if has_lists else '') ~ ' order by ts)' -%}
with timeline as (
    {%- for list, condition in [(rankwh.text('null'), '')] + ([('list_name', ' where list_name is not null')] if has_lists else []) %}
    select lane, item_id, {{ list }} as list_name, since as ts, nth, shown_at, cast(null as bigint) as event_key, {{ rankwh.text('null') }} as event_type
    from {{ impressions }}{{ condition }}
    union all
    select lane, item_id, {{ list }}, ts, cast(null as bigint), {{ rankwh.timestamp('null') }}, event_key, event_type
    from {{ events }}{{ condition }}
    {{- '\n    union all' if not loop.last }}
    {%- endfor %}
),

so_far as (
    select
        event_key,
        event_type,
        item_id,
        ts,
        list_name is not null as is_in_list,
        max(nth) {{ timeline }} as nth,
        max(shown_at) {{ timeline }} as shown_at
    from timeline
)

select *
from so_far
where event_key is not null
    and ts <= shown_at + {{ rankwh.attribution_window() }}
    {%- if has_lists and rankwh.setting('attribution_hours') > 24 %}
    and not (is_in_list and event_type = 'click' and ts > shown_at + {{ rankwh.hours(24) }})
    {%- endif %}
{%- endmacro %}


{# Whether a request can earn only through its user or its device, on a day on which no event names a request. #}
{% macro needs_people() %}
{{ return(not execute or (rankwh.matches_by_person() and not rankwh.row_outcomes())) }}
{% endmacro %}


{# A request of the relation `alias` that names neither. #}
{% macro is_nameless(alias) -%}
{{ alias }}.user_id is null{{ ' and ' ~ alias ~ '.device_id is null' if rankwh.has_column('impressions', 'device_id') }}
{%- endmacro %}
