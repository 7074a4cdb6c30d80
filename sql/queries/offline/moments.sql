{# For each segment and measure, the sums behind the mean of the `figures` and its interval. offline/estimates.py describes them. #}
with figures as materialized (
    select *, coalesce(model, people) as known, people - model as error from ({{ figures }})
),

centres as (
    select
        segment,
        measure,
        {{ rankwh.weighted_mean('known') }} as known_mean,
        {{ rankwh.weighted_mean('people') }} as people_mean,
        {{ rankwh.weighted_mean('error') }} as error_mean
    from figures
    group by segment, measure
)

select
    segment,
    measure,
    count(*) as queries,
    count(people) as by_people,
    count(model) as by_model,
    count(error) as by_both,
    coalesce(fsum(weight) filter (model is not null) / fsum(weight), 0) as model_share,
    {%- for name in ['known', 'people', 'error'] %}
    any_value({{ name }}_mean) as {{ name }}_mean,
    {{ rankwh.variance_of_mean(name, name ~ '_mean') }} as {{ name }}_variance,
    {%- endfor %}
    {{ rankwh.effective_rows('people') }} as effective_people,
    {{ rankwh.effective_rows('error') }} as effective_both,
    (avg(model) filter (error is not null) - avg(model)) / nullif(stddev_samp(model), 0) as drift,
    {{ rankwh.count_if('people <> 0 or error <> 0') }} as witnesses,
    {{ rankwh.count_if('people > 0') }} as wins,
    {{ rankwh.count_if('people = 0') }} as ties,
    {{ rankwh.count_if('people < 0') }} as losses,
    {{ 'list(weight * people) filter (people <> 0)' if keeps_moves else 'null' }} as moves
from figures
join centres using (segment, measure)
group by segment, measure
