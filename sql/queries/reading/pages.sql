{# One row per page of a list: the request that it belongs to, and how many items that request showed before it.
   A page continues the one before, unless it has the top position, comes over an hour later, or clashes with the list:
   it has another item in a filled position or, if it has no positions, an item that was shown already. #}
{%- set in_order = 'partition by list order by ts, top_position, part, request_id' %}
{%- set so_far = 'rows between unbounded preceding and current row' %}
with shown as (
    select
        request_id,
        ts,
        {{ rankwh.page_part() }} as part,
        item_id,
        position,
        rankwh_nth,
        concat_ws(
            ' | ',
            page_of,
            {%- for name in facts %}
            coalesce({{ rankwh.text(rankwh.identifier(name)) }}, ''),
            {%- endfor %}
            case when position is null then 'unplaced' end
        ) as list
    from paged_impressions as paged
    where page_of is not null and not {{ rankwh.is_anonymous('page_of') }}
        and request_id is not null and ts is not null and item_id is not null and problem is null
),

pages as (
    select request_id, ts, part, min(list) as list, min(position) as top_position, max(rankwh_nth) as size
    from shown
    group by request_id, ts, part
),

marked as (
    select
        *,
        row_number() over ({{ in_order }}) as page,
        case
            when top_position <= {{ first_position }} then 1
            when ts <= lag(ts) over ({{ in_order }}) + {{ rankwh.hours(1) }} then 0
            else 1
        end as begins
    from pages
),

visits as (
    select *, sum(begins) over (partition by list order by page {{ so_far }}) as visit from marked
),

long_visits as (
    select * from (select *, count(*) over (partition by list, visit) as page_count from visits) as counted
    where page_count > 1
),

{%- set same_slot = 'partition by pages.list, visit, coalesce(' ~ rankwh.text('position') ~ ', item_id) order by page, item_id' %}

slots as (
    select
        pages.list,
        page,
        position,
        item_id,
        lag(item_id) over ({{ same_slot }}) as item_before,
        lag(page) over ({{ same_slot }}) as page_before
    from shown
    inner join long_visits as pages
        on pages.request_id = shown.request_id and pages.ts = shown.ts and pages.part = shown.part
),

clashes as (
    select distinct list, page from slots where page_before < page and (position is null or item_before <> item_id)
),

requests as (
    select
        pages.*,
        sum(case when clashes.page is null then begins else 1 end)
            over (partition by pages.list order by pages.page {{ so_far }}) as request
    from long_visits as pages
    left join clashes on clashes.list = pages.list and clashes.page = pages.page
)

select
    request_id as page_id,
    ts as page_ts,
    part,
    first_value(request_id) over (partition by list, request order by page {{ so_far }}) as joined_id,
    sum(size) over (partition by list, request order by page {{ so_far }}) - size as shown_before
from requests
