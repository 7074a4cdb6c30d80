{# One row per segment: the nth ratio of `clusters` under each model, with its variance by the delta method.

   A cluster's influence is its residual over the model's total denominator. A large cluster pulls
   the ratio toward itself and so hides its own residual; dividing by sqrt(1 - its share) undoes that.
   A user of both models has an influence on each, and their product is the covariance. #}
with fractions as not materialized (
    select
        segment,
        a_numerator_{{ nth }} as a_numerator,
        a_denominator_{{ nth }} as a_denominator,
        b_numerator_{{ nth }} as b_numerator,
        b_denominator_{{ nth }} as b_denominator
    from clusters
),

totals as (
    select
        segment,
        sum(a_numerator) / nullif(sum(a_denominator), 0) as a,
        sum(b_numerator) / nullif(sum(b_denominator), 0) as b,
        nullif(sum(a_denominator), 0) as a_total,
        nullif(sum(b_denominator), 0) as b_total
    from fractions
    group by segment
),

influences as (
    select
        fractions.*,
        {%- for arm in 'ab' %}
        {{ arm }}_denominator / {{ arm }}_total as {{ arm }}_share,
        ({{ arm }}_numerator - {{ arm }} * {{ arm }}_denominator) / {{ arm }}_total
            / sqrt(nullif(1 - {{ arm }}_share, 0)) as {{ arm }}_influence,
        {%- endfor %}
        a,
        b
    from fractions
    inner join totals on totals.segment is not distinct from fractions.segment
)

select
    segment,
    {%- for arm in 'ab' %}
    any_value({{ arm }}) as {{ arm }},
    {{ rankwh.count_if(arm ~ '_share > 0') }} as {{ arm }}_clusters,
    1 / sum({{ arm }}_share * {{ arm }}_share) as {{ arm }}_effective_clusters,
    sum({{ arm }}_influence * {{ arm }}_influence) as {{ arm }}_variance,
    {%- endfor %}
    sum(a_influence * b_influence) as covariance,
    {#- Clusters that are off the measure's floor, or off its ceiling, whichever are fewer. #}
    least(
        {{ rankwh.count_if('a_numerator <> 0') }} + {{ rankwh.count_if('b_numerator <> 0') }},
        {{ rankwh.count_if('a_numerator <> a_denominator') }} + {{ rankwh.count_if('b_numerator <> b_denominator') }}
    ) as informative_clusters
from influences
group by segment
