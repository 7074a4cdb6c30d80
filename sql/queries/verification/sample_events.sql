{# The events that may credit the sample or link its people, and any that may be copies of those. #}
{%- set has_request = 'request_id' in columns.events %}
with sampled as (
    select *
    from source_events
    where {{ rankwh.is_nearby() }} and {{ may_be_drawn if has_request else 'true' }} and (
        {{ 'request_id in (select request_id from sample_impressions)' if has_request else 'false' }}
        {%- if by_user %}
        or ({{ 'request_id is null and ' if has_request and not rankwh.linking_logs() }}{{ rankwh.is_of_sampled_people(columns.events) }})
        {%- endif %}
        {%- if is_whole %}
        or {{ rankwh.is_logged() }}
        {%- endif %}
    )
)

select * from sampled
{%- if 'event_id' in columns.events %}
where event_id is null or item_id is null

union all

select *
from source_events as copies
where exists (select 1 from sampled where sampled.event_id = copies.event_id and sampled.item_id = copies.item_id)
{%- endif %}
