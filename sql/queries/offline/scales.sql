{# For the busiest rater and each one with another top grade, both ways round: how many grades each gave, their range,
   and how many of the other's lie `beyond` it. Only queries with several raters count, and no negative grade. #}
with counted as materialized (
    select rater, grade, count(*) as pairs
    from {{ rated }}
    where grade >= 0 and query_id in (select query_id from {{ rated }} group by query_id having min(rater) <> max(rater))
    group by rater, grade
),

ranges as (select rater, sum(pairs) as pairs, min(grade) as low, max(grade) as high from counted group by rater),

busiest as (from ranges order by pairs desc, rater limit 1)

select
    own.rater, own.pairs, own.low, own.high,
    other.rater as other, other.pairs as other_pairs, other.low as other_low, other.high as other_high,
    coalesce(sum(counted.pairs) filter (grade not between own.low and own.high), 0) as beyond
from ranges as own
join ranges as other on own.high <> other.high
join counted on counted.rater = other.rater
where own.low < own.high and (select rater from busiest) in (own.rater, other.rater)
group by own.rater, own.pairs, own.low, own.high, other.rater, other.pairs, other.low, other.high
order by beyond desc, own.rater, other.rater
