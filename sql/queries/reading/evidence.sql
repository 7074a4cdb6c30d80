{# One example for each verdict that a spelling test reaches on a text column. #}
with judged as (
    {%- for view in views %}
    select
        {{ rankwh[test](rankwh.identifier(column)) }} as verdict,
        {{ rankwh.identifier(column) }} as text,
        rankwh_file as file,
        rankwh_line as line
    from {{ view }}
    {{ 'union all' if not loop.last }}
    {%- endfor %}
)

select verdict, min_by(text, coalesce(line, 0)) as text, min_by(file, coalesce(line, 0)) as file, min(line) as line
from judged
where verdict is not null
group by verdict
