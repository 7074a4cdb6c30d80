-- One row per day that has impressions or that dbt has built, as things stand before a run. A day is open
-- until it is built as final, but a day before the first one built is not, so a team chooses where its history starts.
-- A final day opens again if it has gained many rows, or if a day whose events credit it has, or is new.
-- A provisional day that has no rows left has lost them too, if the log has no earlier day either. Otherwise they
-- were stray rows, since mended.
-- Only the days that the run may build are counted. Of the others, the latest that was found to have lost rows stays so.
{{ rankwh.materialize('table') }}
{%- do rankwh.check_vars() if invocation_id is defined %}
{#- These are looked up by name, as a ref() would make a cycle. #}
{%- set built = adapter.get_relation(this.database, this.schema, 'rankwh_built_days') if execute %}
{%- set quality = adapter.get_relation(this.database, this.schema, 'daily_quality') if built %}
{%- set logs = ['impressions', 'events'] if rankwh.has_input('events') else ['impressions'] %}
{%- set window = rankwh.whole_days(rankwh.setting('attribution_hours')) if 'events' in logs else 0 %}
{%- set first, last = rankwh.days_to_count(built) if execute else ['1900-01-01', '9000-01-01'] %}
{%- set is_read = "dt between date '" ~ first ~ "' and date '" ~ last ~ "'" %}
{%- set last_lost = rankwh.ask_day('max(dt)', this ~ ' where has_lost_rows') if built and load_relation(this) %}

with counts as (
    select
        logged_day as dt,
        count(*) as impressions,
        0 as events,
        0 as built_impressions,
        0 as built_events,
        false as is_built,
        false as is_final,
        false as is_counted
    from ({{ rankwh.logged_days('impressions', first, last) }}) as logged
    group by logged_day
    {%- if 'events' in logs %}

    union all

    select logged_day, 0, count(*), 0, 0, false, false, false
    from ({{ rankwh.logged_days('events', first, last) }}) as logged
    group by logged_day
    {%- endif %}
    {%- if built %}

    union all

    -- For a day that has no count of its own, daily_quality stands in.
    select
        built.dt,
        0,
        0,
        coalesce(built.impressions, {{ 'counted.row_count, ' if quality }}1),
        coalesce(built.events, 0),
        true,
        built.is_final,
        coalesce(built.impressions > 0 and built.events >= 0, false)
    from {{ built }} as built
    {%- if quality %}
    left join (select dt, sum(row_count) as row_count from {{ quality }} where input = 'impressions' group by dt) as counted
        on counted.dt = built.dt
    {%- endif %}
    {%- endif %}
),

days as (
    select
        dt,
        {%- for name in ['impressions', 'events', 'built_impressions', 'built_events'] %}
        {{ rankwh.whole_sum(name) }} as {{ name }},
        {%- endfor %}
        {{ rankwh.any_row('is_built') }} as is_built,
        {{ rankwh.any_row('is_final') }} as is_final,
        {{ rankwh.any_row('is_counted') }} as is_counted
    from counts
    where dt is not null
    group by dt
),

-- Each run starts at the first open day, so a few stragglers must not send it far back.
compared as (
    select
        *,
        min(case
            when impressions > 0 and not is_built then dt
            {%- for name in logs %}
            when is_counted and {{ rankwh.has_lost_rows('built_' ~ name, name, 'false') }} then dt
            {%- endfor %}
        end) over (order by dt desc) as next_late_day
    from days
)

select
    dt,
    impressions,
    events,
    {%- if flags.FULL_REFRESH %}
    true as is_open,
    {%- else %}
    (not is_final or coalesce(next_late_day <= {{ rankwh.add_days('dt', window) }}, false))
        and {{ is_read }}
        and dt >= coalesce(min(case when is_built then dt end) over (), dt) as is_open,
    {%- endif %}
    case
        when {{ is_read }} then dt < {{ rankwh.days_from_now(0) }} and not coalesce({{ rankwh.is_forced('dt') }}, false) and (
            {%- for name in logs %}
            {{ 'or ' if not loop.first }}{{ rankwh.has_lost_rows(name, 'built_' ~ name, '(is_final or sum(' ~ name ~ ') over (order by dt) = 0)') }}
            {%- endfor %}
        )
        else {{ "dt = date '" ~ last_lost ~ "'" if last_lost else 'false' }}
    end as has_lost_rows
from compared
where impressions > 0 or is_built
