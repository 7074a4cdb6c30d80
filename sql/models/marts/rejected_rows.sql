-- One row per rejected row of the logs. A rejected request brings all its rows.
{{ rankwh.materialize('daily') }}

with impressions as (
    select * from {{ ref('int_rankwh__impressions') }} where {{ rankwh.is_built_row() }}
),

rejected as (
    select
        impressions.dt,
        {{ rankwh.text("'impressions'") }} as input,
        impressions.file,
        impressions.line,
        requests.problem as code,
        impressions.request_id,
        impressions.item_id,
        impressions.detail
    from impressions
    inner join {{ ref('int_rankwh__requests') }} as requests
        on requests.request_id = impressions.request_id
        and requests.dt = impressions.dt
    where requests.problem <> 'no_person'
    {%- for input in ['impressions', 'events'] if rankwh.has_input(input) %}

    union all

    select day, '{{ input }}', file, line, problem, request_id, item_id, detail
    from {{ ref('stg_rankwh__' ~ input) }} as logged
    where not {{ rankwh.is_sound(input) }} and {{ rankwh.is_logged() }}
    {%- if input == 'events' and rankwh.needs_people() %}
        and not exists (
            select 1 from {{ ref('int_rankwh__nameless_days') }} as days
            where days.dt = logged.day and days.expects_nameless_events and logged.problem = 'no_ids'
        )
    {%- endif %}
    {%- endfor %}
)

select
    dt,
    input,
    file,
    line,
    {{ rankwh.reason('code') | indent(4) }} as reason,
    request_id,
    item_id,
    detail,
    code
from rejected
