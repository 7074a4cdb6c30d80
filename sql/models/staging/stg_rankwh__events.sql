-- One row per logged event, under our name for its type. `problem` is the code of why a row cannot be used.
-- An event whose type is no signal is only counted, so it needs no more than a time.
{{ rankwh.materialize('view') }}
{%- set types, signals = rankwh.setting('event_types'), rankwh.signals() %}
{%- set amounts = signals | selectattr('kind', 'in', ['sum', 'max']) | list %}
{%- set has_value = rankwh.is_among(amounts + [{'name': 'purchase'}]) %}
{%- set event_type = 'lower(' ~ rankwh.text_column('events', 'event_type') ~ ')' %}

with named as (
    select
        {{ rankwh.origin('events') | indent(4) }},
        {%- for id in ['event_id', 'request_id', 'user_id', 'device_id'] %}
        {{ rankwh.optional_text('events', id, 'id') }} as {{ id }},
        {%- endfor %}
        {{ rankwh.optional_text('events', 'list_name') }} as list_name,
        upper({{ rankwh.optional_text('events', 'currency') }}) as currency,
        {{ rankwh.text_column('events', 'item_id') }} as item_id,
        {%- if types %}
        case {{ event_type }}
            {%- for theirs, ours in types.items() %}
            when {{ rankwh.literal(theirs | lower) }} then {{ rankwh.literal(ours) }}
            {%- endfor %}
            else {{ event_type }}
        end as event_type,
        {%- else %}
        {{ event_type }} as event_type,
        {%- endif %}
        {{ rankwh.double(rankwh.optional('events', 'value')) }} as value,
        {{ rankwh.utc_column('events', 'ts') }} as ts,
        {{ rankwh.row_day('events') }} as day,
        {{ rankwh.text(rankwh.optional('events', 'problem')) }} as reading_problem
    from {{ rankwh.input('events') }}
    {{ rankwh.where_needed('events') }}
)

select
    file,
    line,
    detail,
    event_id,
    request_id,
    {{ rankwh.known_user('events', 'named.user_id') }} as user_id,
    {{ rankwh.known_device('events', 'named.device_id') }} as device_id,
    list_name,
    item_id,
    event_type,
    case when event_type = 'purchase' then {{ rankwh.converted('value', 'currency') }} when {{ has_value }} then value end as value,
    currency,
    ts,
    day,
    case
        when reading_problem <> 'unreadable_value' or (reading_problem is not null and {{ has_value }})
            then reading_problem
        when event_type is null then 'no_event_type'
        when not {{ rankwh.is_signal() }} then null
        when item_id is null then 'no_item_id'
        when request_id is null and named.user_id is null and named.device_id is null then 'no_ids'
        when event_type in ('dwell', 'watch') then case
            when value is null then 'no_seconds'
            {{ rankwh.amount_problems('value', 'seconds', false) | indent(12) }}
        end
        when event_type = 'purchase' then case {{ rankwh.amount_problems('value', 'revenue', true) }} end
        when {{ has_value }} then case when value is null then 'no_value' {{ rankwh.amount_problems('value', 'value', true) }} end
    end as problem
from named
