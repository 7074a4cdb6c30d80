{# One row per logged event, under our name for its type. `problem` says why a row cannot be used.
   Events of other types are only counted, so they need no more than a time. #}
{%- set types = rankwh.setting('event_types') -%}
{%- set has_value = "event_type in ('dwell', 'watch', 'purchase')" -%}

with named as (
    select
        {{ rankwh.origin('events') | indent(4) }},
        {%- for id in ['event_id', 'request_id', 'user_id'] %}
        {{ rankwh.text(rankwh.optional('events', id)) }} as {{ id }},
        {%- endfor %}
        {{ rankwh.text('item_id') }} as item_id,
        {%- if types %}
        case lower(event_type)
            {%- for theirs, ours in types.items() %}
            when {{ rankwh.literal(theirs | lower) }} then {{ rankwh.literal(ours) }}
            {%- endfor %}
            else lower(event_type)
        end as event_type,
        {%- else %}
        lower(event_type) as event_type,
        {%- endif %}
        {{ rankwh.double(rankwh.optional('events', 'value')) }} as value,
        {{ rankwh.utc_column('events', 'ts') }} as ts,
        {{ rankwh.row_day('events') }} as day,
        {{ rankwh.text(rankwh.optional('events', 'problem')) }} as reading_problem
    from {{ rankwh.input('events') }}
)

select
    file,
    line,
    detail,
    event_id,
    request_id,
    user_id,
    item_id,
    event_type,
    case when {{ has_value }} then value end as value,
    ts,
    day,
    case
        when reading_problem <> 'unreadable value' or (reading_problem is not null and {{ has_value }})
            then reading_problem
        when event_type is null then 'no event_type'
        when not {{ rankwh.is_signal('event_type') }} then null
        when item_id is null then 'no item_id'
        when request_id is null and user_id is null then 'no request_id or user_id'
        when event_type in ('dwell', 'watch') then case
            when value is null then 'no value for seconds'
            {{ rankwh.amount_problems('value', 'seconds') | indent(12) }}
        end
        when event_type = 'purchase' then case
            {{ rankwh.amount_problems('value', 'revenue') | indent(12) }}
        end
    end as problem
from named
