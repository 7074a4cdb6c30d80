{# One row per judged query: a run's value less the baseline's. What only rounding parts is a tie. #}
{%- set before, after = rankwh.value_in('baseline', measure), rankwh.value_in('other', measure) %}
select
    case when abs({{ after }} - {{ before }}) > 1e-12 * {{ before }} then {{ after }} - {{ before }} else 0 end as difference
from judged_queries as queries
left join {{ baseline }} as baseline on {{ rankwh.text('queries.query_id') }} = {{ rankwh.text('baseline.query_id') }}
left join {{ other }} as other on {{ rankwh.text('queries.query_id') }} = {{ rankwh.text('other.query_id') }}
