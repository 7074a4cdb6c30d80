{# One row for each two raters who share a pair. Cohen's kappa is one less the disagreement that was seen over that
   of raters who grade by chance. As in scikit-learn, the weighted one counts the steps between the grades in use. #}
with cells as materialized (
    select a.rater as a, b.rater as b, a.grade as grade_a, b.grade as grade_b, count(*)::double as pairs
    from rated as a
    join rated as b on a.query_id = b.query_id and a.item_id = b.item_id and a.rater < b.rater
    group by all
),

margins as materialized (
    select a, b, grade, row_number() over (partition by a, b order by grade) as step, sum(by_a) as by_a, sum(by_b) as by_b
    from (
        select a, b, grade_a as grade, pairs as by_a, 0 as by_b from cells
        union all
        select a, b, grade_b, 0, pairs from cells
    )
    group by a, b, grade
),

by_chance as (
    select
        a,
        b,
        sum(by_a) - sum(by_a * by_b) / sum(by_a) as differing,
        sum((by_a + by_b) * step * step) - 2 * sum(by_a * step) * sum(by_b * step) / sum(by_a) as squares
    from margins
    group by a, b
),

seen as (
    select
        cells.a,
        cells.b,
        sum(pairs) as total,
        {{ rankwh.sum_if('grade_a <> grade_b', 'pairs') }} as differing,
        sum(pairs * (of_a.step - of_b.step) ** 2) as squares,
        fsum(pairs * (grade_b - grade_a)) as rise
    from cells
    join margins as of_a on (of_a.a, of_a.b, of_a.grade) = (cells.a, cells.b, grade_a)
    join margins as of_b on (of_b.a, of_b.b, of_b.grade) = (cells.a, cells.b, grade_b)
    group by cells.a, cells.b
)

select
    a,
    b,
    total::bigint as pairs,
    1 - seen.differing / nullif(by_chance.differing, 0) as kappa,
    1 - seen.squares / nullif(by_chance.squares, 0) as weighted_kappa,
    rise / total as difference
from seen
join by_chance using (a, b)
order by a, b
