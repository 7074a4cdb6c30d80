{# Some `requests`, with their sessions counted again as if there had been no others. A null stays null. #}
with counted as (
    {{ rankwh.count_sessions(requests, columns) | indent(4) }}
),

recounted as (
    select requests.* replace (
        {%- for name in rankwh.session_counts() %}
        case when requests.{{ name }} is not null then cast(counted.{{ name }} as bigint) end as {{ name }},
        {%- endfor %}
    )
    from {{ requests }} as requests
    left join counted using (dt, request_id)
)

select * replace (
    {%- for measure in measures %}
    {{ rankwh.request_ratio(measure) }} as {{ measure.column }},
    {%- endfor %}
)
from recounted
