-- Over a fifth of the clicks that name a list of the day name none of its items. Clicks on lists that are in no log
-- are no fault, and count on neither side.
{{ rankwh.materialize('view') }}

with doubtful as (
    select dt, matched
    from {{ ref('int_rankwh__match_rates') }}
    where event_type = 'click' and matched_by = 'request_id' and 4 * unmatched > matched
),

missed as (
    select credits.dt, doubtful.matched, credits.request_id, credits.item_id
    from {{ ref('int_rankwh__credits') }} as credits
    inner join doubtful on doubtful.dt = credits.dt
    where credits.event_type = 'click' and credits.matched_by = 'request_id' and credits.item_key is null
),

of_lists as (
    select missed.*
    from {{ ref('int_rankwh__requests') }} as requests
    inner join missed on missed.request_id = requests.request_id and missed.dt = requests.dt
    where requests.problem is null
),

-- A click on an item that was shown may still have come too late.
shown as (
    select request_id, item_id from {{ ref('int_rankwh__touched_items') }} where request_id in (select request_id from of_lists)
),

strays as (
    select
        dt,
        matched,
        count(*) as clicks,
        count(distinct request_id) as lists,
        min({{ rankwh.bytewise(rankwh.sentence("item_id '{}' in request '{}'", ['item_id', 'request_id'])) | indent(4) }}) as example
    from of_lists
    where not exists (select 1 from shown where shown.request_id = of_lists.request_id and shown.item_id = of_lists.item_id)
    group by dt, matched
)

select
    dt,
    clicks as size,
    {{ rankwh.finding(
        "{} of {} clicks name a logged request, and an item that it did not show, such as {}.",
        "Export the impressions again, and check that a click carries the request id and the item id of the list that it came from.",
        ['clicks', 'clicks + matched', 'example']
    ) }} as detail
from strays
where 4 * clicks > matched and lists >= 10
