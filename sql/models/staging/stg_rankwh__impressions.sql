-- One row per logged impression. Positions count from 1, and `problem` is the code of why a row cannot be used.
-- A row with neither item nor position is a request that showed nothing.
{{ rankwh.materialize('view') }}
{%- do rankwh.check_names() %}
{%- set outcomes = rankwh.row_outcomes() %}
{%- set request_id = rankwh.text_column('impressions', 'request_id', 'id') %}
{%- set item_id = rankwh.text_column('impressions', 'item_id') %}
{%- set currency = 'upper(' ~ rankwh.optional_text('impressions', 'currency') ~ ')' %}

select
    {{ rankwh.origin('impressions') }},
    {{ request_id }} as request_id,
    {{ rankwh.known_user('impressions', rankwh.optional_text('impressions', 'user_id', 'id')) }} as user_id,
    {{ rankwh.known_device('impressions', rankwh.optional_text('impressions', 'device_id', 'id')) }} as device_id,
    {{ rankwh.optional_text('impressions', 'session_id', 'id') }} as session_id,
    {{ rankwh.optional_text('impressions', 'model') }} as model,
    {{ rankwh.optional_text('impressions', 'list_name') }} as list_name,
    {{ currency }} as currency,
    {%- for name, source in rankwh.request_facts().items() %}
    {{ rankwh.text_column('impressions', rankwh.identifier(source)) }} as {{ name }},
    {%- endfor %}
    {{ item_id }} as item_id,
    cast(position as integer) + {{ 1 - rankwh.setting('first_position') }} as position,
    {%- for name, source in rankwh.attributes_in('impressions').items() %}
    {{ rankwh.attribute_column('impressions', source) }} as {{ name }},
    {%- endfor %}
    {%- for outcome in outcomes %}
    {%- set column = rankwh.identifier(outcome.name) %}
    {%- set amount = rankwh.double('cast(' ~ column ~ ' as integer)' if outcome.kind == 'any' else column) %}
    {{ rankwh.converted(amount, currency) if outcome.name == 'revenue' else amount }} as {{ column }},
    {%- endfor %}
    {{ rankwh.utc_column('impressions', 'ts') }} as ts,
    {{ rankwh.row_day('impressions') }} as day,
    case
        {%- if rankwh.has_column('impressions', 'problem') %}
        when problem is not null then problem
        {%- endif %}
        when {{ request_id }} is null then 'no_request_id'
        when {{ item_id }} is null and position is null then null
        when {{ item_id }} is null then 'no_item_id'
        when position is null then 'no_position'
        when position < {{ rankwh.setting('first_position') }} then 'position_too_low'
        {%- for outcome in outcomes if outcome.kind != 'any' and outcome.name != 'grade' %}
        {%- set may_be_negative = outcome.kind != 'count' and outcome.name not in ['dwell', 'watch'] %}
        {{ rankwh.amount_problems(rankwh.identifier(outcome.name), outcome.name, may_be_negative) | indent(8) }}
        {%- endfor %}
        {%- if rankwh.has_column('impressions', 'grade') %}
        when not {{ rankwh.is_finite('grade') }} or abs(grade) > 500 then 'grade_out_of_range'
        {%- endif %}
    end as problem
from {{ rankwh.input('impressions') }}
{{ rankwh.where_needed('impressions') }}
