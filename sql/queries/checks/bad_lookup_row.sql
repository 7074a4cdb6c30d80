{# The first row of a catalogue or of judgments that cannot be used. #}
select file, line, code, {{ rankwh.reason('code') }} as reason, detail
from (
    select
        file,
        line,
        detail,
        case
            when problem is not null then problem
            when item_id is null then 'no_item_id'
            {%- if name == 'judgments' %}
            when query is null then 'no_query'
            {%- if rankwh.has_column(name, 'grade') %}
            when grade is null then 'no_grade'
            when not abs(grade) <= 500 then 'grade_out_of_range'
            when grade <> first_value(grade) over (partition by query, item_id{{ ', rater' if rankwh.has_column(name, 'rater') }} order by file, line)
                then 'two_grades'
            {%- endif %}
            {%- endif %}
        end as code
    from {{ var(name) }}
) as checked
where code is not null
order by file, line
limit 1
