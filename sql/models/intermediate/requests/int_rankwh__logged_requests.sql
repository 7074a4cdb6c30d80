-- One row per request of the days being built, as it was logged. A request is suspect if its rows disagree on
-- the user, the surface or the model, or fill a position twice. Only those are looked at impression by impression.
{{ rankwh.materialize('table', row_key='request_key') }}
{%- set ids, facts = rankwh.request_ids(), rankwh.request_facts() | list %}
{%- set columns = (['dt', 'request_id', 'user_id', 'model'] + ids + facts + ['ts', 'row_count', 'item_rows', 'last_position']) | join(', ') %}
{%- set block = rankwh.quotient('position', 63) %}

-- Counting a request's distinct positions would take as much memory as the log. Each position sets one bit of an
-- integer instead, which holds a block of 63. A longer list is in several parts, as is a request whose rows disagree.
with parts as (
    select
        dt,
        request_id,
        user_id,
        model,
        {%- for name in ids + facts %}
        {{ name }},
        {%- endfor %}
        {{ block }} as block,
        min(ts) as ts,
        count(*) as row_count,
        count(position) as item_rows,
        max(position) as last_position,
        {{ rankwh.bits_of('mod(position, 63)') }} as bits
    from {{ ref('int_rankwh__impressions') }}
    where {{ rankwh.is_built_row() }}
    group by dt, request_id, user_id, model, {% for name in ids + facts %}{{ name }}, {% endfor %}{{ block }}
),

divided as (
    select dt, request_id from parts group by dt, request_id having count(*) > 1
),

requests as (
    select {{ columns }}, {{ rankwh.text('null') }} as problem, coalesce({{ rankwh.bit_count('bits') }} < item_rows, false) as is_suspect
    from parts
    where not exists (select 1 from divided where divided.dt = parts.dt and divided.request_id = parts.request_id)

    union all

    select
        dt,
        request_id,
        min(user_id),
        min(model),
        {%- for name in ids %}
        min({{ rankwh.bytewise(name) }}),
        {%- endfor %}
        {%- for name in facts %}
        {{ rankwh.agreed(name) }},
        {%- endfor %}
        min(ts),
        {{ rankwh.whole_sum('row_count') }},
        {{ rankwh.whole_sum('item_rows') }},
        max(last_position),
        case
            when min(user_id) <> max(user_id) then 'two_users'
            when min(model) <> max(model) then 'two_models'
        end,
        coalesce(
            -- Parts of one block may set the same bit, and it counts once.
            case
                when count(distinct block) = count(block) then sum({{ rankwh.bit_count('bits') }})
                else {{ rankwh.bit_count(rankwh.all_bits('bits')) }}
            end < sum(item_rows)
            {%- for name in ['user_id'] + rankwh.served_by() %}
            or min({{ name }}) <> max({{ name }}) or count({{ name }}) not in (0, count(*)){{ ',' if loop.last }}
            {%- endfor %}
            false
        )
    from parts
    where exists (select 1 from divided where divided.dt = parts.dt and divided.request_id = parts.request_id)
    group by dt, request_id
)

select {{ rankwh.row_key('request_key') }} {{ columns }}, problem, is_suspect
from requests
