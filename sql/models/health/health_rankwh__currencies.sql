-- Revenue in several currencies, of which one has no rate. A day's revenue meets that of the currencies that have
-- a rate, and that of the day before, so those count too.
{{ rankwh.materialize('view') }}
{%- set rated = rankwh.setting('currencies') | map('upper') | list %}
{%- set since_the_eve = rankwh.is_logged(rankwh.first_day(-1), after=rankwh.setting('attribution_hours')) %}
{%- set impressions = ref('stg_rankwh__impressions') %}
{%- set in_rows = rankwh.has_column('impressions', 'currency') and rankwh.has_column('impressions', 'revenue') %}

with purchases as (
    select day, currency, item_id, value, ts
    from {{ ref('stg_rankwh__events') }}
    where {{ rankwh.has_column('events', 'currency') | lower }}
        and {{ rankwh.is_sound('events') }} and event_type = 'purchase' and value <> 0 and currency is not null and {{ since_the_eve }}
),

logged as (
    select distinct day, currency from purchases
    {%- if in_rows %}
    union all
    select distinct day, currency from {{ impressions }}
    where {{ rankwh.is_sound('impressions') }} and revenue <> 0 and currency is not null and {{ since_the_eve }}
    {%- endif %}
),

earned as (
    select day as dt, currency from logged

    union all

    select distinct credits.dt, purchases.currency
    from {{ ref('int_rankwh__credits') }} as credits
    inner join purchases on purchases.item_id = credits.item_id and purchases.ts = credits.ts and purchases.value = credits.value
    where credits.event_type = 'purchase' and purchases.day <> credits.dt
),

met as (
    select dt, currency, true as is_own from earned

    union all

    -- A day before that has several is refused itself.
    select {{ rankwh.add_days('day', 1) }}, min(currency), false from logged group by day having min(currency) = max(currency)
),

days as (
    select
        dt,
        min(case when is_own and currency not in (''{% for code in rated %}, {{ rankwh.literal(code) }}{% endfor %}) then currency end) as unrated
    from met
    group by dt
),

pairs as (
    select
        days.dt,
        unrated,
        coalesce(
            min(nullif(met.currency, unrated)),
            {{ rankwh.text(rankwh.literal(rated | first) if rated else 'null') }}
        ) as other
    from days
    inner join met on met.dt = days.dt
    where unrated is not null
    group by days.dt, unrated
)

select
    dt,
    0 as size,
    {{ rankwh.finding(
        "revenue in '{}' has no rate, so it cannot be added to revenue in '{}'.",
        "Under [currencies], say what one unit of each is worth, as in USD = 1 and JPY = 0.0067.",
        ['unrated', 'other']
    ) }} as detail
from pairs
where other is not null
