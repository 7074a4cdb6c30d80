{# The change in each segment's mean, and its variance, where both periods have enough users to tell.

   The variance is the larger of two. The first is clustered by user, across the periods: it is the jackknife's, which
   leaves out each user in turn, so one busy user cannot pass for a trend. The second pools the periods' rows, as a test
   of two proportions does, so a small day on which a rare outcome never happens is no news.
   Where impressions have no user, both come out somewhat too large. #}
with testable as (
    select *, (numerator + numerator_before) / (denominator + denominator_before) as pooled_mean
    from segments
    where least(volume, volume_before) >= {{ fewest }} and mean - mean_before is not null
),

users as (
    select
        {{ keys }},
        {%- for suffix, period in [('', 'is_now'), ('_before', 'not is_now')] %}
        sum(case when {{ period }} then facts.numerator else 0 end) as own_numerator{{ suffix }},
        sum(case when {{ period }} then facts.denominator else 0 end) as own_denominator{{ suffix }},
        {%- endfor %}
        sum(pow(facts.numerator - pooled_mean * facts.denominator, 2)) as squares
    from facts
    inner join testable using ({{ keys }})
    where user_key is not null
    group by {{ keys }}, user_key
),

spreads as (
    select
        {{ keys }},
        sum(pow(
            (own_numerator - mean * own_denominator) / (denominator - own_denominator)
            - (own_numerator_before - mean_before * own_denominator_before) / (denominator_before - own_denominator_before),
            2
        )) as clustered,
        sum(squares) as squares,
        count_if(own_numerator <> 0 or own_numerator_before <> 0) as with_outcome,
        {{ 'with_outcome' if of_items else 'least(count_if(own_denominator <> 0), count_if(own_denominator_before <> 0))' }} as users
    from users
    inner join testable using ({{ keys }})
    group by {{ keys }}
)

select
    [{{ keys }}] as keys,
    mean - mean_before as difference,
    greatest(clustered, squares / (denominator * denominator_before)) as variance,
    users - 1 as freedom
from spreads
inner join testable using ({{ keys }})
where least(users, with_outcome) >= {{ fewest }}
