-- One row per cut that is silent all day, and kind of event: its people, and how many of them had one, on that day and
-- on the two before. Those days are not being built, so all three are matched simply: an event counts for each list of
-- its day that showed its item under its id. Up to 10,000 lists a day are read, and none unless a cut is silent.
{{ rankwh.materialize('view') }}
{%- set person = 'coalesce(user_id, device_id, request_id)' %}
{%- set three_days = rankwh.is_logged(rankwh.first_day(-2)) %}

with silences as (
    select * from {{ ref('int_rankwh__silences') }} where first_tick is null
),

days as (
    select distinct
        dt, cut, surface, model, dimension, segment,
        case days_ago{% for ago in range(3) %} when {{ ago }} then {{ rankwh.add_days('dt', -ago) }}{% endfor %} end as day,
        1 + {{ rankwh.quotient('trials', 10000) }} as stride
    from silences
    cross join {{ rankwh.numbers('days_ago', range(3)) }} as earlier
),

impressions as (
    select
        day,
        request_id,
        user_id,
        device_id,
        coalesce(model, 'default') as model,
        {%- for name in rankwh.request_facts() if name != 'query' %}
        coalesce({{ name }}, '(none)') as {{ name }},
        {%- endfor %}
        {%- for outcome in rankwh.row_outcomes() %}
        {{ rankwh.identifier(outcome.name) }} <> 0 as has_outcome_{{ loop.index }},
        {%- endfor %}
        item_id
    from {{ ref('stg_rankwh__impressions') }}
    where {{ rankwh.is_sound('impressions') }} and {{ three_days }}
),

shown as (
    select days.dt, days.cut, {{ person }} as person, impressions.*
    from impressions
    inner join days on days.day = impressions.day
    where {{ rankwh.is_in_cut('impressions', 'days') }}
        and item_id is not null
        and mod({{ rankwh.hash_of([person]) }}, days.stride) = 0
),

-- An event goes by the first of the three ids that it has.
events as (
    select
        day,
        item_id,
        event_type,
        coalesce(request_id, user_id, device_id) as id,
        case when request_id is not null then 1 when user_id is not null then 2 else 3 end as nth
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_usable_event() }} and {{ three_days }}
),

named as (
    select distinct dt, cut, day, person, item_id, nth, case nth when 1 then request_id when 2 then user_id else device_id end as id
    from shown
    cross join {{ rankwh.numbers('nth', [1, 2, 3] if rankwh.matches_by_person() else [1]) }} as ids
),

marks as (
    select distinct dt, cut, day, person, {{ rankwh.text('null') }} as event_type from shown
    {%- for outcome in rankwh.row_outcomes() %}
    union all
    select dt, cut, day, person, {{ rankwh.literal(outcome.name) }} from shown where has_outcome_{{ loop.index }}
    {%- endfor %}
    union all
    select named.dt, named.cut, named.day, named.person, events.event_type
    from events
    inner join named on named.day = events.day and named.item_id = events.item_id and named.id = events.id and named.nth = events.nth
),

visitors as (
    select
        marks.dt,
        marks.cut,
        kind,
        day < marks.dt as is_earlier,
        {{ rankwh.count_if('event_type = kind') }} > 0 as has_kind,
        count(event_type) > 0 as has_any
    from marks
    inner join silences on silences.dt = marks.dt and silences.cut = marks.cut
    group by marks.dt, marks.cut, kind, day, person
)

select
    dt,
    cut,
    kind,
    {{ rankwh.count_if('not is_earlier') }} as people,
    {{ rankwh.count_if('not is_earlier and has_kind') }} as engaged,
    {{ rankwh.count_if('is_earlier') }} as earlier_people,
    {{ rankwh.count_if('is_earlier and has_kind') }} as earlier_engaged,
    {{ rankwh.count_if('has_any') }} as ever_active
from visitors
group by dt, cut, kind
