{# The `most` queries on which a run moved furthest from the baseline; of two that moved as far, the loss comes first. #}
select
    query_id,
    segment,
    earlier.{{ rankwh.identifier(measure.column) }} as baseline,
    later.{{ rankwh.identifier(measure.column) }} as value,
    {{ rankwh.moved('value', 'baseline') }} as difference
from {{ baseline }} as earlier
join {{ other }} as later using (query_id)
where difference <> 0
order by round(abs(difference), 12) desc, sign(difference), query_id
limit {{ most }}
