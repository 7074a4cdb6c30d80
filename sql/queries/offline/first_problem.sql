{# The first row of a typed table that cannot be used, and how many there are; and how many rows have no grade.
   A row without a grade is unrated, whatever else it lacks. A rival is only compared, so it has no faults.
   Parquet's own statistics often settle the WHERE, and then no row is read. #}
with doubtful as (
    select file, line, {{ 'query_id' if 'query_id' in fields else 'null' }}::text as query, case
        when not starts_with(problem, 'unreadable_') then [problem, null]
        {%- if 'grade' in fields %}
        when isnan(grade) or {{ 'label is null' if 'label' in fields else "grade is null and problem is distinct from 'unreadable_grade'" }}
            then ['unrated', null]
        when grade is null then ['unreadable_grade', {{ 'label' if 'label' in fields else 'detail' }}]
        {%- endif %}
        when problem <> 'unreadable_grade' and not starts_with(problem, 'unreadable_rival') then [problem, detail]
        {%- for name in required %}
        when {{ name }} is null then ['no_{{ name }}', null]
        {%- endfor %}
        {%- for name in numbers %}
        when {{ rankwh.is_unusable(name) }} then ['unreadable_{{ name }}', replace({{ name }}::text, 'nan', 'NaN')]
        {%- endfor %}
    end as fault
    from {{ relation }}
    where problem is not null
        {%- for name in required %} or {{ name }} is null{% endfor %}
        {%- for name in numbers %} or {{ rankwh.is_unusable(name) }}{% endfor %}
)

select
    min((file, line, query, fault[1], left(fault[2], 50))) filter (fault[1] <> 'unrated') as first,
    count(*) filter (fault[1] <> 'unrated') as problems,
    count(*) filter (fault[1] = 'unrated') as unrated
from doubtful
where fault is not null
