{# The `own` judgments, and the `other` ones of the same queries, in the own rater's terms: a pair that only the other
   has gets the mean grade that the own rater gave to pairs of that other grade. A mean just above 0 would make
   every pair relevant, so for measures that only ask whether it is, `drawn` is one of those grades, by lot.

   If the own pairs are a sample of the other's, `guess` is what a pair would have drawn without its own grade, and
   `share` is the share of its query's pairs that the sample holds.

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

guesses as (
    select other.*, mean{{ ', shared.grade as guess' if has_draws }}
    from other
    join steps using (step)
    {%- if has_draws %}
    join shared on shared.step = near and shared.nth = floor(pairs * {{ rankwh.lot("query_id || ' ' || item_id") }})::bigint
    {%- endif %}
)

select
    query_id,
    item_id,
    coalesce(own.grade, mean) as grade
    {%- for name in columns[1:] %},
    if(own.grade is null, guesses.{{ name }}, own.{{ name }}) as {{ name }}
    {%- endfor %}
    {%- if has_draws %},
    coalesce(own.grade, guess) as drawn
    {%- endif %}
    {%- if is_sample %},
    guess,
    count(own.grade + guess) over (partition by query_id) / count(guess) over (partition by query_id) as share
    {%- endif %}
from guesses
full join {{ own }} as own using (query_id, item_id)
