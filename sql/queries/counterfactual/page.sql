{# The least length past which lists go on, or do not, according to the clicks above; null if there is none.
   At each common length, the lists that end there are compared with much longer ones for the same model, query and
   segment, by the Mantel-Haenszel test. Requests without a query may differ in length for many reasons, so they are
   compared only where the lengths look like pages: the commonest longer list is twice as long. #}
with counts as materialized (
    select
        hash(model, query{% for _ in dimensions %}, dimension_{{ loop.index }}{% endfor %}) as context,
        query is not null as has_query,
        shown,
        first_click,
        count(*)::double as lists
    from requests
    left join (
        select dt, request_id, min(position) as first_click from request_items where {{ rankwh.is_noticed(has_clicks) }} group by all
    ) using (dt, request_id)
    group by all
),

lengths as (
    select shown, sum(lists) as lists from counts group by shown
),

cuts as (
    select own.shown as cut, arg_max(longer.shown, (longer.lists, -longer.shown)) = 2 * own.shown as is_like_a_page
    from lengths as own
    inner join lengths as longer on longer.shown > own.shown
    where own.shown > 1 and own.lists >= 0.01 * (select sum(lists) from lengths)
    group by own.shown
),

by_context as (
    select
        cut,
        sum(lists) as total,
        {{ rankwh.sum_if('shown > cut', 'lists') }} as longer,
        {{ rankwh.sum_if('first_click <= cut', 'lists') }} / sum(lists) as click_rate,
        {{ rankwh.sum_if('shown > cut and first_click <= cut', 'lists') }} as clicked_and_longer
    from counts
    inner join cuts on shown >= cut
    where (shown = cut or shown >= 1.5 * cut) and (has_query or is_like_a_page)
    group by cut, context
),

tested as (
    select
        cut,
        sum(longer * click_rate) as expected,
        abs(sum(clicked_and_longer - longer * click_rate)) as excess,
        sqrt(sum(longer * (total - longer) * click_rate * (1 - click_rate) / (total - 1))) as standard_error
    from by_context
    where longer > 0 and longer < total
    group by cut
)

select min(cut) from tested where excess > {{ errors }} * standard_error and excess > {{ share }} * expected
