{# One row per segment of `facts`, with its part in the change of the total.

   This is Kitagawa's decomposition, which leaves no remainder. Mix is measured from the overall mean, so that gaining
   traffic counts against a segment only if it is worse than the rest. A segment that one period lacks is all mix. #}
with sums as (
    select
        {{ keys }},
        {%- for suffix, period in [('', 'is_now'), ('_before', 'not is_now')] %}
        {{ rankwh.whole_sum('case when ' ~ period ~ ' then volume end') }} as volume{{ suffix }},
        fsum(case when {{ period }} then numerator else 0 end) as numerator{{ suffix }},
        fsum(case when {{ period }} then denominator else 0 end) as denominator{{ suffix }},
        {%- endfor %}
    from facts
    group by {{ keys }}
),

totals as (
    select
        nullif(fsum(denominator), 0) as size,
        nullif(fsum(denominator_before), 0) as size_before,
        fsum(numerator) / size as total,
        fsum(numerator_before) / size_before as total_before
    from sums
),

parts as (
    select
        sums.*,
        total,
        total_before,
        numerator / nullif(denominator, 0) as mean,
        numerator_before / nullif(denominator_before, 0) as mean_before,
        denominator / size as weight,
        denominator_before / size_before as weight_before,
        coalesce((mean + mean_before) / 2, mean, mean_before, 0) as middle,
        (weight - weight_before) * (middle - (total + total_before) / 2) as mix,
        (weight + weight_before) / 2 * coalesce(mean - mean_before, 0) as quality
    from sums
    cross join totals
)

select
    parts.*,
    row_number() over () as segment_key,
    concat_ws(' / ', {{ keys }}) as label,
    {{ 'title' if item_key else 'null as title' }},
    mix + quality as change,
    change / nullif(round(total - total_before, 12), 0) as share
from parts
{%- if item_key %}
left join item_titles on item_id = {{ item_key }}
{%- endif %}
