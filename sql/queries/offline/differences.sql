{# One row per judged query: a run's value less the baseline's. What only rounding parts is a tie.
   With `most`, only so many of those that moved most; of two that moved as far, the loss comes first. #}
select
    query_id,
    segment,
    earlier.{{ rankwh.identifier(measure.column) }} as baseline,
    later.{{ rankwh.identifier(measure.column) }} as value,
    case when abs(value - baseline) > 1e-12 * baseline then value - baseline else 0 end as difference
from {{ baseline }} as earlier
join {{ other }} as later using (query_id)
{%- if most is defined %}
where difference <> 0
order by round(abs(difference), 12) desc, sign(difference), query_id
limit {{ most }}
{%- endif %}
