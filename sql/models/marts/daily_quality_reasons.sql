-- One row per day, input, outcome and reason. Every row of the logs is counted exactly once.
{{ rankwh.materialize('daily') }}

-- The row of a request that showed nothing is used, although it fills no position.
with accepted as (
    select
        dt,
        sum(row_count) as row_count,
        sum(shown + case when row_count > item_rows then 1 else 0 end) as used
    from {{ ref('int_rankwh__requests') }}
    where problem is null
    group by dt
),

events as (
    select
        dt,
        {{ rankwh.count_if('request_key is not null') }} as used,
        {{ rankwh.count_if('item_key is null') }} as unmatched,
        {{ rankwh.count_if('item_key is not null and request_key is null') }} as refused,
        sum(copies - 1) as repeated
    from {{ ref('int_rankwh__credits') }}
    where copies > 0
    group by dt
),

counts as (
    select dt, input, {{ rankwh.text("'rejected'") }} as outcome, code, {{ rankwh.text('null') }} as event_type, count(*) as row_count
    from {{ ref('rankwh', 'rejected_rows') }}
    where {{ rankwh.is_built('dt') }}
    group by dt, input, code

    union all select dt, 'impressions', 'used', null, null, used from accepted
    union all select dt, 'impressions', 'repeated', null, null, row_count - used from accepted
    union all select dt, 'events', 'used', null, null, used from events
    union all select dt, 'events', 'repeated', null, null, repeated from events
    union all select day, 'events', 'repeated', null, null, copies from {{ ref('int_rankwh__events') }} where is_late_copy
    union all select dt, 'events', 'unattributed', 'no_impression', null, unmatched from events
    union all select dt, 'events', 'unattributed', 'request_not_credited', null, refused from events

    union all

    select day, 'events', 'unattributed', 'other_type', event_type, count(*)
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_sound('events') }} and not {{ rankwh.is_signal() }} and {{ rankwh.is_logged() }}
    group by day, event_type
    {%- if rankwh.needs_people() %}

    union all

    select dt, 'impressions', 'unattributed', 'no_person', null, sum(row_count)
    from {{ ref('int_rankwh__requests') }}
    where problem = 'no_person'
    group by dt

    union all

    select days.dt, 'events', 'unattributed', 'no_ids', null, count(*)
    from {{ ref('stg_rankwh__events') }} as logged
    inner join {{ ref('int_rankwh__nameless_days') }} as days on days.dt = logged.day
    where not {{ rankwh.is_sound('events') }} and problem = 'no_ids' and days.expects_nameless_events
    group by days.dt
    {%- endif %}
)

select
    dt,
    input,
    outcome,
    coalesce('other type: ' || event_type, {{ rankwh.reason('code') | indent(4) }}) as reason,
    {{ rankwh.whole_sum('row_count') }} as row_count,
    code,
    event_type
from counts
where row_count > 0 and {{ rankwh.is_built('dt') }}
group by dt, input, outcome, code, event_type
