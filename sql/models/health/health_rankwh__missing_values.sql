-- Over a twentieth of a day's purchases, or of a model's, lack a value while others have one. They would count as 0.
-- An item counts once, as its purchase may be in one row and its revenue in another.
{{ rankwh.materialize('view') }}

with purchases as (
    select dt, request_key, count(value) = 0 as lacks_value
    from {{ ref('int_rankwh__credits') }}
    where event_type in ('purchase', 'revenue') and {{ rankwh.can_measure('revenue') | lower }}
    group by dt, request_key, item_key, case when item_key is null then item_id end, case when item_key is null then ts end
),

days as (
    select dt, count(*) as bought, {{ rankwh.count_if('lacks_value') }} as lacking
    from purchases
    group by dt
    having {{ rankwh.count_if('lacks_value') }} between 5 and count(*) - 1
),

cuts as (
    select dt, {{ rankwh.text("''") }} as cut, bought, lacking from days

    union all

    select
        requests.dt,
        {{ rankwh.cut_in_words(rankwh.served_by()) }},
        count(*),
        {{ rankwh.count_if('lacks_value') }}
    from {{ ref('int_rankwh__requests') }} as requests
    inner join (select * from purchases where dt in (select dt from days)) as doubtful on doubtful.request_key = requests.request_key
    group by {{ rankwh.by_model('requests') }}
)

select
    dt,
    lacking as size,
    {{ rankwh.finding(
        "{} of {} purchases{} have no value, though others have one, so revenue would be too low.",
        "Export the values again, or map them so that each purchase has one. A purchase that was free has the value 0.",
        ['lacking', 'bought', 'cut']
    ) }} as detail
from cuts
where lacking >= 5 and 20 * lacking > bought
