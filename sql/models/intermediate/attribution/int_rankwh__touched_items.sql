-- One row per request and item that an event may credit, or that has an outcome in its own row: when it was
-- first shown, and its first position. Most impressions are neither, and stop here.
-- `request_key` is null for a request that is not accepted, and for one outside the days being built.
{{ rankwh.materialize('table', row_key='item_key') }}
{%- set impressions, events = ref('int_rankwh__impressions'), ref('int_rankwh__events') %}
{%- set outcomes, by_person, by_device = rankwh.row_outcomes(), rankwh.matches_by_person(), rankwh.matches_devices() %}
{%- set lanes, by_link = ref('int_rankwh__event_lanes') if by_person, by_device and rankwh.linking_logs() %}
{%- set pair = rankwh.hash_of(['request_id', 'item_id']) %}

-- A hash stands for the two ids, which would not fit in memory on a large day. If two pairs should share a hash,
-- one more impression gets through, and nothing credits it.
with named as (
    select {{ pair }} as pair from {{ events }} where request_id is not null
    {%- if outcomes %}
    union all
    select {{ pair }} from {{ impressions }}
    where item_id is not null
        and ({% for outcome in outcomes %}{{ rankwh.identifier(outcome.name) }} <> 0{{ ' or ' if not loop.last }}{% endfor %})
    {%- endif %}
),
{%- if by_link %}

devices as (
    select user_id, device_id, count(*) over (partition by user_id) > 10 as has_many
    from (select distinct user_id, device_id from {{ ref('int_rankwh__links') }}) as links
),
{%- endif %}
{%- if by_person %}

sought as (
    select {{ rankwh.hash_of(['id', 'item_id']) }} as pair from {{ lanes }}
    {%- if by_link %}
    union all
    select {{ rankwh.hash_of(['device_id', 'item_id']) }}
    from {{ lanes }} as lanes
    inner join devices on devices.user_id = lanes.id
    where lanes.kind = 'user' and not has_many
    {%- endif %}
),

-- All the rows of these requests get through. A request may name an id on some of its rows only, as when someone
-- signs in between pages.
whole as (
    {%- if by_device %}
    select dt, request_id, case when min(user_id) = max(user_id) then min(user_id) end as user_id, min({{ rankwh.bytewise('device_id') }}) as device_id
    from {{ ref('int_rankwh__viewers') }} as shown
    where request_id in (
        select request_id from {{ ref('int_rankwh__viewers') }} group by request_id having count(*) > 1
    )
    group by dt, request_id
    having {% for id in ['user_id', 'device_id'] %}min(shown.{{ id }}) <> max(shown.{{ id }}) or count(shown.{{ id }}) not in (0, count(*)){{ '\n        or ' if not loop.last }}{% endfor %}
    {%- else %}
    select dt, request_id, min(user_id) as user_id
    from {{ impressions }} as shown
    where user_id is not null and request_id in (select distinct request_id from {{ impressions }} where user_id is null)
    group by dt, request_id
    having min(shown.user_id) = max(shown.user_id)
    {%- endif %}
),
{%- endif %}

touched as (
    select * from {{ impressions }}
    where {{ rankwh.may_compete() if outcomes or rankwh.has_events_by('request_id') else 'false' }}
        and {{ pair }} in (select pair from named)
    {%- if by_person %}

    union all

    select * from {{ impressions }}
    where {{ rankwh.hash_of(['coalesce(device_id, user_id)' if by_device else 'user_id', 'item_id']) }} in (select distinct pair from sought)

    union all

    select * from {{ impressions }} where item_id is not null and request_id in (select request_id from whole)
    {%- endif %}
    {%- if by_link %}

    union all

    -- To seek each of a user's items on each of many devices would be quadratic.
    select * from {{ impressions }} where item_id is not null and device_id in (select device_id from devices where has_many)
    {%- endif %}
),

{% set user = 'coalesce(touched.user_id, whole.user_id)' -%}
items as (
    select
        touched.dt,
        touched.request_id,
        touched.item_id,
        {%- if by_person %}
        {{ user }} as user_id,
        {%- endif %}
        {%- if by_device %}
        coalesce(min({{ rankwh.bytewise('touched.device_id') }}), min(whole.device_id)) as device_id,
        {%- endif %}
        {%- if by_person and rankwh.matches_lists() %}
        min({{ rankwh.bytewise('list_name') }}) as list_name,
        {%- endif %}
        {%- for outcome in outcomes %}
        max({{ rankwh.identifier(outcome.name) }}) as {{ rankwh.identifier(outcome.name) }},
        {%- endfor %}
        {%- for name in rankwh.attributes_in('impressions') %}
        {{ rankwh.greatest_attribute('impressions', name) }} as {{ name }},
        {%- endfor %}
        min(position) as position,
        min(ts) as ts
    from touched
    {%- if by_person %}
    left join whole on whole.request_id = touched.request_id and whole.dt = touched.dt
    {%- endif %}
    group by touched.dt, touched.request_id, touched.item_id{{ ', ' ~ user if by_person }}
)

select
    {{ rankwh.row_key('item_key') }}
    case when requests.problem is null then requests.request_key end as request_key,
    items.*,
    coalesce(requests.ts, items.ts) as request_ts
from items
left join {{ ref('int_rankwh__requests') }} as requests
    on requests.request_id = items.request_id
    and requests.dt = items.dt
