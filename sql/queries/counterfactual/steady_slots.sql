{# For each position of the shuffled lists: when its item is shown to another user, how much more often than by chance
   it is there again. Steadiness is 0 in a shuffle, and 1 in a slot whose items never leave it. #}
with lists as (
    select dt, request_id, shown, person
    from sampled
    where is_shuffled and {{ rankwh.is_among_days('dt', days) }}
    order by person, dt, request_id
    limit {{ sample }}
),

counts as (
    select shown, item_id, position, count(distinct person)::double as users
    from shown_items
    inner join lists using (dt, request_id)
    group by shown, item_id, position
),

shares as (
    select
        position,
        users,
        (users - 1) / nullif(sum(users) over (partition by shown, item_id) - 1, 0) as again,
        sum(users) over (partition by shown, position) / sum(users) over (partition by shown) as chance
    from counts
)

select
    position,
    {{ rankwh.ratio('sum(users * (again - chance))', 'sum(users * (1 - chance)) filter (where again is not null)') }} as steadiness,
    -- A coincidence counts for both of its impressions, which doubles the variance. In long lists a few prove little.
    sum(users * (again - chance)) > {{ errors }} * sqrt(4 + 2 * sum(users * chance * (1 - chance)) filter (where again is not null)) as is_clear
from shares
group by position
order by position
