-- One row per request and item that an event may credit, or that has an outcome in its own row: when it was
-- first shown, and its first position. Most impressions are neither, and stop here.
-- `request_key` is null for a rejected request, and for one outside the days being built.
{{ rankwh.materialize('table', row_key='item_key') }}
{%- set impressions, events = ref('int_rankwh__impressions'), ref('int_rankwh__events') %}
{%- set outcomes, by_user = rankwh.row_outcomes(), rankwh.matches_by_person() %}
{%- set by_device = by_user and rankwh.has_column('impressions', 'device_id') %}
{%- set by_link, personal = by_device and rankwh.linking_logs(), ref('int_rankwh__personal_events') if by_user %}
{%- set pair, user_pair = rankwh.hash_of(['request_id', 'item_id']), rankwh.hash_of(['user_id', 'item_id']) %}

-- A hash stands for the two ids, which would not fit in memory on a large day. If two pairs should share a hash,
-- one more impression gets through, and nothing credits it.
with
{%- if by_device %}
-- A request may name its device on some of its rows only.
partly_known as (
    select dt, request_id, min({{ rankwh.bytewise('device_id') }}) as device_id
    from {{ impressions }}
    where device_id is not null and request_id in (select distinct request_id from {{ impressions }} where device_id is null)
    group by dt, request_id
),
{% endif %}
{%- for id in ['user_id', 'device_id'] if by_device %}
by_{{ id }} as (
    select distinct {{ rankwh.hash_of([id, 'item_id']) }} as pair from {{ personal }} where {{ id }} is not null
),
{% endfor %}
{%- if by_link %}
-- A link may lead a user's event to any device of theirs. If the device is shared, all that it was shown gets through.
owners as (
    select device_id, min(user_id) as user_id, min(user_id) <> max(user_id) as is_shared
    from {{ ref('int_rankwh__links') }}
    group by device_id
),
{% endif %}
named as (
    select {{ pair }} as pair from {{ events }} where request_id is not null
    {%- if outcomes %}
    union all
    select {{ pair }} from {{ impressions }}
    where item_id is not null
        and ({% for outcome in outcomes %}{{ rankwh.identifier(outcome.name) }} <> 0{{ ' or ' if not loop.last }}{% endfor %})
    {%- endif %}
    {%- if by_device %}
    union all
    select {{ pair }}
    from {{ impressions }} as shown
    {%- if by_link %}
    left join owners on owners.device_id = shown.device_id
    {%- endif %}
    left join by_user_id on by_user_id.pair = {{ rankwh.hash_of(['coalesce(shown.user_id, owners.user_id)' if by_link else 'user_id', 'item_id']) }}
    left join by_device_id on by_device_id.pair = {{ rankwh.hash_of(['shown.device_id', 'item_id']) }}
    where by_user_id.pair is not null or by_device_id.pair is not null
        {{- ' or (shown.user_id is null and owners.is_shared and item_id is not null)' if by_link }}
    union all
    select {{ pair }} from {{ impressions }}
    where device_id is null and item_id is not null and request_id in (select request_id from partly_known)
    {%- endif %}
),
{%- if by_user %}

-- A request may name its user on some of its rows only, as when someone signs in between pages.
partly_anonymous as (
    select dt, request_id, min(user_id) as user_id
    from {{ impressions }} as shown
    where user_id is not null and request_id in (select distinct request_id from {{ impressions }} where user_id is null)
    group by dt, request_id
    having min(shown.user_id) = max(shown.user_id)
),
{%- endif %}

touched as (
    select * from {{ impressions }}
    where {{ 'true' if by_device else rankwh.may_compete() if outcomes or rankwh.has_events_by('request_id') else 'false' }}
        and {{ pair }} in (select pair from named)
    {%- if by_user and not by_device %}

    union all

    select * from {{ impressions }}
    where user_id is not null
        and {{ user_pair }} in (select distinct {{ user_pair }} from {{ personal }})
    {%- endif %}
    {%- if by_user %}

    union all

    select * from {{ impressions }}
    where user_id is null and item_id is not null and request_id in (select request_id from partly_anonymous)
    {%- endif %}
),

{% set user = 'coalesce(touched.user_id, known.user_id)' -%}
items as (
    select
        touched.dt,
        touched.request_id,
        touched.item_id,
        {%- if by_user %}
        {{ user }} as user_id,
        {%- endif %}
        {%- if by_device %}
        coalesce(min({{ rankwh.bytewise('touched.device_id') }}), min(partly_known.device_id)) as device_id,
        {%- endif %}
        {%- if by_user and rankwh.matches_lists() %}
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
    {%- if by_user %}
    left join partly_anonymous as known on known.request_id = touched.request_id and known.dt = touched.dt
    {%- endif %}
    {%- if by_device %}
    left join partly_known on partly_known.request_id = touched.request_id and partly_known.dt = touched.dt
    {%- endif %}
    group by touched.dt, touched.request_id, touched.item_id{{ ', ' ~ user if by_user }}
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
