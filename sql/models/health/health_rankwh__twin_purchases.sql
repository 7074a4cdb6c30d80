-- Most purchases come again within the hour, equal in all but their time, and no event_id tells the two apart.
{{ rankwh.materialize('view') }}
{%- set same = 'request_id, user_id, device_id, item_id' %}

with purchases as (
    select distinct day, event_id, {{ same }}, {{ rankwh.spell('decimal', ['value']) }} as amount, ts
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.is_sound('events') }} and event_type = 'purchase' and {{ rankwh.is_logged() }}
),

paired as (
    select
        day,
        coalesce(user_id, device_id, request_id) as person,
        ts < lag(ts) over (partition by day, {{ same }}, amount order by ts) + {{ rankwh.hours(1) }} as is_twin
    from purchases
    where event_id is null
),

twins as (
    select day, count(*) as copies
    from paired
    where is_twin and person is not null
    group by day
    having count(distinct person) >= 10
),

totals as (
    select day, count(*) as logged from purchases group by day
)

select
    twins.day as dt,
    copies as size,
    {{ rankwh.finding(
        "{} of {} purchases repeat another within the hour, and no id tells them apart, so revenue would count twice.",
        "Map the order's id as event_id under [events.columns], or take the copies out of the log.",
        ['copies', 'logged']
    ) }} as detail
from twins
inner join totals on totals.day = twins.day
where 2 * copies > logged - copies
