-- One row per day and model: how widely the model spreads its impressions over the catalogue.
-- Coverage, Gini and the top share depend on volume, so they use the equal-volume sample.
-- Items are grouped by their counts before any window, which keeps the sorts tiny.
{{ rankwh.materialize('daily') }}
{%- set exposure, day = ref('rankwh', 'daily_item_exposure'), rankwh.by_day() %}
{%- set item = 'days.dt, ' ~ ('exposure.surface, ' if rankwh.has_surfaces() else '') ~ 'exposure.item_id' %}

with shown as (
    select * from {{ exposure }} where {{ rankwh.is_built('dt') }}
),

-- Each item that any model of the surface showed on a day being built, or in the seven days before it.
history as (
    select
        {{ item }},
        {{ rankwh.whole_sum('case when exposure.dt < days.dt then exposure.impressions end') }} as earlier,
        {{ rankwh.any_row('exposure.dt = days.dt') }} as is_shown
    from {{ exposure }} as exposure
    inner join ({{ rankwh.weeks_before(exposure) | indent(8) }}) as days on days.earlier_dt = exposure.dt
    group by {{ item }}
),

catalogue as (
    {%- if rankwh.has_input('items') %}
    -- What was published by that day, and anything else that was shown on it.
    with listed as (
        select item_id, {{ rankwh.local_day('published_at') }} as since from {{ ref('stg_rankwh__items') }}
    ),

    parts as (
        select {{ rankwh.by_day('days') }}, sum(by_day.items) as items
        from (select distinct {{ day }} from shown) as days
        inner join (select since, count(*) as items from listed group by since) as by_day
            on by_day.since <= days.dt or by_day.since is null
        group by {{ rankwh.by_day('days') }}

        union all

        select {{ rankwh.by_day('history') }}, count(*)
        from history
        left join listed on listed.item_id = history.item_id
        where history.is_shown and (listed.item_id is null or listed.since > history.dt)
        group by {{ rankwh.by_day('history') }}
    )

    select {{ day }}, {{ rankwh.whole_sum('items') }} as size from parts group by {{ day }}
    {%- else %}
    select {{ day }}, count(*) as size from history group by {{ day }}
    {%- endif %}
),

-- The head is the most shown items that together took 80% of the earlier impressions.
earlier_counts as (
    select
        {{ day }},
        earlier,
        sum(sum(earlier)) over (partition by {{ day }} order by earlier desc) - sum(earlier) as taken_by_larger,
        sum(sum(earlier)) over (partition by {{ day }}) as total
    from history
    where earlier > 0
    group by {{ day }}, earlier
),

head as (
    select {{ day }}, min(earlier) as least_count, max(total) as total
    from earlier_counts
    where taken_by_larger * 5 < total * 4
    group by {{ day }}
),

popularity as (
    select {{ rankwh.by_model('shown') }}, history.earlier, count(*) as items, sum(shown.impressions) as impressions
    from shown
    inner join history on {{ rankwh.same_day('history', 'shown') }} and history.item_id = shown.item_id
    group by {{ rankwh.by_model('shown') }}, history.earlier
),

tails as (
    select
        {{ rankwh.by_model('popularity') }},
        {{ rankwh.whole_sum('items') }} as items_shown,
        {{ rankwh.whole_sum('impressions') }} as impressions,
        {{ rankwh.double('sum(case when earlier < head.least_count then impressions when earlier > 0 then 0 end)') }} as in_tail,
        {{ rankwh.exact_sum('impressions * ln(' ~ rankwh.double('head.total + catalogue.size') ~ ' / (earlier + 1))') }} as surprise
    from popularity
    inner join catalogue on {{ rankwh.same_day('catalogue', 'popularity') }}
    left join head on {{ rankwh.same_day('head', 'popularity') }}
    group by {{ rankwh.by_model('popularity') }}
),

sampled_counts as (
    select
        {{ rankwh.by_model() }},
        {{ rankwh.double('sampled_impressions') }} as times,
        count(*) as items,
        sum(count(*)) over (partition by {{ rankwh.by_model() }} order by sampled_impressions desc) - count(*) as above
    from shown
    where sampled_impressions > 0
    group by {{ rankwh.by_model() }}, sampled_impressions
),

spread as (
    select
        {{ rankwh.by_model('sampled_counts') }},
        size,
        {{ rankwh.whole_sum('times * items') }} as volume,
        {{ rankwh.double('sum(items)') }} / size as coverage,
        sum(times * items * (size - 2 * above - items)) / (size * sum(times * items)) as gini,
        sum(times * least(items, greatest({{ rankwh.quotient('(size + 99)', 100) }} - above, 0)))
            / sum(times * items) as top_share
    from sampled_counts
    inner join catalogue on {{ rankwh.same_day('catalogue', 'sampled_counts') }}
    group by {{ rankwh.by_model('sampled_counts') }}, size
)

select
    {{ rankwh.by_model('tails') }},
    tails.impressions,
    tails.items_shown,
    spread.size as catalogue_items,
    spread.volume as sampled_impressions,
    spread.coverage,
    spread.gini,
    spread.top_share as top_1_percent_share,
    case when tails.surprise is not null then tails.in_tail / tails.impressions end as long_tail_share,
    tails.surprise / ln({{ rankwh.double(2) }}) / tails.impressions as novelty
from tails
inner join spread on {{ rankwh.same_model('spread', 'tails') }}
