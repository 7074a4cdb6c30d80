{# One row per day, input, outcome and reason. Every row of the logs is counted exactly once. #}
{{ config(materialized='incremental') }}

with accepted as (
    {#- The row of an empty list is used, although it fills no position. #}
    select
        dt,
        sum(row_count) as row_count,
        sum(shown + case when row_count > item_rows then 1 else 0 end) as used
    from {{ ref('int_rankwh__requests') }}
    where problem is null
    group by dt
),

{% if rankwh.has_input('events') -%}
events as (
    select
        dt,
        {{ rankwh.count_if('request_key is not null') }} as used,
        {{ rankwh.count_if('listing_key is null') }} as unmatched,
        {{ rankwh.count_if('listing_key is not null and request_key is null') }} as refused,
        sum(copies - 1) as repeated
    from {{ ref('int_rankwh__credits') }}
    where copies > 0
    group by dt
),

{% endif -%}
counts as (
    select dt, input, {{ rankwh.text("'rejected'") }} as outcome, reason, count(*) as row_count
    from {{ ref('rankwh', 'rejected_rows') }}
    where {{ rankwh.is_built('dt') }}
    group by dt, input, reason

    union all select dt, 'impressions', 'used', null, used from accepted
    union all select dt, 'impressions', 'repeated', null, row_count - used from accepted
    {%- if rankwh.has_input('events') %}
    union all select dt, 'events', 'used', null, used from events
    union all select dt, 'events', 'repeated', null, repeated from events
    union all select day, 'events', 'repeated', null, copies from {{ ref('int_rankwh__merged_events') }} where is_late_copy
    union all select dt, 'events', 'unattributed', 'no impression within attribution_hours', unmatched from events
    union all select dt, 'events', 'unattributed', 'request rejected or too long ago', refused from events

    union all

    select day, 'events', 'unattributed', 'other type: ' || event_type, count(*)
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_sound('events') }}
        and not {{ rankwh.is_signal('event_type') }}
        and {{ rankwh.is_logged() }}
    group by day, event_type
    {%- endif %}
)

select dt, input, outcome, reason, {{ rankwh.whole_sum('row_count') }} as row_count
from counts
where row_count > 0 and {{ rankwh.is_built('dt') }}
group by dt, input, outcome, reason
