{# Where a run puts the items of each logged list, for `rankwh replay` and the macro `replay` alike. A logged list is a
   `list_key`, and the run's list for it is an `id_key`, which many may share. Places count from 1. #}

{# Each row of a `run` (id_key, item_id and score) with its place, `nth`. A repeated row takes only one place.
   Rows of equal score share a `tie`, which is the first of their places. `keep` chooses among the rows that do not. #}
{% macro replay_ranks(run, keep='true') -%}
{%- set in_order = 'over (partition by id_key order by score desc, item_id)' -%}
select id_key, item_id, score, nth, is_tied, min(nth) over (partition by id_key order by score) as tie
from (
    select
        id_key,
        item_id,
        score,
        dense_rank() {{ in_order }} as nth,
        coalesce(score = lag(score) {{ in_order }} or score = lead(score) {{ in_order }}, false) as is_tied
    from {{ run }} as run
) as in_order
where is_tied or {{ keep }}
{%- endmacro %}


{# The place of each of the `items` that the run lists; if it lists one twice, the first. Among items of equal score,
   those that were `shown` come first, in their logged order. Both have list_key, id_key, item_id and position. #}
{% macro replay_places(items, shown, ranks) -%}
select items.list_key, items.position, firsts.tie + coalesce(tied.ahead, 0) as nth
from {{ items }} as items
inner join (select id_key, item_id, min(tie) as tie from {{ ranks }} group by id_key, item_id) as firsts
    on firsts.id_key = items.id_key and firsts.item_id = items.item_id
left join (
    select
        shown.list_key,
        shown.item_id,
        equals.tie,
        row_number() over (partition by shown.list_key, equals.tie order by min(shown.position)) - 1 as ahead
    from {{ shown }} as shown
    inner join (select id_key, item_id, tie from {{ ranks }} where is_tied) as equals
        on equals.id_key = shown.id_key and equals.item_id = shown.item_id
    group by shown.list_key, shown.item_id, equals.tie
) as tied on tied.list_key = items.list_key and tied.item_id = items.item_id and tied.tie = firsts.tie
{%- endmacro %}


{# `filled` is the share of the `shown` positions for which the run has an item, and `unlogged` the share of the
   attention to those that falls on items which their list did not show. `shown` also has each row's place, `nth`. #}
{% macro replay_exposure(shown, ranks, propensities) -%}
select
    {{ rankwh.ratio('count(offered.nth)', 'count(*)') }} as filled,
    {{ rankwh.ratio(
        rankwh.sum_if('offered.nth >= offered.tie + coalesce(logged.items, 0)', 'propensity'),
        rankwh.sum_if('offered.nth is not null', 'propensity')
    ) }} as unlogged
from {{ shown }} as slots
inner join {{ propensities }} as propensities on propensities.position = slots.position
left join (select distinct id_key, nth, tie from {{ ranks }}) as offered on offered.id_key = slots.id_key and offered.nth = slots.nth
left join (
    select shown.list_key, ranks.tie, count(distinct ranks.nth) as items
    from {{ shown }} as shown
    inner join {{ ranks }} as ranks on ranks.id_key = shown.id_key and ranks.item_id = shown.item_id
    group by shown.list_key, ranks.tie
) as logged on logged.list_key = slots.list_key and logged.tie = offered.tie
{%- endmacro %}
