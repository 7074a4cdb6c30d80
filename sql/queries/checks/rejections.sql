{# For each day, input and reason, the rejected rows and the first of them. Rows without a time of
   their own are weighed against their file instead, so they are left out. A wild time is weighed against both,
   as a broken clock may spoil one day of a long file. #}
select
    dt,
    input,
    code,
    reason,
    count(*) as row_count,
    {%- for column in ['file', 'request_id', 'detail'] %}
    min_by({{ column }}, coalesce(line, 0)) as {{ column }},
    {%- endfor %}
    min(line) as line
from rejected_rows as rejected
where true
    {%- for name in undated %}
    and not exists (
        select 1 from undated_{{ name }} as undated
        where rejected.input = '{{ name }}' and undated.file = rejected.file and undated.line = rejected.line
            and rejected.code not in ('early_ts', 'future_ts')
    )
    {%- endfor %}
group by dt, input, code, reason
order by dt, input, row_count desc, reason
