{# The `own` judgments, and the `other` ones of the same queries, in the own rater's terms: a pair that only the other
   has gets the mean grade that the own rater gave to pairs of that other grade. A mean just above 0 would make
   every pair relevant, so for measures that only ask whether it is, `drawn` is one of those grades, by lot.

   The other's scale is cut into tenths, so that fractional grades meet. A step that no shared pair has takes the
   nearest one's grades. #}
with other as materialized (
    select
        query_id::text as query_id,
        item_id::text as item_id,
        {{ columns | join(', ') }},
        coalesce(round(10 * (grade - min(grade) over ()) / nullif(max(grade) over () - min(grade) over (), 0)), 0)::integer as step
    from {{ other }}
    where query_id::text in (select query_id from {{ queries }})
),

shared as materialized (
    select step, own.grade, row_number() over (partition by step order by own.grade) - 1 as nth
    from other
    join {{ own }} as own using (query_id, item_id)
),

steps as (
    select step, near, pairs, mean
    from range(11) as wanted (step), (select step as near, count(*) as pairs, favg(grade) as mean from shared group by step)
    qualify row_number() over (partition by step order by abs(step - near), near) = 1
),

gaps as (
    select *{{ ', floor(pairs * ' ~ rankwh.lot("query_id || ' ' || item_id") ~ ')::bigint as nth' if has_draws }}
    from other
    anti join {{ own }} using (query_id, item_id)
    join steps using (step)
)

select query_id, item_id, {{ columns | join(', ') }}{{ ', grade as drawn' if has_draws }} from {{ own }}
union all
select query_id, item_id, mean{% for name in columns[1:] %}, {{ name }}{% endfor %}{{ ', shared.grade' if has_draws }}
from gaps
{%- if has_draws %}
join shared on shared.step = gaps.near and shared.nth = gaps.nth
{%- endif %}
