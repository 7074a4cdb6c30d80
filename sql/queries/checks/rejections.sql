{# The rows behind a `finding` of health_rankwh__rejected_rows: each reason, commonest first, with its first row. #}
select
    rejected.input,
    rejected.code,
    reason,
    count(*) as row_count,
    {%- for column in ['file', 'request_id', 'detail'] %}
    min_by(rejected.{{ column }}, coalesce(line, 0)) as {{ column }},
    {%- endfor %}
    min(line) as line
from rejected_rows as rejected
inner join health_rankwh__rejected_rows as found
    on found.dt = rejected.dt and found.input = rejected.input and coalesce(found.code, rejected.code) = rejected.code
where found.dt = date '{{ finding.dt }}' and found.detail = {{ rankwh.literal(finding.detail) }}
    and {{ rankwh.has_own_day('rejected') }}
group by rejected.input, rejected.code, reason
order by row_count desc, reason
