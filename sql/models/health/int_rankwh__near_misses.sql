-- One row per day, type, kind of id and repair that would make many more events match: another spelling of their ids,
-- an item's id without the parts that name its variant, or a shift of their clock. Many purchases follow no list, so
-- a low match rate proves nothing; such a repair does.
-- It is tried on about 5,000 requests a day, and only on days that have many unmatched events.
{{ rankwh.materialize('table') }}
{%- set credits = ref('int_rankwh__credits') %}
{%- set follows_click = rankwh.is_among(rankwh.signals() | selectattr('follows_click')) %}
{%- set marks = "length(stem) - length(replace(stem, mark, ''))" %}
{%- set delay = rankwh.epoch_seconds('missed.ts') ~ ' - ' ~ rankwh.epoch_seconds('shown.ts') %}

with doubtful as (
    select * from {{ ref('int_rankwh__match_rates') }} where unmatched >= 5 and 5 * unmatched >= matched
),

strides as (
    select dt, 1 + {{ rankwh.quotient(rankwh.whole_sum('lists'), 5000) }} as stride
    from {{ ref('int_rankwh__lists_by_tick') }}
    where dt in (select dt from doubtful)
    group by dt
),

sampled as (
    select requests.request_key, requests.dt, requests.request_id, {% for id in rankwh.person_ids() %}requests.{{ id }}, {% endfor %}requests.ts
    from {{ ref('int_rankwh__requests') }} as requests
    inner join strides on strides.dt = requests.dt
    where mod({{ rankwh.hash_of(['requests.request_id']) }}, strides.stride) = 0
),

shown as (
    select
        sampled.dt,
        sampled.ts,
        kinds.matched_by,
        {{ rankwh.id_of('sampled', 'kinds.matched_by') }} as id,
        impressions.item_id
    from {{ ref('int_rankwh__accepted_impressions') }} as impressions
    inner join sampled on sampled.request_id = impressions.request_id and sampled.dt = impressions.dt
    inner join (select distinct dt, matched_by from doubtful) as kinds on kinds.dt = sampled.dt
),

missed as (
    select credits.dt, credits.event_type, credits.matched_by, coalesce(request_id, user_id, device_id) as id, item_id, ts
    from {{ credits }} as credits
    inner join doubtful
        on doubtful.dt = credits.dt and doubtful.event_type = credits.event_type and doubtful.matched_by = credits.matched_by
    where credits.item_key is null
),

-- Each event with its item's id, and with that id less its last parts: shirt-red-m may be a variant of shirt.
stems as (
    select *, item_id as stem from missed
    union all
    select * from (
        select
            missed.*,
            case parts
                {%- for parts in [1, 2, 3] %}
                when {{ parts }} then {{ rankwh.without('item_id', '([-_:./#| ][^-_:./#| ]*){' ~ parts ~ '}$') }}
                {%- endfor %}
            end as stem
        from missed
        cross join {{ rankwh.numbers('parts', [1, 2, 3]) }} as lengths
        where id in (select id from shown)
    ) as shortened
    where stem <> item_id
),

pairs as (
    select
        missed.*,
        shown.id as shown_id,
        shown.item_id as shown_item_id,
        case
            when missed.stem <> missed.item_id then 'variant'
            when missed.id = shown.id and missed.item_id = shown.item_id then 'clock'
            else 'ids'
        end as repair,
        substr(missed.item_id, length(missed.stem) + 1, 1) as mark,
        {{ delay }} as delay,
        row_number() over (
            partition by missed.event_type, missed.matched_by, missed.id, missed.item_id, missed.ts
            order by abs({{ delay }})
        ) as nearness
    from stems as missed
    inner join shown
        on shown.matched_by = missed.matched_by
        and shown.dt = missed.dt
        and {{ rankwh.loosely('shown.id') }}
            = {{ rankwh.loosely('missed.id') }}
        and {{ rankwh.loosely('shown.item_id') }}
            = {{ rankwh.loosely('missed.stem') }}
    where missed.stem = missed.item_id or (missed.stem = shown.item_id and missed.id = shown.id)
),

-- A wrong clock moves all clicks by the same half hour. A signal that follows a click may come at any time after
-- its impression, so it tells only when it comes before it.
repairs as (
    select
        dt,
        event_type,
        matched_by,
        repair,
        {{ follows_click }} and matched_by <> 'request_id' and repair = 'clock' as may_be_habit,
        count(*) as gained,
        avg(delay) as delay,
        -- The mark after the listed id, and how often that id holds it, if all the variants agree.
        case when min(mark) = max(mark) then min(mark) end as mark,
        case when min({{ marks }}) = max({{ marks }}) then min({{ marks }}) end as marks,
        min({{ rankwh.sentence("an event has {} '{}' and item_id '{}' where the impression has '{}' and '{}'",
            ['matched_by', 'id', 'item_id', 'shown_id', 'shown_item_id']) | indent(4) }}) as example
    from pairs
    where nearness = 1
        and case
            when repair <> 'clock' then delay between 0 and {{ rankwh.setting('attribution_hours') * 3600 }}
            when {{ follows_click }} then delay < 0
            else true
        end
    group by dt, event_type, matched_by, repair, case when repair = 'clock' and not {{ follows_click }} then floor(delay / 1800 + 0.5) end
),

present as (
    select credits.dt, credits.event_type, credits.matched_by, count(*) as matched
    from {{ credits }} as credits
    inner join sampled on sampled.request_key = credits.request_key
    group by credits.dt, credits.event_type, credits.matched_by
)

-- A repair counts if it matches far more events than match now, or a fair part more and most of the unmatched ones.
-- A variant of the very item that its buyer was shown is no chance, however many other events match nothing.
-- People do buy an item and are then shown it, so where that could be the cause it must do both.
select repairs.*, doubtful.unmatched, doubtful.matched + doubtful.unmatched as events
from repairs
inner join strides on strides.dt = repairs.dt
inner join doubtful
    on doubtful.dt = repairs.dt and doubtful.event_type = repairs.event_type and doubtful.matched_by = repairs.matched_by
left join present
    on present.dt = repairs.dt and present.event_type = repairs.event_type and present.matched_by = repairs.matched_by
where repairs.gained >= 5
    and case
        when (2 * repairs.gained * strides.stride >= doubtful.unmatched or repair = 'variant') and not may_be_habit
            then repairs.gained >= 3 * coalesce(present.matched, 0) or (repairs.gained >= 20 and 5 * repairs.gained >= present.matched)
        when 2 * repairs.gained * strides.stride >= doubtful.unmatched or not may_be_habit
            then repairs.gained >= 10 + 3 * coalesce(present.matched, 0)
    end
