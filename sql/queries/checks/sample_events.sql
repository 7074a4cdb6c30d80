{# The events that may credit the sample, and any that share an event_id with one of them. #}
with usable as (
    select event_id, request_id, user_id, item_id, event_type, value, ts, day
    from stg_rankwh__events
    where {{ rankwh.is_usable_event() }}
),

sampled as (
    select * from usable
    where {{ rankwh.is_nearby() if rankwh.has_events_by('user_id') else rankwh.may_credit() }}
        and request_id in (select request_id from sample_impressions)
    {%- if rankwh.has_events_by('user_id') %}
    union all
    select * from usable
    where {{ rankwh.is_nearby() }} and request_id is null and {{ rankwh.is_sampled(buckets, 'user_id') }}
    {%- endif %}
)

select * from sampled where event_id is null
{%- if rankwh.has_column('events', 'event_id') %}
union all
select * from usable where event_id in (select event_id from sampled)
{%- endif %}
