-- Lists that earned almost nothing of one kind of event: those of any cut of the day, for a stretch or all day.
-- int_rankwh__silences finds them. This rules out a robot, and a cut whose people seldom do anything.
{{ rankwh.materialize('view') }}
{%- set silences = ref('int_rankwh__silences') %}

with stretches as (
    select *
    from (
        select *, row_number() over (partition by dt order by size desc, {{ rankwh.bytewise('cut') }}, kind, first_tick) as nth
        from {{ silences }}
        where first_tick is not null
    ) as ranked
    where nth <= 10
),

engaged as (
    select distinct credits.request_key, kinds.kind
    from {{ ref('int_rankwh__credits') }} as credits
    inner join (select distinct dt, kind from stretches) as kinds on kinds.dt = credits.dt and kinds.kind = credits.event_type
),

placed as (
    select
        stretches.dt,
        stretches.nth,
        coalesce({% for id in rankwh.person_ids() %}requests.{{ id }}, {% endfor %}requests.request_id) as person,
        {{ rankwh.tick('requests.ts') }} between stretches.first_tick and stretches.last_tick as is_within,
        engaged.request_key is not null as is_engaged
    from {{ ref('int_rankwh__requests') }} as requests
    inner join stretches on stretches.dt = requests.dt
    left join engaged on engaged.request_key = requests.request_key and engaged.kind = stretches.kind
    where requests.problem is null and requests.shown > 0 and {{ rankwh.is_in_cut('requests', 'stretches') }}
),

-- One busy person is a single piece of evidence, so a stretch must also stand when people are counted.
weighed as (
    select
        dt,
        nth,
        count(distinct case when is_engaged and not is_within then person end) as engaged_people,
        count(distinct case when is_within then person end) as people_within,
        count(distinct case when not is_within then person end) as people_outside
    from placed
    group by dt, nth
),

eves as (
    select distinct {{ rankwh.add_days('day', 1) }} as next_day, event_type from {{ ref('int_rankwh__events_by_tick') }}
),

segments as (
    select dt, surface, dimension, segment, kind, sum(trials) as all_trials, sum(hits) as all_hits
    from {{ ref('int_rankwh__cuts_by_tick') }}
    where shape = 3
    group by dt, surface, dimension, segment, kind
),

-- A model or a segment may earn as little as a third of what the others do, and a surface a hundredth.
-- For a model's part of a segment, the others are the rest of that segment if it earns less.
all_day as (
    select
        silences.*,
        people,
        engaged,
        earlier_people,
        earlier_engaged,
        -- A place may have other signals in place of clicks, but its models all have the same.
        case when shape = 2 then engaged + earlier_engaged else ever_active end as ever_engaged,
        least(
            {{ rankwh.ratio('other_hits', 'other_trials') }},
            case when shape = 4 then {{ rankwh.ratio('all_hits - hits', 'all_trials - trials') }} else 1 end
        ) / case when shape = 1 then 100 else 3 end as least_rate,
        -- What a small segment would have had in the three days, if it always earned a fiftieth of what the others do.
        case
            when shape > 2 and earlier_people > 0 and 4 * trials < other_trials
            then (people + earlier_people) * {{ rankwh.ratio('other_hits', 'other_trials') }} / 50
        end as if_seldom
    from {{ silences }} as silences
    inner join {{ ref('int_rankwh__habits') }} as habits
        on habits.dt = silences.dt and habits.cut = silences.cut and habits.kind = silences.kind
    left join segments
        on silences.shape = 4 and segments.dt = silences.dt and segments.kind = silences.kind
        and coalesce(segments.surface, '') = coalesce(silences.surface, '')
        and segments.dimension = silences.dimension and segments.segment = silences.segment
    where first_tick is null
)

select
    stretches.dt,
    size,
    {{ rankwh.finding(
        "almost no {} was logged for the {} lists{} shown from {} to {} UTC, though {} of the day's other {} {}lists had one.",
        "Export those hours again, and check that their ids are spelled as usual. If those lists went to robots, leave them out with `where`.",
        ['kind', 'trials', 'cut', rankwh.time_of('first_tick'), rankwh.time_of('last_tick + 1'), 'other_hits', 'other_trials',
         "case when shape > 0 then 'such ' end"]
    ) }} as detail
from stretches
inner join weighed on weighed.dt = stretches.dt and weighed.nth = stretches.nth
left join eves on eves.next_day = stretches.dt and eves.event_type = stretches.kind
left join (select distinct next_day from eves) as any_eve on any_eve.next_day = stretches.dt
where {{ rankwh.is_beyond_chance('engaged_people', 'people_within', 'people_within + people_outside') }}
    -- A team may start to log a lesser signal at any hour: the day before then has other events, but none of it.
    and not (
        kind not in ('click', 'purchase'{% for outcome in rankwh.row_outcomes() %}, '{{ outcome.name }}'{% endfor %})
        and any_eve.next_day is not null
        and eves.event_type is null
    )

union all

select
    dt,
    size,
    {{ rankwh.finding(
        "almost no {} was logged for the {} lists{}, though {} of the day's other {} lists{} had one.",
        "Check that their events are exported, and that their ids are spelled as usual. If those lists can earn none,
        leave them out with `where`, or make them a surface of their own.",
        ['kind', 'trials', 'cut', 'other_hits', 'other_trials', 'whole']
    ) }}
from all_day
-- Either it has fallen to a tenth of its own habit. This is a second test of the same silence, so it need not be as strict.
where (
        10 * engaged * earlier_people <= earlier_engaged * people
        and {{ rankwh.is_beyond_chance('earlier_engaged', 'people', 'people + earlier_people', limit=10) }}
    )
    -- Or it has had practically nothing on any of the days.
    or (
        is_usual
        and people * least_rate >= 15
        and 50 * hits <= trials * least_rate
        and 50 * ever_engaged <= (people + earlier_people) * least_rate
        -- A count falls so far short of its mean with a chance of under e to the power of -8.
        and coalesce(sqrt(if_seldom) - sqrt(ever_engaged) >= sqrt(8), true)
    )
