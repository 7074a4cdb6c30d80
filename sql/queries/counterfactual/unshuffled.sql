{# How well the positions of an item's earlier clicks foretell that of its click on a shuffled list. If whole lists are
   shuffled they cannot, among lists of one query, segment and length. The other models' clicks count as earlier. #}
with clicks as (
    select
        hash(query, shown, segment) as context,
        is_shuffled,
        position,
        avg(position) over (
            partition by query, item_id order by is_shuffled, dt, request_id rows between unbounded preceding and 1 preceding
        ) as usual
    from noticed
    inner join sampled using (list_key)
),

by_context as (
    select
        count(*) - 1 as freedom,
        regr_sxy(position, usual) as products,
        regr_sxx(position, usual) as usual_squares,
        regr_syy(position, usual) as position_squares
    from clicks
    where is_shuffled and usual is not null
    group by context
)

select {{ rankwh.ratio('sum(products)', 'sqrt(sum(usual_squares) * sum(position_squares))') }} as correlation, sum(freedom)
from by_context
