{# Sums by user and period, in the segments that are large enough to be tested.
   The impressions of items are kept as counts, so those to which nothing happened are each taken for one person's. #}
with testable as (
    select * from segments where least(volume, volume_before) >= {{ fewest }} and mean - mean_before is not null
),

tested as not materialized (
    select facts.*, segment_key from facts inner join testable using ({{ keys }}) where request_id is not null
),

sums as (
    {{ rankwh.user_sums('tested', users, {'segment': 'segment_key', 'is_b': 'is_now'},
        {'numerator': 'numerator', 'denominator': '1' if of_items else 'denominator'}) | indent(4) }}
)

select * from sums
{%- for is_b, shown in [(true, 'denominator'), (false, 'denominator_before')] if of_items %}

union all by name

select segment_key as segment, {{ is_b }} as is_b, {{ loop.index }} as person, 0 as numerator, untouched as denominator, untouched as people
from (
    select segment_key, {{ shown }} - coalesce(touched, 0) - coalesce(left_out, 0) as untouched
    from testable
    left join (select segment, sum(requests) as touched from sums where is_b = {{ is_b }} group by segment) on segment = segment_key
    left join (
        select {{ keys }}, count(*) as left_out from facts where is_now = {{ is_b }} and request_id is null and user_id is not null group by all
    ) using ({{ keys }})
)
where untouched > 0
{%- endfor %}
