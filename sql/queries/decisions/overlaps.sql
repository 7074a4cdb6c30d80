{# For each of some `traits` of a person's first request, how much the arms mix within its values, and how much they
   would if people were split at random. A value that only one person has tells nothing. One person in `every` is read. #}
with people as (
    select
        arg_min({{ rankwh.is_in_b(cohort) }}, {{ rankwh.request_order() }})::integer as is_b,
        arg_min([{% for sql in traits %}({{ sql }})::text{{ ', ' if not loop.last }}{% endfor %}], {{ rankwh.request_order() }}) as traits
    from recommendation_metrics
    where {{ rankwh.is_compared(cohort, cohort.all_days) }}
        and {{ rankwh.is_in_b(cohort) }} is not null and {{ rankwh.person() }} % {{ every }} = 0
    group by {{ rankwh.person() }}
),

by_value as (
    select nth, count(*) as people, sum(is_b) as in_b
    from (select is_b, unnest(traits) as value, generate_subscripts(traits, 1) - 1 as nth from people)
    group by nth, value
    having count(*) > 1
)

select nth, sum(in_b * (people - in_b) / (people - 1)) as mixed, sum(people) * (select var_samp(is_b) from people) as expected
from by_value
group by nth
order by nth
