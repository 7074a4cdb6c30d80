{# The shuffled arm's impressions and clicks, by the length of the list, the position and the bucket of users. #}
with counts as (
    {%- if has_gaps %}
    select length, position, bucket, impressions, 0 as clicks from filled
    {%- else %}
    select length, unnest(generate_series(1, shown)) as position, bucket, count(*) as impressions, 0 as clicks
    from sampled
    where is_shuffled
    group by length, shown, bucket
    {%- endif %}

    union all

    select length, position, bucket, 0, 1 from noticed inner join sampled using (list_key) where is_shuffled
)

select length as context, place as position, bucket, sum(impressions) as impressions, sum(clicks) as clicks
from (select *, {{ rankwh.step_of('position') }} as place from counts)
group by length, place, bucket
