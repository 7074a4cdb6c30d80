{# One row per judged query: a run's value less the baseline's. What only rounding parts is a tie.
   With `most`, only so many of those that moved most; of two that moved as far, the loss comes first. #}
{%- set before, after = rankwh.value_in('earlier', measure), rankwh.value_in('later', measure) %}
select
    segments.query_id,
    segments.segment,
    {{ before }} as baseline,
    {{ after }} as value,
    case when abs({{ after }} - {{ before }}) > 1e-12 * {{ before }} then {{ after }} - {{ before }} else 0 end as difference
from segments
left join {{ baseline }} as earlier on segments.query_id = {{ rankwh.text('earlier.query_id') }}
left join {{ other }} as later on segments.query_id = {{ rankwh.text('later.query_id') }}
{%- if most is defined %}
where difference <> 0
order by round(abs(difference), 12) desc, sign(difference), segments.query_id
limit {{ most }}
{%- endif %}
