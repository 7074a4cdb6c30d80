{# One row per logged impression. Positions count from 1; `problem` says why a row cannot be used.
   A request that showed nothing has one row, with neither item nor position. #}
{%- set outcomes = rankwh.row_outcomes() -%}

select
    {{ rankwh.origin('impressions') }},
    {{ rankwh.text('request_id') }} as request_id,
    {{ rankwh.text(rankwh.optional('impressions', 'user_id')) }} as user_id,
    {{ rankwh.text(rankwh.optional('impressions', 'model')) }} as model,
    {%- for name, source in rankwh.attributes().items() %}
    {{ rankwh.text(rankwh.identifier(source)) }} as {{ name }},
    {%- endfor %}
    {{ rankwh.text('item_id') }} as item_id,
    cast(position as integer) + {{ 1 - rankwh.setting('first_position') }} as position,
    {%- for outcome in outcomes %}
    {{ rankwh.double('cast(' ~ outcome ~ ' as integer)' if outcome in ['click', 'favorite', 'cart', 'purchase'] else outcome) }} as {{ outcome }},
    {%- endfor %}
    {{ rankwh.utc_column('impressions', 'ts') }} as ts,
    {{ rankwh.row_day('impressions') }} as day,
    case
        {%- if rankwh.has_column('impressions', 'problem') %}
        when problem is not null then problem
        {%- endif %}
        when request_id is null then 'no request_id'
        {%- if rankwh.has_column('impressions', 'is_empty_list') %}
        when is_empty_list then null
        {%- endif %}
        when item_id is null then 'no item_id'
        when position is null then 'no position'
        when position < {{ rankwh.setting('first_position') }} then 'position below first_position'
        {%- for amount in outcomes if amount in ['dwell', 'watch', 'revenue'] %}
        {{ rankwh.amount_problems(amount, amount) | indent(8) }}
        {%- endfor %}
        {%- if 'grade' in outcomes %}
        when not abs(grade) <= 500 then 'grade is NaN or beyond 500'
        {%- endif %}
    end as problem
from {{ rankwh.input('impressions') }}
